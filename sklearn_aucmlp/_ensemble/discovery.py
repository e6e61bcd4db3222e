"""Find features that explain the mistakes of a fitted blend.

Small networks learn a ratio of two columns, or a pair of codes, only from a great many
rows. Each candidate is therefore tried on the blend's held-out residuals. Most tables
have none that passes, and the few that do are fitted again.
"""

import math
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from .._table.identifiers import MAX_ROWS_PER_PERSON
from .._table.pairs import LEVELS, OPERATIONS, Pair, join_levels
from .._table.readers.base import MIN_PEOPLE
from .._table.readers.date import Date
from .._table.schema import Schema
from .._table.table import Table
from .._utils.typing import Array
from .data import LabelledTable

# The limits were chosen on the tuning tables. Under MIN_ROWS pairs were hardly ever
# found, and from MAX_ROWS a second fit takes too long.
MIN_ROWS = 1000
MAX_ROWS = 50_000
MAX_PAIRS = 8  # Up to this many pairs of numbers are kept, and as many of categories.
# Only this many columns are paired: the numbers that rank best alone, and the
# categories with most levels.
MAX_NUMBERS = 64
MAX_CATEGORIES = 16
N_BINS = 16  # A candidate is cut into this many bins of equal size.
# All candidates are screened on a few rows, and the best are then judged on more.
SCREENED_ROWS = 1500
SHORT_LIST = 100
JUDGED_ROWS = 8000
# Without signal, a score is about chi-squared with 15 degrees of freedom. The best of n
# candidates then stays under 23 + 3.3 ln(n) in nearly all tables.
MIN_SCORE = 23.0
SCORE_PER_LOG_TRY = 3.3
# A pair of categories has few rows in each cell. So its z-value has a long tail, and
# needs a higher limit than a normal one would.
MIN_LEVELS_Z = 6.0
# Without signal, each of these is passed about once in a thousand tables. They are the
# limits of chi-squared for a feature of a date that is cut into 4 bins, and into 8.
MIN_TIME_SCORES = {4: 16.0, 8: 24.0}
MIN_TREND_Z = 2.6  # A steady trend passes by chance about once in a hundred tables.


class Residuals(NamedTuple):
    """Some independent rows, in random order, and the blend's mistakes on them."""

    table: Table
    positive: Array  # (n_rows,)
    residual: Array  # (n_rows,): the label less the held-out risk, times the weight
    variance: Array  # (n_rows,): that of the residual, if the risk is right


def held_out_residuals(rows: LabelledTable, risk: Array, seed: int) -> Residuals:
    """Return the residuals of the held-out `risk`, on one row of each person.

    `risk` has the shape (n_rows,), with NaN for a row that was not held out.
    """
    table, target = rows
    order = np.random.default_rng(seed).permutation(np.flatnonzero(~np.isnan(risk)))
    if target.groups is not None:
        # A person's rows share their mistake, which would look like a pattern.
        first = np.sort(np.unique(target.groups[order], return_index=True)[1])
        if len(first) * MAX_ROWS_PER_PERSON > len(order):  # larger groups are sites
            order = order[first]
    order = order[:MAX_ROWS]  # or a long table would be copied whole
    weight = target.weight_or_ones[order] / target.weight_or_ones[order].mean()
    positive = target.positive[order]
    risk = risk[order]
    residual = weight * (positive - risk)
    variance = weight**2 * risk * (1 - risk)
    return Residuals(table.take(order), positive, residual, variance)


def optional_times(schema: Schema, directions: Array) -> list[int]:
    """Return the positions, in a table's numbers, of the dates' doubtful features.

    They are left out, unless `explains_mistakes` shows that they are needed. Future
    rows all lie beyond a few years of training dates, where a trend that was only noise
    would bias their risks. So there the time itself is in doubt. Dates that span
    decades, as those of birth do, are a number like any other, and their cycles are.
    """
    optional: list[int] = []
    for position, date in schema.of_type(Date).items():
        time = schema.first_number(position)
        if date.spans_decades:
            optional += range(time + 1, time + 1 + len(date.cycles))
        elif not directions[position]:
            optional.append(time)
    return optional


def explains_mistakes(rows: Residuals, place: int) -> bool:
    """Tell whether the residuals follow one of the table's numbers."""
    values = rows.table.numbers[:, place]
    for n_bins, limit in MIN_TIME_SCORES.items():
        if _scores(values[None], rows.residual, rows.variance, n_bins)[0] > limit:
            return True
    known = ~np.isnan(values)
    ranks = rankdata(values[known]) - (known.sum() + 1) / 2
    spread = math.sqrt(ranks**2 @ rows.variance[known])
    return bool(abs(ranks @ rows.residual[known]) > MIN_TREND_Z * spread)


def find_pairs(schema: Schema, rows: Residuals, directions: Array) -> list[Pair]:
    """Return the pairs that are worth adding. Constrained columns are left out."""
    if not MIN_ROWS <= len(rows.positive) < MAX_ROWS:
        return []
    is_free = np.abs(directions[schema.sources]).sum(axis=1) == 0
    is_free[schema.drifting] = False
    return _number_pairs(schema, rows, is_free) + _level_pairs(schema, rows, is_free)


def _number_pairs(schema: Schema, rows: Residuals, is_free: Array) -> list[Pair]:
    """Keep the best pair of numbers, take out what it explains, and repeat."""
    numbers = np.array(rows.table.numbers[:JUDGED_ROWS].T, np.float64, order="C")
    positive = rows.positive[:JUDGED_ROWS]
    residual = rows.residual[:JUDGED_ROWS]
    variance = rows.variance[:JUDGED_ROWS]
    n_screened = min(SCREENED_ROWS, len(positive) // 2)
    ordered = np.sort(numbers[:, :n_screened])
    varies = (ordered[:, 1:] > ordered[:, :-1]).sum(axis=1) >= N_BINS / 2
    usable = np.flatnonzero(varies & is_free[schema.numeric])
    if len(usable) < 2:
        return []
    alone = _scores(numbers[usable], positive - positive.mean(), np.ones(len(positive)))
    usable = np.sort(usable[np.argsort(-alone, kind="stable")[:MAX_NUMBERS]])

    tried = _rank_pairs(
        numbers[:, :n_screened], usable, residual[:n_screened], variance[:n_screened]
    )
    short_list = tried[:SHORT_LIST]
    found: list[Pair] = []
    values = np.array(
        [p.compute(numbers[p.left], numbers[p.right]) for p in short_list]
    )
    while len(found) < MAX_PAIRS:
        scores = _scores(values, residual, variance)
        if scores.max() < MIN_SCORE + SCORE_PER_LOG_TRY * math.log(len(tried)):
            break
        best = int(scores.argmax())
        pair = short_list[best]
        left, right = schema.numeric[[pair.left, pair.right]].tolist()
        found.append(Pair(pair.operation, left, right))
        # Otherwise the next pair would be a near copy of this one.
        bins = np.argsort(np.argsort(values[best])) * N_BINS // len(residual)
        steps = np.bincount(bins, residual) / (np.bincount(bins, variance) + 1)
        residual = residual - variance * steps[bins]
        values[best] = 0
    return found


def _rank_pairs(
    numbers: Array, usable: Array, residual: Array, variance: Array
) -> list[Pair]:
    """Return all pairs of the `usable` numbers, those with the best scores first."""
    pairs = []
    scores = []
    for place, left in enumerate(usable[:-1]):
        rights = usable[place + 1 :]
        for operation in OPERATIONS:
            pairs += [Pair(operation, left, right) for right in rights]
            # Any of these pairs can compute the values of all.
            values = pairs[-1].compute(numbers[left], numbers[rights])
            scores.append(_scores(values, residual, variance))
    order = np.argsort(-np.concatenate(scores), kind="stable")
    return [pairs[place] for place in order.tolist()]


def _scores(
    values: Array, residual: Array, variance: Array, n_bins: int = N_BINS
) -> Array:
    """Return how much of the residuals the bins of each candidate explain.

    `values` has the shape (n_candidates, n_rows), and the result (n_candidates,).
    Ties are split among bins at random, because the rows are in random order.
    """
    # Gaps go last either way, but NumPy sorts several times faster without NaN.
    order = np.argsort(np.fmin(values, np.inf), axis=1)
    starts = np.arange(n_bins) * values.shape[1] // n_bins
    total = np.add.reduceat(residual.take(order), starts, axis=1)
    spread = np.add.reduceat(variance.take(order), starts, axis=1)
    return (total**2 / (spread + 1)).sum(axis=1)


def _level_pairs(schema: Schema, rows: Residuals, is_free: Array) -> list[Pair]:
    """Keep the pairs of categories within whose cells the residuals are correlated."""
    usable = np.flatnonzero(is_free[schema.categorical])
    # Networks learn the pairs of coarse categories by themselves.
    finest = np.argsort(-np.array(schema.level_counts)[usable], kind="stable")
    residual = rows.residual
    variance = rows.variance
    scored = []
    tried = np.sort(usable[finest[:MAX_CATEGORIES]]).tolist()
    for first, second in combinations(tried, 2):
        joined = join_levels(rows.table.levels[:, first], rows.table.levels[:, second])
        cells, cell, size = np.unique(joined, return_inverse=True, return_counts=True)
        # Products of two different rows' residuals have a mean of 0 without signal.
        spread = np.bincount(cell, variance)
        products = np.bincount(cell, residual) ** 2 - np.bincount(cell, residual**2)
        noise = 2 * (spread**2 - np.bincount(cell, variance**2)) / (spread + 1) ** 2
        z = (products / (spread + 1)).sum() / math.sqrt(noise.sum() + 1)
        known = tuple(cells[size >= MIN_PEOPLE].tolist())
        if z > MIN_LEVELS_Z and known:
            left = schema.categorical[first]
            right = schema.categorical[second]
            scored.append((z, Pair(LEVELS, left, right, known)))
    return [pair for _, pair in sorted(scored, reverse=True)[:MAX_PAIRS]]
