"""One step of Adam as a compiled loop, where NumPy would need a dozen passes."""

from cython cimport floating
from libc.math cimport sqrt, sqrtf

from .._utils._wide cimport wide


def adam_step(
    floating[:, ::1] weights,
    const floating[:, ::1] gradient,
    floating[:, ::1] mean,
    floating[:, ::1] square,
    floating[:, ::1] average,
    double rate,
    double beta_1,
    double beta_2,
    double epsilon,
    double new_share,
):
    """Update the weights, the two moments and the weights' average, all in place.

    All arrays have the shape (n_networks, n_weights). `mean` and `square` are the moving
    averages of the gradient and of its square. `new_share` is the share that the new
    weights get in `average`. The caller has corrected `rate` and `epsilon` for bias.
    """
    if gradient.shape[0] != weights.shape[0] or gradient.shape[1] != weights.shape[1]:
        raise ValueError("The gradient must have the shape of the weights.")
    cdef Py_ssize_t k
    with nogil:
        for k in range(weights.shape[0]):
            step[floating](
                weights[k], gradient[k], mean[k], square[k], average[k],
                rate, beta_1, beta_2, epsilon, new_share,
            )


cdef inline floating flush_to_zero(floating x) noexcept nogil:
    # The weights of a dead unit decay into denormals, which are very slow.
    return 0 if -<floating>1e-18 < x < <floating>1e-18 else x


cdef wide step(
    floating[::1] weights,
    const floating[::1] gradient,
    floating[::1] mean,
    floating[::1] square,
    floating[::1] average,
    floating rate,
    floating beta_1,
    floating beta_2,
    floating epsilon,
    floating new_share,
) noexcept nogil:
    # `floor` keeps `square` out of the denormals too.
    cdef floating g, root, one = 1, floor = 1e-30
    cdef Py_ssize_t i
    for i in range(weights.shape[0]):
        g = flush_to_zero(gradient[i])
        mean[i] = flush_to_zero(beta_1 * mean[i] + (one - beta_1) * g)
        square[i] = beta_2 * square[i] + (one - beta_2) * (g * g + floor)
    for i in range(weights.shape[0]):
        root = sqrtf(square[i]) if floating is float else sqrt(square[i])
        weights[i] = flush_to_zero(weights[i] - rate * mean[i] / (root + epsilon))
        average[i] = flush_to_zero((one - new_share) * average[i] + new_share * weights[i])
