"""Format 4 saved these classes under this module's name."""

from .saved_portfolios import AveragedTrees, FoldModel

__all__ = ["AveragedTrees", "FoldModel"]
