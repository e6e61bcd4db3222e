# Declares the count of `_refine.pyx` to the other kernels.

from ._rows cimport Rows
from ._tally cimport Status, Tally


cdef Status count_rows(Rows rows, double share, Tally* tally) noexcept nogil
