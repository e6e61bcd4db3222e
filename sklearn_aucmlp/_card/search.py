"""Choose the steps whose logistic regression best follows a teacher's risks.

Each round adds the step with the best score test. Then steps are swapped for others
while that helps. The risks are far less noisy than the labels, so a card that follows
them chooses better steps than one that is fitted to the labels.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import block_diag
from scipy.special import expit

from .._ensemble.column_limit import ColumnLimit
from .._utils.logistic import logistic_regression
from .._utils.typing import Array, Mask
from .bins import MIN_BAND_ROWS, Bins
from .steps import Steps, list_steps

MAX_FEATURES = 50  # Only those with the best single steps are searched, to save time.
RIDGE_ROWS = 0.5  # The penalty on a coefficient, as the information of a few rows.
# A step must add this share of the best single step's gain, or it says nothing.
MIN_GAIN = 1e-3


class Lesson(NamedTuple):
    """What a card learns from. Each field has the shape (n_rows,)."""

    rows: Array  # the positions of these rows among all training rows
    risk: Array
    weight: Array


class Rules(NamedTuple):
    """What a card may do.

    Attributes
    ----------
    n_steps : int
    limit : ColumnLimit
    sources : ndarray of shape (n_features, 2)
        The schema's: the columns behind each feature.
    directions : ndarray of shape (n_features,)
        The features' monotonic constraints.
    """

    n_steps: int
    limit: ColumnLimit
    sources: Array
    directions: Array

    def keeps(self, feature: int) -> bool:
        """Tell whether a feature comes from one of the ``keep_columns``."""
        return self.sources[feature, 0] in self.limit.kept


class Step(NamedTuple):
    """A chosen step."""

    bins: Bins
    holds: Mask  # (n_bins,)
    coefficient: float
    direction: int  # the sign that a constraint asks for, or 0


class Choice(NamedTuple):
    """The chosen steps, and the intercept of their regression."""

    steps: list[Step]
    intercept: float

    def log_odds(self, n_rows: int) -> Array:
        """Return the regression's log-odds of all training rows."""
        total = np.full(n_rows, self.intercept)
        for step in self.steps:
            total += step.coefficient * step.holds[step.bins.of_row]
        return total


def choose_steps(all_bins: list[Bins], lesson: Lesson, rules: Rules) -> Choice:
    """Give each kept column a step, add the best others, and then try exchanges."""
    if not all_bins:
        return Choice([], 0.0)
    search = _Search(_list_candidates(all_bins, lesson, rules), lesson, rules)
    for column in rules.limit.kept:
        search.add_step_on(column)
    # A constraint may undo a round, so there are some to spare.
    for _ in range(2 * rules.n_steps):
        if len(search.chosen) >= rules.n_steps or not search.add_step():
            break
    for _ in range(rules.n_steps):
        if not search.swap_step():
            break
    return search.result()


class _Candidates(NamedTuple):
    """The steps of some features. Unless noted, a field has the shape (n_steps,)."""

    all_bins: list[Bins]  # (n_searched_features,)
    holds: list[Mask]
    owner: Array  # the position in `all_bins` of each step's feature
    n_below: Array
    direction: Array
    # The product of these two sparse matrices tells whether a step holds in a row.
    step_by_bin: sparse.csr_array
    bin_by_row: sparse.csc_array


def _list_candidates(all_bins: list[Bins], lesson: Lesson, rules: Rules) -> _Candidates:
    """List the steps of the kept columns, and of the features that do best alone."""
    weight = lesson.weight / lesson.weight.mean()
    scaled = lesson._replace(weight=weight)
    all_steps = []
    strengths = []
    for bins in all_bins:
        steps, best_gain = _steps_alone(bins, scaled)
        all_steps.append(steps)
        strengths.append(np.inf if rules.keeps(bins.feature) else best_gain)
    n_searched = MAX_FEATURES + np.isinf(strengths).sum()
    best = np.sort(np.argsort(np.negative(strengths), kind="stable")[:n_searched])
    all_bins = [all_bins[place] for place in best]
    all_steps = [all_steps[place] for place in best]

    owner = np.arange(len(best)).repeat([len(steps.holds) for steps in all_steps])
    n_below = np.concatenate([steps.n_below for steps in all_steps])
    direction = rules.directions[[bins.feature for bins in all_bins]][owner]
    direction[np.isnan(n_below)] = 0  # A missing value has no place in the order.
    step_by_bin = block_diag(*(steps.holds for steps in all_steps))
    return _Candidates(
        all_bins=all_bins,
        holds=[holds for steps in all_steps for holds in steps.holds],
        owner=owner,
        n_below=n_below,
        direction=direction,
        step_by_bin=sparse.csr_array(step_by_bin, dtype=np.float64),
        bin_by_row=_bin_by_row(all_bins, lesson.rows),
    )


def _steps_alone(bins: Bins, lesson: Lesson) -> tuple[Steps, float]:
    """Return a feature's steps, and the best one's gain. The weights average 1."""
    of_row = bins.of_row[lesson.rows]
    weighted_risk = lesson.weight * lesson.risk
    weights = np.bincount(of_row, lesson.weight, bins.n_bins)
    totals = np.bincount(of_row, weighted_risk, bins.n_bins)
    counts = np.bincount(bins.of_row, minlength=bins.n_bins)
    steps = list_steps(bins, counts, weights, totals)
    inside = steps.holds @ weights
    excess = steps.holds @ totals - weighted_risk.mean() * inside
    gains = excess**2 / (inside * (1 - inside / len(of_row)) + RIDGE_ROWS)
    return steps, gains.max(initial=0)


def _bin_by_row(all_bins: list[Bins], rows: Array) -> sparse.csc_array:
    """Return a matrix with a 1 for each row's bin of each feature: (n_bins, n_rows)."""
    first_bin = np.cumsum([0, *(bins.n_bins for bins in all_bins)])
    own_bins = np.array([bins.of_row[rows] for bins in all_bins]).T
    indices = (own_bins + first_bin[:-1]).ravel()
    row_starts = np.arange(len(rows) + 1) * len(all_bins)
    return sparse.csc_array(
        (np.ones(len(indices)), indices, row_starts), shape=(first_bin[-1], len(rows))
    )


class _Moves(NamedTuple):
    """What each move would do. Both fields have the shape (n_candidates, n_chosen + 1).

    A candidate takes the place of a chosen step or, in the last column, joins them.
    """

    gains: Array  # by the score test
    signs: Array  # those of the candidates' new coefficients


class _Search:
    """A regression on the steps chosen so far, and the moves that improve it."""

    def __init__(self, candidates: _Candidates, lesson: Lesson, rules: Rules) -> None:
        self._candidates = candidates
        self._lesson = lesson
        self._weight = lesson.weight / lesson.weight.sum()
        self._ridge = RIDGE_ROWS / len(lesson.rows)
        self._limit = rules.limit
        features = [bins.feature for bins in candidates.all_bins]
        sources = rules.sources[features][candidates.owner]
        self._columns = np.union1d(sources, rules.limit.kept)
        # Whether each step reads each of those columns: (n_steps, n_columns).
        self._reads = (sources[:, :, None] == self._columns).any(axis=1).astype(float)
        self._is_barred = np.zeros(len(candidates.owner), bool)
        self._min_gain = 0.0
        self._indicators: dict[int, Array] = {}

        self.chosen: list[int] = []
        self._n_required = 0  # The first steps are those of the kept columns.
        self._coefficients = np.zeros(1)
        self._refit([], start=None)
        if len(candidates.owner):
            self._min_gain = MIN_GAIN * self._moves().gains[:, -1].max()

    def add_step_on(self, column: int) -> None:
        """Add a column's best step, if it has any, even if that gains nothing."""
        reads_it = self._reads[:, self._columns.searchsorted(column)] > 0
        is_own = reads_it & (self._reads.sum(axis=1) == 1)
        if not is_own.any():
            return
        gains, signs = self._moves()
        is_against = signs[:, -1] * self._candidates.direction < 0
        merit = np.where(is_against, -gains[:, -1], gains[:, -1])
        self._n_required += 1
        self._add(int(np.where(is_own, merit, -np.inf).argmax()))

    def add_step(self) -> bool:
        """Add the best step. Return False if none is worth adding."""
        gains = self._allowed_gains()[:, -1]
        if not gains.max(initial=0) > self._min_gain:
            return False
        self._add(int(gains.argmax()))
        return True

    def swap_step(self) -> bool:
        """Make the best exchange of one step. Return False if none is worth it."""
        gains = self._allowed_gains()[:, :-1]
        if not gains.max(initial=0) > self._min_gain:
            return False
        new, place = np.unravel_index(gains.argmax(), gains.shape)
        before = self.chosen
        loss = self._loss()
        start = self._coefficients.copy()
        start[place] = 0
        self._refit([*before[:place], int(new), *before[place + 1 :]], start)
        if self._loss() >= loss:  # The score test is only an approximation.
            self._is_barred[new] = True
            self._refit(before, start=None)
        return True

    def result(self) -> Choice:
        candidates = self._candidates
        steps = []
        for step, coefficient in zip(self.chosen, self._coefficients, strict=False):
            direction = int(candidates.direction[step])
            steps.append(
                Step(
                    bins=candidates.all_bins[candidates.owner[step]],
                    holds=candidates.holds[step],
                    coefficient=coefficient if coefficient * direction >= 0 else 0.0,
                    direction=direction,
                )
            )
        return Choice(steps, intercept=float(self._coefficients[-1]))

    def _add(self, step: int) -> None:
        self._refit([*self.chosen, step], np.insert(self._coefficients, -1, 0))

    def _refit(self, chosen: list[int], start: Array | None) -> None:
        """Fit the regression, without the steps that would break a constraint."""
        self.chosen = chosen
        ones = np.ones(len(self._weight))
        self._design = np.array([*map(self._indicator, chosen), ones])
        self._ridges = np.append(np.full(len(chosen), self._ridge), 0)
        self._coefficients = logistic_regression(
            self._design,
            self._lesson.risk,
            self._weight,
            ridge=self._ridges,
            start=start,
        )
        is_against = self._coefficients[:-1] * self._candidates.direction[chosen] < 0
        is_against[: self._n_required] = False
        if is_against.any():
            step = chosen[int(is_against.argmax())]
            self._is_barred[step] = True
            self._refit([each for each in chosen if each != step], start=None)

    def _indicator(self, step: int) -> Array:
        """Return 1 for each row in which a step holds, and 0 for the others."""
        if step not in self._indicators:
            bins = self._candidates.all_bins[self._candidates.owner[step]]
            holds = self._candidates.holds[step].astype(np.float64)
            self._indicators[step] = holds[bins.of_row[self._lesson.rows]]
        return self._indicators[step]

    def _loss(self) -> float:
        log_odds = self._coefficients @ self._design
        by_row = np.logaddexp(0, log_odds) - self._lesson.risk * log_odds
        penalty = self._ridges @ self._coefficients**2 / 2
        return float(self._weight @ by_row + penalty)

    def _moves(self) -> _Moves:
        design = self._design
        coefficients = self._coefficients
        fitted = expit(coefficients @ design)
        weighted = design * (self._weight * fitted * (1 - fitted))
        residual = self._weight * (self._lesson.risk - fitted)
        # One product gives both kinds of sums, over the rows where a candidate holds.
        by_bin = self._candidates.bin_by_row @ np.vstack([weighted, residual]).T
        sums = self._candidates.step_by_bin @ by_bin
        products = sums[:, :-1]  # with each chosen step, and with the intercept
        score = sums[:, -1:]

        information = weighted @ design.T + np.diag(self._ridges + 1e-12)
        covariance = np.linalg.inv(information)
        overlap = products @ covariance
        # A step is 0 or 1, so its product with itself is that with the intercept.
        explained = (overlap * products).sum(axis=1, keepdims=True)
        variance = np.maximum(products[:, -1:] - explained, 0) + self._ridge

        # Dropping a step costs its Wald statistic, and gives back what it explained.
        precision = np.append(1 / covariance.diagonal()[:-1], 0)
        score = score + overlap * coefficients * precision
        variance = variance + overlap**2 * precision
        gains = score**2 / variance - coefficients**2 * precision
        return _Moves(gains, signs=np.sign(score))

    def _allowed_gains(self) -> Array:
        """Return the gains of `_moves`, with 0 for those that would break a rule."""
        candidates = self._candidates
        chosen = self.chosen
        gains, signs = self._moves()
        is_allowed = signs * candidates.direction[:, None] >= 0
        is_allowed[self._is_barred] = False
        is_allowed[chosen] = False

        # No band may be left with too few rows, unless the step beside it goes.
        is_beside = candidates.owner[:, None] == candidates.owner[chosen]
        distance = np.abs(candidates.n_below[:, None] - candidates.n_below[chosen])
        clashes = is_beside & (distance < MIN_BAND_ROWS)
        n_clashes = clashes.sum(axis=1)
        is_allowed[:, :-1] &= n_clashes[:, None] == clashes
        is_allowed[:, -1] &= n_clashes == 0

        # For each move, the columns that stay in use: (n_chosen + 1, n_columns).
        dropped = np.vstack([self._reads[chosen], np.zeros(len(self._columns))])
        is_used = dropped.sum(axis=0) > dropped
        n_columns = is_used.sum(axis=1) + self._reads @ ~is_used.T
        is_allowed &= n_columns <= self._limit.most
        # A kept column's step can give way only to another of its own.
        is_allowed[:, : self._n_required] &= is_beside[:, : self._n_required]
        return gains * is_allowed
