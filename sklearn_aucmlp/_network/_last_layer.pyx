"""The forward and backward passes of an output layer that follows a hidden layer.

The layer has only one or two neurons, and BLAS is slow on such narrow matrices. It is
stored at the end of each network's weights, as (n_outputs, width + 1) with the bias
last. All arrays are float32, or all are float64. Nothing here checks their shapes.
"""

from cython cimport floating

from .._utils._wide cimport wide
from .._utils._buffers cimport Strided, at, by_network
from .._utils._lanes cimport (
    MAX_LANES,
    add_product,
    add_scaled,
    dot,
    keep_where_positive,
    set_scaled,
    set_zero,
)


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
    cdef Strided units = by_network(hidden, size)
    cdef Strided layer = by_network(weights, size)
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
    cdef Strided units = by_network(hidden, size)
    cdef Strided layer = by_network(weights, size)
    cdef Strided total = by_network(gradient, size)
    cdef Strided below = by_network(delta, size)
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
    cdef Py_ssize_t o, k
    cdef const floating* layer
    cdef const floating* rows
    for o in range(shape.n_outputs):
        for k in range(shape.n_networks):
            layer = <floating*>at(weights, k) + shape.start + o * (shape.width + 1)
            rows = <floating*>at(hidden, k)
            # A constant width unrolls the loops.
            if shape.width == 16:
                read_rows(shape.n_rows, rows, layer, output, 16)
            elif shape.width == 8:
                read_rows(shape.n_rows, rows, layer, output, 8)
            else:
                read_rows(shape.n_rows, rows, layer, output, shape.width)
            output += shape.n_rows


cdef inline void read_rows(
    Py_ssize_t n_rows,
    const floating* rows,
    const floating* layer,
    floating* output,
    Py_ssize_t width,
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n_rows):
        output[i] = layer[width] + dot(rows + i * width, layer, width)


cdef struct Neuron:
    # This is one output of one network.
    Py_ssize_t n_rows
    Py_ssize_t width
    Activation kind
    bint is_first  # Later outputs add to the `delta` of the first.
    const void* hidden
    const void* weights
    void* gradient
    void* delta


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
    cdef Neuron neuron
    for o in range(shape.n_outputs):
        start = shape.start + o * (shape.width + 1)
        for k in range(shape.n_networks):
            neuron = Neuron(
                n_rows=shape.n_rows,
                width=shape.width,
                kind=kind,
                is_first=o == 0,
                hidden=at(hidden, k),
                weights=<floating*>at(weights, k) + start,
                gradient=<floating*>at(gradient, k) + start,
                delta=at(delta, k),
            )
            back_neuron(neuron, signal)
            signal += shape.n_rows


cdef inline void back_neuron(Neuron neuron, const floating* signal) noexcept nogil:
    cdef Py_ssize_t i
    cdef Py_ssize_t u = 0
    cdef floating total = 0
    while neuron.width - u >= MAX_LANES:
        back_block(neuron, signal, u, MAX_LANES)
        u += MAX_LANES
    if neuron.width - u >= 8:
        back_block(neuron, signal, u, 8)
        u += 8
    for u in range(u, neuron.width):
        back_block(neuron, signal, u, 1)
    for i in range(neuron.n_rows):
        total += signal[i]
    (<floating*>neuron.gradient)[neuron.width] += total


cdef inline void back_block(
    Neuron neuron, const floating* signal, Py_ssize_t first, size_t lanes
) noexcept nogil:
    """Back-propagate through the hidden units from `first` on, in registers."""
    cdef floating weights[MAX_LANES]
    cdef floating total[MAX_LANES]
    cdef floating change[MAX_LANES]
    cdef const floating* row = <const floating*>neuron.hidden + first
    cdef floating* delta = <floating*>neuron.delta + first
    cdef floating one = 1
    cdef Py_ssize_t i
    set_scaled(&weights[0], one, <const floating*>neuron.weights + first, lanes)
    set_zero(&total[0], lanes)
    for i in range(neuron.n_rows):
        add_scaled(&total[0], signal[i], row, lanes)
        set_scaled(&change[0], signal[i], &weights[0], lanes)
        through(neuron.kind, row, &change[0], lanes)
        if not neuron.is_first:
            add_scaled(&change[0], one, delta, lanes)
        set_scaled(delta, one, &change[0], lanes)
        row += neuron.width
        delta += neuron.width
    add_scaled(<floating*>neuron.gradient + first, one, &total[0], lanes)


cdef inline void through(
    Activation kind, const floating* h, floating* change, size_t lanes
) noexcept nogil:
    """Take `change` back through an activation whose outputs were `h`."""
    cdef floating product[MAX_LANES]
    cdef floating one = 1
    if kind == RELU:
        keep_where_positive(change, h, lanes)
        return
    # The derivative of tanh is 1 - h * h, and that of the logistic function h - h * h.
    set_zero(&product[0], lanes)
    add_product(&product[0], change, h, lanes)
    if kind == LOGISTIC:
        set_scaled(change, one, &product[0], lanes)
    set_scaled(&product[0], -one, &product[0], lanes)
    add_product(change, &product[0], h, lanes)
