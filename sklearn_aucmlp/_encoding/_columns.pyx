"""The loops over numeric columns that describe them, place knots and encode rows."""

from cython cimport floating
from cython.view cimport array as cvarray
from libc.float cimport DBL_MIN
from libc.math cimport INFINITY, isnan, sqrt
from libc.stdint cimport int32_t, int64_t, uint8_t

ctypedef fused stored:
    float
    double

# These are round numbers that were set by judgement.
CLIP = 3.0  # Standardised values are squeezed smoothly into (-CLIP, CLIP).
cdef double INVERSE_CLIP_SQUARED = 1 / CLIP**2
# This much of each tail cannot inflate a column's scale.
cdef double TRIMMED_SHARE = 0.01
# The bulk of a column ends at a stretch without values that is this many times as wide.
cdef double MAX_STEP_IN_BULK = 4.0
cdef double MIN_KNOT_DISTANCE = 1e-11

cdef enum:  # The entries of a curve's `scaling`. The halves cannot overflow.
    HALF_CENTRE
    HALF_SCALE
    MEDIAN


def describe(
    const floating[:, :] numbers,
    double[::1] low,
    double[::1] high,
    double[::1] n_low,
    double[::1] n_high,
    double[::1] n_missing,
):
    """Find each column's extremes, and count its values at each and its gaps."""
    cdef Py_ssize_t i, j
    cdef double x
    with nogil:
        low[:] = INFINITY
        high[:] = -INFINITY
        n_low[:] = 0
        n_high[:] = 0
        n_missing[:] = 0
        for i in range(numbers.shape[0]):
            for j in range(numbers.shape[1]):
                x = numbers[i, j]
                if x < low[j]:
                    low[j] = x
                    n_low[j] = 0
                if x > high[j]:
                    high[j] = x
                    n_high[j] = 0
                n_low[j] += x == low[j]
                n_high[j] += x == high[j]
                n_missing[j] += x != x


def fit_curves(
    const double[:, ::1] ordered,
    Py_ssize_t n_bins,
    double[:, ::1] scaling,
    int32_t[::1] first,
    double[::1] knots,
):
    """Standardise each sorted row of `ordered`, NaN last, and place its knots.

    Each row of `scaling` gets half the centre, half the scale, and the median. `knots`
    needs room for `n_bins` + 3 values per curve.
    """
    cdef Py_ssize_t j, size, low, high
    cdef double[::1] distinct = cvarray((ordered.shape[1],), sizeof(double), "d")
    first[0] = 0
    with nogil:
        for j in range(ordered.shape[0]):
            size = ordered.shape[1]
            while isnan(ordered[j, size - 1]):
                size -= 1
            low, high = find_bulk(ordered[j, :size], distinct)
            standardise(ordered[j, low:high], scaling[j])
            first[j + 1] = first[j] + place_knots(
                ordered[j, :size], low, high, scaling[j], n_bins, knots[first[j] :]
            )


cdef (Py_ssize_t, Py_ssize_t) find_bulk(
    const double[::1] values, double[::1] distinct
) noexcept nogil:
    """Return the slice of sorted values that leaves out far codes, such as -999.

    It starts from the narrowest half of the distinct values, so it does not matter how
    many rows hold such a code. It grows until it meets an empty stretch on each side.
    """
    cdef Py_ssize_t i
    cdef Py_ssize_t n = 0
    for i in range(values.shape[0]):
        if i == 0 or values[i] != values[i - 1]:
            distinct[n] = values[i] / 2
            n += 1

    cdef Py_ssize_t half = n // 2
    cdef Py_ssize_t low = 0
    for i in range(n - half):
        if distinct[i + half] - distinct[i] < distinct[low + half] - distinct[low]:
            low = i
    cdef Py_ssize_t high = low + half

    cdef double limit
    while True:
        limit = MAX_STEP_IN_BULK * (distinct[high] - distinct[low])
        if high + 1 < n and distinct[high + 1] - distinct[high] <= limit:
            high += 1
        elif low > 0 and distinct[low] - distinct[low - 1] <= limit:
            low -= 1
        else:
            break

    cdef Py_ssize_t start = 0
    cdef Py_ssize_t stop = values.shape[0]
    while values[start] / 2 < distinct[low]:
        start += 1
    while values[stop - 1] / 2 > distinct[high]:
        stop -= 1
    return start, stop


cdef void standardise(const double[::1] values, double[::1] scaling) noexcept nogil:
    """Fill in the `scaling` of sorted values, whose tails are drawn in first."""
    cdef Py_ssize_t size = values.shape[0]
    cdef Py_ssize_t cut = <Py_ssize_t>(TRIMMED_SHARE * size) + (size >= 20)
    if values[cut] == values[size - 1 - cut]:
        cut = 0
    cdef double low = values[cut] / 2
    cdef double high = values[size - 1 - cut] / 2
    cdef double span = max(high - low, DBL_MIN)
    cdef double total = 0
    cdef double squares = 0
    cdef double share  # of the way from `low` to `high`
    cdef Py_ssize_t i
    for i in range(size):
        share = (min(max(values[i] / 2, low), high) - low) / span
        total += share
        squares += share * share
    cdef double mean = total / size
    cdef double variance = max(squares / size - mean * mean, 0.0)
    scaling[HALF_CENTRE] = low + span * mean
    scaling[HALF_SCALE] = max(span * sqrt(variance), DBL_MIN)
    scaling[MEDIAN] = values[(size - 1) // 2] / 2 + values[size // 2] / 2


cdef inline double clip_smoothly(
    double x, double half_centre, double half_scale
) noexcept nogil:
    cdef double z = min(max((x / 2 - half_centre) / half_scale, -1e9), 1e9)
    return z / sqrt(1 + z * z * INVERSE_CLIP_SQUARED)


cdef inline Py_ssize_t run_end(
    const double[::1] values, Py_ssize_t start
) noexcept nogil:
    cdef Py_ssize_t stop = start + 1
    while stop < values.shape[0] and values[stop] == values[start]:
        stop += 1
    return stop


cdef int32_t place_knots(
    const double[::1] values,
    Py_ssize_t low,
    Py_ssize_t high,
    const double[::1] scaling,
    Py_ssize_t n_bins,
    double[::1] knots,
) noexcept nogil:
    """Put knots at the extremes and at quantiles between, and return their number.

    A value that fills much of the column, such as 0 in a column of amounts, counts for
    only a little, so that the knots go where the values differ. The bulk, from `low`
    to `high`, has a knot at either end, so that far codes get bins of their own.
    """
    cdef Py_ssize_t size = values.shape[0]
    cdef double cap = max(0.5 * size / n_bins, 1.0)  # the most that a value counts for
    cdef double total = 0
    cdef Py_ssize_t start = 0
    cdef Py_ssize_t stop
    while start < size:
        stop = run_end(values, start)
        total += min(<double>(stop - start), cap)
        start = stop

    cdef double half_centre = scaling[HALF_CENTRE]
    cdef double half_scale = scaling[HALF_SCALE]
    cdef double last = clip_smoothly(values[size - 1], half_centre, half_scale)
    cdef double seen = 0
    cdef double target = total / n_bins  # The next knot is due when more has been seen.
    cdef Py_ssize_t bins_left = n_bins
    cdef double z
    cdef int32_t count = 1
    cdef bint is_due
    knots[0] = clip_smoothly(values[0], half_centre, half_scale)
    start = 0
    while start < size:
        stop = run_end(values, start)
        seen += min(<double>(stop - start), cap)
        is_due = bins_left > 1 and seen > target
        if is_due or start == low or stop == high:
            z = clip_smoothly(values[start], half_centre, half_scale)
            if knots[count - 1] + MIN_KNOT_DISTANCE < z < last - MIN_KNOT_DISTANCE:
                knots[count] = z
                count += 1
                if is_due:
                    bins_left -= 1
                    target = seen + (total - seen) / bins_left
        start = stop
    knots[count] = max(last, knots[0] + MIN_KNOT_DISTANCE)
    return count + 1


cdef enum:
    RUN = 64


def locate(
    const floating[:, :] numbers,
    const Py_ssize_t[::1] columns,
    const double[:, ::1] scaling,
    const int32_t[::1] first,
    const double[::1] knots,
    uint8_t[:, ::1] knot,
    stored[:, ::1] fraction,
):
    """Find the knot below each value, and how far it is to the next.

    A missing value counts as the median.
    """
    # Each step is taken for a run of rows at once, so that none waits for the last.
    cdef double z[RUN]
    cdef Py_ssize_t below[RUN]
    cdef Py_ssize_t run, start, n_rows, i, j, size, half
    cdef const double* own
    cdef double x
    with nogil:
        for run in range((numbers.shape[0] + RUN - 1) // RUN):
            start = run * RUN
            n_rows = min(<Py_ssize_t>RUN, numbers.shape[0] - start)
            for j in range(columns.shape[0]):
                for i in range(n_rows):
                    x = numbers[start + i, columns[j]]
                    z[i] = scaling[j, MEDIAN] if isnan(x) else x
                    below[i] = 0
                for i in range(n_rows):
                    z[i] = clip_smoothly(
                        z[i], scaling[j, HALF_CENTRE], scaling[j, HALF_SCALE]
                    )
                # This is a binary search without branches.
                own = &knots[first[j]]
                size = first[j + 1] - first[j] - 1
                while size > 1:
                    half = size // 2
                    for i in range(n_rows):
                        below[i] += half * (own[below[i] + half] <= z[i])
                    size -= half
                for i in range(n_rows):
                    x = (z[i] - own[below[i]]) / (own[below[i] + 1] - own[below[i]])
                    knot[start + i, j] = <uint8_t>below[i]
                    fraction[start + i, j] = <stored>min(max(x, 0.0), 1.0)


def list_entries(
    const floating[:, :] numbers,
    const Py_ssize_t[::1] flag_columns,
    const double[:, ::1] flag_values,
    const Py_ssize_t[::1] gap_columns,
    const int32_t[:, ::1] levels,
    int32_t first_input,
    int64_t[::1] start,
    int32_t[::1] index,
    stored[::1] value,
):
    """List each row's entries in CSR form: raised flags, gaps, and category levels.

    A call with empty `index` and `value` fills `start` alone, which gives their size.
    """
    cdef Py_ssize_t room = index.shape[0]
    cdef Py_ssize_t n_flags = flag_columns.shape[0]
    cdef Py_ssize_t n_gaps = gap_columns.shape[0]
    cdef Py_ssize_t first_gap = first_input + n_flags
    cdef Py_ssize_t first_level = first_gap + n_gaps
    cdef Py_ssize_t n = 0
    cdef Py_ssize_t i, j
    cdef double x, usual
    start[0] = 0
    with nogil:
        for i in range(numbers.shape[0]):
            for j in range(n_flags):
                x = numbers[i, flag_columns[j]]
                usual = flag_values[j, 0]
                if x != usual and not isnan(x):
                    if n < room:
                        x = (x / 2 - usual / 2) / (flag_values[j, 1] / 2 - usual / 2)
                        index[n] = <int32_t>(first_input + j)
                        value[n] = <stored>(max(x, 0.0) if x < 1 else 1.0)
                    n += 1
            for j in range(n_gaps):
                if isnan(numbers[i, gap_columns[j]]):
                    if n < room:
                        index[n] = <int32_t>(first_gap + j)
                        value[n] = 1
                    n += 1
            for j in range(levels.shape[1]):
                if n < room:
                    index[n] = <int32_t>(first_level + levels[i, j])
                    value[n] = 1
                n += 1
            start[i + 1] = n
