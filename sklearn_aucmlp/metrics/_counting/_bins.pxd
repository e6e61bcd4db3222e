# Monotone maps from scores to bins. Any such map keeps the error bound true; a map
# that spreads the scores well saves refinement.

from cython cimport floating
from libc.math cimport INFINITY, isfinite
from libc.stdint cimport INT64_MAX, int32_t, int64_t, uint64_t
from libc.string cimport memcpy, memset

cdef enum:
    MAX_BINS = 2048  # Their counts then fit in a processor's fastest caches.
    SAMPLE_SIZE = 256  # the scores from which a map is chosen

cdef enum Map:
    BY_VALUE  # bins of equal width in the score
    BY_KEY  # in its integer key, which is much like its logarithm
    BY_END  # in the key of its distance to the nearer end, for saturated probabilities

cdef struct Bins:
    Map map
    int32_t count
    # Scores, or distances, are clamped to this range.
    double low
    double high
    double scale  # for values
    int shift  # for keys
    double left_end
    double right_end


cdef inline uint64_t key_of(double score) noexcept nogil:
    """Return an integer whose differences, modulo 2^64, order the scores."""
    cdef int64_t bits
    score += 0.0  # merges -0.0 with 0.0
    memcpy(&bits, &score, 8)
    return <uint64_t>(bits ^ INT64_MAX if bits < 0 else bits)


cdef inline Bins value_bins(double low, double high, int32_t count) noexcept nogil:
    cdef double scale = count / (high - low) if high > low else 0.0
    return Bins(BY_VALUE, count, low, high, scale if isfinite(scale) else 0.0, 0, 0, 0)


cdef inline Bins key_bins(double low, double high, int32_t count) noexcept nogil:
    """Return bins that always part `low` from `high`, so that refinement ends."""
    cdef uint64_t span = key_of(high) - key_of(low)
    cdef int shift = 0
    while (span >> shift) >= <uint64_t>count:
        shift += 1
    return Bins(BY_KEY, count, low, high, 0.0, shift, 0, 0)


cdef inline float position_of(Bins bins, double score) noexcept nogil:
    # Rounding is monotone, and a vector holds twice as many floats as doubles.
    return <float>((score - bins.low) * bins.scale)


cdef inline int32_t bin_at(Bins bins, float position) noexcept nogil:
    cdef float first = 0, last = bins.count - 1
    position = position if position > first else first  # also catches NaN
    return <int32_t>(position if position < last else last)


cdef inline int32_t bin_by_value(Bins bins, double score) noexcept nogil:
    return bin_at(bins, position_of(bins, score))


cdef inline int32_t bin_by_key(Bins bins, double score) noexcept nogil:
    score = score if score > bins.low else bins.low
    score = score if score < bins.high else bins.high
    return <int32_t>((key_of(score) - key_of(bins.low)) >> bins.shift)


cdef inline int32_t bin_by_end(Bins bins, double score) noexcept nogil:
    cdef double left = score - bins.left_end, right = bins.right_end - score
    cdef int32_t b = bin_by_key(bins, left if left < right else right)
    return b if left < right else bins.count - 1 - b


cdef inline int32_t bin_of(Bins bins, double score) noexcept nogil:
    if bins.map == BY_VALUE:
        return bin_by_value(bins, score)
    return bin_by_key(bins, score) if bins.map == BY_KEY else bin_by_end(bins, score)


cdef inline Bins end_bins(
    const double* sample, Py_ssize_t size, double left, double right, int32_t count
) noexcept nogil:
    cdef double distance, nearest = INFINITY, farthest = 0.0
    cdef Py_ssize_t i
    for i in range(size):
        distance = min(sample[i] - left, right - sample[i])
        if distance > 0:
            nearest, farthest = min(nearest, distance), max(farthest, distance)
    cdef Bins bins = key_bins(min(nearest, farthest), farthest, count // 2)
    bins.map, bins.count, bins.left_end, bins.right_end = BY_END, count, left, right
    return bins


cdef inline Py_ssize_t collisions(
    Bins bins, const double* sample, Py_ssize_t size
) noexcept nogil:
    """Count the pairs of the sample that share a bin."""
    cdef unsigned short seen[MAX_BINS]
    cdef Py_ssize_t i, pairs = 0
    cdef int32_t b
    memset(seen, 0, sizeof(seen))
    for i in range(size):
        b = bin_of(bins, sample[i])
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
    cdef Bins best = value_bins(low - margin, high + margin, count)
    cdef Bins others[2]
    others[0] = key_bins(low, high, count)
    others[1] = end_bins(sample, n, lowest, highest, count)
    for i in range(2):
        # The slower maps must be clearly better.
        if 2 * collisions(others[i], sample, n) < collisions(best, sample, n):
            best = others[i]
    return best
