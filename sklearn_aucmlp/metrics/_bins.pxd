# Monotone maps from scores to bins. Any such map keeps the error bound true; a map
# that spreads the scores well saves refinement.

from cython cimport floating
from libc.math cimport INFINITY, isfinite
from libc.stdint cimport INT64_MAX, int32_t, int64_t, uint64_t
from libc.string cimport memcpy, memset

cdef enum:
    MAX_BINS = 2048
    SAMPLE_SIZE = 256

cdef struct Bins:
    int32_t count
    double low
    double high
    # Bins of equal width in the score (scale), or in its integer key (shift).
    bint by_key
    double scale
    int shift


cdef inline uint64_t key_of(double score) noexcept nogil:
    """Return an integer whose differences, modulo 2^64, order the scores."""
    cdef int64_t bits
    score += 0.0  # merges -0.0 with 0.0
    memcpy(&bits, &score, 8)
    return <uint64_t>(bits ^ INT64_MAX if bits < 0 else bits)


cdef inline Bins value_bins(double low, double high, int32_t count) noexcept nogil:
    cdef double scale = count / (high - low) if high > low else 0.0
    return Bins(count, low, high, False, scale if isfinite(scale) else 0.0, 0)


cdef inline Bins key_bins(double low, double high, int32_t count) noexcept nogil:
    """Return bins that always part `low` from `high`, so that refinement ends."""
    cdef uint64_t span = key_of(high) - key_of(low)
    cdef int shift = 0
    while (span >> shift) >= <uint64_t>count:
        shift += 1
    return Bins(count, low, high, True, 0.0, shift)


cdef inline int32_t bin_by_value(Bins bins, double score) noexcept nogil:
    cdef double position = (score - bins.low) * bins.scale
    cdef double last = bins.count - 1
    position = position if position > 0.0 else 0.0  # also catches infinity times 0
    return <int32_t>(position if position < last else last)


cdef inline int32_t bin_by_key(Bins bins, double score) noexcept nogil:
    score = score if score > bins.low else bins.low
    score = score if score < bins.high else bins.high
    return <int32_t>((key_of(score) - key_of(bins.low)) >> bins.shift)


cdef inline Py_ssize_t collisions(
    Bins bins, const double* sample, Py_ssize_t size
) noexcept nogil:
    """Count the pairs of the sample that share a bin."""
    cdef unsigned short seen[MAX_BINS]
    cdef Py_ssize_t i, pairs = 0
    cdef int32_t b
    memset(seen, 0, sizeof(seen))
    for i in range(size):
        b = bin_by_key(bins, sample[i]) if bins.by_key else bin_by_value(bins, sample[i])
        pairs += seen[b]
        seen[b] += 1
    return pairs


cdef inline Bins sampled_bins(
    const floating* score, Py_ssize_t size, int32_t count
) noexcept nogil:
    """Choose bins from a small sample, without a pass over all the scores."""
    cdef double sample[SAMPLE_SIZE]
    cdef double lowest = INFINITY, low = INFINITY, highest = -INFINITY, high = -INFINITY
    cdef double x
    cdef Py_ssize_t i, n = 0, step = size // SAMPLE_SIZE + 1
    for i in range(size // step):
        x = score[i * step]
        if isfinite(x):
            sample[n] = x
            n += 1
            # The second-most extreme values, so that one outlier does no harm.
            low, lowest = min(low, max(lowest, x)), min(lowest, x)
            high, highest = max(high, min(highest, x)), max(highest, x)
    if not low < high:
        return key_bins(-INFINITY, INFINITY, count)

    cdef double margin = (high - low) / 8
    cdef Bins by_value = value_bins(low - margin, high + margin, count)
    cdef Bins by_key = key_bins(low, high, count)
    if 2 * collisions(by_key, sample, n) < collisions(by_value, sample, n):
        return by_key
    return by_value
