"""Compare AUCs: of models on the same rows, and of one model between subgroups."""

import math
from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import Any

from .._utils.columns import Columns, as_columns
from ..metrics._delong import AUCComparison, MeasuredAUC, paired_test, unpaired_test
from .added_value import added_value_pvalue
from .evaluation import Evaluation, Grouping
from .stability import level_of_lead

_COLUMNS = (
    "model",
    "subgroup",
    "baseline",
    "baseline_subgroup",
    "n_rows",
    "difference",
    "lower",
    "upper",
    "pvalue",
    "auc",
    "baseline_auc",
    "added_value_pvalue",
)
# Up to this many subgroups are compared in all pairs. Over ten pairs are hard to read.
_ALL_PAIRS_UP_TO = 5


def compare_all(evaluation: Evaluation) -> Columns:
    """Compare the first model with each baseline, and its subgroups with each other."""
    records = [*_with_baselines(evaluation)]
    for grouping in evaluation.groupings:
        records += _between_subgroups(evaluation, grouping)
    return as_columns(_COLUMNS, records)


def _with_baselines(evaluation: Evaluation) -> Iterator[Any]:
    """Yield paired tests of the first model against each baseline, by subgroup."""
    (model, first), *baselines = evaluation.models.items()
    levels = {
        name: level_of_lead(evaluation, first, other) for name, other in baselines
    }
    for subgroup, members in evaluation.subgroups(evaluation.usable()):
        for baseline, other in baselines:
            rows = members & evaluation.ranked(first, other)
            if not evaluation.can_show(rows, subgroup):
                continue
            own = evaluation.auc(first, rows)
            if math.isnan(own.value):
                continue
            theirs = evaluation.auc(other, rows)
            yield (
                model,
                subgroup,
                baseline,
                subgroup,
                evaluation.n_rows(rows),
                *_figures(paired_test(own, theirs, levels[baseline]), own, theirs),
                added_value_pvalue(evaluation, first, other, rows),
            )


def _between_subgroups(evaluation: Evaluation, grouping: Grouping) -> Iterator[Any]:
    """Yield unpaired tests of the first model's AUC between subgroups."""
    model, first = next(iter(evaluation.models.items()))
    ranked, level = evaluation.ranked(first), evaluation.level(first)
    aucs, sizes, by_group = {}, {}, {}
    for name, rows in evaluation.divide(ranked, grouping):
        if not math.isnan((auc := evaluation.auc(first, rows)).value):
            aucs[name], sizes[name] = auc, evaluation.n_rows(rows)
            groups = evaluation.target.groups
            if groups is not None and not evaluation.is_one_group(rows):
                by_group[name] = auc.by_group(groups.max() + 1)
    for name, other in _pairs(sizes):
        a, b, shared = aucs[name], aucs[other], 0.0
        if name in by_group and other in by_group and a.variance + b.variance > 0:
            # A group with rows in both subgroups ties their AUCs together.
            covariance = float(by_group[name] @ by_group[other])
            shared = 2 * covariance / (a.variance + b.variance)
        test = unpaired_test(a, b, level, shared)
        n_rows = sizes[name] + sizes[other]
        yield model, name, model, other, n_rows, *_figures(test, a, b), math.nan


def _figures(test: AUCComparison, a: MeasuredAUC, b: MeasuredAUC) -> tuple[float, ...]:
    return test.difference, test.lower, test.upper, test.pvalue, a.value, b.value


def _pairs(sizes: dict[str, int]) -> Iterable[tuple[str, str]]:
    """Pair a few subgroups in every way, and many with the largest."""
    if len(sizes) <= _ALL_PAIRS_UP_TO:
        return combinations(sizes, 2)
    largest = max(sizes, key=sizes.__getitem__)
    return [(name, largest) for name in sizes if name != largest]
