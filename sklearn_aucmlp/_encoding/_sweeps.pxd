# Pass over some rows: gather their sums from a lookup table, or scatter their gradients
# into it. Each function takes a block of units, whose constant size unrolls its loops.

from cython cimport floating
from libc.stdint cimport int32_t, int64_t, uint8_t

from .._utils._lanes cimport (
    MAX_LANES,
    add_scaled,
    keep_where_positive,
    set_scaled,
    set_zero,
)
from .._utils._wide cimport prefetch, sixteen
from ._tables cimport Basis

cdef enum:
    CACHE_LINE = 64
    AHEAD = 8  # rows between a prefetch and its use
    MAX_TOGETHER = 2  # networks that share the work of looking up a row's knots

cdef struct Data:
    size_t itemsize  # of `fraction` and `value`, and of any weights that meet them
    const uint8_t* knot  # (rows, curves): the knot below the value
    const void* fraction  # (rows, curves): how far it is to the next knot, from 0 to 1
    const int64_t* start  # the entries, in CSR form
    const int32_t* index
    const void* value

cdef struct Sweep:
    Basis basis
    Data data
    const Py_ssize_t* rows
    Py_ssize_t n_rows
    Py_ssize_t width
    bint prefetches
    bint rectify  # whether negative sums become 0


cdef inline void prefetch_run(const void* start, size_t n_bytes) noexcept nogil:
    cdef const char* line = <const char*>start - <size_t>start % CACHE_LINE
    while line < <const char*>start + n_bytes:
        prefetch(line)
        line += CACHE_LINE


cdef inline void prefetch_row(Sweep job, Py_ssize_t place) noexcept nogil:
    """Fetch a later row early: those of a batch lie all over a large table."""
    if not job.prefetches or place + 2 * AHEAD >= job.n_rows:
        return
    cdef Data data = job.data
    cdef size_t n_curves = job.basis.n_curves
    cdef size_t size = data.itemsize
    cdef size_t row = job.rows[place + AHEAD]
    prefetch_run(data.knot + row * n_curves, n_curves)
    prefetch_run(<const char*>data.fraction + row * n_curves * size, n_curves * size)
    # Where a row's entries start must be known before they can be fetched.
    prefetch(data.start + job.rows[place + 2 * AHEAD])
    cdef size_t first = data.start[row]
    cdef size_t n_entries = data.start[row + 1] - first
    prefetch_run(data.index + first, n_entries * sizeof(int32_t))
    prefetch_run(<const char*>data.value + first * size, n_entries * size)


cdef inline void gather(
    Sweep job, const floating* table, floating* sums, size_t lanes
) noexcept nogil:
    # With two sets of sums, an addition need not wait for the last.
    cdef floating lower[MAX_LANES]
    cdef floating upper[MAX_LANES]
    cdef const floating* fractions = <const floating*>job.data.fraction
    cdef const floating* values = <const floating*>job.data.value
    cdef const floating* knot
    cdef floating fraction
    cdef floating one = 1
    cdef Py_ssize_t i, j, row, cell
    for i in range(job.n_rows):
        prefetch_row(job, i)
        row = job.rows[i]
        cell = row * job.basis.n_curves
        set_scaled(&lower[0], one, table + job.basis.n_inputs * job.width, lanes)
        set_zero(&upper[0], lanes)
        for j in range(job.basis.n_curves):
            fraction = fractions[cell + j]
            knot = table + (job.basis.first[j] + job.data.knot[cell + j]) * job.width
            add_scaled(&lower[0], one - fraction, knot, lanes)
            add_scaled(&upper[0], fraction, knot + job.width, lanes)
        for j in range(job.data.start[row], job.data.start[row + 1]):
            knot = table + job.data.index[j] * job.width
            add_scaled(&upper[0], values[j], knot, lanes)
        add_scaled(&lower[0], one, &upper[0], lanes)
        if job.rectify:
            keep_where_positive(&lower[0], &lower[0], lanes)
        set_scaled(sums + i * job.width, one, &lower[0], lanes)


cdef inline void scatter(
    Sweep job, const floating* delta, floating* table, size_t lanes
) noexcept nogil:
    cdef floating held[MAX_LANES]  # A local copy cannot alias the table.
    cdef const floating* fractions = <const floating*>job.data.fraction
    cdef const floating* values = <const floating*>job.data.value
    cdef floating* knot
    cdef floating fraction
    cdef floating one = 1
    cdef Py_ssize_t i, j, row, cell
    for i in range(job.n_rows):
        prefetch_row(job, i)
        row = job.rows[i]
        cell = row * job.basis.n_curves
        set_scaled(&held[0], one, delta + i * job.width, lanes)
        add_scaled(table + job.basis.n_inputs * job.width, one, &held[0], lanes)
        for j in range(job.basis.n_curves):
            fraction = fractions[cell + j]
            knot = table + (job.basis.first[j] + job.data.knot[cell + j]) * job.width
            add_scaled(knot, one - fraction, &held[0], lanes)
            add_scaled(knot + job.width, fraction, &held[0], lanes)
        for j in range(job.data.start[row], job.data.start[row + 1]):
            knot = table + job.data.index[j] * job.width
            add_scaled(knot, values[j], &held[0], lanes)


# The same two passes for AVX-512, in float32 and on blocks of sixteen units. They take
# one network, or several that have the same rows and lie one after the other in memory.

cdef inline sixteen* block(const float* start) noexcept nogil:
    return <sixteen*>start


cdef inline void gather_sixteen(
    Sweep job, const float* tables, float* sums, Py_ssize_t n_together
) noexcept nogil:
    cdef sixteen lower[MAX_TOGETHER]
    cdef sixteen upper[MAX_TOGETHER]
    cdef const float* fractions = <const float*>job.data.fraction
    cdef const float* values = <const float*>job.data.value
    cdef const float* knot
    cdef float* result
    cdef float fraction
    cdef float one = 1
    cdef Py_ssize_t bias = job.basis.n_inputs * job.width
    cdef Py_ssize_t size = bias + job.width
    cdef Py_ssize_t i, j, k, row, cell
    for i in range(job.n_rows):
        prefetch_row(job, i)
        row = job.rows[i]
        cell = row * job.basis.n_curves
        for k in range(n_together):
            lower[k] = block(tables + k * size + bias)[0]
            upper[k] = lower[k] - lower[k]
        for j in range(job.basis.n_curves):
            fraction = fractions[cell + j]
            knot = tables + (job.basis.first[j] + job.data.knot[cell + j]) * job.width
            for k in range(n_together):
                lower[k] += (one - fraction) * block(knot + k * size)[0]
                upper[k] += fraction * block(knot + k * size + job.width)[0]
        for j in range(job.data.start[row], job.data.start[row + 1]):
            knot = tables + job.data.index[j] * job.width
            for k in range(n_together):
                upper[k] += values[j] * block(knot + k * size)[0]
        for k in range(n_together):
            result = sums + (k * job.n_rows + i) * job.width
            block(result)[0] = lower[k] + upper[k]
            if job.rectify:
                keep_where_positive(result, result, 16)


cdef inline void scatter_sixteen(
    Sweep job, const float* delta, float* tables, Py_ssize_t n_together
) noexcept nogil:
    cdef sixteen held[MAX_TOGETHER]
    cdef const float* fractions = <const float*>job.data.fraction
    cdef const float* values = <const float*>job.data.value
    cdef float* knot
    cdef float fraction, value
    cdef float one = 1
    cdef Py_ssize_t bias = job.basis.n_inputs * job.width
    cdef Py_ssize_t size = bias + job.width
    cdef Py_ssize_t i, j, k, row, cell
    for i in range(job.n_rows):
        prefetch_row(job, i)
        row = job.rows[i]
        cell = row * job.basis.n_curves
        for k in range(n_together):
            held[k] = block(delta + (k * job.n_rows + i) * job.width)[0]
            block(tables + k * size + bias)[0] += held[k]
        for j in range(job.basis.n_curves):
            fraction = fractions[cell + j]
            knot = tables + (job.basis.first[j] + job.data.knot[cell + j]) * job.width
            for k in range(n_together):
                block(knot + k * size)[0] += (one - fraction) * held[k]
                block(knot + k * size + job.width)[0] += fraction * held[k]
        for j in range(job.data.start[row], job.data.start[row + 1]):
            value = values[j]
            knot = tables + job.data.index[j] * job.width
            for k in range(n_together):
                block(knot + k * size)[0] += value * held[k]
