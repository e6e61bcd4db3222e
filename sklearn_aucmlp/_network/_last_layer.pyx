"""The output layer. With only one or two neurons, BLAS has nothing to offer it."""

from cython cimport floating

from .._utils._wide cimport wide
from .._utils._buffers cimport Strided, at, by_network
from .._utils._lanes cimport add_scaled, dot


cdef enum Activation:
    RELU
    TANH
    LOGISTIC

cdef struct Shape:
    Py_ssize_t n_networks
    Py_ssize_t n_rows
    Py_ssize_t width
    Py_ssize_t n_outputs
    Py_ssize_t start  # of the layer, in a network's weights

ACTIVATIONS = {"relu": RELU, "tanh": TANH, "logistic": LOGISTIC}


def read_out(hidden, weights, outputs):
    """Fill `outputs` (outputs, networks, rows) from the layer that ends `weights`."""
    cdef Shape shape = measure(hidden, weights, outputs)
    cdef size_t size = weights.itemsize
    cdef Strided units = by_network(hidden, size), layer = by_network(weights, size)
    cdef void* out = by_network(outputs, size).start
    with nogil:
        if size == 4:
            forward(shape, units, layer, <float*>out)
        else:
            forward(shape, units, layer, <double*>out)


def read_back(hidden, weights, signal, activation, gradient, delta):
    """Add the layer's gradient, and fill `delta` with that of the sums of `hidden`."""
    cdef Shape shape = measure(hidden, weights, signal)
    cdef Activation kind = ACTIVATIONS[activation]
    cdef size_t size = weights.itemsize
    cdef Strided units = by_network(hidden, size), layer = by_network(weights, size)
    cdef Strided total = by_network(gradient, size), below = by_network(delta, size)
    cdef void* push = by_network(signal, size).start
    with nogil:
        if size == 4:
            backward(shape, units, layer, <float*>push, kind, total, below)
        else:
            backward(shape, units, layer, <double*>push, kind, total, below)


cdef Shape measure(hidden, weights, outputs) except *:
    cdef Shape shape
    shape.n_networks, shape.n_rows, shape.width = hidden.shape
    shape.n_outputs = len(outputs)
    shape.start = weights.shape[1] - (shape.width + 1) * shape.n_outputs
    return shape


cdef wide forward(
    Shape shape, Strided hidden, Strided weights, floating* output
) noexcept nogil:
    cdef Py_ssize_t o, k, i, width = shape.width
    cdef const floating* layer
    cdef const floating* row
    for o in range(shape.n_outputs):
        for k in range(shape.n_networks):
            layer = <floating*>at(weights, k) + shape.start + o * (width + 1)
            row = <floating*>at(hidden, k)
            for i in range(shape.n_rows):
                output[i] = layer[width] + dot(row + i * width, layer, width)
            output += shape.n_rows


cdef wide backward(
    Shape shape,
    Strided hidden,
    Strided weights,
    const floating* signal,
    Activation kind,
    Strided gradient,
    Strided delta,
) noexcept nogil:
    cdef Py_ssize_t o, k, start
    for o in range(shape.n_outputs):
        start = shape.start + o * (shape.width + 1)
        for k in range(shape.n_networks):
            back_rows(
                shape,
                <floating*>at(hidden, k),
                <floating*>at(weights, k) + start,
                signal,
                kind,
                o > 0,
                <floating*>at(gradient, k) + start,
                <floating*>at(delta, k),
            )
            signal += shape.n_rows


cdef inline floating through(floating delta, floating h, Activation kind) noexcept nogil:
    """Take `delta` back through an activation whose output was `h`."""
    if kind == RELU:
        return delta if h > 0 else 0
    return delta * (<floating>1 - h) * (<floating>1 + h if kind == TANH else h)


cdef inline void back_rows(
    Shape shape,
    const floating* row,
    const floating* weights,
    const floating* signal,
    Activation kind,
    bint accumulate,
    floating* gradient,
    floating* delta,
) noexcept nogil:
    cdef Py_ssize_t i, u, width = shape.width
    cdef floating push, total = 0
    for i in range(shape.n_rows):
        push = signal[i]
        total += push
        add_scaled(gradient, push, row, width)
        if accumulate:
            for u in range(width):
                delta[u] += through(push * weights[u], row[u], kind)
        elif kind == RELU:  # the usual case gets a loop without a branch
            for u in range(width):
                delta[u] = push * weights[u] if row[u] > 0 else 0
        else:
            for u in range(width):
                delta[u] = through(push * weights[u], row[u], kind)
        row += width
        delta += width
    gradient[width] += total
