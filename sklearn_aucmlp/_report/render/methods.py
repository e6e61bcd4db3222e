"""What a report says of its rows and its methods."""

from ..evaluation import Evaluation


def headline(evaluation: Evaluation) -> str:
    """Say which rows were judged, and how."""
    usable = evaluation.usable()
    n_rows = evaluation.n_rows(usable)
    n_positive = evaluation.n_rows(usable & evaluation.target.positive)
    groups = (
        f" in {evaluation.target.n_units(usable):,.0f} groups"
        if evaluation.grouped
        else ""
    )
    return (
        f"{n_rows:,} rows{groups}, {n_positive:,} positive "
        f"(label {evaluation.target.pos_label!r}); {evaluation.source}; "
        f"{100 * evaluation.confidence:g}% intervals"
    )


def method(evaluation: Evaluation) -> list[str]:
    """Say how the figures came about."""
    models = evaluation.models.values()
    sentences = []
    if evaluation.folds is None:
        sentences.append(
            "The figures hold for new rows like these only if no model was fitted or "
            "chosen on these rows."
        )
    else:
        sentences.append(
            "Each row was scored and flagged by a fit that did not see it, with that "
            "fit's own cut-off. The curves, the AUC and the average precision use each "
            "row's rank within its fold, so a cut-off's dot can lie off its curve. To "
            "allow for the variation between fits, the fitted models' intervals are "
            "about 40% wider than on a test set, and those of the rates also take in "
            "how far they differ from fit to fit. A single fit's calibration slope can "
            "differ by more than its interval shows."
        )
    sentences.append(
        "The AUC is the chance that a positive row outranks a negative one. Its "
        "interval and the tests of differences are DeLong's; p-values are two-sided "
        "and not adjusted for the number of comparisons."
    )
    if any(predictions.flagged is not None for predictions in models):
        sentences.append(
            "The rates have Wilson's intervals. PPV is the share of flagged rows that "
            "are positive, and NPV the share of the others that are negative. Both "
            "change with the share of positives, as the average precision does."
        )
    if any(predictions.is_probability for predictions in models):
        sentences.append(
            "The Brier score is the mean squared error of the risks. Well calibrated "
            "risks have a slope of 1 and an intercept of 0: a slope under 1 means "
            "risks that are too extreme, and an intercept under 0 risks that are too "
            "high. Net benefit is true positives per row, less false positives "
            "weighted by the odds of the risk at which one would act."
        )
    if evaluation.grouped:
        sentences.append("All intervals take the groups as independent, not the rows.")
    return sentences
