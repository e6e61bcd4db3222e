"""Compare AUCs: of models on the same rows, and of one model between subgroups."""

import math
from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import NamedTuple

from .._utils.columns import Columns, as_columns
from .._utils.typing import Array
from ..metrics._delong import MeasuredAUC, paired_test, unpaired_test
from .added_value import added_value_pvalue
from .evaluation import Evaluation, Grouping
from .stability import level_of_lead

# Up to this many subgroups are compared in all pairs. Over ten pairs are hard to read.
_ALL_PAIRS_UP_TO = 5


class Comparison(NamedTuple):
    """A line of ``comparisons_``."""

    model: str
    subgroup: str
    baseline: str
    baseline_subgroup: str
    n_rows: int
    difference: float
    lower: float
    upper: float
    pvalue: float
    auc: float
    baseline_auc: float
    added_value_pvalue: float


class _Subgroup(NamedTuple):
    """The first model's AUC in one subgroup."""

    name: str
    n_rows: int
    auc: MeasuredAUC
    by_group: Array | None  # (n_groups,): each group's influence on the AUC


def compare_all(evaluation: Evaluation) -> Columns:
    """Compare the first model with each baseline, and its subgroups with each other."""
    lines = list(_with_baselines(evaluation))
    for grouping in evaluation.groupings:
        lines += _between_subgroups(evaluation, grouping)
    return as_columns(Comparison._fields, lines)


def _with_baselines(evaluation: Evaluation) -> Iterator[Comparison]:
    """Yield paired tests of the first model against each baseline, by subgroup."""
    first = evaluation.first
    levels = {
        name: level_of_lead(evaluation, first, baseline)
        for name, baseline in evaluation.baselines.items()
    }
    for subgroup, members in evaluation.subgroups(evaluation.usable()):
        for name, baseline in evaluation.baselines.items():
            rows = members & evaluation.ranked(first, baseline)
            if not evaluation.can_show(rows, subgroup):
                continue
            own = evaluation.auc(first, rows)
            if math.isnan(own.value):
                continue
            theirs = evaluation.auc(baseline, rows)
            test = paired_test(own, theirs, levels[name])
            added_value = added_value_pvalue(evaluation, first, baseline, rows)
            yield Comparison(
                model=evaluation.first_name,
                subgroup=subgroup,
                baseline=name,
                baseline_subgroup=subgroup,
                n_rows=evaluation.n_rows(rows),
                difference=test.difference,
                lower=test.lower,
                upper=test.upper,
                pvalue=test.pvalue,
                auc=own.value,
                baseline_auc=theirs.value,
                added_value_pvalue=added_value,
            )


def _between_subgroups(
    evaluation: Evaluation, grouping: Grouping
) -> Iterator[Comparison]:
    """Yield unpaired tests of the first model's AUC between subgroups."""
    level = evaluation.level(evaluation.first)
    for a, b in _pairs(list(_measure_subgroups(evaluation, grouping))):
        test = unpaired_test(a.auc, b.auc, level, _shared_variance(a, b))
        yield Comparison(
            model=evaluation.first_name,
            subgroup=a.name,
            baseline=evaluation.first_name,
            baseline_subgroup=b.name,
            n_rows=a.n_rows + b.n_rows,
            difference=test.difference,
            lower=test.lower,
            upper=test.upper,
            pvalue=test.pvalue,
            auc=a.auc.value,
            baseline_auc=b.auc.value,
            added_value_pvalue=math.nan,
        )


def _measure_subgroups(
    evaluation: Evaluation, grouping: Grouping
) -> Iterator[_Subgroup]:
    """Yield the subgroups in which the first model has an AUC."""
    groups = evaluation.target.groups
    for name, rows in evaluation.divide(evaluation.ranked(evaluation.first), grouping):
        auc = evaluation.auc(evaluation.first, rows)
        if math.isnan(auc.value):
            continue
        by_group = None
        if groups is not None and not evaluation.is_one_group(rows):
            by_group = auc.by_group(groups.max() + 1)
        yield _Subgroup(name, evaluation.n_rows(rows), auc, by_group)


def _shared_variance(a: _Subgroup, b: _Subgroup) -> float:
    """Return the share of two AUCs' variance that comes from groups in both."""
    variance = a.auc.variance + b.auc.variance
    if a.by_group is None or b.by_group is None or not variance > 0:
        return 0.0
    return 2 * float(a.by_group @ b.by_group) / variance


def _pairs(subgroups: list[_Subgroup]) -> Iterable[tuple[_Subgroup, _Subgroup]]:
    """Pair a few subgroups in every way, and many with the largest."""
    if len(subgroups) <= _ALL_PAIRS_UP_TO:
        return combinations(subgroups, 2)
    largest = max(subgroups, key=lambda subgroup: subgroup.n_rows)
    return [(other, largest) for other in subgroups if other is not largest]
