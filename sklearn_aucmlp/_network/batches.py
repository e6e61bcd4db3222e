"""How an epoch's rows are dealt into batches."""

import math

import numpy as np

from .._encoding.inputs import Inputs
from .._utils.typing import Array, Mask

SMALL = 1500  # rows; below this, a step on all of them costs little more than a batch
SHARE = 12_500  # rows of an epoch that are enough for one network


def auto_batch_size(n_rows: int, inputs: Inputs) -> int | None:
    if n_rows < SMALL:
        return None
    # A step updates every weight, so sparse rows must come in numbers to be worth it.
    rows_worth_a_step = int(4 * inputs.n_inputs / (inputs.terms_per_row + 1))
    return max(256, min(n_rows // 64, 2048), rows_worth_a_step)


def auto_shares(n_rows: int, n_networks: int) -> int:
    """Return among how many networks the rows of an epoch are shared out."""
    return max(min(n_rows // SHARE, n_networks), 1)


def deal_shares(decks: list[Array], n_steps: int, n_shares: int) -> list[Array]:
    """Deal each class into equal hands, one for each step and share."""
    n_hands = n_steps * n_shares
    # `resize` fills the last hands with a few rows from the top of the deck.
    hands = [
        np.resize(deck, (math.ceil(len(deck) / n_hands), n_hands)) for deck in decks
    ]
    return list(np.ascontiguousarray(np.vstack(hands).T).reshape(n_steps, n_shares, -1))


class Undersampler:
    """Shows each network all of the rarer class, and its own draw of the common one.

    Every epoch draws afresh, so all rows are used at the cost of a few.
    """

    def __init__(self, positive: Mask, n_rows: int, rng: np.random.Generator) -> None:
        self.n_rows = n_rows  # of an epoch
        self._is_common = positive == (positive.mean() > 0.5)
        self._rare = np.flatnonzero(~self._is_common)
        self._common = rng.permutation(np.flatnonzero(self._is_common))

    def weights(self, weight: Array) -> Array:
        """Return weights under which the common class loses no more than its surplus.

        A user's class weights may have taken that away already.
        """
        drawn = (self.n_rows - len(self._rare)) / len(self._common)
        ratio = weight[self._rare].mean() / weight[self._common].mean()
        return np.where(self._is_common, weight * np.clip(ratio, 1, 1 / drawn), weight)

    def batches(
        self, size: int | None, n_networks: int, rng: np.random.Generator
    ) -> list[Array]:
        """Return an epoch's batches, each of the shape (networks, rows)."""
        n_rare = len(self._rare)
        n_shares = auto_shares(self.n_rows, n_networks)
        n_steps = math.ceil(min(self.n_rows / (size or self.n_rows), n_rare) / n_shares)
        decks = (
            (rng.permutation(self._rare), n_rare),
            (self._common, self.n_rows - n_rare),
        )
        hands = []
        for deck, count in decks:
            places = np.arange(n_steps * math.ceil(count / n_shares / n_steps))
            starts = rng.integers(len(deck), size=(n_networks, 1))
            hands.append(
                deck.take(places.reshape(n_steps, 1, -1) + starts, mode="wrap")
            )
        return list(np.concatenate(hands, axis=2))
