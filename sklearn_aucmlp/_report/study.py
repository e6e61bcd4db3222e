"""Format 2 saved these classes under this module's name."""

from .migration import Output, Partition, Sample, Study

__all__ = ["Output", "Partition", "Sample", "Study"]
