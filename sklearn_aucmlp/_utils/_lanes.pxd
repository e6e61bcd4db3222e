# Arithmetic on short runs of numbers, eight at a time.

from cython cimport floating

cdef enum:
    MAX_LANES = 16  # the numbers that a kernel keeps in registers as one block

cdef extern from "_lanes.h" nogil:
    void set_scaled_float(float*, float, const float*)
    void set_scaled_double(double*, double, const double*)
    void add_scaled_float(float*, float, const float*)
    void add_scaled_double(double*, double, const double*)
    void add_product_float(float*, const float*, const float*)
    void add_product_double(double*, const double*, const double*)
    void keep_positive_float(float*, const float*)
    void keep_positive_double(double*, const double*)


cdef inline void set_zero(floating* total, size_t size) noexcept nogil:
    cdef floating zeros[8]
    cdef size_t u
    for u in range(8):
        zeros[u] = 0
    for u in range(size // 8):
        set_scaled(total + 8 * u, <floating>1, &zeros[0], 8)
    for u in range(size - size % 8, size):
        total[u] = 0


cdef inline void set_scaled(
    floating* total, floating factor, const floating* term, size_t size
) noexcept nogil:
    """total = factor * term"""
    cdef size_t u
    for u in range(size // 8):
        if floating is float:
            set_scaled_float(total + 8 * u, factor, term + 8 * u)
        else:
            set_scaled_double(total + 8 * u, factor, term + 8 * u)
    for u in range(size - size % 8, size):
        total[u] = factor * term[u]


cdef inline void add_scaled(
    floating* total, floating factor, const floating* term, size_t size
) noexcept nogil:
    """total += factor * term"""
    cdef size_t u
    for u in range(size // 8):
        if floating is float:
            add_scaled_float(total + 8 * u, factor, term + 8 * u)
        else:
            add_scaled_double(total + 8 * u, factor, term + 8 * u)
    for u in range(size - size % 8, size):
        total[u] += factor * term[u]


cdef inline void add_product(
    floating* total, const floating* a, const floating* b, size_t size
) noexcept nogil:
    """total += a * b"""
    cdef size_t u
    for u in range(size // 8):
        if floating is float:
            add_product_float(total + 8 * u, a + 8 * u, b + 8 * u)
        else:
            add_product_double(total + 8 * u, a + 8 * u, b + 8 * u)
    for u in range(size - size % 8, size):
        total[u] += a[u] * b[u]


cdef inline void keep_where_positive(
    floating* total, const floating* sign, size_t size
) noexcept nogil:
    """total = 0 where sign <= 0. A sign of NaN keeps its total."""
    cdef size_t u
    for u in range(size // 8):
        if floating is float:
            keep_positive_float(total + 8 * u, sign + 8 * u)
        else:
            keep_positive_double(total + 8 * u, sign + 8 * u)
    for u in range(size - size % 8, size):
        total[u] = 0 if sign[u] <= 0 else total[u]


cdef inline floating dot(const floating* a, const floating* b, size_t size) noexcept nogil:
    cdef floating part[8]
    cdef floating rest = 0
    cdef size_t u
    for u in range(8):
        part[u] = 0
    for u in range(size // 8):
        if floating is float:
            add_product_float(part, a + 8 * u, b + 8 * u)
        else:
            add_product_double(part, a + 8 * u, b + 8 * u)
    for u in range(size - size % 8, size):
        rest += a[u] * b[u]
    for u in range(4):
        part[u] += part[u + 4]
    return rest + ((part[0] + part[2]) + (part[1] + part[3]))
