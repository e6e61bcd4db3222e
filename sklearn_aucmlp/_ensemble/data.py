"""The rows of one fit, which are read once and shared by all members."""

from threading import Lock
from typing import NamedTuple

import numpy as np

from .._encoding.encoder import Encoder, encode, fit_encoder
from .._encoding.inputs import Inputs
from .._table.schema import Schema
from .._table.table import Table
from .._table.target import Target
from .._utils.typing import Array, Mask


class LabelledTable(NamedTuple):
    """A table and its labels. Every row has a weight above 0."""

    table: Table
    target: Target


def labelled_table(table: Table, target: Target) -> LabelledTable:
    """Drop the rows without weight, and scale the others' weights to at most 1."""
    if not target.weight_or_ones.all():
        rows = np.flatnonzero(target.weight_or_ones)
        table = table.take(rows)
        target = target.take(rows)
    return LabelledTable(table, target.with_relative_weights())


def undersample(
    positive: Mask, max_rows: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Thin a long table. The rarer class may fill half of the rows allowed.

    Return the positions of the rows that stay, and the chance that each had to stay.
    """
    label = positive.astype(np.intp)
    counts = np.bincount(label)
    most_of_a_class = max(max_rows // 2, max_rows - counts.min())
    chances = np.minimum(most_of_a_class / counts, 1)[label]
    rows = np.flatnonzero(rng.random(len(label)) < chances)
    return rows, chances[rows]


class EncodedRows:
    """The training rows, any validation rows, and their encodings.

    Members with the same number of bins share an encoder. Only the latest inputs are
    kept, since each set is as large as the table.
    """

    def __init__(
        self,
        schema: Schema,
        train: LabelledTable,
        validation: LabelledTable | None,
        seed: int,
    ) -> None:
        self.schema = schema
        self.train = train
        self.validation = validation
        self.seed = seed
        self._lock = Lock()  # members may be fitted on several threads
        self._encoders: dict[int, Encoder] = {}
        self._latest: tuple[Encoder | None, Inputs] | None = None

    def with_features(self, schema: Schema, unused: list[int]) -> "EncodedRows":
        """Return a copy with a schema's pairs, and with the `unused` numbers set to 0.

        `unused` holds positions in the table's numbers. A constant column gives the
        networks no input, so this hides them.
        """
        table, target = self.train
        table = schema.with_pairs(table).without_infinity() if schema.pairs else table
        if unused:
            table = table._replace(numbers=table.numbers.copy())
            table.numbers[:, unused] = 0
        given = self.validation
        validation = given and given._replace(table=schema.with_pairs(given.table))
        return EncodedRows(schema, LabelledTable(table, target), validation, self.seed)

    def encoder(self, n_bins: int | None) -> Encoder | None:
        """Fit the encoder with that many bins. None means no preprocessing."""
        if n_bins is None:
            if self.schema.categorical:
                raise ValueError('Categorical columns need preprocessing="auto".')
            return None
        with self._lock:
            if n_bins not in self._encoders:
                self._latest = None  # Free the previous inputs before making new ones.
                rng = np.random.default_rng([self.seed, 0])
                n_levels = sum(self.schema.level_counts)
                encoder, inputs = fit_encoder(self.train.table, n_levels, n_bins, rng)
                self._encoders[n_bins] = encoder
                self._latest = encoder, inputs
        return self._encoders[n_bins]

    def inputs(self, encoder: Encoder | None) -> Inputs:
        """Return the training rows as inputs."""
        with self._lock:
            if self._latest is None or self._latest[0] is not encoder:
                self._latest = encoder, encode(encoder, self.train.table, np.float32)
            return self._latest[1]

    def free_inputs(self) -> None:
        self._latest = None
