"""The Python face of the pair-counting kernel. Every count runs without the GIL."""

from cpython.buffer cimport (
    PyBUF_FORMAT,
    PyBUF_STRIDES,
    PyBuffer_Release,
    PyObject_GetBuffer,
)
from cython cimport floating
from libc.math cimport NAN
from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport free, malloc
from libc.string cimport memcpy, strchr

from .._wide cimport wide
from ._refine cimport Rows, count_rows
from ._tally cimport DONE, FOUND_NAN, NO_MEMORY, Status, Tally

ctypedef fused word:
    uint8_t
    uint16_t
    uint32_t
    uint64_t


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
    cdef Rows rows = Rows(size, NULL, floating is float, NULL, NULL, NULL)
    cdef Tally tally
    cdef Status status = DONE
    cdef bint found_nan = False
    with nogil:
        for k in range(score.shape[0]):
            rows.score = &score[k, 0]
            rows.positive = &positive[k % positive.shape[0], 0]
            if weight is not None:
                rows.weight = &weight[k % weight.shape[0], 0]
            tally = Tally(0.0, 0.0, 0.0, NULL)
            if errors is not None:
                tally.misranked = &errors[k, 0]
            status = count_rows(rows, 2 * tol, &tally)
            if status == NO_MEMORY:
                break
            found_nan |= status == FOUND_NAN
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
    cdef Py_ssize_t i
    for i in range(rows.size):
        weight = rows.weight[i] if rows.weight else 1.0
        is_positive = rows.positive[i] != 0
        positives += weight * is_positive
        negatives += weight - weight * is_positive
    scale[0] = 1.0 / positives if positives > 0 else 0.0
    scale[1] = 1.0 / negatives if negatives > 0 else 0.0
    for i in range(rows.size):
        misranked[i] = (
            min(misranked[i] * scale[rows.positive[i] != 0], 1.0) if counted else NAN
        )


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
        and view.format[1] == 0
        and strchr(formats, view.format[0]) != NULL
    )


cdef count_buffers(Py_buffer* labels, Py_buffer* scores, double tol):
    if not (is_vector(labels, b"?bBhHiIlLqQfd") and is_vector(scores, b"fd")):
        return None
    cdef Py_ssize_t size = labels.shape[0]
    if size < 2 or size != scores.shape[0]:
        return None
    cdef uint8_t* positive = <uint8_t*>malloc(size)
    if not positive:
        raise MemoryError
    cdef Rows rows = Rows(size, scores.buf, scores.itemsize == 4, positive, NULL, NULL)
    cdef Tally tally = Tally(0.0, 0.0, 0.0, NULL)
    cdef bint counted = False
    with nogil:
        mark_positives(labels, positive, &counted)
        counted = counted and count_rows(rows, 2 * tol, &tally) == DONE
    free(positive)
    return (auc_of(tally), bound_of(tally)) if counted else None


cdef wide mark_positives(Py_buffer* labels, uint8_t* positive, bint* valid) noexcept nogil:
    cdef Py_ssize_t size = labels.shape[0]
    cdef char kind = labels.format[0]
    if labels.itemsize == 1:
        valid[0] = mark_greater(<const uint8_t*>labels.buf, size, kind, positive)
    elif labels.itemsize == 2:
        valid[0] = mark_greater(<const uint16_t*>labels.buf, size, kind, positive)
    elif labels.itemsize == 4:
        valid[0] = mark_greater(<const uint32_t*>labels.buf, size, kind, positive)
    else:
        valid[0] = mark_greater(<const uint64_t*>labels.buf, size, kind, positive)


cdef inline double value_of(const word* label, char kind) noexcept nogil:
    cdef word sign = (<word>1) << (8 * sizeof(word) - 1)
    cdef uint64_t bits = label[0]
    cdef uint32_t half = <uint32_t>bits
    cdef double double_value
    cdef float float_value
    if kind == b"d":
        memcpy(&double_value, &bits, 8)
        return double_value
    if kind == b"f":
        memcpy(&float_value, &half, 4)
        return float_value
    if kind == b"?":
        return bits != 0
    if kind >= b"a" and bits & sign:  # lower-case formats are signed
        return -<double><word>(~bits + 1)
    return bits


cdef inline bint mark_greater(
    const word* label, Py_ssize_t size, char kind, uint8_t* positive
) noexcept nogil:
    """Mark the greater of two labels. Return False unless there are exactly two."""
    cdef Py_ssize_t i, other = 1
    while other < size and label[other] == label[0]:
        other += 1
    if other == size:
        return False
    cdef double first = value_of(label, kind), second = value_of(label + other, kind)
    if not (first < second or second < first):
        return False
    cdef word high = label[0] if second < first else label[other]
    cdef word low = label[other] if second < first else label[0]
    cdef word stray = 0
    for i in range(size):
        positive[i] = label[i] == high
        stray |= label[i] ^ (high if label[i] == high else low)
    return stray == 0
