"""Read the vectors that come with a report's labels: scores, risks and subgroups."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any, Literal, NamedTuple, TypeAlias, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .._table import vectors
from .._utils.caller import warn_caller
from .._utils.parameters import check_flag, is_auto
from .._utils.spelling import SPELT_APART, listed, lookalikes, plain
from ..metrics._auc import as_floats
from .evaluation import ALL_ROWS, Grouping, Predictions

MAX_SUBGROUPS = 100  # A reader cannot compare more subgroups than this.
MISSING = "(missing)"  # names the rows without a subgroup's label
# How far rounding, in float32 too, can push a computed risk below 0 or above 1.
_RISK_ROUNDING = 1e-6

# One vector, or several by name. A data frame counts as several.
Vectors: TypeAlias = ArrayLike | Mapping[str, ArrayLike]
Probability: TypeAlias = bool | Literal["auto"]


class Scores(NamedTuple):
    """One of the vectors in `y_score`."""

    name: str
    argument: str  # what a message calls it
    values: ArrayLike


def named(values: Any, argument: str) -> dict[str, Any] | None:
    """Return a dict's entries or a frame's columns by name; None for anything else."""
    if isinstance(values, Mapping):
        keys = list(values)
    elif hasattr(values, "columns"):
        keys = list(getattr(values, "column_names", values.columns))
    else:
        return None
    repeated = [name for name, n in Counter(map(str, keys)).items() if n > 1]
    if repeated:
        raise ValueError(f"{argument} has the name {repeated[0]!r} more than once.")
    return {str(key): values[key] for key in keys}


def named_scores(y_score: Vectors, default_name: str) -> list[Scores]:
    """Return the one or several vectors in `y_score`."""
    if (by_name := named(y_score, "y_score")) is None:
        values = cast(ArrayLike, y_score)
        return [Scores(name=default_name, argument="y_score", values=values)]
    if not by_name:
        raise ValueError("y_score is empty: there are no scores.")
    return [
        Scores(name=name, argument=f"y_score[{name!r}]", values=values)
        for name, values in by_name.items()
    ]


def for_each(
    setting: Any, argument: str, names: Collection[str], default: Any
) -> dict[str, Any]:
    """Give each score its entry of a dict, or the one setting that holds for all."""
    if (settings := named(setting, argument)) is None:
        return dict.fromkeys(names, setting)
    if unknown := [name for name in settings if name not in names]:
        raise ValueError(f"{argument} names {unknown}, but y_score has {list(names)}.")
    return {name: settings.get(name, default) for name in names}


def read_scores(values: ArrayLike, name: str, n_rows: int) -> Predictions:
    """Return a copy of some scores, as float64 with NaN in the gaps."""
    given = vectors.one_for_each_row(vectors.as_scores(values, name), name, n_rows)
    score = given.astype(np.float64)
    if np.isnan(score).all():
        raise ValueError(f"{name} has no values: every one is missing.")
    # Wide integers and long doubles may differ where their float64 values tie.
    is_narrow = given.dtype.kind == "f" and given.itemsize <= 8
    return Predictions(score, score if is_narrow else as_floats(given))


def with_risks(
    predictions: Predictions, probability: Probability, name: str
) -> Predictions:
    """Mark scores as risks, if `probability` is True or is "auto" and they look so."""
    known = predictions.score[~np.isnan(predictions.score)]
    in_range = known.min() >= -_RISK_ROUNDING and known.max() <= 1 + _RISK_ROUNDING
    if is_auto(probability):
        # Scores of only 0 and 1 are a yes-or-no test, and tiny scores of both
        # signs are on some other scale.
        is_test = np.isin(known.clip(0, 1), (0, 1)).all()
        probability = in_range and not is_test and -known.min() < known.max() / 1000
    check_flag("probability, unless it is 'auto',", probability)
    if not probability:
        return predictions
    if not in_range:
        raise ValueError(f"{name} has values outside [0, 1], so is no probability.")
    return predictions._replace(score=predictions.score.clip(0, 1), is_probability=True)


def read_subgroups(subgroups: Vectors | None, n_rows: int) -> list[Grouping]:
    """Return one grouping for a vector of labels, or one for each named vector."""
    if subgroups is None:
        return []
    if (columns := named(subgroups, "subgroups")) is None:
        return [_grouping(subgroups, n_rows, name="subgroups", title="subgroup")]
    return [
        _grouping(
            values,
            n_rows,
            name=f"subgroups[{title!r}]",
            title=title,
            prefix=f"{title}: ",
        )
        for title, values in columns.items()
    ]


def read_sites(
    sites: ArrayLike | None, subgroups: list[Grouping], n_rows: int
) -> list[Grouping]:
    """Return the grouping of a vector of sites, or the subgroups of that name."""
    if sites is None:
        return []
    if isinstance(sites, str):
        if found := [each for each in subgroups if each.title == sites]:
            return found
        raise ValueError(
            "sites must hold each row's site, or be the name of one of the subgroups; "
            f"got {sites!r}."
        )
    grouping = _grouping(sites, n_rows, name="sites", title="site")
    return [with_own_title(grouping, subgroups, "sites")]


def with_own_title(sites: Grouping, others: list[Grouping], spare: str) -> Grouping:
    """Give sites the `spare` title if another division of the rows has theirs."""
    for other in others:
        if other.title == sites.title and not np.array_equal(other.codes, sites.codes):
            return sites._replace(title=spare)
    return sites


def _grouping(
    values: Any, n_rows: int, *, name: str, title: str, prefix: str = ""
) -> Grouping:
    """Number a vector's labels in their own order, with the missing ones last.

    Messages call the vector `name`, and each label is shown after the `prefix`.
    """
    vector = vectors.one_for_each_row(vectors.as_vector(values, name), name, n_rows)
    missing = pd.isna(vector)
    levels = vectors.distinct_labels(vector[~missing], name)
    if len(levels) > MAX_SUBGROUPS:
        raise ValueError(
            f"{name} has {len(levels):,} distinct values, but a report takes at most "
            f"{MAX_SUBGROUPS}. Cut a measurement into ranges, and pass patients as "
            "groups."
        )
    if alike := lookalikes(levels):
        sets = "; ".join(listed(map(plain, each)) for each in alike[:3])
        advice = "They are kept apart. If they mean the same, spell them alike."
        warn_caller(f"{name} has categories that {SPELT_APART}: {sets}. {advice}")
    place = {level: i for i, level in enumerate(vectors.category_order(values))}
    order = np.argsort([place.get(plain(level), 0) for level in levels], kind="stable")
    codes = np.full(n_rows, len(levels), dtype=np.intp)
    codes[~missing] = np.argsort(order)[np.searchsorted(levels, vector[~missing])]
    names = [prefix + spell_label(level) for level in levels[order]]
    unlabelled = prefix + MISSING
    names = [repr(n) if n in (ALL_ROWS, unlabelled) else n for n in names]
    if missing.any():
        names.append(unlabelled)
    return Grouping(names=list(names), codes=codes, title=title)


def spell_label(level: object) -> str:
    """Write a label without the ".0" that one gap gives a column of whole numbers."""
    is_float = isinstance(level, float | np.floating)
    return str(level).removesuffix(".0") if is_float else str(level)
