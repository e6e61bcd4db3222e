"""Compute the pairwise logistic loss on a grid of scores, in O(n_rows + n_nodes^2).

Each row's weight is shared between the two nodes around its score. The nodes are
multiples of a power of two, so they do not move with the scores, and the gradient is
the exact derivative of the value. At the finest spacing the value exceeds the true
loss by at most 0.004.
"""

from cython cimport floating
from libc.math cimport NAN, exp, floor, isfinite, log1p
from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memset

from .._utils._wide cimport wide

cdef enum:
    MAX_DENSITY = 4  # nodes per unit of score, unless the scores span too much for that
    MAX_NODES = 160  # which bounds the quadratic part of the cost
    TABLE_SIZE = 40 * MAX_DENSITY  # beyond 40, the softplus is linear or 0 to double precision

cdef struct Grid:
    double density  # nodes per unit of score
    double first  # the first node, times the density
    int size
    # Indexed by class, then node: the weight there, and the loss of a row put there.
    double mass[2][MAX_NODES]
    double loss[2][MAX_NODES]

cdef double SOFTPLUS[TABLE_SIZE]
for node in range(TABLE_SIZE):
    SOFTPLUS[node] = log1p(exp(-<double>node / MAX_DENSITY))


def pairwise_logistic(
    const floating[:, ::1] score,
    const uint8_t[::1] positive,
    const double[:, ::1] weight,
    double[::1] value,
    floating[:, ::1] gradient,
):
    """Fill `value` and, unless it is None, `gradient`, for each network.

    score, weight, gradient : (n_networks, n_rows)
    positive : (n_rows,)
    value : (n_networks,)

    Both results are 0 if a class has no weight, and NaN if a score is not finite.
    """
    cdef bint with_gradient = gradient is not None
    cdef Grid grid
    cdef Py_ssize_t k
    with nogil:
        for k in range(score.shape[0]):
            if not span_grid(&grid, score[k]):
                value[k] = NAN
                if with_gradient:
                    gradient[k, :] = NAN
                continue
            spread_rows(&grid, score[k], positive, weight[k])
            node_losses(&grid, with_gradient, &value[k])
            if with_gradient:
                read_slopes(&grid, score[k], positive, weight[k], gradient[k])


cdef bint span_grid(Grid* grid, const floating[::1] score) noexcept nogil:
    """Lay the grid over the scores. Return False if they are not all finite."""
    cdef floating low = score[0], high = score[0], total = 0
    cdef Py_ssize_t i
    for i in range(score.shape[0]):
        low, high = min(low, score[i]), max(high, score[i])
        total += score[i]
    if not (isfinite(total) and isfinite(MAX_DENSITY * (<double>high - low + abs(low)))):
        return False
    grid.density = MAX_DENSITY
    while (<double>high - low) * grid.density > MAX_NODES - 4:
        grid.density /= 2
    grid.first = floor(low * grid.density)
    grid.size = <int>(high * grid.density - grid.first) + 2
    return True


cdef wide spread_rows(
    Grid* grid,
    const floating[::1] score,
    const uint8_t[::1] positive,
    const double[::1] weight,
) noexcept nogil:
    """Share each row's weight between its two nodes, in proportion to nearness."""
    cdef double density = grid.density, first = grid.first, position, upper
    cdef double* mass
    cdef Py_ssize_t i
    cdef int32_t node
    memset(grid.mass, 0, sizeof(grid.mass))
    for i in range(score.shape[0]):
        position = score[i] * density - first
        node = <int32_t>position
        upper = weight[i] * (position - node)
        mass = grid.mass[positive[i] != 0]
        mass[node] += weight[i] - upper
        mass[node + 1] += upper


cdef wide node_losses(Grid* grid, bint both_classes, double* value) noexcept nogil:
    """Set `value`, and the loss of a negative (and if asked, a positive) at each node."""
    cdef int size = grid.size, i
    cdef double negatives = 0.0, positives = 0.0
    for i in range(size):
        negatives += grid.mass[0][i]
        positives += grid.mass[1][i]
    cdef double scale = 1 / (negatives * positives) if negatives * positives > 1e-300 else 0

    # The loss of a pair, by how many nodes one of its rows lies above the other.
    cdef double rising[2 * MAX_NODES]
    cdef double falling[2 * MAX_NODES]
    cdef double spacing = 1 / grid.density, index, tail
    for i in range(size):
        index = i * spacing * MAX_DENSITY
        tail = scale * SOFTPLUS[<int>index] if index < TABLE_SIZE else 0.0
        rising[size - i] = falling[size + i] = tail
        rising[size + i] = falling[size - i] = tail + scale * spacing * i
    convolve(grid.mass[1], rising + size, size, grid.loss[0])
    if both_classes:
        convolve(grid.mass[0], falling + size, size, grid.loss[1])
    value[0] = 0.0
    for i in range(size):
        value[0] += grid.mass[0][i] * grid.loss[0][i]


cdef inline void convolve(
    const double* mass, const double* kernel, int size, double* out
) noexcept nogil:
    cdef int i, j
    memset(out, 0, size * sizeof(double))
    for j in range(size):
        if mass[j] > 0:
            for i in range(size):
                out[i] += mass[j] * kernel[i - j]


cdef wide read_slopes(
    Grid* grid,
    const floating[::1] score,
    const uint8_t[::1] positive,
    const double[::1] weight,
    floating[::1] gradient,
) noexcept nogil:
    """Give each row the slope of its class's loss between its two nodes."""
    cdef double density = grid.density, first = grid.first
    cdef const double* loss
    cdef Py_ssize_t i
    for i in range(score.shape[0]):
        loss = &grid.loss[positive[i] != 0][<int32_t>(score[i] * density - first)]
        gradient[i] = <floating>(weight[i] * density * (loss[1] - loss[0]))
