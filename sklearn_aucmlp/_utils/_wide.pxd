# A function whose return type is `wide` returns nothing and is compiled three times:
# for the baseline processor, for AVX2 with FMA, and for AVX-512. The loader picks one,
# so wheels stay portable. This needs GCC and glibc; elsewhere `wide` is a plain `void`.
#
# `sixteen` is a vector of that many floats. It is slow unless one register holds it. So
# only a function of the type `widest` may use it, and only if `has_widest()`.

cdef extern from *:
    """
    #if defined(__x86_64__) && defined(__GLIBC__) && __GNUC__ >= 12 \
        && !defined(__clang__) && !defined(AUCMLP_BASELINE)
    #define AUCMLP_WIDE __attribute__((flatten, \
        target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default"))) void
    #define AUCMLP_WIDEST __attribute__((flatten, target("arch=x86-64-v4"))) void
    #define AUCMLP_HAS_WIDEST() __builtin_cpu_supports("x86-64-v4")
    typedef float aucmlp_sixteen __attribute__((vector_size(64), aligned(4), may_alias));
    #else
    #define AUCMLP_WIDE void
    #define AUCMLP_WIDEST void
    #define AUCMLP_HAS_WIDEST() 0
    typedef float aucmlp_sixteen;
    #endif
    """
    ctypedef void wide "AUCMLP_WIDE"
    ctypedef void widest "AUCMLP_WIDEST"
    ctypedef float sixteen "aucmlp_sixteen"
    bint has_widest "AUCMLP_HAS_WIDEST"() nogil

# A hint that memory will soon be read. It never faults. Without the empty assembly, GCC
# would drop a function that only gives such hints, as having no effect.
cdef extern from *:
    """
    #if defined(__GNUC__)
    #define AUCMLP_PREFETCH(address) \
        do { __builtin_prefetch(address); __asm__ volatile(""); } while (0)
    #else
    #define AUCMLP_PREFETCH(address) ((void)0)
    #endif
    """
    void prefetch "AUCMLP_PREFETCH"(const void*) nogil
