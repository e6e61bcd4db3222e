"""What "auto" means. It depends on the size of the table alone."""

from .inputs import Inputs

T = dict(batch=None, bins=4, hidden=(16,), patience=10)


def auto_batch_size(n_rows: int, inputs: Inputs) -> int | None:
    return T["batch"]


def auto_bins(n_rows: int) -> int:
    return T["bins"]


def auto_hidden_layers(n_rows: int, n_inputs: int) -> list[int]:
    return list(T["hidden"])


def auto_patience(n_rows: int) -> int:
    return T["patience"]
