"""The forward and backward passes of an output layer that follows a hidden layer.

The layer has only one or two neurons, and BLAS is slow on such narrow matrices. It is
stored at the end of each network's weights, as (n_outputs, width + 1) with the bias
last. All arrays are float32, or all are float64. Nothing here checks their shapes.
"""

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
    Py_ssize_t start  # where the layer begins in a network's weights

ACTIVATIONS = {"relu": RELU, "tanh": TANH, "logistic": LOGISTIC}


def read_out(hidden, weights, outputs):
    """Compute the output layer's sums.

    hidden : (n_networks, n_rows, width), the last hidden layer's activations
    weights : (n_networks, n_weights)
    outputs : (n_outputs, n_networks, n_rows), which is filled
    """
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
    """Back-propagate through the output layer and the activation below it.

    hidden, weights : as in `read_out`
    signal : (n_outputs, n_networks, n_rows), the gradient of the outputs
    activation : the name of the hidden layer's function
    gradient : (n_networks, n_weights), to which the output layer's gradient is added
    delta : (n_networks, n_rows, width), filled with the gradient of the hidden sums
    """
    cdef Shape shape = measure(hidden, weights, signal)
    cdef Activation kind = ACTIVATIONS[activation]
    cdef size_t size = weights.itemsize
    cdef Strided units = by_network(hidden, size), layer = by_network(weights, size)
    cdef Strided total = by_network(gradient, size), below = by_network(delta, size)
    cdef void* error = by_network(signal, size).start
    with nogil:
        if size == 4:
            backward(shape, units, layer, <float*>error, kind, total, below)
        else:
            backward(shape, units, layer, <double*>error, kind, total, below)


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
    """Back-propagate one output of one network. Later outputs `accumulate` in `delta`."""
    cdef Py_ssize_t i, u, width = shape.width
    cdef floating error, total = 0
    for i in range(shape.n_rows):
        error = signal[i]
        total += error
        add_scaled(gradient, error, row, width)
        if accumulate:
            for u in range(width):
                delta[u] += through(error * weights[u], row[u], kind)
        elif kind == RELU:  # The usual case gets a loop of its own, which vectorises.
            for u in range(width):
                delta[u] = error * weights[u] if row[u] > 0 else 0
        else:
            for u in range(width):
                delta[u] = through(error * weights[u], row[u], kind)
        row += width
        delta += width
    gradient[width] += total
