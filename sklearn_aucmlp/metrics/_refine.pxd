from libc.stdint cimport uint8_t

from ._tally cimport Status, Tally

cdef struct Rows:
    # Rows in any order.
    Py_ssize_t size
    const void* score
    bint single  # the scores are float32, not float64
    const uint8_t* positive
    const double* weight  # NULL: every weight is 1
    const Py_ssize_t* row  # position in the input; NULL: these rows are the input


cdef Status count_rows(Rows rows, double share, Tally* tally) noexcept nogil
