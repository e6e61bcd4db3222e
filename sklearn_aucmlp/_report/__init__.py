"""Compute the tables of `ROCReport`. `render` turns them into text, plots and HTML."""
