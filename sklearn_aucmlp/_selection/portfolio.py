"""Format 3 saved `TableMatrix` under this module's name."""

from .saved_portfolios import TableMatrix

__all__ = ["TableMatrix"]
