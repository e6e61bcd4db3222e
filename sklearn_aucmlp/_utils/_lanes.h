/* Arithmetic on eight numbers. Compilers vectorise such short loops unreliably, so
   GCC and Clang are told outright, in vectors of 32 bytes: one of floats or two of
   doubles. Other compilers get the plain loops. */

#if defined(__GNUC__)

#define AUCMLP_EACH(T) for (unsigned v = 0; v < sizeof(T) / 4; v++)

#define AUCMLP_EIGHT(T)                                                                \
    typedef T T##_v __attribute__((vector_size(32), aligned(sizeof(T)), may_alias));   \
    static inline void set_scaled_##T(T *total, T factor, const T *term) {             \
        AUCMLP_EACH(T) ((T##_v *)total)[v] = factor * ((const T##_v *)term)[v];        \
    }                                                                                  \
    static inline void add_scaled_##T(T *total, T factor, const T *term) {             \
        AUCMLP_EACH(T) ((T##_v *)total)[v] += factor * ((const T##_v *)term)[v];       \
    }                                                                                  \
    static inline void add_product_##T(T *total, const T *a, const T *b) {             \
        AUCMLP_EACH(T)                                                                 \
        ((T##_v *)total)[v] += ((const T##_v *)a)[v] * ((const T##_v *)b)[v];          \
    }                                                                                  \
    static inline void keep_positive_##T(T *total, const T *sign) {                    \
        AUCMLP_EACH(T) {                                                               \
            T##_v x = ((T##_v *)total)[v];                                             \
            __typeof__(x < x) drop = ((const T##_v *)sign)[v] <= 0;                    \
            ((T##_v *)total)[v] = (T##_v)(~drop & (__typeof__(drop))x);                \
        }                                                                              \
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
    static inline void keep_positive_##T(T *total, const T *sign) {                    \
        for (int u = 0; u < 8; u++) total[u] = sign[u] <= 0 ? 0 : total[u];            \
    }

#endif

AUCMLP_EIGHT(float)
AUCMLP_EIGHT(double)
