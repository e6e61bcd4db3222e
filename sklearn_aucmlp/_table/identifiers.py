"""Recognise the columns that name a row or a person, from their values.

A model that used such a column would learn the order of the file, or learn people by
heart, and would store their names. Each function returns the reason to ignore a column,
or None.
"""

import numpy as np

from .._utils.typing import Array
from .readers.base import FEW_VALUES
from .target import Target

MIN_ROWS = 20  # fewer numbers can be distinct and sorted by chance
# The *density* of whole numbers is their count over the median step between them.
# Random ones this dense would have a tie in all but one table in 5,000.
MIN_DENSITY = 25
# Chance gives about one tie for every 3 of density, so each tie that is found raises
# the density that is asked for, with a margin.
DENSITY_PER_TIE = 10
# The other limits were chosen on the raw tables of the benchmarks, and the tests' own.
MAX_TIES = 0.02  # the share of a sorted row number's values that copied rows may repeat
MIN_DISTINCT = 0.9  # the share of a text identifier's cells that are distinct
MAX_ROWS_PER_PERSON = 30  # a larger group is taken for a site
# How far the labels of one person's rows agree, from 0 for chance to 1. With a limit of
# 0.65, the titles of product reviews were taken for names.
MIN_AGREEMENT = 0.8
SCREENED_ROWS = 1000  # A look at this many rules out most columns of numbers.

ROW_NUMBER = "a row number or an identifier"
ALL_RARE = "each value has too few rows to be stored"
NAMES_GROUPS = "it names the groups"
NAMES_PEOPLE = "it names people, whose rows share one label"


def may_be_identifiers(numbers: Array) -> Array:
    """Return the columns of a matrix whose first rows hold many whole numbers."""
    head = np.sort(numbers[:SCREENED_ROWS], axis=0)
    is_whole = ((head == np.floor(head)) | np.isnan(head)).all(axis=0)
    n_distinct = 1 + (head[1:] > head[:-1]).sum(axis=0)
    fewest = max(FEW_VALUES, len(head) / MAX_ROWS_PER_PERSON)
    return np.flatnonzero(is_whole & (n_distinct > fewest))


def numeric_identifier(numbers: Array, target: Target | None) -> str | None:
    """Judge a column of numbers, which is suspect only if they are whole."""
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
    """Judge short text by its codes, of which -1 is a gap."""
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
    """Judge text that has no words in common by its codes."""
    n_distinct = codes.max() + 1
    is_distinct = n_distinct > max(FEW_VALUES, MIN_DISTINCT * np.sum(codes >= 0))
    return ROW_NUMBER if is_distinct else None


def _share_labels(codes: Array, target: Target) -> bool:
    """Tell whether most rows are in small levels, whose rows have one label."""
    size, n_positive = np.bincount(codes), np.bincount(codes, target.positive)
    is_small = (size > 1) & (size <= MAX_ROWS_PER_PERSON)
    size, n_positive = size[is_small], n_positive[is_small]
    if len(size) <= FEW_VALUES or size.sum() < len(codes) / 2:
        return False
    # This is Fleiss's kappa, with each level's rows as the raters of one subject.
    share = n_positive.sum() / size.sum()
    unlike = (n_positive * (size - n_positive) / (size - 1)).sum() / size.sum()
    return bool(unlike < (1 - MIN_AGREEMENT) * share * (1 - share))
