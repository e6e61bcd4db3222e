/* Arithmetic on eight numbers. Compilers vectorise such short loops unreliably, so
   GCC and Clang are told outright. Other compilers get the plain loops. */

#if defined(__GNUC__)

#define AUCMLP_EIGHT(T)                                                                \
    typedef T T##_x8                                                                   \
        __attribute__((vector_size(8 * sizeof(T)), aligned(sizeof(T)), may_alias));    \
    static inline void set_scaled_##T(T *total, T factor, const T *term) {             \
        *(T##_x8 *)total = factor * *(const T##_x8 *)term;                             \
    }                                                                                  \
    static inline void add_scaled_##T(T *total, T factor, const T *term) {             \
        *(T##_x8 *)total += factor * *(const T##_x8 *)term;                            \
    }                                                                                  \
    static inline void add_product_##T(T *total, const T *a, const T *b) {             \
        *(T##_x8 *)total += *(const T##_x8 *)a * *(const T##_x8 *)b;                   \
    }                                                                                  \
    static inline void zero_below_##T(T *total, T limit, const T *term) {              \
        T##_x8 x = *(const T##_x8 *)term;                                              \
        __typeof__(x < x) below = x < limit;                                           \
        *(T##_x8 *)total = (T##_x8)(~below & (__typeof__(below))x);                    \
    }

#else

#define AUCMLP_EIGHT(T)                                                                \
    static inline void set_scaled_##T(T *total, T factor, const T *term) {             \
        for (int u = 0; u < 8; u++) total[u] = factor * term[u];                       \
    }                                                                                  \
    static inline void add_scaled_##T(T *total, T factor, const T *term) {             \
        for (int u = 0; u < 8; u++) total[u] += factor * term[u];                      \
    }                                                                                  \
    static inline void add_product_##T(T *total, const T *a, const T *b) {             \
        for (int u = 0; u < 8; u++) total[u] += a[u] * b[u];                           \
    }                                                                                  \
    static inline void zero_below_##T(T *total, T limit, const T *term) {              \
        for (int u = 0; u < 8; u++) total[u] = term[u] < limit ? 0 : term[u];          \
    }

#endif

AUCMLP_EIGHT(float)
AUCMLP_EIGHT(double)
