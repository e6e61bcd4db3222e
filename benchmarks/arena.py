"""Our models and their peers on TabArena's two-class tables, beside published results.

Each model is fitted once on a table's training rows, on one thread. No default may be
tuned on these tables.
"""

from itertools import cycle
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from broad import add_options, collect, summarise
from common import make_parser, show
from peers import OURS, PORTFOLIO

DRAWN = {"CAT (default)": "bagged CatBoost"}


def read_table(path: Path) -> tuple[pd.DataFrame, np.ndarray]:
    X = pd.read_csv(path, keep_default_na=False, na_values=[""], low_memory=False)
    return X, X.pop("target").to_numpy(dtype=int)


def plot(
    summary: pd.DataFrame, title: str, path: Path, published: dict[str, float]
) -> None:
    figure, ax = plt.subplots(figsize=(6.8, 4.6), layout="constrained")
    points = summary.sort_values("AUC")[["seconds", "AUC"]]
    # Labels go below and above in turn, so that those of close models stay apart.
    for (model, point), rise in zip(points.iterrows(), cycle((-14, 7))):
        is_ours = model in (OURS, PORTFOLIO, "blend=False")
        ax.plot(*point, "o", color="C3" if is_ours else "C0")
        ax.annotate(model, point, (0, rise), textcoords="offset points", ha="center")
    for name, auc in published.items():
        ax.axhline(auc, color="0.6", linestyle=":", zorder=0)
        place = {"transform": ax.get_yaxis_transform(), "va": "bottom"}
        ax.text(0.01, auc, f"{name}, as published", color="0.4", size="small", **place)
    ax.set(xscale="log", title=title, ylabel="Mean test AUC")
    ax.set_xlabel("Seconds per fit (geometric mean)")
    ax.margins(0.2, 0.15)
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = make_parser(__doc__)
    add_options(parser)
    parser.add_argument("--plot", type=Path, help="file to save the figure in")
    args = parser.parse_args()
    if args.data_dir is None:
        parser.error("these tables need --data-dir")
    index = pd.read_csv(args.data_dir / "arena_index.csv", index_col="name")
    sets = {
        name: read_table(args.data_dir / f"arena/{name}.csv.gz") for name in index.index
    }
    n_train = {id(y): index["train_rows"][name] for name, (_, y) in sets.items()}
    fits = collect(
        sets, lambda y: [np.split(np.arange(len(y)), [n_train[id(y)]])], args
    )

    published = pd.read_csv(args.data_dir / "reference/tabarena.csv")
    published = published.pivot(index="table", columns="method", values="auc").dropna(
        axis=1
    )
    for names in index.index, index.index[index["also_in"].isna()]:
        show(f"{len(names)} tables", summarise(fits[fits["table"].isin(names)]), 4)
        means = published.loc[names].mean().sort_values(ascending=False)
        show(
            f"The best of {len(means)} published methods on them",
            means.head(25).to_frame("AUC"),
            4,
        )
    if args.plot:
        means = published.loc[index.index].mean()
        lines = {DRAWN[name]: means[name] for name in DRAWN} | {
            "the best method": means.max()
        }
        plot(summarise(fits), f"{len(sets)} tables of TabArena", args.plot, lines)


if __name__ == "__main__":
    main()
