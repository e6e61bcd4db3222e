"""An explanation's loops in float64: the first layer's terms, and ReLU's secants."""

from libc.stdint cimport int32_t, int64_t, uint8_t

from .._utils._wide cimport wide
from .._utils._buffers cimport address
from .._utils._lanes cimport dot

cdef struct Job:
    Py_ssize_t n_rows
    Py_ssize_t n_curves
    size_t width
    const double* slopes  # (rows, width)
    const double* table  # (inputs, width)
    const int32_t* first
    const uint8_t* knot
    const double* fraction
    const int64_t* start
    const int32_t* index
    const double* value
    double* of_curves  # in the shape of `fraction`
    double* of_entries  # in the shape of `value`


def weigh_terms(
    slopes, table, first, knot, fraction, start, index, value, of_curves, of_entries
):
    """Fill in each curve's and entry's term, summed over units by its row's `slopes`.

    `knot`, `fraction`, `start` and `of_curves` begin at the first row of `slopes`.
    """
    cdef Job job = Job(
        n_rows=len(slopes),
        n_curves=len(first) - 1,
        width=slopes.shape[1],
        slopes=<const double*>address(slopes, 8),
        table=<const double*>address(table, 8),
        first=<const int32_t*>address(first, 4),
        knot=<const uint8_t*>address(knot, 1),
        fraction=<const double*>address(fraction, 8),
        start=<const int64_t*>address(start, 8),
        index=<const int32_t*>address(index, 4),
        value=<const double*>address(value, 8),
        of_curves=<double*>address(of_curves, 8),
        of_entries=<double*>address(of_entries, 8),
    )
    with nogil:
        weigh(job)


cdef wide weigh(Job job) noexcept nogil:
    cdef Py_ssize_t row, j, cell
    cdef const double* slopes
    cdef const double* term
    cdef double low, high
    for row in range(job.n_rows):
        slopes = job.slopes + row * job.width
        for j in range(job.n_curves):
            cell = row * job.n_curves + j
            term = job.table + (job.first[j] + job.knot[cell]) * job.width
            low = dot(slopes, term, job.width)
            high = dot(slopes, term + job.width, job.width)
            job.of_curves[cell] = low + job.fraction[cell] * (high - low)
        for j in range(job.start[row], job.start[row + 1]):
            term = job.table + job.index[j] * job.width
            job.of_entries[j] = job.value[j] * dot(slopes, term, job.width)


def relu_secants(change, before, rise):
    """Replace each sum's `change` from `before` by ReLU's secant, and fill `rise`.

    The first axis is the rows, of which `before` has one.
    """
    cdef double* changes = <double*>address(change, 8)
    cdef const double* sums = <const double*>address(before, 8)
    cdef double* rises = <double*>address(rise, 8)
    cdef Py_ssize_t n_rows = len(change)
    cdef Py_ssize_t width = before.size
    with nogil:
        rescale(changes, sums, rises, n_rows, width)


cdef wide rescale(
    double* change,
    const double* before,
    double* rise,
    Py_ssize_t n_rows,
    Py_ssize_t width,
) noexcept nogil:
    cdef Py_ssize_t row, u
    cdef double step, up
    for row in range(n_rows):
        for u in range(width):
            step = change[row * width + u]
            up = max(before[u] + step, 0.0) - max(before[u], 0.0)
            rise[row * width + u] = up
            change[row * width + u] = up / (step if step != 0 else 1.0)
