"""Apply column scales, column dropout and centring to the first layer's weights.

Changing the weights has the same effect as changing the inputs, and takes one pass over
the layer instead of one over the rows. A network's *parameters* are its weights,
followed by one number for each column if it has column scales. Its first layer has the
shape (n_inputs + 1, width), with the bias last.
"""

cimport cython
from cython cimport floating
from libc.string cimport memcpy

from .._utils._wide cimport wide
from .._utils._buffers cimport Strided, at, by_network
from .._utils._lanes cimport add_scaled, dot, set_scaled


cdef struct Layout:
    Py_ssize_t n_inputs
    Py_ssize_t width
    Py_ssize_t n_weights
    const Py_ssize_t* column
    double scale_unit
    Py_ssize_t n_networks
    const float* shift
    const float* mask


@cython.final
cdef class Scaling:
    """Turn parameters into weights, and the weights' gradient into the parameters'.

    column : (n_inputs,), the column that each input comes from
    shift : (n_networks, n_inputs), what each network subtracts from the inputs
    width : the units of the first layer
    n_weights : the weights of one network
    scale_unit : a column's scale is this multiple of its parameter; 0 for no scales
    """

    cdef Layout layout
    cdef tuple arrays  # keeps alive what `layout` points into

    def __init__(
        self,
        const Py_ssize_t[::1] column,
        const float[:, ::1] shift,
        Py_ssize_t width,
        Py_ssize_t n_weights,
        double scale_unit,
    ):
        self.arrays = column, shift
        self.layout = Layout(
            n_inputs=len(column),
            width=width,
            n_weights=n_weights,
            column=&column[0],
            scale_unit=scale_unit,
            n_networks=len(shift),
            shift=&shift[0, 0],
            mask=NULL,
        )

    def forward(self, parameters, Py_ssize_t first, mask, weights):
        """Fill `weights` for a part of the networks, which starts at number `first`.

        parameters : (n_part, n_parameters)
        mask : (n_networks, n_columns), the dropout factors in float32, or None
        weights : (n_part, n_weights)
        """
        cdef size_t size = parameters.itemsize
        cdef Strided source = by_network(parameters, size)
        cdef Strided out = by_network(weights, size)
        cdef Strided masks = Strided(NULL, 0) if mask is None else by_network(mask, 4)
        cdef Py_ssize_t n_networks = len(parameters)
        cdef Py_ssize_t k
        cdef Layout layout
        with nogil:
            for k in range(n_networks):
                layout = of_network(self.layout, first + k, masks)
                if size == 4:
                    scale(layout, <float*>at(source, k), <float*>at(out, k))
                else:
                    scale(layout, <double*>at(source, k), <double*>at(out, k))

    def backward(self, parameters, Py_ssize_t first, mask, slopes, gradient):
        """Apply the chain rule of `forward`.

        slopes : (n_part, n_weights), the gradient of the weights, which is overwritten
        gradient : (n_part, n_parameters), to which the result is added
        """
        cdef size_t size = parameters.itemsize
        cdef Strided source = by_network(parameters, size)
        cdef Strided out = by_network(gradient, size)
        cdef Strided given = by_network(slopes, size)
        cdef void* own
        cdef void* slope
        cdef void* total
        cdef Strided masks = Strided(NULL, 0) if mask is None else by_network(mask, 4)
        cdef Py_ssize_t n_networks = len(parameters)
        cdef Py_ssize_t k
        cdef Layout layout
        with nogil:
            for k in range(n_networks):
                layout = of_network(self.layout, first + k, masks)
                own = at(source, k)
                slope = at(given, k)
                total = at(out, k)
                if size == 4:
                    scale_backward(layout, <float*>own, <float*>slope, <float*>total)
                else:
                    scale_backward(layout, <double*>own, <double*>slope, <double*>total)


cdef inline Layout of_network(
    Layout layout, Py_ssize_t k, Strided masks
) noexcept nogil:
    k %= layout.n_networks  # In a population, the networks repeat in a cycle.
    layout.shift += k * layout.n_inputs
    layout.mask = <const float*>at(masks, k) if masks.start else NULL
    return layout


cdef wide scale(
    Layout layout, const floating* parameters, floating* weights
) noexcept nogil:
    cdef Py_ssize_t width = layout.width
    # The first layer's bias starts here. It and the later layers are not scaled.
    cdef Py_ssize_t bias = layout.n_inputs * width
    cdef Py_ssize_t n_unscaled = layout.n_weights - bias
    cdef const floating* scales = parameters + layout.n_weights
    cdef floating* own
    cdef floating factor
    cdef Py_ssize_t i
    memcpy(weights + bias, parameters + bias, n_unscaled * sizeof(floating))
    for i in range(layout.n_inputs):
        factor = layout.mask[layout.column[i]] if layout.mask else 1
        if layout.scale_unit:
            factor *= <floating>layout.scale_unit * scales[layout.column[i]]
        own = weights + i * width
        set_scaled(own, factor, parameters + i * width, width)
        if layout.shift[i]:
            add_scaled(weights + bias, <floating>-layout.shift[i], own, width)


cdef wide scale_backward(
    Layout layout, const floating* parameters, floating* slopes, floating* gradient
) noexcept nogil:
    cdef Py_ssize_t width = layout.width
    cdef Py_ssize_t bias = layout.n_inputs * width
    cdef floating* slope
    cdef floating factor
    cdef Py_ssize_t i, place
    add_scaled(gradient + bias, <floating>1, slopes + bias, layout.n_weights - bias)
    for i in range(layout.n_inputs):
        factor = layout.mask[layout.column[i]] if layout.mask else 1
        if not factor:
            continue
        slope = slopes + i * width
        if layout.shift[i]:
            add_scaled(slope, <floating>-layout.shift[i], slopes + bias, width)
        if layout.scale_unit:
            place = layout.n_weights + layout.column[i]  # that of the column's scale
            factor *= <floating>layout.scale_unit
            gradient[place] += factor * dot(slope, parameters + i * width, width)
            factor *= parameters[place]
        add_scaled(gradient + i * width, factor, slope, width)
