"""Check labels, weights and groups, and keep them together in a `Target`."""

import copy
import math
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import column_or_1d

from .._utils.parameters import check_flag, check_number
from .._utils.spelling import SPELT_APART, is_missing, listed, lookalikes
from .._utils.typing import Array, Mask
from .vectors import as_array, check_weights, distinct_labels, group_codes

# Pairs of labels, the negative one first, that say by themselves which is positive.
# Text is compared in lower case. Booleans equal 0 and 1.
SELF_EXPLANATORY_LABELS = (
    (0, 1),
    (-1, 1),
    ("0", "1"),
    ("-1", "1"),
    ("-", "+"),
    ("no", "yes"),
    ("n", "y"),
    ("false", "true"),
    ("f", "t"),
    ("negative", "positive"),
    ("neg", "pos"),
    ("absent", "present"),
)
ONE_VS_REST = "wrap the estimator in sklearn.multiclass.OneVsRestClassifier"


class Target(NamedTuple):
    """The checked outcomes of some rows, with their weights and groups.

    Attributes
    ----------
    positive : ndarray of shape (n_samples,), bool
        Whether each row is of the positive class.
    weight : ndarray of shape (n_samples,) or None
        The rows' weights, at the scale that the user gave them.
    groups : ndarray of shape (n_samples,) or None
        Each row's group, numbered from 0. Intervals take groups as independent.
    classes : ndarray of shape (2,)
        The sorted labels.
    pos_index : int
        The position of the positive class in `classes`.
    prevalence : float or None
        The population's share of positives, if the rows were sampled by class.
    class_weight : ndarray of shape (2,) or None
        The factors on the negative and the positive rows that give that prevalence.
    repeat_counts : bool
        Whether a weight of 3 stands for three rows. See `for_intervals`.
    """

    positive: Mask
    weight: Array | None = None
    groups: Array | None = None
    classes: Array = np.array([False, True])
    pos_index: int = 1
    prevalence: float | None = None
    class_weight: Array | None = None
    repeat_counts: bool = False

    @property
    def labels(self) -> Array:
        return self.classes[(self.positive == bool(self.pos_index)).astype(np.intp)]

    @property
    def pos_label(self) -> Any:
        return self.classes.tolist()[self.pos_index]

    @property
    def weight_or_ones(self) -> Array:
        return np.ones(len(self.positive)) if self.weight is None else self.weight

    @property
    def row_counts(self) -> Array:
        """How many observed rows each entry stands for."""
        weight = self.weight_or_ones
        return weight if self.repeat_counts else np.sign(weight)

    @property
    def population_weight(self) -> Array:
        """The weights under which the rows stand for their population."""
        if self.class_weight is None:
            return self.weight_or_ones
        return self.weight_or_ones * self.class_weight[self.positive.astype(np.intp)]

    @property
    def prevalence_shift(self) -> float:
        """The shift of the log-odds from the rows' class balance to the prevalence."""
        factors = self.class_weight
        return 0.0 if factors is None else math.log(factors[1] / factors[0])

    @property
    def has_known_prevalence(self) -> bool:
        """Tell whether the weighted rows have exactly the stated prevalence.

        That holds for the whole sample, but not for a subgroup of it.
        """
        if self.prevalence is None:
            return False
        share = np.average(self.positive, weights=self.population_weight)
        return math.isclose(share, self.prevalence)

    @property
    def has_both_classes(self) -> bool:
        """Tell whether both classes carry weight."""
        counted = self.positive
        if self.weight is not None:
            counted = counted[self.weight > 0]
        return bool(0 < np.count_nonzero(counted) < len(counted))

    @property
    def has_shared_groups(self) -> bool:
        """Tell whether there are groups, and not just one for each row."""
        return self.groups is not None and bool((np.bincount(self.groups) > 1).any())

    @property
    def has_mixed_groups(self) -> bool:
        """Tell whether a group holds both classes, as a site does."""
        if self.groups is None:
            return False
        by_class = self.n_units(self.positive) + self.n_units(~self.positive)
        return by_class > self.n_units()

    @property
    def n_rarer(self) -> float:
        """The number of independent units in the class that has fewer."""
        return min(self.n_units(self.positive), self.n_units(~self.positive))

    def n_units(self, among: Mask | slice = slice(None)) -> float:
        """Count the independent units: groups if there are any, and else rows."""
        weight = self.row_counts[among]
        if self.groups is None:
            return float(weight.sum())
        return float(np.count_nonzero(np.bincount(self.groups[among], weight)))

    def take(self, rows: Array) -> Self:
        weight = None if self.weight is None else self.weight[rows]
        groups = None if self.groups is None else self.groups[rows]
        return self._replace(positive=self.positive[rows], weight=weight, groups=groups)

    def with_relative_weights(self) -> Self:
        """Scale the weights, none of which is 0, so that the greatest is 1."""
        weight = self.weight_or_ones
        # The floor keeps products of weights from underflowing.
        return self._replace(weight=np.maximum(weight / weight.max(), 1e-100))

    def for_intervals(self, repeat_counts: bool) -> Self:
        """Return the target in the form that the variance formulas expect.

        A row with a sampling weight is one observation, whatever its weight. Intervals
        treat a group in the same way, so each such row becomes a group of its own.
        After this, weights without groups are always repeat counts.
        """
        check_flag("repeat_counts", repeat_counts)
        if self.weight is None or self.groups is not None or repeat_counts:
            return self._replace(repeat_counts=bool(repeat_counts))
        return self._replace(groups=np.arange(len(self.weight)))

    def at_prevalence(self, prevalence: float | None) -> Self:
        """Weight the classes to their shares of the population, if those are given."""
        if prevalence is None:
            return self
        check_number("prevalence", prevalence, 0, 1, brackets="()")
        totals = np.bincount(self.positive, self.weight_or_ones)
        shares = np.array([1 - float(prevalence), float(prevalence)])
        factors = shares / (totals / totals.sum())
        return self._replace(prevalence=float(prevalence), class_weight=factors)

    def with_positive_class(self, pos_index: int) -> Self:
        """Return the same rows with ``classes[pos_index]`` as the positive class."""
        if pos_index == self.pos_index:
            return self
        swapped = self._replace(positive=~self.positive, pos_index=pos_index)
        if self.prevalence is None or self.class_weight is None:
            return swapped
        return swapped._replace(
            prevalence=1 - self.prevalence, class_weight=self.class_weight[::-1]
        )


def check_labels(y: ArrayLike, name: str) -> tuple[Array, Array]:
    """Return ``y`` as a vector, and its sorted classes."""
    labels = as_array(y)
    if labels.ndim != 1:
        labels = column_or_1d(labels, warn=True)
    classes = distinct_labels(labels, name)
    if classes.dtype.kind == "f" and not np.isfinite(classes).all():
        raise ValueError(f"{name} contains infinity.")
    return labels, classes


def rows_of_class(y: ArrayLike, classes: Array, index: int, name: str) -> Mask:
    """Mark the rows of one fitted class, and refuse labels of neither."""
    labels, found = check_labels(y, name)
    known = classes.tolist()
    if unknown := [label for label in found.tolist() if label not in known]:
        raise ValueError(f"{name} has labels {unknown[:5]} beside the classes {known}.")
    return labels == classes[index]


def check_new_target(
    y: Any, classes: Array, pos_index: int, weight: Any, groups: Any, suffix: str = ""
) -> Target:
    """Check that `y` has both fitted `classes` and no other. The result holds copies.

    Messages add the `suffix` to the arguments' names, as in ``y_val``.
    """
    positive = rows_of_class(y, classes, pos_index, f"y{suffix}")
    labelled = Target(positive, classes=classes, pos_index=pos_index)
    return _with_vectors(labelled, weight, groups, suffix)


def _with_vectors(target: Target, weight: Any, groups: Any, suffix: str = "") -> Target:
    """Add checked weights and groups, and require weight in both classes."""
    n_rows = len(target.positive)
    weight = copy.copy(check_weights(weight, n_rows, f"sample_weight{suffix}"))
    target = target._replace(weight=weight, groups=group_codes(groups, n_rows))
    if not target.has_both_classes:
        cause = "" if weight is None else f" whose sample_weight{suffix} is not zero"
        raise ValueError(f"y{suffix} has only 1 class{cause}, but needs both classes.")
    return target


def check_target(
    y: Any,
    pos_label: Any,
    weight: Any,
    groups: Any = None,
    *,
    if_many: str = ONE_VS_REST,
) -> Target:
    """Require two classes that both carry weight. The result holds copies."""
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None.")
    labels, classes = check_labels(y, "y")
    refuse_many_classes(classes, "y", if_many)
    if len(classes) < 2:
        found = "only 1 class" if len(classes) else "0 classes (no rows)"
        raise ValueError(f"y has {found}, but 2 classes are needed.")
    pos_index = positive_index(classes, pos_label)
    target = Target(labels == classes[pos_index], classes=classes, pos_index=pos_index)
    return _with_vectors(target, weight, groups)


def refuse_many_classes(classes: Array, name: str, advice: str) -> None:
    """Refuse more than two classes, and point out one label that is spelt two ways."""
    if len(labels := classes.tolist()) <= 2:
        return
    if classes.dtype.kind == "f" and (classes != np.round(classes)).any():
        raise ValueError(f"Unknown label type: {name} is continuous, not two classes.")
    remedy = (
        "Correct or drop the rows of any stray label. If one is the column's name, "
        f"skip the title above the file's header. If all are real classes, {advice}."
    )
    if alike := lookalikes(labels[:100]):
        remedy = f"Of these, {listed(alike[0])} {SPELT_APART}: spell them alike."
    raise ValueError(
        f"Only binary classification is supported. {name} has {len(labels):,} classes: "
        f"{listed(labels, 8)}. {remedy}"
    )


def positive_index(classes: Array, pos_label: Any) -> int:
    """Return the position of the positive class among two sorted classes.

    Without `pos_label` it is the greater class, unless the labels say otherwise:
    "Yes" sorts before "no", but is the positive one.
    """
    if pos_label is None:
        return 0 if _reads_negative_positive(classes[::-1]) else 1
    labels = classes.tolist()
    if np.ndim(pos_label) != 0 or is_missing(pos_label) or pos_label not in labels:
        raise ValueError(f"pos_label={pos_label!r} is not one of the labels {labels}.")
    return labels.index(pos_label)


def require_pos_label(target: Target, pos_label: Any, needed_for: str) -> None:
    """Refuse to guess the positive class for a result that depends on it.

    `needed_for` names that result in the message, as in "a report".
    """
    orders = target.classes, target.classes[::-1]
    if pos_label is None and not any(map(_reads_negative_positive, orders)):
        first, second = target.classes.tolist()
        raise ValueError(
            f"The labels do not say which class is positive, and {needed_for} depends "
            f"on it. Pass pos_label={first!r} or pos_label={second!r}."
        )


def _reads_negative_positive(pair: Array) -> bool:
    """Tell whether the first of two labels means negative and the second positive."""
    labels = (v.decode("latin-1") if isinstance(v, bytes) else v for v in pair.tolist())
    words = tuple(v.strip().lower() if isinstance(v, str) else v for v in labels)
    return words in SELF_EXPLANATORY_LABELS
