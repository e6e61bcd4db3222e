"""The functions by which Python calls the pair-counting kernel.

Every count runs without the GIL.
"""

from cpython.buffer cimport (
    PyBUF_FORMAT,
    PyBUF_STRIDES,
    PyBuffer_Release,
    PyObject_GetBuffer,
)
from cython cimport floating
from libc.math cimport NAN
from libc.stdint cimport uint8_t
from libc.string cimport strchr

from ._labels cimport Labels, find_classes, flags
from ._refine cimport count_rows
from ._rows cimport Rows
from ._tally cimport DONE, INVALID, NO_MEMORY, Status, Tally


def count_pairs(
    const floating[:, ::1] score,
    const uint8_t[:, ::1] positive,
    const double[:, ::1] weight,
    double tol,
    double[:, ::1] result,
    double[:, ::1] errors,
):
    """Measure several rankings, one in each row of `score`.

    `positive` and `weight` (or None) hold one row for all rankings, or one for each.
    Each row of `result` gets an AUC and the bound on its error, at most `tol`; the AUC
    is NaN if a class has no weight. `errors` (or None) gets the row errors. Returns
    False if a score was NaN; that ranking's results are NaN.
    """
    cdef Py_ssize_t k, size = score.shape[1]
    cdef Rows rows = Rows(size, NULL, floating is float, flags(NULL), NULL, NULL)
    cdef Tally tally
    cdef Status status = DONE
    cdef bint found_nan = False
    with nogil:
        for k in range(score.shape[0]):
            rows.score = &score[k, 0]
            rows.labels = flags(&positive[k % positive.shape[0], 0])
            if weight is not None:
                rows.weight = &weight[k % weight.shape[0], 0]
            tally = Tally(0.0, 0.0, 0.0, NULL)
            if errors is not None:
                tally.misranked = &errors[k, 0]
            status = count_rows(rows, 2 * tol, &tally)
            if status == NO_MEMORY:
                break
            found_nan |= status == INVALID
            result[k, 0] = auc_of(tally) if status == DONE else NAN
            result[k, 1] = bound_of(tally) if status == DONE else NAN
            if errors is not None:
                to_errors(rows, tally.misranked, status == DONE)
    if status == NO_MEMORY:
        raise MemoryError
    return not found_nan


def count_plain_pairs(y_true, y_score, double tol):
    """Return an AUC and its error bound straight from two NumPy arrays, or None.

    This shortcut serves contiguous float scores with two numeric labels, the greater
    one positive. It returns None for all other input, good or bad.
    """
    cdef Py_buffer labels, scores
    if not read_buffer(y_true, &labels):
        return None
    try:
        if not read_buffer(y_score, &scores):
            return None
        try:
            return count_buffers(&labels, &scores, tol)
        finally:
            PyBuffer_Release(&scores)
    finally:
        PyBuffer_Release(&labels)


cdef inline double auc_of(Tally tally) noexcept nogil:
    return tally.right / (tally.right + tally.wrong)


cdef inline double bound_of(Tally tally) noexcept nogil:
    return 0.5 * tally.unresolved / (tally.right + tally.wrong)


cdef void to_errors(Rows rows, double* misranked, bint counted) noexcept nogil:
    """Divide each row's misranked weight by the weight of the other class."""
    cdef double positives = 0.0, negatives = 0.0, weight, is_positive
    cdef double scale[2]
    cdef const char* positive = rows.labels.data
    cdef Py_ssize_t i
    for i in range(rows.size):
        weight = rows.weight[i] if rows.weight else 1.0
        is_positive = positive[i]
        positives += weight * is_positive
        negatives += weight - weight * is_positive
    scale[0] = 1.0 / positives if positives > 0 else 0.0
    scale[1] = 1.0 / negatives if negatives > 0 else 0.0
    for i in range(rows.size):
        misranked[i] = min(misranked[i] * scale[positive[i] & 1], 1.0) if counted else NAN


cdef bint read_buffer(array, Py_buffer* view) noexcept:
    try:
        PyObject_GetBuffer(array, view, PyBUF_STRIDES | PyBUF_FORMAT)
    except (BufferError, ValueError):  # dates, for example, have no buffer format
        return False
    return True


cdef inline bint is_vector(Py_buffer* view, const char* formats) noexcept:
    return (
        view.ndim == 1
        and view.strides[0] == view.itemsize
        and <size_t>view.buf % view.itemsize == 0
        and view.format[1] == 0
        and strchr(formats, view.format[0]) != NULL
    )


cdef count_buffers(Py_buffer* labels, Py_buffer* scores, double tol):
    if not (is_vector(labels, b"?bBhHiIlLqQfd") and is_vector(scores, b"fd")):
        return None
    cdef Py_ssize_t size = labels.shape[0]
    if size < 2 or size != scores.shape[0]:
        return None
    cdef Labels classes = Labels(<const char*>labels.buf, labels.itemsize, 0, 0)
    cdef Rows rows = Rows(size, scores.buf, scores.itemsize == 4, classes, NULL, NULL)
    cdef Tally tally = Tally(0.0, 0.0, 0.0, NULL)
    cdef bint counted
    with nogil:
        counted = find_classes(&rows.labels, size, labels.format[0])
        counted = counted and count_rows(rows, 2 * tol, &tally) == DONE
    return (auc_of(tally), bound_of(tally)) if counted else None
