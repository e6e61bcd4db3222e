"""Recognise the columns that name a row or a person, from their values.

A model that used such a column would memorise the order of the file or the people in
it, and would store their names. `numeric_identifier`, `names_people` and
`distinct_text` each return the reason to ignore a column, or None.
"""

import numpy as np

from .._utils.typing import Array
from .readers.base import FEW_VALUES
from .target import Target

MIN_ROWS = 20  # fewer numbers can be distinct and sorted by chance
# The *density* of whole numbers is the number of distinct values divided by the median
# step between them. Random numbers this dense would have a tie in all but one table in
# 5,000, so a column without ties is taken for a row number.
MIN_DENSITY = 25
# By chance, there is about one tie for every 3 units of density. So each tie that is
# found raises the required density by this much, which includes a margin.
DENSITY_PER_TIE = 10

# The limits below were chosen on the raw tables of the benchmarks and of the tests.
#
# Copied rows may repeat up to this share of a sorted column of row numbers.
MAX_TIES = 0.02
MIN_DISTINCT = 0.9  # the share of a text identifier's cells that are distinct
MAX_ROWS_PER_PERSON = 30  # a larger group is taken for a site
# How well the labels of one person's rows must agree, from 0 for chance to 1. A limit
# of 0.65 is too low: it takes the titles of product reviews for names.
MIN_AGREEMENT = 0.8
SCREENED_ROWS = 1000  # The first rows are enough to rule out most numeric columns.

ROW_NUMBER = "a row number or an identifier"
ALL_RARE = "each value has too few rows to be stored"
NAMES_GROUPS = "it names the groups"
NAMES_PEOPLE = "it names people, whose rows share one label"


def may_be_identifiers(numbers: Array) -> Array:
    """Return the positions of the columns that start with many distinct integers.

    `numbers` has the shape (n_rows, n_columns). This is a quick screen, so that
    `numeric_identifier` has to check only a few columns.
    """
    head = np.sort(numbers[:SCREENED_ROWS], axis=0)
    is_whole = ((head == np.floor(head)) | np.isnan(head)).all(axis=0)
    n_distinct = 1 + (head[1:] > head[:-1]).sum(axis=0)
    fewest = max(FEW_VALUES, len(head) / MAX_ROWS_PER_PERSON)
    return np.flatnonzero(is_whole & (n_distinct > fewest))


def numeric_identifier(numbers: Array, target: Target | None) -> str | None:
    """Check whether whole numbers, of shape (n_rows,), identify rows or people."""
    known = np.isfinite(numbers)
    values = numbers[known]
    if len(values) < max(MIN_ROWS, len(known) / 2) or (values % 1).any():
        return None
    distinct, codes = np.unique(values, return_inverse=True)
    if len(distinct) <= FEW_VALUES:
        return None
    steps, n_ties = np.diff(values), len(values) - len(distinct)
    is_sorted = (steps >= 0).all() or (steps <= 0).all()
    density = len(distinct) / np.median(np.diff(distinct))
    is_dense = density >= MIN_DENSITY + DENSITY_PER_TIE * n_ties
    if is_dense or (is_sorted and n_ties <= MAX_TIES * len(values)):
        return ROW_NUMBER
    if target is None:
        return None
    target = target.take(known)
    if target.groups is not None:
        same = np.unique(target.groups, return_inverse=True)[1] == codes
        return NAMES_GROUPS if same.all() else None
    # A measurement that decides the outcome also gives equal values equal labels. But
    # then neighbouring values share their label too, and the file is seldom sorted.
    label = np.bincount(codes, target.positive) > np.bincount(codes) / 2
    n_changes = np.count_nonzero(np.diff(label))
    is_orderless = n_changes > len(label) * label.var()  # half of what chance gives
    is_numbered = is_sorted or (is_orderless and density >= MIN_DENSITY)
    return NAMES_PEOPLE if is_numbered and _share_labels(codes, target) else None


def names_people(codes: Array, target: Target | None) -> str | None:
    """Check whether short text names people or groups. A code of -1 is missing."""
    if target is None or codes.max() < FEW_VALUES:
        return None
    target, codes = target.take(codes >= 0), codes[codes >= 0]
    if target.groups is None:
        return NAMES_PEOPLE if _share_labels(codes, target) else None
    n_pairs = len(np.unique(target.groups * np.int64(codes.max() + 1) + codes))
    n_distinct = min(len(np.unique(codes)), len(np.unique(target.groups)))
    # Two people may have one name, and one person's name may be spelt in two ways.
    return NAMES_GROUPS if n_distinct >= MIN_DISTINCT * n_pairs else None


def distinct_text(codes: Array) -> str | None:
    """Check whether nearly all cells of a text column differ, given their codes."""
    n_distinct = codes.max() + 1
    is_distinct = n_distinct > max(FEW_VALUES, MIN_DISTINCT * np.sum(codes >= 0))
    return ROW_NUMBER if is_distinct else None


def _share_labels(codes: Array, target: Target) -> bool:
    """Tell whether most rows are in small levels whose rows agree on the label."""
    size, n_positive = np.bincount(codes), np.bincount(codes, target.positive)
    is_small = (size > 1) & (size <= MAX_ROWS_PER_PERSON)
    size, n_positive = size[is_small], n_positive[is_small]
    if len(size) <= FEW_VALUES or size.sum() < len(codes) / 2:
        return False
    # This is Fleiss's kappa, with each level's rows as the raters of one subject.
    share = n_positive.sum() / size.sum()
    unlike = (n_positive * (size - n_positive) / (size - 1)).sum() / size.sum()
    return bool(unlike < (1 - MIN_AGREEMENT) * share * (1 - share))
