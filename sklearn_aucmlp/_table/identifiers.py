"""Recognise the columns that name a row or a person, from their values and names.

A model that used such a column would memorise the order of the file or the people in
it, and would store their names. `numeric_identifier`, `names_people` and
`distinct_text` each return the reason to ignore a column, or None. The order of the
rows plays no part, since a file may as well be sorted by a measurement as by a key.
"""

import re
from typing import Any

import numpy as np

from .._utils.typing import Array
from .readers.base import FEW_VALUES, MIN_DISTINCT
from .target import Target

MIN_ROWS = 20  # fewer numbers can be nearly consecutive by chance
# The *density* of whole numbers is the number of distinct values divided by the median
# step between them. Random numbers this dense would have a tie in all but one table in
# 5,000, so a column without ties is taken for a row number.
MIN_DENSITY = 25
# By chance, there is about one tie for every 3 units of density. So each tie that is
# found raises the required density by this much, which includes a margin.
DENSITY_PER_TIE = 10

# The limits below were chosen on the raw tables of the benchmarks and of the tests.
#
MAX_ROWS_PER_PERSON = 30  # a larger group is taken for a site
# How well the labels of one person's rows must agree, from 0 for chance to 1. A limit
# of 0.65 is too low: it takes the titles of product reviews for names.
MIN_AGREEMENT = 0.8
# Counts of rows that vary less than this share of what chance gives were planned, as
# with three visits for each patient.
MAX_DISPERSION = 0.25
SCREENED_ROWS = 1000  # The first rows are enough to rule out most numeric columns.
EXACT = 2.0**53  # From here on, floats cannot tell whole numbers apart.

# These match a header in lower case, with spaces between its words.
_ID = re.compile(r"id\b.*|.*\b(?:id|key)(?: \d+)?")
_NUMBERED = re.compile(
    r"""
    # "patient no", "Kundennummer" or "订单编号"
      .*(?: \b(?:no|nr|nbr|n°|nº|num|idx|serial|mrn) | n[uú]m[bm]?[eé]ro? | [#№]
          | 编号 | 編號 | 序号 | 番号 | 번호 )
    # "n° dossier", but not "nr of units"
    | (?:nr|n°|nº|n[uú]m[eé]ro|номер) (?:[ ](?!of\b).*)?
    # "sk id curr", and "patientid" but not "lipid" or "prepaid"
    | .*\bid\b.* | .*\w{4}(?<![aou])id
    # what pandas and Polars call a saved index
    | unnamed[ ]0 | index |
    """,
    re.VERBOSE,
)

ROW_NUMBER = "a row number or an identifier"
ALL_RARE = "each value has too few rows to be stored"
NAMES_GROUPS = "it names the groups"
NAMES_PEOPLE = "it names people, whose rows share one label"


def says_id(name: Any) -> bool:
    """Tell whether a header, such as "PatientID", says that numbers are only names."""
    return bool(_ID.fullmatch(_header_words(name)))


def says_number(name: Any) -> bool:
    """Tell whether a header, such as "Lead Number", may be that of a serial number."""
    return says_id(name) or bool(_NUMBERED.fullmatch(_header_words(name)))


def _header_words(name: Any) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name))
    return " ".join(re.findall(r"[^\W_]+°?|[#№]", spaced.casefold()))


def may_be_identifiers(numbers: Array) -> Array:
    """Return the positions of the columns that may hold many distinct integers.

    `numbers` has the shape (n_rows, n_columns). This is a quick screen, which rules out
    only columns that the other checks would pass in any order of the rows.
    """
    head = numbers[:SCREENED_ROWS]
    whole = np.flatnonzero(((head == np.floor(head)) | np.isnan(head)).all(axis=0))
    low = np.fmin.reduce(numbers)[whole]
    high = np.fmax.reduce(numbers)[whole]
    is_huge = np.maximum(-low, high) >= EXACT
    return whole[(high >= low + FEW_VALUES) | is_huge]


def are_codes(numbers: Array, name: Any) -> bool:
    """Tell whether whole numbers name things that repeat, and are no quantities."""
    values = numbers[np.isfinite(numbers)]
    is_huge = (np.abs(values) >= EXACT).any()
    if not (is_huge or says_id(name)) or (values != np.floor(values)).any():
        return False
    n_distinct = len(np.unique(values))
    return bool(n_distinct < len(values) / 2 if is_huge else n_distinct > FEW_VALUES)


def numeric_identifier(numbers: Array, name: Any, target: Target | None) -> str | None:
    """Check whether whole numbers, of shape (n_rows,), identify rows or people."""
    known = np.isfinite(numbers)
    values = numbers[known]
    if (
        len(values) < max(MIN_ROWS, len(known) / 2)
        or (values != np.floor(values)).any()
    ):
        return None
    distinct, n_rows = np.unique(values, return_counts=True)
    if len(distinct) <= max(FEW_VALUES, len(values) / MAX_ROWS_PER_PERSON):
        return None
    is_named = says_number(name)
    is_distinct = len(distinct) >= MIN_DISTINCT * len(values)
    density = len(distinct) / np.median(np.diff(distinct))
    is_dense = density >= MIN_DENSITY + DENSITY_PER_TIE * (len(values) - len(distinct))
    if is_dense or (is_named and is_distinct):
        return ROW_NUMBER
    if target is None or is_distinct:
        return None
    target = target.take(known)
    codes = distinct.searchsorted(values)
    if target.groups is not None and target.has_shared_groups:
        same = np.unique(target.groups, return_inverse=True)[1] == codes
        return NAMES_GROUPS if same.all() else None
    # A measurement that decides the outcome also gives equal values equal labels. But
    # then neighbouring values share their label too, and their counts vary by chance.
    label = np.bincount(codes, target.positive) > n_rows / 2
    n_changes = np.count_nonzero(np.diff(label))
    is_orderless = n_changes > len(label) * label.var()  # half of what chance gives
    is_planned = n_rows.var() < MAX_DISPERSION * (n_rows.mean() - 1)
    is_numbered = is_named or (density >= MIN_DENSITY and (is_orderless or is_planned))
    return NAMES_PEOPLE if is_numbered and _share_labels(codes, target) else None


def names_people(codes: Array, target: Target | None) -> str | None:
    """Check whether short text names people or groups. A code of -1 is missing."""
    if target is None or codes.max() < FEW_VALUES:
        return None
    target = target.take(codes >= 0)
    codes = codes[codes >= 0]
    if target.groups is None or not target.has_shared_groups:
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
    size = np.bincount(codes)
    is_small = (size > 1) & (size <= MAX_ROWS_PER_PERSON)
    size = size[is_small]
    n_positive = np.bincount(codes, target.positive)[is_small]
    if len(size) <= FEW_VALUES or size.sum() < len(codes) / 2:
        return False
    # This is Fleiss's kappa, with each level's rows as the raters of one subject.
    share = n_positive.sum() / size.sum()
    unlike = (n_positive * (size - n_positive) / (size - 1)).sum() / size.sum()
    return bool(unlike < (1 - MIN_AGREEMENT) * share * (1 - share))
