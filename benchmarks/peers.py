"""Compare the classifier and the portfolio with other libraries, on one thread.

tune, check  The broad protocol on that group of tables.
rare         The larger tables, with one positive for each 200 negatives.
arena        TabArena's tables, beside its published results. No default may be tuned on
             them, so a tiny run takes scikit-learn's tables in their place.

With --results, each fit is saved as it ends, and a second run does only what is left.
"""

import json
import time
import warnings
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from common import (
    CLASSIFIER,
    MODELS,
    PORTFOLIO,
    Fold,
    Options,
    Split,
    as_categories,
    encode,
    load_tables,
    make_parser,
    read_table,
    show,
    show_machine,
    splits,
)
from sklearn.metrics import average_precision_score, log_loss, roc_auc_score
from threadpoolctl import threadpool_limits

DEFAULT_PEERS = [PORTFOLIO, "CatBoost", "LightGBM", "logistic regression"]
TAKE_CATEGORIES = (CLASSIFIER, PORTFOLIO, "CatBoost", "LightGBM")
MEASURES = {
    "AUC": roc_auc_score,
    "average precision": average_precision_score,
    "log loss": log_loss,
}
KEY = ["protocol", "table", "fold", "model"]
LEGEND = f"""
Each figure is a mean over folds, and then over tables. "seconds" is the time of a fit,
as the geometric mean over tables. The last five columns compare with {CLASSIFIER}:
"time" is the geometric mean of the ratios of times, and "worst time" the greatest;
"lead" is its mean lead in AUC, and "wins" counts the tables on which it leads."""

Task = tuple[str, pd.DataFrame, np.ndarray, list[Split]]  # a named table and its folds


def broad_tasks(options: Options, group: str) -> Iterator[Task]:
    for name, (X, y) in load_tables(options, group).items():
        n_used = 5 if len(y) < 1500 else 2 if len(y) < 10_000 else 1
        yield name, X, y, list(islice(splits(y, 5), 1 if options.tiny else n_used))


def rare_tasks(options: Options) -> Iterator[Task]:
    tables = load_tables(options, "tune") | load_tables(options, "large")
    min_rows = 0 if options.tiny or options.data_dir is None else 5000
    for name, (X, y) in tables.items():
        if len(X) < min_rows or X.shape[1] >= 100:
            continue
        y = y if y.mean() <= 0.5 else 1 - y
        train, test = next(splits(y, 3))
        train = np.random.default_rng(0).permutation(train)
        negatives = train[y[train] == 0][:20_000]
        positives = train[y[train] == 1][: max(50, len(negatives) // 200)]
        yield name, X, y, [(np.sort(np.r_[negatives, positives]), test)]


def arena_tasks(options: Options) -> Iterator[Task]:
    """Yield the tables, whose files have the training rows first."""
    if options.tiny or options.data_dir is None:
        yield from broad_tasks(Options(data_dir=None, tiny=options.tiny), "arena")
        return
    for name, n_train in arena_index(options)["train_rows"].items():
        path = options.data_dir / f"arena/{name}.csv.gz"
        X, y = read_table(path, keep_default_na=False, na_values=[""])
        yield name, X, y, [(np.arange(n_train), np.arange(n_train, len(y)))]


def arena_index(options: Options) -> pd.DataFrame:
    return pd.read_csv(options.data_dir / "arena_index.csv", index_col="name")


PROTOCOLS = {
    "tune": lambda options: broad_tasks(options, "tune"),
    "check": lambda options: broad_tasks(options, "check"),
    "rare": rare_tasks,
    "arena": arena_tasks,
}


def prepare(model: str, X: pd.DataFrame, y: np.ndarray, split: Split) -> Fold:
    """Leave categories and missing values to the models that take them."""
    if model not in TAKE_CATEGORIES:
        return encode(X, y, split, indicators=True)
    if model == "CatBoost":  # It refuses a missing category.
        text = X.select_dtypes(exclude=["number", "bool"]).columns
        X = X.fillna(dict.fromkeys(text, "(missing)"))
    if model == "LightGBM":  # It refuses some characters in names.
        X = X.set_axis([f"x{j}" for j in range(X.shape[1])], axis=1)
    X = as_categories(X)
    train, test = split
    return Fold(X.iloc[train], y[train], X.iloc[test], y[test])


def measure(model: str, fold: Fold) -> dict[str, float]:
    estimator = MODELS[model](0)
    keywords = {}
    if model == "CatBoost":
        keywords["cat_features"] = list(fold.X_train.select_dtypes("category"))
    with threadpool_limits(1):  # after the model's library is loaded, to cover it too
        start = time.perf_counter()
        estimator.fit(fold.X_train, fold.y_train, **keywords)
        seconds = time.perf_counter() - start
        risk = estimator.predict_proba(fold.X_test)[:, 1]
    figures = {name: float(each(fold.y_test, risk)) for name, each in MEASURES.items()}
    return {**figures, "seconds": seconds}


def collect(protocol: str, options: Options) -> pd.DataFrame:
    """Return a row for each fit. Models take turns, to share the machine's noise."""
    path = options.results
    saved = {}
    records = []
    if path and path.exists():
        saved = {
            tuple(map(each.get, KEY)): each for each in json.loads(path.read_text())
        }
    label = protocol + " (tiny)" * options.tiny  # so that no real run resumes from it
    for table, X, y, folds in PROTOCOLS[protocol](options):
        for index, split in enumerate(folds):
            for model in dict.fromkeys([CLASSIFIER, *options.peers]):
                if (key := (label, table, index, model)) not in saved:
                    figures = measure(model, prepare(model, X, y, split))
                    saved[key] = dict(zip(KEY, key, strict=True), **figures)
                    if (
                        path
                    ):  # by way of a draft, so that an interruption spoils nothing
                        draft = path.with_suffix(".part")
                        draft.write_text(json.dumps(list(saved.values())))
                        draft.replace(path)
                records.append(saved[key])
    return pd.DataFrame(records)


def by_table(fits: pd.DataFrame, figure: str) -> pd.DataFrame:
    """Return a figure's mean over folds, with tables down and models across."""
    return fits.pivot_table(figure, "table", "model", sort=False)


def summarise(fits: pd.DataFrame) -> pd.DataFrame:
    auc = by_table(fits, "AUC")
    seconds = by_table(fits, "seconds")
    lead = auc.rsub(auc[CLASSIFIER], axis=0)
    ratios = seconds.div(seconds[CLASSIFIER], axis=0)
    return pd.DataFrame(
        {
            **{name: by_table(fits, name).mean() for name in MEASURES},
            "seconds": np.exp(np.log(seconds).mean()),
            "time": np.exp(np.log(ratios).mean()),
            "worst time": ratios.max(),
            "lead": lead.mean(),
            "s.e.": lead.sem(),
            "wins": (lead > 0).sum(),
        }
    )


def show_summary(title: str, fits: pd.DataFrame) -> None:
    summary = summarise(fits)
    show(f"{title}: {fits['table'].nunique()} tables", summary, 4)
    if PORTFOLIO in summary.index:
        seconds = by_table(fits, "seconds")
        slowest = (seconds[PORTFOLIO] / seconds[CLASSIFIER]).idxmax()
        mean, worst = summary.loc[PORTFOLIO, ["time", "worst time"]]
        print(
            f"The portfolio takes {mean:.1f} times the classifier's time in the "
            f"geometric mean, and at worst {worst:.1f} times, on {slowest}."
        )


def show_published(fits: pd.DataFrame, options: Options) -> dict[str, float]:
    """Show TabArena's own results, and return the two that the figure draws."""
    index = arena_index(options)
    unseen = index.index[index["also_in"].isna()]
    show_summary("arena, less our tuning tables", fits[fits["table"].isin(unseen)])
    results = pd.read_csv(options.data_dir / "reference/tabarena.csv")
    auc = results.pivot(index="table", columns="method", values="auc").dropna(axis=1)
    means = pd.DataFrame(
        {"all": auc.loc[index.index].mean(), "less ours": auc.loc[unseen].mean()}
    ).sort_values("all", ascending=False)
    show(f"Mean AUC of the best of {len(means)} published methods", means.head(25), 4)
    return {
        "bagged CatBoost": means["all"]["CAT (default)"],
        "the best method": means["all"].max(),
    }


def plot(
    fits: pd.DataFrame, title: str, published: dict[str, float], path: Path
) -> None:
    figure, ax = plt.subplots(figsize=(6.8, 4.6), layout="constrained")
    points = summarise(fits).sort_values("AUC")[["seconds", "AUC"]]
    for model, point in points.iterrows():
        rise = 7 if model == points.index[-1] else -14  # only the best has room above
        ax.plot(*point, "o", color="C3" if model in (CLASSIFIER, PORTFOLIO) else "C0")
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
    parser.add_argument("protocols", nargs="*", help=f"any of: {', '.join(PROTOCOLS)}")
    parser.add_argument("--peers", nargs="*", choices=MODELS, default=DEFAULT_PEERS)
    parser.add_argument("--results", type=Path, help="JSON file to save in and resume")
    parser.add_argument("--plot", type=Path, help="file for the figure of arena")
    options = parser.parse_args()
    if unknown := set(options.protocols) - set(PROTOCOLS):
        parser.error(f"there is no protocol {min(unknown)!r}")
    show_machine()
    print(LEGEND)
    warnings.simplefilter("ignore")  # Defaults stay as they are, converged or not.

    fits = {}
    for protocol in options.protocols or ["tune"]:
        fits[protocol] = collect(protocol, options)
        show_summary(protocol, fits[protocol])
    if "tune" in fits and "check" in fits:
        show_summary("tune and check", pd.concat([fits["tune"], fits["check"]]))
    if "arena" in fits:
        published = {}
        source = "scikit-learn"
        if options.data_dir and not options.tiny:
            published = show_published(fits["arena"], options)
            source = "TabArena"
        if options.plot:
            title = f"{fits['arena']['table'].nunique()} tables of {source}"
            plot(fits["arena"], title, published, options.plot)


if __name__ == "__main__":
    main()
