"""Walk rows down trees that are stored as plain arrays, as `Trees` describes."""

from libc.stdint cimport int32_t, uint8_t

# Each tree takes this many rows in turn, so that both stay in the cache.
cdef enum:
    ROWS_AT_A_TIME = 256


cdef class Walker:
    """The nodes of some trees, checked once and ready for any rows."""

    cdef const int32_t[::1] roots
    cdef const int32_t[::1] child
    cdef const int32_t[::1] column
    cdef const double[::1] threshold
    cdef const uint8_t[::1] missing_goes_right
    cdef const float[::1] value

    def __init__(self, roots, child, column, threshold, missing_goes_right, value):
        self.roots = roots
        self.child = child
        self.column = column
        self.threshold = threshold
        self.missing_goes_right = missing_goes_right
        self.value = value

    cdef inline int32_t step(self, int32_t node, double cell) noexcept nogil:
        if cell != cell:  # It is NaN.
            return self.child[node] + self.missing_goes_right[node]
        return self.child[node] + (cell > self.threshold[node])

    def add_leaves(self, const double[:, ::1] inputs, double[::1] total):
        """Add to each row's `total` the value of its leaf in every tree."""
        cdef Py_ssize_t start = 0
        cdef Py_ssize_t stop, tree, row
        cdef int32_t node
        with nogil:
            while start < inputs.shape[0]:
                stop = min(start + ROWS_AT_A_TIME, inputs.shape[0])
                for tree in range(self.roots.shape[0]):
                    for row in range(start, stop):
                        node = self.roots[tree]
                        while self.child[node]:
                            node = self.step(node, inputs[row, self.column[node]])
                        total[row] += self.value[node]
                start = stop

    def add_paths(self, const double[:, ::1] inputs, double[:, ::1] changes):
        """Credit each change of value along a row's paths to the input that was split.

        `changes` has the shape of `inputs`.
        """
        cdef Py_ssize_t start = 0
        cdef Py_ssize_t stop, tree, row
        cdef int32_t node, below, j
        cdef double change
        with nogil:
            while start < inputs.shape[0]:
                stop = min(start + ROWS_AT_A_TIME, inputs.shape[0])
                for tree in range(self.roots.shape[0]):
                    for row in range(start, stop):
                        node = self.roots[tree]
                        while self.child[node]:
                            j = self.column[node]
                            below = self.step(node, inputs[row, j])
                            change = <double>self.value[below] - self.value[node]
                            changes[row, j] += change
                            node = below
                start = stop
