"""Format 4 saved `TreeInputs` under this module's name."""

from .saved_portfolios import TreeInputs

__all__ = ["TreeInputs"]
