"""The cut-off rules, and the choice of the point on a ROC curve that each asks for."""

import math
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from scipy.optimize import brentq
from scipy.special import betainc

from .._utils.parameters import check_number
from .._utils.typing import Array, Mask
from . import _kde
from ._roc import ROCPoints, flagged_shares, precisions

# Rates that differ by less than this differ by rounding, and count as equal.
ROUNDING = 1e-12
# Saved models name the rules by their public path, which leaves this file free to move.
_PUBLIC_MODULE = "sklearn_aucmlp.metrics"


class _MinRate:
    """What the two rules with an optional confidence share."""

    # Rules saved in format 1 have no confidence of their own, and read the class's.
    confidence: float | None

    def _check(self, name: str) -> None:
        rule = type(self).__name__
        level = getattr(self, name)
        check_number(f"{rule}'s {name}", level, 0, 1)
        if self.confidence is not None:
            check_number(f"{rule}'s confidence", self.confidence, 0, 1, brackets="()")
            if level == 1:
                raise ValueError(
                    f"No number of rows gives confidence in a {name} of 1. Ask {rule} "
                    "for less, or leave out its confidence."
                )

    def __repr__(self) -> str:
        given = (f"{k}={v!r}" for k, v in vars(self).items() if v is not None)
        return f"{type(self).__name__}({', '.join(given)})"


@dataclass(frozen=True, repr=False)
class MinSensitivity(_MinRate):
    """Cut-off rule: the best specificity among cut-offs that are sensitive enough.

    Parameters
    ----------
    sensitivity : float
        The least share of positive rows to call positive, in [0, 1].
    confidence : float, default=None
        The probability, in (0, 1), that the sensitivity also holds on new rows.
        None asks only that it holds on the rows at hand, which carries over about
        half of the time. A rate of 0.9 with a confidence of 0.95 needs 29 positive
        rows. Unequal weights count as fewer rows, and a group as one.
    """

    __module__ = _PUBLIC_MODULE
    sensitivity: float
    confidence: float | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        self._check("sensitivity")


@dataclass(frozen=True, repr=False)
class MinSpecificity(_MinRate):
    """Cut-off rule: the best sensitivity among cut-offs that are specific enough.

    Parameters
    ----------
    specificity : float
        The least share of negative rows to call negative, in [0, 1].
    confidence : float, default=None
        The probability, in (0, 1), that the specificity also holds on new rows.
        None asks only that it holds on the rows at hand, which carries over about
        half of the time. A rate of 0.9 with a confidence of 0.95 needs 29 negative
        rows. Unequal weights count as fewer rows, and a group as one.
    """

    __module__ = _PUBLIC_MODULE
    specificity: float
    confidence: float | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        self._check("specificity")


@dataclass(frozen=True)
class MinPrecision:
    """Cut-off rule: the best sensitivity among cut-offs that are precise enough.

    If no cut-off is, applying the rule raises a ValueError.

    Parameters
    ----------
    precision : float
        The least share of positive calls that must be right (the PPV), in [0, 1], at
        the data's class balance.
    """

    __module__ = _PUBLIC_MODULE
    precision: float

    def __post_init__(self) -> None:
        check_number("MinPrecision's precision", self.precision, 0, 1)


@dataclass(frozen=True)
class TopShare:
    """Cut-off rule: the lowest cut-off that flags at most a share of the rows.

    Rows with equal scores stay together, so ties can leave the share well short.

    Parameters
    ----------
    share : float
        The greatest share of all rows to call positive, in [0, 1].
    """

    __module__ = _PUBLIC_MODULE
    share: float

    def __post_init__(self) -> None:
        check_number("TopShare's share", self.share, 0, 1)


@dataclass(frozen=True)
class Cost:
    """Cut-off rule: the least total cost of mistakes, at the data's class balance.

    Parameters
    ----------
    false_positive : float, default=1.0
        The cost of calling one negative row positive.
    false_negative : float, default=1.0
        The cost of calling one positive row negative. Only the ratio of the two
        costs matters; neither may be negative, and one must be above 0.
    """

    __module__ = _PUBLIC_MODULE
    false_positive: float = 1.0
    false_negative: float = 1.0

    def __post_init__(self) -> None:
        check_number("Cost's false_positive", self.false_positive, 0)
        check_number("Cost's false_negative", self.false_negative, 0)
        if self.false_positive == self.false_negative == 0:
            raise ValueError("Cost's false_positive and false_negative are both 0.")


Rule: TypeAlias = str | MinSensitivity | MinSpecificity | MinPrecision | TopShare | Cost

RULES_IN_WORDS = (
    "'youden', 'kde', MinSensitivity(...), MinSpecificity(...), MinPrecision(...), "
    "TopShare(...) or Cost(...) from sklearn_aucmlp.metrics"
)


def is_rule(rule: object) -> bool:
    """Tell whether ``rule`` is a rule's name or a rule object."""
    if isinstance(rule, str):
        return rule in ("youden", "kde")
    return isinstance(rule, Rule)


def depends_on_pos_label(threshold: Any) -> bool:
    """Tell whether a `threshold` flags other rows if the classes swap their roles.

    "youden", "kde", equal costs and a risk of 0.5 treat both classes alike.
    """
    if isinstance(threshold, Cost):
        return threshold.false_positive != threshold.false_negative
    return not (threshold is None or isinstance(threshold, str) or threshold == 0.5)


def choose_point(rule: Rule, roc: ROCPoints) -> int:
    """Return the index of the rule's ROC point. A tie goes to the highest cut-off."""
    allowed = np.ones(len(roc.tpr), dtype=bool)
    allowed[0] = roc.scores[0] != np.inf  # no cut-off lies above an infinite score
    obstacle = "too many rows score infinity"
    match rule:
        case MinSensitivity(sensitivity):
            needed = _needed_rate(rule, sensitivity, roc.effective_positives)
            allowed &= roc.tpr >= needed - ROUNDING
            allowed = _best(roc.tnr, allowed)
            merit = roc.tpr
        case MinSpecificity(specificity):
            needed = _needed_rate(rule, specificity, roc.effective_negatives)
            allowed &= roc.tnr >= needed - ROUNDING
            merit = roc.tpr
            obstacle = "too many negative rows score infinity"
        case MinPrecision(precision):
            reached = np.append(-1.0, precisions(roc))  # no calls, no precision
            allowed &= reached >= precision - ROUNDING
            merit = roc.tpr
            obstacle = f"the best precision of these scores is {reached.max():.3g}"
        case TopShare(share):
            allowed &= flagged_shares(roc) <= share + ROUNDING
            merit = np.arange(len(allowed))  # the lowest cut-off
        case Cost():
            merit = -_relative_cost(rule, roc)
        case "kde":
            merit = _smoothed_height(roc)
        case "youden":
            merit = roc.tpr - roc.fpr
    if not allowed.any():
        raise ValueError(f"No cut-off reaches {rule}: {obstacle}.")
    return int(_best(merit, allowed).argmax())


def _needed_rate(rule: _MinRate, level: float, n: float) -> float:
    """Return the rate that `n` rows must show for `level` to hold on new rows.

    The true rate at the m-th best of n scores is Beta(m, n - m + 1) whatever their
    distribution (Tong, Feng and Li, 2018). Here m and n need not be whole.
    """
    if rule.confidence is None or level == 0:
        return level
    risk = 1 - rule.confidence  # the accepted chance that the true rate falls short

    def excess_risk(rate: float) -> float:
        return betainc(n * rate, n * (1 - rate) + 1, level) - risk

    if excess_risk(1.0) > ROUNDING:
        kind = "positive" if isinstance(rule, MinSensitivity) else "negative"
        raise ValueError(
            f"{rule} needs at least {math.ceil(math.log(risk, level))} {kind} rows; "
            f"got {math.floor(n * 10 + 1e-6) / 10:g}. Unequal weights count as fewer "
            "rows, and a group as one. Lower the rate or the confidence."
        )
    return 1.0 if excess_risk(1.0) >= 0 else brentq(excess_risk, 1e-300, 1, xtol=1e-14)


def _best(merit: Array, allowed: Mask) -> Mask:
    """Mark the allowed points of the greatest merit. A second call breaks ties."""
    return allowed & (merit >= merit[allowed].max() - ROUNDING)


def _relative_cost(cost: Cost, roc: ROCPoints) -> Array:
    """Return each point's cost, in units of the cheaper constant prediction's."""
    all_missed = float(cost.false_negative) * roc.prevalence
    all_flagged = float(cost.false_positive) * (1 - roc.prevalence)
    # In a larger unit, the cheaper kind of mistake could vanish under ROUNDING.
    unit = min(all_missed, all_flagged) or max(all_missed, all_flagged) or 1.0
    with np.errstate(over="ignore"):
        return (all_missed * (1 - roc.tpr) + all_flagged * roc.fpr) / unit


def _smoothed_height(roc: ROCPoints) -> Array:
    """Return each point's TPR - FPR after smoothing at Silverman's bandwidth."""
    bandwidth = _kde.silverman_bandwidth(roc)
    smoothed = _kde.smooth_differences(_kde.grid_differences(roc), bandwidth)
    return np.interp(_kde.positions(roc), _kde.GRID, smoothed)
