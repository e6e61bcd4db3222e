"""How an epoch's rows are dealt into batches."""

import math

import numpy as np

from .._encoding.inputs import Inputs
from .._utils.typing import Array

SMALL = 1500  # rows; below this, a step on all of them costs little more than a batch
HUGE = 100_000  # rows; from here on, the networks share them out


def auto_batch_size(n_rows: int, inputs: Inputs) -> int | None:
    if n_rows < SMALL:
        return None
    # A step updates every weight, so sparse rows must come in numbers to be worth it.
    rows_worth_a_step = int(4 * inputs.n_inputs / (inputs.terms_per_row + 1))
    return max(256, min(n_rows // 64, 2048), rows_worth_a_step)


def auto_shares(n_rows: int, n_networks: int) -> int:
    """Return among how many networks the rows of an epoch are shared out."""
    return max(min(2 * n_rows // HUGE, n_networks), 1)


def deal_shares(decks: list[Array], n_steps: int, n_shares: int) -> list[Array]:
    """Deal each class into equal hands, one for each step and share."""
    n_hands = n_steps * n_shares
    # `resize` fills the last hands with a few rows from the top of the deck.
    hands = [
        np.resize(deck, (math.ceil(len(deck) / n_hands), n_hands)) for deck in decks
    ]
    return list(np.ascontiguousarray(np.vstack(hands).T).reshape(n_steps, n_shares, -1))
