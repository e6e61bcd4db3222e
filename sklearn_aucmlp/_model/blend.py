"""A blend: members, and the weights with which their log-odds are averaged."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from .._encoding.encoder import Encoder
from .._table.schema import Schema
from .._table.table import Table
from .._utils.typing import Array, Matrix
from .member import Entries, Member, Profile, Rows
from .networks import Networks

# Encoding no more than this at a time bounds the memory. The limit on rows is for very
# sparse tables, of which trees make some columns dense.
PREDICTION_CELLS = 2**18
PREDICTION_ROWS = 2**14


@dataclass(frozen=True, eq=False)
class Blend:
    """Members, whose weighted mean log-odds are the blend's *score*.

    Attributes
    ----------
    members : list of Member
    weights : ndarray of shape (n_members,)
        Each member's share of the mean. They sum to 1.
    """

    members: list[Member]
    weights: Array

    @classmethod
    def of_one(cls, member: Member) -> Self:
        return cls([member], np.ones(1))

    @cached_property
    def weighted(self) -> list[tuple[Member, float]]:
        """Each member that has a weight, with that weight."""
        pairs = zip(self.members, self.weights.tolist(), strict=True)
        return [(member, weight) for member, weight in pairs if weight]

    @property
    def networks(self) -> list[Networks]:
        return [member for member in self.members if isinstance(member, Networks)]

    @property
    def network_encoders(self) -> list[Encoder | None]:
        return [member.encoder for member in self.networks]

    def score(self, table: Table) -> Array:
        """Return the scores, of shape (n_rows,)."""
        return np.concatenate([self._score(rows) for rows in _runs(table)])

    def of_fold(self, fold: int) -> "Blend":
        """Return the blend of the models that held out one fold.

        A member that has no such model is left out.
        """
        has_fold = np.array([fold < len(member.by_fold) for member in self.members])
        members = [self.members[i].by_fold[fold] for i in np.flatnonzero(has_fold)]
        weights = self.weights[has_fold]
        if not weights.any():
            weights = np.ones(len(members))
        return Blend(members, weights / weights.sum())

    def fold_scores(self, table: Table, n_folds: int) -> Array:
        """Return the scores of the first folds' blends, as (n_folds, n_rows)."""
        blends = [self.of_fold(fold) for fold in range(n_folds)]
        parts = [[blend._score(rows) for blend in blends] for rows in _runs(table)]
        return np.concatenate(parts, axis=1)

    def contributions(
        self, table: Table, schema: Schema, profile: Profile
    ) -> tuple[Matrix, float]:
        """Split the scores among the features. Return that, and the base value.

        The contributions have the shape (n_rows, n_features), and are sparse if the
        table is.
        """
        is_sparse = sparse.issparse(table.numbers)
        add_up = _sparse_sum if is_sparse else _dense_sum
        explainers = [
            (member.explainer(schema, profile), weight)
            for member, weight in self.weighted
        ]
        parts = []
        for rows in _runs(table):
            entries = [
                each._replace(values=weight * each.values)
                for explainer, weight in explainers
                for each in explainer.entries(rows)
            ]
            parts.append(add_up(entries, (len(rows), schema.n_features)))
        base_value = sum(weight * each.base_value for each, weight in explainers)
        if is_sparse:  # The result is an array or a matrix, as the table is.
            return type(table.numbers)(sparse.vstack(parts, "csr")), base_value
        return np.concatenate(parts), base_value

    def _score(self, rows: Rows) -> Array:
        log_odds = [member.log_odds(rows) for member, _ in self.weighted]
        return self._nonzero_weights @ log_odds

    @cached_property
    def _nonzero_weights(self) -> Array:
        return self.weights[self.weights != 0]


def _runs(table: Table) -> Iterator[Rows]:
    for chunk in table.chunks(PREDICTION_CELLS):
        n_rows = len(chunk.levels)
        if n_rows <= PREDICTION_ROWS:
            yield Rows(chunk)
            continue
        for start in range(0, n_rows, PREDICTION_ROWS):
            yield Rows(chunk.take(slice(start, start + PREDICTION_ROWS)))


def _dense_sum(entries: list[Entries], shape: tuple[int, int]) -> Array:
    total = np.zeros(shape[0] * shape[1])
    for rows, features, values in entries:
        np.add.at(total, (rows * shape[1] + features).ravel(), values.ravel())
    return total.reshape(shape)


def _sparse_sum(entries: list[Entries], shape: tuple[int, int]) -> Matrix:
    parts = [Entries._make(np.broadcast_arrays(*each)) for each in entries]
    rows = np.concatenate([part.rows for part in parts], axis=None)
    features = np.concatenate([part.features for part in parts], axis=None)
    values = np.concatenate([part.values for part in parts], axis=None)
    return sparse.csr_array((values, (rows, features)), shape=shape)
