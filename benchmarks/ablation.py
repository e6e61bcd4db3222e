"""Change one thing at a time in the default classifier, and measure the test AUC."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import Any
from unittest.mock import patch

import pandas as pd
from common import N_FOLDS, load_sets, make_parser, show, show_machine
from joblib import Parallel, delayed
from quality import Maker, classifier, measure
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_aucmlp._mlp import defaults
from sklearn_aucmlp.solvers import Adam


def standardised_only(seed: int) -> Any:
    return make_pipeline(StandardScaler(), classifier(preprocessing=None)(seed))


def variants(group: str) -> Iterator[tuple[str, Maker]]:
    yield "default", classifier()
    yield "no ramps", classifier()
    yield "no ramps, no clipping", standardised_only
    yield "alpha=0", classifier(alpha=0)
    yield "n_networks=1", classifier(n_networks=1)
    yield "no hidden layer", classifier(hidden_layer_sizes=())
    if group == "large":  # only mini-batches are averaged over
        yield "no weight averaging", classifier(solver=Adam(averaging=0))
    yield "n_iter_no_change=10", classifier(n_iter_no_change=10)
    yield "early_stopping=False", classifier(early_stopping=False)
    for loss in ("log_loss", "rms", "auc"):
        yield f"loss={loss}", classifier(loss=loss)
    # A random search on large tables takes hours.
    for solver in ("bp", "rprop", "sa", "ga") if group == "paper" else ("bp", "rprop"):
        yield f"solver={solver}", classifier(solver=solver)


def private_setting(label: str) -> AbstractContextManager:
    """The number of bins is no parameter, so it is changed from the outside."""
    if label == "no ramps":
        return patch.object(defaults, "auto_bins", return_value=1)
    return nullcontext()


def run(label: str, make: Maker, seeds: int, *protocol: Any) -> pd.DataFrame:
    with private_setting(label):
        return measure({label: make}, {label: seeds}, *protocol)


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--group", choices=list(N_FOLDS), default="paper")
    parser.add_argument("--folds", type=int, help="use only the first folds")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--n-jobs", type=int, default=-1)
    args = parser.parse_args()
    show_machine()

    sets = load_sets(args.data_dir, args.group)
    records = Parallel(args.n_jobs)(
        delayed(run)(label, make, args.seeds, {name: data}, args.group, args.folds)
        for label, make in variants(args.group)
        for name, data in sets.items()
    )
    auc = pd.concat(records).pivot_table("auc", "set", "model", sort=False)
    change = auc.sub(auc["default"], axis=0)
    summary = {"AUC": auc.mean(), "change": change.mean(), "s.e.": change.sem()}
    show("Mean test AUC; the standard error is over sets", pd.DataFrame(summary), 4)


if __name__ == "__main__":
    main()
