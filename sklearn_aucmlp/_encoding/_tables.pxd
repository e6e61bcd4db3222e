# Turn a first layer's weights into a lookup table, and the table's gradient into
# theirs. Both have the shape (n_inputs + 1, width), with the bias last.

from cython cimport floating
from libc.stdint cimport int32_t

from .._utils._lanes cimport MAX_LANES, add_scaled, set_scaled, set_zero

cdef struct Basis:
    # Input 0 of a curve is linear in the column, and input i is a ramp that rises
    # between knots i - 1 and i.
    Py_ssize_t n_inputs
    Py_ssize_t n_curves
    const int32_t* first  # each curve's first input, then the first entry's
    const double* level  # the linear input's value at each knot
    const double* gain  # the height of a ramp, or a factor on an entry
    const double* mean  # subtracted from each input


cdef inline void tabulate(
    Basis basis,
    const floating* weights,
    floating* table,
    Py_ssize_t width,
    size_t lanes,
) noexcept nogil:
    """Fill the table for a block of `lanes` units."""
    cdef floating bias[MAX_LANES]
    cdef floating ramps[MAX_LANES]  # the sum of the ramps that have risen
    cdef floating knot[MAX_LANES]
    cdef const floating* linear
    cdef const floating* own
    cdef floating one = 1
    cdef Py_ssize_t i, j
    set_scaled(&bias[0], one, weights + basis.n_inputs * width, lanes)
    for j in range(basis.n_curves):
        linear = weights + basis.first[j] * width
        set_zero(&ramps[0], lanes)
        for i in range(basis.first[j], basis.first[j + 1]):
            own = weights + i * width
            add_scaled(&bias[0], <floating>-basis.mean[i], own, lanes)
            add_scaled(&ramps[0], <floating>basis.gain[i], own, lanes)
            set_scaled(&knot[0], one, &ramps[0], lanes)
            add_scaled(&knot[0], <floating>basis.level[i], linear, lanes)
            set_scaled(table + i * width, one, &knot[0], lanes)
    for i in range(basis.first[basis.n_curves], basis.n_inputs):
        own = weights + i * width
        add_scaled(&bias[0], <floating>-basis.mean[i], own, lanes)
        set_scaled(table + i * width, <floating>basis.gain[i], own, lanes)
    set_scaled(table + basis.n_inputs * width, one, &bias[0], lanes)


cdef inline void untabulate(
    Basis basis,
    const floating* table,
    floating* gradient,
    Py_ssize_t width,
    size_t lanes,
) noexcept nogil:
    """Add the transpose of `tabulate` to `gradient`, for a block of `lanes` units."""
    cdef floating bias[MAX_LANES]
    cdef floating lifted[MAX_LANES]  # A ramp lifts its own knot and all later ones.
    cdef floating linear[MAX_LANES]
    cdef floating* own
    cdef floating one = 1
    cdef Py_ssize_t i, j
    set_scaled(&bias[0], one, table + basis.n_inputs * width, lanes)
    for j in range(basis.n_curves):
        set_zero(&lifted[0], lanes)
        set_zero(&linear[0], lanes)
        for i in reversed(range(basis.first[j], basis.first[j + 1])):
            add_scaled(&lifted[0], one, table + i * width, lanes)
            add_scaled(&linear[0], <floating>basis.level[i], table + i * width, lanes)
            own = gradient + i * width
            add_scaled(own, <floating>basis.gain[i], &lifted[0], lanes)
            add_scaled(own, <floating>-basis.mean[i], &bias[0], lanes)
        add_scaled(gradient + basis.first[j] * width, one, &linear[0], lanes)
    for i in range(basis.first[basis.n_curves], basis.n_inputs):
        own = gradient + i * width
        add_scaled(own, <floating>basis.gain[i], table + i * width, lanes)
        add_scaled(own, <floating>-basis.mean[i], &bias[0], lanes)
    add_scaled(gradient + basis.n_inputs * width, one, &bias[0], lanes)
