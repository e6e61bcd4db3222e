"""A member that is several networks of one recipe, and all that they need to score."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from .._encoding.encoder import Encoder
from .._network.network import Network
from .._network.parametrisation import Parametrisation
from .._table.schema import Schema
from .._utils.typing import Array
from ..losses import Loss
from ..losses._base import checked_score
from .deeplift import DeepLIFT
from .member import Explainer, Member, Profile, Rows
from .network_explainer import NetworkExplainer

SCORED_AT_A_TIME = 512  # The hidden units of this many rows stay in the cache.


@dataclass(frozen=True, eq=False)
class Networks(Member):
    """Plain networks, whose weights already hold any column scales and constraints."""

    encoder: Encoder | None  # None feeds the columns to the networks as they are
    coefs: list[Array]  # for each layer: (n_networks, n_inputs, n_outputs)
    intercepts: list[Array]  # for each layer: (n_networks, n_outputs)
    activation: str
    loss: Loss
    line: Array  # the slope and intercept from mean score to log-odds
    # How far each network's scores lie above those of the mean, (n_networks,). A
    # pairwise loss leaves that constant to chance.
    offsets: Array
    # Only a warm start needs these.
    n_bins: int | None
    scales: Array  # (n_networks, n_scales): the column scales, if there are any

    @property
    def n_networks(self) -> int:
        return len(self.coefs[0])

    @property
    def has_hidden_layers(self) -> bool:
        return len(self.coefs) > 1

    @property
    def is_additive(self) -> bool:
        return not self.has_hidden_layers and type(self.loss).score is Loss.score

    @cached_property
    def network(self) -> Network:
        sizes = [self.coefs[0].shape[1], *(coef.shape[2] for coef in self.coefs)]
        return Network(sizes, self.activation)

    def log_odds(self, rows: Rows) -> Array:
        network = self.network
        weights = self._float64_weights
        inputs = rows.encoded_by(self.encoder)
        # The tables are built once, since for a few rows that is nearly all the work.
        if (tables := self.__dict__.get("_tables")) is None:
            tables = inputs.tables(weights, network.sizes[1])
            self.__dict__["_tables"] = tables
        parts = []
        for start in range(0, inputs.n_rows, SCORED_AT_A_TIME):
            run = np.arange(start, min(start + SCORED_AT_A_TIME, inputs.n_rows))
            outputs = network.forward(weights, inputs, run[None], tables).outputs
            parts.append(np.add.reduce(checked_score(self.loss, outputs)))
        total = parts[0] if len(parts) == 1 else np.concatenate(parts)
        slope, intercept = self._line_of_total
        return slope * total + intercept

    def explainer(self, schema: Schema, profile: Profile) -> Explainer:
        def upper_layers(reference_sums: Array) -> DeepLIFT:
            return DeepLIFT(
                coefs=self.coefs[1:],
                intercepts=self.intercepts[1:],
                activation=self.activation,
                loss=self.loss,
                line=self.line,
                reference=reference_sums.reshape(self.n_networks, -1),
            )

        layers = np.concatenate([self.coefs[0], self.intercepts[0][:, None]], axis=1)
        return NetworkExplainer(
            encoder=self.encoder,
            first_layer=np.hstack(list(layers), dtype=np.float64),
            upper_layers=upper_layers,
            schema=schema,
            centre=profile.get("centre"),
        )

    @cached_property
    def by_fold(self) -> list[Member]:
        slope, intercept = self.line
        return [
            replace(
                self,
                coefs=[coef[k : k + 1] for coef in self.coefs],
                intercepts=[bias[k : k + 1] for bias in self.intercepts],
                line=np.array([slope, intercept - slope * self.offsets[k]]),
                offsets=np.zeros(1),
                scales=self.scales[k : k + 1],
            )
            for k in range(self.n_networks)
        ]

    def layers(self) -> tuple[list[Array], list[Array]]:
        """Return the classifier's ``coefs_`` and ``intercepts_``."""
        return self.coefs, self.intercepts

    def with_layers(self, coefs: list[Array], intercepts: list[Array]) -> Self:
        return replace(self, coefs=coefs, intercepts=intercepts)

    def resume(self, parametrisation: Parametrisation) -> Array:
        """Return the parameters from which a warm start continues."""
        weights = self.network.join(self.coefs, self.intercepts, np.float32)
        return parametrisation.resume(weights, self.scales)

    @cached_property
    def _float64_weights(self) -> Array:
        return self.network.join(self.coefs, self.intercepts, np.float64)

    @cached_property
    def _line_of_total(self) -> tuple[float, float]:
        """The line from the sum of the networks' scores to log-odds."""
        slope, intercept = self.line.tolist()
        return slope / self.n_networks, intercept
