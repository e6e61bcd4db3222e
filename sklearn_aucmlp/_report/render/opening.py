"""Write the start of a report's page: who was studied, and with what model."""

from collections.abc import Iterator

from ..._utils.columns import Columns, as_records
from ..evaluation import Evaluation
from . import cells
from .cells import Grid, as_grid
from .markup import folded, heading, paragraph, table
from .methods import sample_size

_MAX_COLUMNS = 100  # The page shows this many columns of X; ``columns_`` has all.
_UNFOLDED = 20  # Further lines are folded away, so that the model stays in sight.


def participants(
    evaluation: Evaluation, columns: Columns, outcome: str | None
) -> Iterator[str]:
    """Yield the numbers of rows and events, and the first table of a paper."""
    target = evaluation.target
    usable = evaluation.usable()
    n_rows = evaluation.n_rows(usable)
    n_positive = evaluation.n_rows(usable & target.positive)
    label = f"label {target.pos_label!r}"
    yield heading("Participants")
    events = f"{n_positive:,} ({cells.share(n_positive / n_rows)})"
    verb = f"had {outcome} ({label})" if outcome else f"are positive ({label})"
    yield paragraph(f"Of {sample_size(evaluation)}, {events} {verb}.")
    negative = f"Without {outcome}" if outcome else "Negative rows"
    positive = f"With {outcome}" if outcome else "Positive rows"
    read = [record for record in as_records(columns) if record["type"] != "ignore"]
    lines = [
        [
            str(record["feature"]),
            record["type"],
            record["negative"],
            record["positive"],
            f"{record['missing']:.1%}",
            cells.rate(record["auc"]),
        ]
        for record in read[:_MAX_COLUMNS]
    ]
    header = ["", "Read as", negative, positive, "Missing", "AUC alone"]
    which = "The" if len(lines) == len(read) else f"The first {_MAX_COLUMNS} of the"
    remark = (
        f"{which} columns that the model reads, as median (quartiles) or rows (share)."
    )
    yield table("", Grid(header, lines[:_UNFOLDED]), remark)
    further = table("", Grid(header, lines[_UNFOLDED:]))
    yield folded("Further columns", [further], is_printed=True)


def model(
    evaluation: Evaluation, stability: Columns, outcome: str | None
) -> Iterator[str]:
    """Yield what the models are, the first one's scorecard, and how the fits differ."""
    parts = [
        *map(paragraph, evaluation.setup),
        _scorecard(evaluation, outcome),
        _chosen_columns(evaluation.chosen),
        _stability(stability),
    ]
    if any(parts):
        yield heading("Model")
        yield from parts


def _scorecard(evaluation: Evaluation, outcome: str | None) -> str:
    if not evaluation.card:
        return ""
    lines = []
    previous = None
    for band in as_records(evaluation.card):
        lines.append(
            [
                "" if band["feature"] == previous else band["feature"],
                band["band"],
                f"{band['points']:g}",
                cells.share(band["share"]),
                cells.share(band["observed"]),
            ]
        )
        previous = band["feature"]
    remark = "Add up the points of a row's bands, and look up its risk. "
    if evaluation.folds is None:
        remark += "The shares and rates are those of the training rows."
    else:
        remark += (
            "This card was fitted on all rows. The figures below test the folds' cards."
        )
    header = ["", "Band", "Points", "Share of rows", "Observed rate"]
    risks = "".join(
        f"<li><b>{total['points']:g}</b> {cells.share(total['risk'])}</li>"
        for total in as_records(evaluation.card_risks)
    )
    title = "Points, and their risk"
    if outcome:
        title = f"Points, and the risk of {outcome}"
    return (
        table("Scorecard", Grid(header, lines), remark)
        + f'<figure>{heading(title, 3)}<ul class="risks">{risks}</ul>'
        + f"{_flagged_totals(evaluation.card_risks)}</figure>"
    )


def _flagged_totals(totals: Columns) -> str:
    """Say where a card is cut, unless it flags all totals or none."""
    flagged = totals["points"][totals["flagged"]]
    others = totals["points"][~totals["flagged"]]
    if not (len(flagged) and len(others)):
        return ""
    if flagged.min() > others.max():
        return paragraph(f"A row is flagged from {flagged.min()} points.")
    return paragraph(f"A row is flagged up to {flagged.max()} points.")


def _chosen_columns(chosen: Columns) -> str:
    if not chosen:
        return ""
    by_count: dict[str, list[str]] = {}
    for record in as_records(chosen):
        times = f"{record['n_chosen']} of {record['n_fits']} folds"
        by_count.setdefault(times, []).append(record["feature"])
    lines = [[times, ", ".join(features)] for times, features in by_count.items()]
    return table(
        "The columns that the folds chose", Grid(["Chosen in", "Columns"], lines)
    )


def _stability(stability: Columns) -> str:
    lines = {
        record["model"]: {
            "Spread of a row's risk": cells.rate(record["risk_sd"]),
            "Decisions that differ": cells.share(record["decisions_changed"]),
        }
        for record in as_records(stability)
    }
    remark = (
        "The standard deviation between the folds' fits, and the share of rows that "
        "two of them flag differently. Fits on separate samples would differ more."
    )
    return table("Stability of the risks", as_grid(lines), remark)
