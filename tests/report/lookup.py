"""Find a report's figures by their names."""

import pandas as pd


def lines(table, **wanted):
    """Return the lines of one of a report's tables that have these values."""
    found = pd.DataFrame(table)
    for name, value in wanted.items():
        found = found[found[name] == value]
    return found


def figures(report, model=None, subgroup="all"):
    """Return a model's value and limits, by metric. None means the first model."""
    model = model or report.counts_["model"][0]
    found = lines(report.metrics_, model=model, subgroup=subgroup)
    return found.set_index("metric")[["value", "lower", "upper"]]


def widths(report):
    """Return the widths of the first model's intervals, by metric."""
    found = figures(report)
    return found["upper"] - found["lower"]
