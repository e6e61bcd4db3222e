# Raw access to contiguous arrays of either precision. A fused `def` would take longer
# to call than a small step takes to run, and several times as long to compile.

from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBuffer_Release, PyObject_GetBuffer

cdef struct Strided:
    char* start
    Py_ssize_t stride  # bytes from one network to the next


cdef inline Strided by_network(array, size_t itemsize) except *:
    """Locate an array whose first axis is the networks. The caller keeps it alive."""
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_C_CONTIGUOUS)
    cdef bint fits = view.ndim > 0 and <size_t>view.itemsize == itemsize
    cdef Strided found = Strided(<char*>view.buf, 0)
    if fits and view.shape[0]:
        found.stride = view.len // view.shape[0]
    PyBuffer_Release(&view)
    if not fits:
        raise TypeError("An array has the wrong precision for this kernel.")
    return found


cdef inline void* address(array, size_t itemsize) except? NULL:
    return by_network(array, itemsize).start


cdef inline void* at(Strided array, Py_ssize_t network) noexcept nogil:
    return array.start + network * array.stride
