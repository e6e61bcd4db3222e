"""Write what a report says about its rows and its methods."""

from collections.abc import Sequence
from importlib.resources import files
from xml.etree import ElementTree

from ..._version import __version__
from ...metrics._rules import TopShare
from ..evaluation import Evaluation
from ..heterogeneity import MIN_SITES
from ..operating_points import Point


def headline(evaluation: Evaluation) -> str:
    """Say which rows were judged, and how."""
    n_positive = evaluation.n_rows(evaluation.usable() & evaluation.target.positive)
    return (
        f"{sample_size(evaluation)}, {n_positive:,} positive "
        f"(label {evaluation.target.pos_label!r}); {source_and_level(evaluation)}"
    )


def sample_size(evaluation: Evaluation) -> str:
    """Count the rows, and any groups."""
    usable = evaluation.usable()
    rows = f"{evaluation.n_rows(usable):,} rows"
    if not evaluation.grouped:
        return rows
    return f"{rows} in {evaluation.target.n_units(usable):,.0f} groups"


def source_and_level(evaluation: Evaluation) -> str:
    return f"{evaluation.source}; {100 * evaluation.confidence:g}% intervals"


def describe_methods(evaluation: Evaluation, points: Sequence[Point]) -> list[str]:
    """Say how the figures came about, in paragraphs that a paper could quote."""
    models = evaluation.models.values()
    has_folds = evaluation.n_folds > 1
    has_rules = any(not isinstance(point, float | TopShare) for point in points)
    applies = {
        "test_set": evaluation.folds is None,
        "cross_validation": evaluation.folds is not None,
        "stability": bool(evaluation.stability),
        "widening": evaluation.is_for_final_fit,
        "ranking": True,
        "added_value": len(models) > 1,
        "subgroups": bool(evaluation.groupings),
        "rates": bool(points) or any(each.flagged is not None for each in models),
        "points": bool(points),
        "rules_in_folds": has_rules and has_folds,
        "rules_on_these_rows": has_rules and not has_folds,
        "calibration": any(each.is_probability for each in models),
        "pooling": any(
            len(each.names) >= MIN_SITES for each in evaluation.site_groupings
        ),
        "groups": evaluation.grouped,
        "prevalence": evaluation.target.prevalence is not None,
    }
    section = ElementTree.XML(files(__package__).joinpath("methods.html").read_bytes())
    texts = [" ".join(str(p.text).split()) for p in section if applies[p.attrib["id"]]]
    return [*texts, f"The analysis was made with sklearn-aucmlp {__version__}."]
