"""Check every interval and test of a report against the truth, on a grid of data.

In each cell, a 95% interval must cover at least 90%, and a test must reject a true
null at most 8% of the time, beyond simulation error; or else a note must name that
figure. The script exits with 1 if one does not. It also prints how wide the intervals
are against the spread of their estimates, and how many reports have a note.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from common import show
from joblib import Parallel, delayed
from scipy.stats import binom
from validity_cells import Cell, Study, draw_cells

from sklearn_aucmlp import ROCReport

COVERAGE, LEVEL = 0.90, 0.08
CHANCE = 0.05  # that a grid in which every figure just meets its rule is said to fail
NAMED_AS = {"observed_expected": "observed/expected", "positive_lr": "likelihood ratio"}


def is_named(report: ROCReport, figure: str, subgroup: str) -> bool:
    """Tell whether a note warns of this figure's interval or test."""
    metric = figure.split(" at ")[0]
    words = NAMED_AS.get(metric, metric.replace("_", " ")), "any interval or test"
    for note in map(str.lower, report.notes_):
        is_of_subgroups = "in a class" in note
        applies = not is_of_subgroups or f"'{subgroup}'" in note
        if applies and any(each in note for each in words):
            return True
    return False


def run(cell: Cell, n_runs: int, seed: int) -> pd.DataFrame:
    """Return one line for each figure in a cell."""
    warnings.simplefilter("ignore")  # of the fits
    study, lines = Study(cell, np.random.default_rng([seed, cell.number])), []
    for _ in range(n_runs):
        report, found, truth = study.repeat()
        for key in found.keys() & truth.keys():
            value, lower, upper, *pvalue = found[key]
            is_wrong = (
                pvalue[0] < 0.05
                if pvalue
                else not lower - 1e-9 <= truth[key] <= upper + 1e-9
            )
            named = is_named(report, *key)
            error = value - truth[key]
            lines.append(
                (
                    *key,
                    bool(pvalue),
                    is_wrong,
                    is_wrong and not named,
                    error,
                    upper - lower,
                    bool(report.notes_),
                )
            )
    columns = "figure", "subgroup", "test", "wrong", "untold", "error", "width", "note"
    by_figure = pd.DataFrame(lines, columns=columns).groupby(list(columns[:3]))
    table = (
        by_figure[["wrong", "untold"]]
        .sum()
        .assign(runs=by_figure.size(), note=by_figure["note"].mean())
    )
    with np.errstate(all="ignore"):
        table["width"] = by_figure["width"].median() / (3.92 * by_figure["error"].std())
    return table.reset_index().assign(**cell._asdict())


def judge(table: pd.DataFrame) -> pd.DataFrame:
    """Mark the figures that break their rule, and those that only a note saves."""
    allowed = np.where(table["test"], LEVEL, 1 - COVERAGE)

    def exceeds(count: str, chance: float) -> np.ndarray:
        return binom.sf(table[count] - 1, table["runs"], allowed) < chance

    fails = exceeds("untold", CHANCE / len(table))
    return table.assign(
        fails=fails,
        by_note=exceeds("wrong", 0.001) & ~exceeds("untold", 0.001),
        held=1 - table["wrong"] / table["runs"],
        held_or_told=1 - table["untold"] / table["runs"],
    )


def summarise(table: pd.DataFrame) -> None:
    by_metric = table.groupby(table["figure"].str.split(" at ").str[0], sort=False)
    summary = by_metric.agg(
        cells=("number", "nunique"),
        median=("held", "median"),
        lowest=("held", "min"),
        lowest_untold=("held_or_told", "min"),
        by_note=("by_note", "sum"),
        fails=("fails", "sum"),
    )
    show("Share of intervals that cover, or of tests that keep a true null", summary)
    described = [*Cell._fields, "figure", "subgroup", "held", "held_or_told"]
    for column, title in ("by_note", "Rely on a note"), ("fails", "Fail"):
        if table[column].any():
            show(title, table.loc[table[column], described].set_index("number"))

    ample = table.query(  # with 75 positives expected, 50 are all but sure
        "source == 'test set' and scores == 'true risks' and rows * positives >= 75 "
        "and sampling in ['plain', 'repeats', 'prevalence'] and not test"
    )
    if len(ample):
        widths = ample.groupby("figure")["width"].agg(["median", "max"])
        show(
            "True risks, 50 independent rows a class: width over 3.92 standard errors",
            widths,
            2,
        )
        print(
            "Reports with a note there: "
            f"{ample.groupby('number')['note'].max().mean():.1%}"
        )
    print(
        "Reports with a note anywhere: "
        f"{table.groupby('number')['note'].max().mean():.1%}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=int, default=160)
    parser.add_argument("--runs", type=int, default=150, help="in each cell")
    parser.add_argument("--seed", type=int, default=2026)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--results", type=Path, help="CSV file to save every line in")
    args = parser.parse_args()
    cells = draw_cells(args.cells, args.seed)
    tasks = (delayed(run)(cell, args.runs, args.seed) for cell in cells)
    table = judge(pd.concat(Parallel(args.jobs)(tasks), ignore_index=True))
    if args.results:
        table.to_csv(args.results, index=False)
    summarise(table)
    raise SystemExit(int(table["fails"].any()))


if __name__ == "__main__":
    main()
