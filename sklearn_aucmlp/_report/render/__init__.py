"""A report's finished tables as text, plots and a page."""
