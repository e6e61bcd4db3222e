"""A member that is decision trees, kept as plain arrays.

A forest averages its leaves' risks. A scorecard is trees too: each is one column, and
their leaves' points are added up.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.special import logit

from .._table.schema import Schema
from .._table.table import Table
from .._utils.typing import Array, Mask
from ._walk import Walker
from .calibration import IDENTITY
from .member import Entries, Explainer, Member, Profile, Rows

# A smaller change of a risk is rounding error, and a secant over it would be noise.
SMALLEST_CHANGE = 1e-9


class Lookup(NamedTuple):
    """A number for each level of one category, such as its share of positives.

    Attributes
    ----------
    place : int
        The category's position among a table's levels.
    first_level : int
        The number of its first level.
    by_level : ndarray of shape (n_levels,), float32
    """

    place: int
    first_level: int
    by_level: Array

    def values(self, levels: Array) -> Array:
        return self.by_level[levels[:, self.place] - self.first_level]


class Nodes(NamedTuple):
    """One tree, whose root is node 0. `Trees` describes the fields."""

    child: Array
    column: Array
    threshold: Array
    missing_goes_right: Mask
    value: Array


@dataclass(frozen=True, eq=False)
class TreeEncoder:
    """Makes the matrix that trees split: numbers as they are, and then lookups.

    Attributes
    ----------
    numbers : ndarray of shape (n_numbers,)
        Positions among a table's numbers.
    categories : ndarray of shape (n_lookups,)
        Each lookup's position among a table's levels.
    offsets : ndarray of shape (n_lookups,)
        What to add to a level's number to find its place in `looked_up`.
    looked_up : ndarray of shape (n_entries,)
        The lookups' numbers, end to end.
    """

    numbers: Array
    categories: Array
    offsets: Array
    looked_up: Array

    @classmethod
    def of(cls, numbers: list[int], lookups: list[Lookup]) -> Self:
        by_level = [lookup.by_level for lookup in lookups]
        starts = np.cumsum([0, *map(len, by_level)])[:-1]
        return cls(
            numbers=np.array(numbers, np.intp),
            categories=np.array([lookup.place for lookup in lookups], np.intp),
            offsets=starts - np.array([each.first_level for each in lookups], np.intp),
            looked_up=np.concatenate([np.empty(0), *by_level], dtype=np.float32),
        )

    def encode(self, table: Table, dtype: type) -> Array:
        """Return the inputs, of shape (n_rows, n_numbers + n_lookups)."""
        numbers = table.numbers[:, self.numbers]
        if sparse.issparse(numbers):
            numbers = numbers.toarray()
        looked_up = self.looked_up[table.levels[:, self.categories] + self.offsets]
        return np.ascontiguousarray(np.hstack([numbers, looked_up]), dtype)

    def input_features(self, schema: Schema) -> Array:
        """Return the feature that each input comes from."""
        categorical = np.array(schema.categorical, np.intp)
        return np.append(schema.numeric[self.numbers], categorical[self.categories])


@dataclass(frozen=True, eq=False)
class Trees(Member):
    """Trees, whose nodes lie end to end in five arrays of the shape (n_nodes,).

    Attributes
    ----------
    encoder : TreeEncoder
    roots : ndarray of shape (n_folds, n_trees), int32
        The first node of each tree, by the fold that it held out.
    child : ndarray, int32
        A node's left child, which its right one follows. It is 0 for a leaf.
    column : ndarray, int32
        The input that a node splits.
    threshold : ndarray, float64
        A row goes right if its input is above this.
    missing_goes_right : ndarray, bool
        Where a row goes if its input is missing.
    value : ndarray, float32
        A leaf's value, and for any other node the mean value of its training rows.
    averages_risks : bool
        Whether the score is the log-odds of the leaves' mean, and not their sum.
    line : ndarray of shape (2,)
        The slope and the intercept from the score to log-odds.
    """

    encoder: TreeEncoder
    roots: Array
    child: Array
    column: Array
    threshold: Array
    missing_goes_right: Mask
    value: Array
    averages_risks: bool
    line: Array

    @classmethod
    def of(
        cls, encoder: TreeEncoder, by_fold: list[list[Nodes]], *, averages_risks: bool
    ) -> Self:
        """Lay trees end to end. Every fold must have the same number of them."""
        trees = [tree for fold in by_fold for tree in fold]
        sizes = [len(tree.child) for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]], dtype=np.int32)
        nodes = Nodes._make(map(np.concatenate, zip(*trees, strict=True)))
        child = np.where(nodes.child, nodes.child + roots.repeat(sizes), 0)
        return cls(
            encoder=encoder,
            roots=roots.reshape(len(by_fold), -1),
            child=child.astype(np.int32),
            column=nodes.column.astype(np.int32),
            threshold=nodes.threshold.astype(np.float64),
            missing_goes_right=nodes.missing_goes_right.astype(bool),
            value=nodes.value.astype(np.float32),
            averages_risks=averages_risks,
            line=IDENTITY.copy(),
        )

    @property
    def is_additive(self) -> bool:
        return not self.averages_risks

    def log_odds(self, rows: Rows) -> Array:
        total = np.zeros(len(rows))
        self.walker.add_leaves(rows.encoded_by(self.encoder), total)
        return self.log_odds_of(total)

    def log_odds_of(self, total: Any) -> Any:
        """Turn the sum of a row's leaves into its log-odds."""
        score = logit(total / self.roots.size) if self.averages_risks else total
        slope, intercept = self.line.tolist()
        return slope * score + intercept

    def explainer(self, schema: Schema, profile: Profile) -> Explainer:
        return _PathExplainer(self, self.encoder.input_features(schema))

    @cached_property
    def by_fold(self) -> list[Member]:
        return [replace(self, roots=roots[None]) for roots in self.roots]

    @cached_property
    def walker(self) -> Walker:
        return Walker(
            roots=self.roots.ravel(),
            child=self.child,
            column=self.column,
            threshold=self.threshold,
            missing_goes_right=self.missing_goes_right.view(np.uint8),
            value=self.value,
        )


class _PathExplainer(Explainer):
    """Credits each change of value along a row's path to the feature that was split."""

    def __init__(self, trees: Trees, features: Array) -> None:
        self._trees = trees
        self._features = features
        self._at_roots = float(trees.value[trees.roots].sum(dtype=np.float64))
        self.base_value = float(trees.log_odds_of(self._at_roots))

    def entries(self, rows: Rows) -> Iterator[Entries]:
        inputs = rows.encoded_by(self._trees.encoder)
        changes = np.zeros(inputs.shape)
        self._trees.walker.add_paths(inputs, changes)
        # The changes are scaled by the secant of the map to log-odds, and so add up.
        total = changes.sum(axis=1)
        total[np.abs(total) < SMALLEST_CHANGE] = SMALLEST_CHANGE
        rise = self._trees.log_odds_of(self._at_roots + total) - self.base_value
        changes *= (rise / total)[:, None]
        yield Entries(np.arange(len(rows))[:, None], self._features, changes)
