"""Write what a report says about its rows and its methods."""

from importlib.resources import files
from xml.etree import ElementTree

from ..._version import __version__
from ..evaluation import Evaluation


def headline(evaluation: Evaluation) -> str:
    """Say which rows were judged, and how."""
    usable = evaluation.usable()
    n_rows = evaluation.n_rows(usable)
    n_positive = evaluation.n_rows(usable & evaluation.target.positive)
    groups = f" in {evaluation.target.n_units(usable):,.0f} groups" * evaluation.grouped
    return (
        f"{n_rows:,} rows{groups}, {n_positive:,} positive "
        f"(label {evaluation.target.pos_label!r}); {evaluation.source}; "
        f"{100 * evaluation.confidence:g}% intervals"
    )


def describe_methods(evaluation: Evaluation, points: bool, pooled: bool) -> list[str]:
    """Say how the figures came about, in paragraphs that a paper could quote.

    The flags tell whether the report has operating `points`, and `pooled` figures.
    """
    models = evaluation.models.values()
    applies = {
        "test_set": evaluation.folds is None,
        "cross_validation": evaluation.folds is not None,
        "widening": any(each.cross_validated for each in models),
        "ranking": True,
        "subgroups": bool(evaluation.groupings),
        "rates": points or any(each.flagged is not None for each in models),
        "points": points,
        "calibration": any(each.is_probability for each in models),
        "pooling": pooled,
        "groups": evaluation.grouped,
        "prevalence": evaluation.target.prevalence is not None,
    }
    section = ElementTree.XML(files(__package__).joinpath("methods.html").read_bytes())
    texts = [" ".join(str(p.text).split()) for p in section if applies[p.attrib["id"]]]
    return [*texts, f"The analysis was made with sklearn-aucmlp {__version__}."]
