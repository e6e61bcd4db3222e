"""The rows of one fit, read once and shared by all members."""

from typing import NamedTuple

import numpy as np

from .._encoding.encoder import Encoder, encode, fit_encoder
from .._encoding.inputs import Inputs
from .._table.schema import Schema
from .._table.table import Table
from .._table.target import Target


class Dataset(NamedTuple):
    """Rows that all carry weight."""

    table: Table
    target: Target


def make_dataset(table: Table, target: Target) -> Dataset:
    """Drop the rows without weight, and scale the others' weights to at most 1."""
    if not target.weight_or_ones.all():
        rows = np.flatnonzero(target.weight_or_ones)
        table, target = table.take(rows), target.take(rows)
    weight = target.weight_or_ones
    # The floor keeps products of weights from underflowing.
    weight = np.maximum(weight / weight.max(), 1e-100)
    return Dataset(table, target._replace(weight=weight))


class FitData:
    """Training rows and any validation rows. Members with equal bins share inputs."""

    def __init__(
        self, schema: Schema, train: Dataset, validation: Dataset | None, seed: int
    ) -> None:
        self.schema, self.train, self.validation = schema, train, validation
        self._seed = seed
        self._encoders: dict[int, Encoder] = {}
        self._latest: tuple[Encoder | None, Inputs] | None = None

    def encoder(self, n_bins: int | None) -> Encoder | None:
        """Fit the encoder with that many bins. None means no preprocessing."""
        if n_bins is None:
            if self.schema.categorical:
                raise ValueError('Categorical columns need preprocessing="auto".')
            return None
        if n_bins not in self._encoders:
            self._latest = None  # frees the last inputs first
            rng = np.random.default_rng([self._seed, 0])
            self._latest = self._encoders[n_bins], _ = fit_encoder(
                self.train.table, sum(self.schema.level_counts), n_bins, rng
            )
        return self._encoders[n_bins]

    def inputs(self, encoder: Encoder | None) -> Inputs:
        """Return the training rows as inputs."""
        if self._latest is None or self._latest[0] is not encoder:
            self._latest = encoder, encode(encoder, self.train.table, np.float32)
        return self._latest[1]
