"""Write what a report says about its rows and its methods."""

from ..._version import __version__
from ..evaluation import Evaluation

_TEST_SET = (
    "The figures hold for new rows like these only if no model was fitted or chosen on "
    "these rows."
)
_CROSS_VALIDATION = (
    "The whole procedure was repeated on each training fold, and each row was scored "
    "and flagged by a fit that did not see it. Rows were ranked only within their own "
    "fold, for models and measurements alike, so a cut-off's dot can lie off its "
    "curve."
)
_WIDENING = (
    "Standard errors of fitted models were widened for the overlap of the training "
    "folds (Nadeau and Bengio, 2003), and those of the rates and the calibration slope "
    "also for the variation between fits."
)
_RANKING = (
    "Discrimination was measured by the area under the ROC curve (AUC), the chance "
    "that a positive row outranks a negative one. Its interval, on the logit scale, "
    "and the paired tests follow DeLong, DeLong and Clarke-Pearson (1988). With under "
    "50 rows in a class, the interval also takes in Newcombe's (2006), and with under "
    "30 the tests use Student's distribution. P-values are two-sided and not adjusted "
    "for their number. The average precision has a delta-method interval on the logit "
    "scale, and the ROC curve a pointwise Bayesian bootstrap band."
)
_SUBGROUPS = (
    "Differences in AUC between subgroups were tested by recovering the variances from "
    "each subgroup's interval (Zou and Donner, 2008)."
)
_RATES = (
    "The sensitivity, specificity and predictive values have score intervals (Wilson, "
    "1927). PPV is the share of flagged rows that are positive, and NPV the share of "
    "the others that are negative. Both change with the prevalence, as the average "
    "precision does."
)
_POINTS = (
    "Operating points were set by a risk or by a share of the rows, not by the "
    "outcomes. The intervals of the likelihood ratios were recovered from those of the "
    "rates (Donner and Zou, 2012). Net benefit and its paired differences have Wald "
    "intervals, with one row added to each cell (after Agresti and Caffo, 2000)."
)
_CALIBRATION = (
    "Calibration was assessed by a logistic regression of the outcome on the log-odds "
    "of the risk (Cox, 1958). A slope under 1 means risks that are too extreme. An "
    "intercept under 0, with the slope held at 1, or a ratio of observed to expected "
    "under 1 means risks that are too high. These and the Brier score, the risks' mean "
    "squared error, have sandwich variances. The curve is a restricted cubic spline of "
    "the log-odds, with a pointwise band. Net benefit is true positives per row, less "
    "false positives weighted by the odds of the risk at which one would act (Vickers "
    "and Elkin, 2006)."
)
_GROUPS = (
    "The groups were taken as independent, not the rows (Obuchowski, 1997; Bell and "
    "McCaffrey, 2002). Figures within a single group take its rows as independent, and "
    "hold for that group alone."
)
_POOLING = (
    "The logit of the AUC, the calibration slope and the log of observed/expected "
    "were pooled by random effects (Debray and others, 2017), with restricted maximum "
    "likelihood and Hartung and Knapp's interval. I² is the share of their variance "
    "that is not sampling error. The prediction interval, for a new site or subgroup, "
    "has a flat prior on the standard deviation between them. The forest plots' dotted "
    "lines mark the pooled AUC, and else 1."
)
_PREVALENCE = (
    "The classes were weighted to the stated prevalence, which was taken as known. The "
    "intervals of PPV and NPV are those of the likelihood ratios at that prevalence "
    "(after Mercaldo, Lau and Zhou, 2007)."
)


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


def describe_methods(
    evaluation: Evaluation, *, has_points: bool, has_pooled: bool
) -> list[str]:
    """Say how the figures came about, in paragraphs that a paper could quote."""
    models = evaluation.models.values()
    has_cut_off = has_points or any(each.flagged is not None for each in models)
    has_risks = any(each.is_probability for each in models)
    paragraphs = {
        _TEST_SET: evaluation.folds is None,
        _CROSS_VALIDATION: evaluation.folds is not None,
        _WIDENING: any(each.cross_validated for each in models),
        _RANKING: True,
        _SUBGROUPS: bool(evaluation.groupings),
        _RATES: has_cut_off,
        _POINTS: has_points,
        _CALIBRATION: has_risks,
        _POOLING: has_pooled,
        _GROUPS: evaluation.grouped,
        _PREVALENCE: evaluation.target.prevalence is not None,
        f"The analysis was made with sklearn-aucmlp {__version__}.": True,
    }
    return [text for text, applies in paragraphs.items() if applies]
