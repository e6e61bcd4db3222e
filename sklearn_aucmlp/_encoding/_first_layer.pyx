"""The first layer as a table lookup, so that features are never expanded in memory.

A *curve* is a numeric column seen through piecewise-linear features. Whatever their
weights, its contribution is an interpolation between two rows of a table, one row for
each knot. Every other feature is a sparse *entry* that scales one row of the table.
The table's last row is the bias.
"""

cimport cython
from cython cimport floating
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.stdlib cimport free, malloc
from libc.string cimport memset

from .._utils._wide cimport prefetch, wide
from .._utils._buffers cimport Strided, address, at, by_network
from .._utils._lanes cimport add_scaled, set_scaled, zero_below

cdef enum:
    MAX_LANES = 16  # hidden units that are kept in registers at once
    CACHE_LINE = 64
    AHEAD = 4  # rows between a prefetch and its use

cdef struct Basis:
    # Input 0 of a curve is linear in the column, and input i is a ramp that rises
    # between knots i - 1 and i.
    Py_ssize_t n_inputs
    Py_ssize_t n_curves
    const int32_t* first  # each curve's first input, then the first entry's
    const double* level  # the linear input's value at each knot
    const double* gain  # the height of a ramp, or a factor on an entry
    const double* mean  # subtracted from each input

cdef struct Data:
    size_t itemsize  # of `fraction` and `value`, and of any weights that meet them
    const uint8_t* knot  # (rows, curves): the knot below the value
    const void* fraction  # (rows, curves): how far it is to the next knot, from 0 to 1
    const int64_t* start  # the entries, in CSR form
    const int32_t* index
    const void* value

cdef struct Sweep:
    # One pass of one network over some rows.
    Basis basis
    Data data
    const Py_ssize_t* rows
    Py_ssize_t n_rows
    Py_ssize_t width
    bint backward
    double limit  # lower sums become 0


@cython.final
cdef class Lookup:
    """Encoded rows and their basis, held in a form that costs nothing to pass."""

    cdef Basis basis
    cdef Data data
    cdef tuple arrays

    def __init__(self, first, level, gain, mean, knot, fraction, start, index, value):
        self.arrays = first, level, gain, mean, knot, fraction, start, index, value
        self.basis = Basis(
            len(gain),
            len(first) - 1,
            <const int32_t*>address(first, 4),
            <const double*>address(level, 8),
            <const double*>address(gain, 8),
            <const double*>address(mean, 8),
        )
        cdef size_t itemsize = fraction.itemsize
        self.data = Data(
            itemsize,
            <const uint8_t*>address(knot, 1),
            address(fraction, itemsize),
            <const int64_t*>address(start, 8),
            <const int32_t*>address(index, 4),
            address(value, itemsize),
        )

    def fill_tables(self, weights, tables):
        """Fill `tables` (networks, inputs + 1, units) from the first layer of `weights`."""
        cdef Py_ssize_t k, width = tables.shape[2]
        cdef Strided source = self.rows_of(weights), table = self.rows_of(tables)
        for k in range(len(tables)):
            fill_table(self.basis, self.data.itemsize, at(source, k), width, at(table, k))

    def project(self, weights, tables, const Py_ssize_t[:, ::1] rows, bint rectify, sums):
        """Fill `sums` (networks, rows, units) from the first layer of `weights`.

        `rows` holds one list of rows for all networks, or one for each. `tables` is
        None, or what `fill_tables` made of these weights.
        """
        cdef Py_ssize_t k, n_networks = len(sums), width = sums.shape[2]
        cdef double limit = 0 if rectify else -INFINITY
        cdef Sweep job = Sweep(self.basis, self.data, NULL, rows.shape[1], width, False, limit)
        cdef bint is_ready = tables is not None
        cdef Strided source = self.rows_of(tables if is_ready else weights)
        cdef Strided units = self.rows_of(sums)
        cdef void* memory = NULL if is_ready else new_table(job)
        cdef void* table = aligned(memory)
        with nogil:
            for k in range(n_networks):
                if is_ready:
                    table = at(source, k)
                else:
                    fill_table(job.basis, job.data.itemsize, at(source, k), width, table)
                job.rows = &rows[k % rows.shape[0], 0]
                if job.data.itemsize == 4:
                    sweep(job, <float*>at(units, k), <float*>table)
                else:
                    sweep(job, <double*>at(units, k), <double*>table)
        free(memory)

    def backproject(self, delta, const Py_ssize_t[:, ::1] rows, gradient):
        """Add the transpose of `project`, applied to `delta`, to `gradient`."""
        cdef Py_ssize_t k, n_networks = len(delta), width = delta.shape[2]
        cdef Sweep job = Sweep(self.basis, self.data, NULL, rows.shape[1], width, True, 0)
        cdef Strided units = self.rows_of(delta), total = self.rows_of(gradient)
        cdef void* memory = new_table(job)
        cdef void* table = aligned(memory)
        with nogil:
            for k in range(n_networks):
                memset(table, 0, table_size(job))
                job.rows = &rows[k % rows.shape[0], 0]
                if job.data.itemsize == 4:
                    sweep(job, <float*>at(units, k), <float*>table)
                    untabulate(job.basis, <float*>table, width, <float*>at(total, k))
                else:
                    sweep(job, <double*>at(units, k), <double*>table)
                    untabulate(job.basis, <double*>table, width, <double*>at(total, k))
        free(memory)

    cdef Strided rows_of(self, array) except *:
        return by_network(array, self.data.itemsize)


cdef inline size_t table_size(Sweep job) noexcept nogil:
    return (job.basis.n_inputs + 1) * job.width * job.data.itemsize


cdef void* new_table(Sweep job) except NULL:
    cdef void* memory = malloc(table_size(job) + CACHE_LINE)
    if not memory:
        raise MemoryError
    return memory


cdef inline void* aligned(void* memory) noexcept:
    # A vector that straddles two cache lines costs twice as much.
    return <char*>memory + (-<size_t>memory) % CACHE_LINE


cdef inline void fill_table(
    Basis basis, size_t itemsize, const void* weights, Py_ssize_t width, void* table
) noexcept nogil:
    if itemsize == 4:
        tabulate(basis, <const float*>weights, width, <float*>table)
    else:
        tabulate(basis, <const double*>weights, width, <double*>table)


cdef wide tabulate(
    Basis basis, const floating* weights, Py_ssize_t width, floating* table
) noexcept nogil:
    cdef floating* bias = table + basis.n_inputs * width
    cdef floating* knot
    cdef const floating* linear
    cdef floating one = 1, rise
    cdef Py_ssize_t i, j
    set_scaled(bias, one, weights + basis.n_inputs * width, width)
    for i in range(basis.n_inputs):
        set_scaled(table + i * width, <floating>basis.gain[i], weights + i * width, width)
        add_scaled(bias, <floating>-basis.mean[i], weights + i * width, width)
    for j in range(basis.n_curves):
        i = basis.first[j]
        linear = weights + i * width
        add_scaled(table + i * width, <floating>basis.level[i], linear, width)
        for i in range(basis.first[j] + 1, basis.first[j + 1]):
            knot, rise = table + i * width, <floating>(basis.level[i] - basis.level[i - 1])
            add_scaled(knot, rise, linear, width)
            add_scaled(knot, one, knot - width, width)


cdef wide untabulate(
    Basis basis, floating* table, Py_ssize_t width, floating* gradient
) noexcept nogil:
    cdef const floating* bias = table + basis.n_inputs * width
    cdef floating* linear
    cdef floating one = 1
    cdef Py_ssize_t i, j
    for j in range(basis.n_curves):
        linear = gradient + basis.first[j] * width
        for i in range(basis.first[j], basis.first[j + 1]):
            add_scaled(linear, <floating>basis.level[i], table + i * width, width)
        # A ramp lifts its own knot and all later ones.
        for i in reversed(range(basis.first[j] + 1, basis.first[j + 1] - 1)):
            add_scaled(table + i * width, one, table + (i + 1) * width, width)
    for i in range(basis.n_inputs):
        add_scaled(gradient + i * width, <floating>basis.gain[i], table + i * width, width)
        add_scaled(gradient + i * width, <floating>-basis.mean[i], bias, width)
    add_scaled(gradient + basis.n_inputs * width, one, bias, width)


cdef wide sweep(Sweep job, floating* units, floating* table) noexcept nogil:
    """Pass over the rows for each block of units; a constant size unrolls a block."""
    cdef const floating* fractions = <const floating*>job.data.fraction
    cdef Py_ssize_t u = 0
    while job.width - u >= MAX_LANES:
        sweep_block(job, fractions, units + u, table + u, MAX_LANES)
        u += MAX_LANES
    if job.width - u >= 8:
        sweep_block(job, fractions, units + u, table + u, 8)
        u += 8
    for u in range(u, job.width):
        sweep_block(job, fractions, units + u, table + u, 1)


cdef inline void sweep_block(
    Sweep job, const floating* fractions, floating* units, floating* table, size_t lanes
) noexcept nogil:
    cdef Py_ssize_t i
    if job.backward:
        for i in range(job.n_rows):
            scatter(job, fractions, job.rows[i], units + i * job.width, table, lanes)
    else:
        for i in range(job.n_rows):
            if i + AHEAD < job.n_rows:
                prefetch_row(job, fractions, job.rows[i + AHEAD])
            gather(job, fractions, job.rows[i], units + i * job.width, table, lanes)


cdef inline void prefetch_row(Sweep job, const floating* fractions, Py_ssize_t row) noexcept nogil:
    """Fetch a row early: those of a batch lie all over a large table."""
    cdef size_t line, cell = row * job.basis.n_curves
    prefetch(job.data.start + row)
    prefetch(job.data.knot + cell)
    for line in range(job.basis.n_curves * sizeof(floating) // CACHE_LINE + 1):
        prefetch(<const char*>(fractions + cell) + line * CACHE_LINE)


cdef inline void gather(
    Sweep job,
    const floating* fractions,
    Py_ssize_t row,
    floating* sums,
    const floating* table,
    size_t lanes,
) noexcept nogil:
    # Two sets of sums, so that each addition need not wait for the last.
    cdef floating lower[MAX_LANES]
    cdef floating upper[MAX_LANES]
    cdef const floating* knot
    cdef floating fraction, one = 1
    cdef Py_ssize_t j, cell = row * job.basis.n_curves
    set_scaled(&lower[0], one, table + job.basis.n_inputs * job.width, lanes)
    set_scaled(&upper[0], <floating>0, &lower[0], lanes)
    for j in range(job.basis.n_curves):
        fraction = fractions[cell + j]
        knot = table + (job.basis.first[j] + job.data.knot[cell + j]) * job.width
        add_scaled(&lower[0], one - fraction, knot, lanes)
        add_scaled(&upper[0], fraction, knot + job.width, lanes)
    for j in range(job.data.start[row], job.data.start[row + 1]):
        fraction = (<const floating*>job.data.value)[j]
        add_scaled(&upper[0], fraction, table + job.data.index[j] * job.width, lanes)
    add_scaled(&lower[0], one, &upper[0], lanes)
    zero_below(sums, <floating>job.limit, &lower[0], lanes)


cdef inline void scatter(
    Sweep job,
    const floating* fractions,
    Py_ssize_t row,
    const floating* delta,
    floating* table,
    size_t lanes,
) noexcept nogil:
    cdef floating held[MAX_LANES]  # a local copy cannot alias the table
    cdef floating* knot
    cdef floating fraction, one = 1
    cdef Py_ssize_t j, cell = row * job.basis.n_curves
    set_scaled(&held[0], one, delta, lanes)
    add_scaled(table + job.basis.n_inputs * job.width, one, &held[0], lanes)
    for j in range(job.basis.n_curves):
        fraction = fractions[cell + j]
        knot = table + (job.basis.first[j] + job.data.knot[cell + j]) * job.width
        add_scaled(knot, one - fraction, &held[0], lanes)
        add_scaled(knot + job.width, fraction, &held[0], lanes)
    for j in range(job.data.start[row], job.data.start[row + 1]):
        fraction = (<const floating*>job.data.value)[j]
        add_scaled(table + job.data.index[j] * job.width, fraction, &held[0], lanes)
