"""Turn a report's computed tables into text, plots and an HTML page."""
