"""The first layer as a table lookup, so that features are never expanded in memory.

A *curve* is a numeric column seen through piecewise-linear features. Whatever their
weights, its contribution is an interpolation between two rows of a table, one row for
each knot. Every other feature is a sparse *entry* that scales one row of the table.
The table's last row is the bias.
"""

cimport cython
from cython cimport floating
from libc.stdint cimport int32_t, int64_t
from libc.stdlib cimport free, malloc
from libc.string cimport memset

from .._wide cimport wide

ctypedef fused stored:
    float
    double

cdef enum:
    MAX_LANES = 32  # hidden units that are kept in registers at once

cdef struct Basis:
    # Input 0 of a curve is linear in the column, and input i is a ramp that rises
    # between knots i - 1 and i. `gain` is the height of a ramp or the size of an entry.
    Py_ssize_t n_inputs
    Py_ssize_t n_curves
    const int32_t* first  # each curve's first input, then the first entry's
    const double* level  # the linear input's value at each knot
    const double* gain
    const double* mean  # subtracted from each input

cdef struct Data:
    const void* position  # (rows, curves): a knot's number plus the way to the next
    const int64_t* start  # the entries, in CSR form
    const int32_t* index
    const void* value


@cython.final
cdef class Lookup:
    """Encoded rows and their basis, held in a form that costs nothing to pass."""

    cdef Basis basis
    cdef Data data
    cdef bint single
    cdef tuple arrays

    def __init__(self, first, level, gain, mean, position, start, index, value):
        self.arrays = first, level, gain, mean, position, start, index, value
        self.basis = Basis(
            len(gain),
            len(first) - 1,
            <const int32_t*>address(first, "int32"),
            <const double*>address(level, "float64"),
            <const double*>address(gain, "float64"),
            <const double*>address(mean, "float64"),
        )
        self.single = position.dtype == "float32"
        precision = "float32" if self.single else "float64"
        self.data = Data(
            address(position, precision),
            <const int64_t*>address(start, "int64"),
            <const int32_t*>address(index, "int32"),
            address(value, precision),
        )


cdef const void* address(array, str dtype) except? NULL:
    if array.dtype != dtype or not array.flags.c_contiguous:
        raise TypeError(f"Expected a contiguous array of {dtype}.")
    return <const void*><size_t>array.__array_interface__["data"][0]


def project(
    Lookup lookup,
    const floating[:, ::1] weights,
    const Py_ssize_t[:, ::1] rows,
    floating[:, :, ::1] sums,
):
    """Fill `sums` (networks, rows, units) from the layer at the start of `weights`.

    `rows` holds one list of rows for all networks, or one for each.
    """
    cdef Py_ssize_t k, width = sums.shape[2]
    cdef floating* table = <floating*>new_table(lookup.basis, width, sizeof(floating))
    cdef const Py_ssize_t* chosen
    with nogil:
        for k in range(sums.shape[0]):
            tabulate(lookup.basis, &weights[k, 0], width, table)
            chosen = &rows[k % rows.shape[0], 0]
            if lookup.single:
                sweep[floating, float](
                    lookup.basis, lookup.data, chosen, sums[k], table, False, 0
                )
            else:
                sweep[floating, double](
                    lookup.basis, lookup.data, chosen, sums[k], table, False, 0
                )
    free(table)


def backproject(
    Lookup lookup,
    floating[:, :, ::1] delta,
    const Py_ssize_t[::1] rows,
    floating[:, ::1] gradient,
):
    """Add the transpose of `project`, applied to `delta`, to the start of `gradient`."""
    cdef Py_ssize_t k, width = delta.shape[2]
    cdef floating* table = <floating*>new_table(lookup.basis, width, sizeof(floating))
    with nogil:
        for k in range(delta.shape[0]):
            memset(table, 0, (lookup.basis.n_inputs + 1) * width * sizeof(floating))
            if lookup.single:
                sweep[floating, float](
                    lookup.basis, lookup.data, &rows[0], delta[k], table, True, 0
                )
            else:
                sweep[floating, double](
                    lookup.basis, lookup.data, &rows[0], delta[k], table, True, 0
                )
            untabulate(lookup.basis, table, width, &gradient[k, 0])
    free(table)


cdef void* new_table(Basis basis, Py_ssize_t width, size_t itemsize) except NULL:
    cdef void* table = malloc((basis.n_inputs + 1) * width * itemsize)
    if not table:
        raise MemoryError
    return table


cdef inline void add_scaled(
    floating* total, double factor, const floating* term, Py_ssize_t size
) noexcept nogil:
    cdef Py_ssize_t u
    for u in range(size):
        total[u] += <floating>factor * term[u]


cdef wide tabulate(
    Basis basis, const floating* weights, Py_ssize_t width, floating* table
) noexcept nogil:
    cdef floating* bias = table + basis.n_inputs * width
    cdef const floating* linear
    cdef floating gain, rise
    cdef Py_ssize_t i, j, u
    for u in range(width):
        bias[u] = weights[basis.n_inputs * width + u]
    for i in range(basis.n_inputs):
        add_scaled(bias, -basis.mean[i], weights + i * width, width)
    for j in range(basis.n_curves):
        i = basis.first[j]
        linear = weights + i * width
        for u in range(width):
            table[i * width + u] = <floating>basis.level[i] * linear[u]
        for i in range(basis.first[j] + 1, basis.first[j + 1]):
            gain = <floating>basis.gain[i]
            rise = <floating>(basis.level[i] - basis.level[i - 1])
            for u in range(width):
                table[i * width + u] = table[(i - 1) * width + u] + (
                    rise * linear[u] + gain * weights[i * width + u]
                )
    for i in range(basis.first[basis.n_curves], basis.n_inputs):
        gain = <floating>basis.gain[i]
        for u in range(width):
            table[i * width + u] = gain * weights[i * width + u]


cdef wide untabulate(
    Basis basis, floating* table, Py_ssize_t width, floating* gradient
) noexcept nogil:
    cdef const floating* bias = table + basis.n_inputs * width
    cdef floating* linear
    cdef Py_ssize_t i, j
    for j in range(basis.n_curves):
        linear = gradient + basis.first[j] * width
        for i in range(basis.first[j], basis.first[j + 1]):
            add_scaled(linear, basis.level[i], table + i * width, width)
        # A ramp lifts its own knot and all later ones.
        for i in reversed(range(basis.first[j] + 1, basis.first[j + 1] - 1)):
            add_scaled(table + i * width, 1, table + (i + 1) * width, width)
    cdef floating gain, mean
    cdef Py_ssize_t u
    for i in range(basis.n_inputs):
        gain, mean = <floating>basis.gain[i], <floating>basis.mean[i]
        for u in range(width):
            gradient[i * width + u] += gain * table[i * width + u] - mean * bias[u]
    add_scaled(gradient + basis.n_inputs * width, 1, bias, width)


cdef wide sweep(
    Basis basis,
    Data data,
    const Py_ssize_t* rows,
    floating[:, ::1] units,
    floating* table,
    bint backward,
    stored precision,
) noexcept nogil:
    """Pass over the rows for each block of units; a constant size unrolls a block."""
    cdef Py_ssize_t u = 0, width = units.shape[1]
    while width - u >= 32:
        sweep_block(basis, data, rows, units, table, backward, precision, u, 32)
        u += 32
    if width - u >= 16:
        sweep_block(basis, data, rows, units, table, backward, precision, u, 16)
        u += 16
    if width - u >= 8:
        sweep_block(basis, data, rows, units, table, backward, precision, u, 8)
        u += 8
    if width > u:
        sweep_block(basis, data, rows, units, table, backward, precision, u, width - u)


cdef inline void sweep_block(
    Basis basis,
    Data data,
    const Py_ssize_t* rows,
    floating[:, ::1] units,
    floating* table,
    bint backward,
    stored precision,
    Py_ssize_t first_unit,
    Py_ssize_t lanes,
) noexcept nogil:
    cdef Py_ssize_t i, width = units.shape[1]
    table += first_unit
    if backward:
        for i in range(units.shape[0]):
            scatter(basis, data, rows[i], &units[i, first_unit], table, width, lanes, precision)
    else:
        for i in range(units.shape[0]):
            gather(basis, data, rows[i], &units[i, first_unit], table, width, lanes, precision)


cdef inline void gather(
    Basis basis,
    Data data,
    Py_ssize_t row,
    floating* sums,
    const floating* table,
    Py_ssize_t width,
    Py_ssize_t lanes,
    stored precision,
) noexcept nogil:
    cdef const stored* position = <const stored*>data.position + row * basis.n_curves
    # Two sets of sums, so that each addition need not wait for the last.
    cdef floating lower[MAX_LANES]
    cdef floating upper[MAX_LANES]
    cdef const floating* knot
    cdef floating way
    cdef Py_ssize_t j, u
    cdef int32_t whole
    for u in range(lanes):
        lower[u], upper[u] = table[basis.n_inputs * width + u], 0
    for j in range(basis.n_curves):
        whole = <int32_t>position[j]
        way = <floating>(position[j] - whole)
        knot = table + (basis.first[j] + whole) * width
        for u in range(lanes):
            lower[u] += (<floating>1 - way) * knot[u]
            upper[u] += way * knot[width + u]
    for j in range(data.start[row], data.start[row + 1]):
        way = <floating>(<const stored*>data.value)[j]
        knot = table + data.index[j] * width
        for u in range(lanes):
            upper[u] += way * knot[u]
    for u in range(lanes):
        sums[u] = lower[u] + upper[u]


cdef inline void scatter(
    Basis basis,
    Data data,
    Py_ssize_t row,
    const floating* delta,
    floating* table,
    Py_ssize_t width,
    Py_ssize_t lanes,
    stored precision,
) noexcept nogil:
    cdef const stored* position = <const stored*>data.position + row * basis.n_curves
    cdef floating held[MAX_LANES]  # a local copy cannot alias the table
    cdef floating* knot
    cdef floating way
    cdef Py_ssize_t j, u
    cdef int32_t whole
    for u in range(lanes):
        held[u] = delta[u]
    for u in range(lanes):
        table[basis.n_inputs * width + u] += held[u]
    for j in range(basis.n_curves):
        whole = <int32_t>position[j]
        way = <floating>(position[j] - whole)
        knot = table + (basis.first[j] + whole) * width
        for u in range(lanes):
            knot[u] += (<floating>1 - way) * held[u]
        for u in range(lanes):
            knot[width + u] += way * held[u]
    for j in range(data.start[row], data.start[row + 1]):
        way = <floating>(<const stored*>data.value)[j]
        knot = table + data.index[j] * width
        for u in range(lanes):
            knot[u] += way * held[u]
