"""Write a scorecard as one query in standard SQL."""

import json
import math
import string
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from .._card.bins import feature_name, is_in_days
from .._card.card import Card, Item
from .._card.wording import LevelBands, bands_of_levels, category_of, number_words
from .._estimator.base import RankingClassifier, cut_off_of
from .._model.estimator import fitted_model
from .._scorecard import ScorecardClassifier, card_of
from .._selection.winner import cut_log_odds
from .._selector import ROCModelSelector
from .._table.readers.category import Category
from .._table.readers.cycles import CYCLES
from .._table.readers.date import Date
from .._table.schema import Schema
from .._utils.spelling import MISSING_WORDS, canonical
from ._levels import is_text

TOTAL = '"total points"'
# SQLite's LOWER changes only these letters, and other databases' change all.
_LOWER_ASCII = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


class _Case(NamedTuple):
    """One WHEN of a CASE."""

    condition: str
    band: int


def to_sql(
    model: ScorecardClassifier | ROCModelSelector, table: str | Sequence[str]
) -> str:
    """Return a query that scores a table in a database.

    See the :ref:`manual <sql>`.

    Parameters
    ----------
    model : ScorecardClassifier or ROCModelSelector
        A fitted scorecard, or a selector whose winner is one.
    table : str or sequence of str
        The name of the table or view. It is quoted, so give a name with a schema in
        parts, as ``("loans", "applications")``.

    Returns
    -------
    str
        One SELECT, with the columns ``points``, ``risk`` and ``label``, and then the
        table's own. A comment at its top lists any input that the caller must derive.

    Examples
    --------
    >>> import sqlite3
    >>> import pandas as pd
    >>> from sklearn_aucmlp import ScorecardClassifier
    >>> from sklearn_aucmlp.export import to_sql
    >>> X = pd.DataFrame({"smoker": ["yes", "no"] * 50})
    >>> model = ScorecardClassifier().fit(X, [1, 0, 1, 0, 1, 0, 0, 1, 1, 0] * 10)
    >>> database = sqlite3.connect(":memory:")
    >>> _ = X[:2].to_sql("patients", database)
    >>> pd.read_sql(to_sql(model, "patients"), database)["points"].tolist()
    [1, 0]
    >>> database.close()
    """
    is_selector = isinstance(model, ROCModelSelector)
    scorecard = getattr(model, "best_estimator_", model) if is_selector else model
    if not isinstance(scorecard, ScorecardClassifier):
        raise ValueError(
            "to_sql takes a ScorecardClassifier, or a fitted ROCModelSelector whose "
            f"winner is one; got a {type(scorecard).__name__}. For other models, and "
            "for pipelines, use to_onnx."
        )
    card = card_of(scorecard)
    inputs = _Inputs(fitted_model(scorecard).schema)
    terms = [_points(item, inputs) for item in card.items] or [str(card.base_points)]
    total = "\n    + ".join(terms)
    slope, intercept = _line(scorecard, card)
    return (
        f"{inputs.comment()}"
        f"SELECT\n"
        f"  {TOTAL} AS points,\n"
        f"  1 / (1 + EXP({-intercept:.17e} + {-slope:.17e} * {TOTAL})) AS risk,\n"
        f"  {_label(model, scorecard, card)} AS label,\n"
        f"  scored.*\n"
        f"FROM (\n"
        f"  SELECT\n"
        f"    {total} AS {TOTAL},\n"
        f"    t.*\n"
        f"  FROM {_table_name(table)} t\n"
        f") scored"
    )


class _Inputs:
    """Gives each feature's expression, and notes the inputs that are not plain cells.

    Those have the names and the values of the ONNX graph's inputs.
    """

    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self._derived: dict[str, str] = {}

    def expression(self, feature: int) -> str:
        schema = self.schema
        if feature >= schema.first_feature[-1]:
            pair = schema.pairs[feature - schema.first_feature[-1]]
            return f"({self.expression(pair.left)} - {self.expression(pair.right)})"
        position = int(schema.sources[feature, 0])
        column = str(schema.labels[position])
        reader = schema.reader(position)
        name = feature_name(schema, feature)
        if isinstance(reader, Date):
            return self._time(column, reader, name)
        if isinstance(reader, Category) or position not in schema.readers:
            return self._input(column)
        if feature in schema.categorical:
            return self._input(f"{column}:mark", "the cell's bound, unit or word")
        if is_in_days(schema, feature):
            return self._input(column, "the duration in days")
        if feature in schema.leading:
            meaning = "the number without its bound or unit, with k or M multiplied out"
            return self._input(column, meaning)
        return self._input(f"{column}:{name.split()[0]}", f"the cell's {name}")

    def comment(self) -> str:
        lines = ["Numbers must have a numeric type, and be NULL where missing."]
        if self._derived:
            lines.append("Derive these inputs, as export.onnx_inputs does:")
        for name, meaning in self._derived.items():
            # JSON escapes any line break, which would end the comment.
            quoted = json.dumps(name, ensure_ascii=not name.isprintable())
            lines.append(f"  {quoted}: {meaning}")
        return "".join(f"-- {line}\n" for line in lines)

    def _time(self, column: str, reader: Date, name: str) -> str:
        if name in CYCLES and reader.has_own_clock:
            seconds = self._input(f"{column}:clock", "seconds from 1970, in local time")
        elif reader.is_time_of_day:
            seconds = self._input(
                column, "seconds from 1970 to this time on 1900-01-01"
            )
        else:
            seconds = self._input(column, "seconds from 1970, in UTC")
        if name not in CYCLES:
            return seconds
        cycle = CYCLES[name]
        since = f"({seconds} - {cycle.start:e})"
        period = f"{cycle.period:e}"
        within = f"({since} - FLOOR({since} / {period}) * {period})"
        return f"FLOOR({within} / {cycle.step:e})"

    def _input(self, name: str, meaning: str = "") -> str:
        if meaning:
            self._derived[name] = meaning
        # Without the table's name, SQLite would take an absent column for a string.
        return f"t.{_quoted(name)}"


def _points(item: Item, inputs: _Inputs) -> str:
    """Return the expression for one item's points."""
    value = inputs.expression(item.feature)
    points = item.points.tolist()
    if category := category_of(item, inputs.schema):
        bands = bands_of_levels(item, category)
        cases = [_Case(f"{value} IS NULL", bands.missing)]
        cases += _level_cases(value, category, bands)
        last_band = bands.other
    else:
        assert item.edges is not None
        cases = [_Case(f"{value} IS NULL", item.missing_band)]
        for band, edge in enumerate(item.edges.tolist()):
            cases.append(_Case(f"{value} < {_literal(edge)}", band))
        last_band = len(item.edges)
    lines = [f"WHEN {case.condition} THEN {points[case.band]}" for case in cases]
    return "\n      ".join(["CASE", *lines, f"ELSE {points[last_band]} END"])


def _level_cases(value: str, category: Category, bands: LevelBands) -> list[_Case]:
    """Return the cases of a cell that is not NULL. One that meets none is "other".

    As in Python, text is first matched as it is, and then whatever its letter case and
    outer spaces.
    """
    if not is_text(category):
        by_value = {
            _literal(category.levels[place]): band
            for place, band in bands.listed.items()
        }
        return _in_lists(value, by_value, bands.other)

    # Levels that differ only in their letter case, as "AA" and "Aa" do, need an exact
    # match. Both dicts lead from a literal to its band.
    without_lookalikes = set(category.by_canonical_form.values())
    exact = {}
    loose = dict.fromkeys(map(_literal, sorted(MISSING_WORDS)), bands.missing)
    for place, level in enumerate(category.levels):
        band = bands.listed.get(place, bands.other)
        if place in without_lookalikes:
            loose |= dict.fromkeys(_loose_literals(level), band)
        else:
            exact[_literal(str(level))] = band
    text = f"CAST({value} AS VARCHAR(4000))"
    cases = _in_lists(text, exact, bands.other)
    return cases + _in_lists(f"LOWER(TRIM({text}))", loose, bands.other)


def _loose_literals(level: object) -> list[str]:
    """Return what LOWER and TRIM may make of a level's usual spellings."""
    text = str(level)
    spellings = [text, text.lower(), text.upper(), text.title(), str(canonical(level))]
    return [_literal(each.strip(" ").translate(_LOWER_ASCII)) for each in spellings]


def _in_lists(value: str, band_of: dict[str, int], other: int) -> list[_Case]:
    """Return a case for the literals of each band but `other`."""
    cases = []
    for band in sorted(set(band_of.values()) - {other}):
        literals = ", ".join(literal for literal, own in band_of.items() if own == band)
        cases.append(_Case(f"{value} IN ({literals})", band))
    return cases


def _line(scorecard: ScorecardClassifier, card: Card) -> tuple[float, float]:
    """Return the slope and the intercept from points to log-odds."""
    slope, intercept = card.line.tolist()
    calibration = fitted_model(scorecard).calibration
    at_zero = calibration.log_odds(intercept)
    return calibration.log_odds(intercept + slope) - at_zero, at_zero


def _label(model: RankingClassifier, scorecard: ScorecardClassifier, card: Card) -> str:
    """Cut the whole points, so that no rounding of a risk can change a label."""
    cut = cut_off_of(model)
    threshold = cut.threshold
    if not cut.is_probability:
        threshold = expit(cut_log_odds(cut, cut_off_of(scorecard)))
    risks = scorecard.risks_
    flagged = risks["points"][risks["risk"] >= threshold]
    positive = _literal(model.classes_.tolist()[cut.pos_index])
    negative = _literal(model.classes_.tolist()[1 - cut.pos_index])
    if not len(flagged):
        return negative
    rises_with_risk = card.scale is None
    condition = f">= {flagged.min()}" if rises_with_risk else f"<= {flagged.max()}"
    return f"CASE WHEN {TOTAL} {condition} THEN {positive} ELSE {negative} END"


def _table_name(table: str | Sequence[str]) -> str:
    parts: list[Any] = list(table) if isinstance(table, list | tuple) else [table]
    if not (parts and all(isinstance(part, str) and part for part in parts)):
        raise ValueError(
            f"table must be a name, or the parts of one in a tuple; got {table!r}."
        )
    return ".".join(map(_quoted, parts))


def _quoted(name: str) -> str:
    return '"' + _without_nul(name).replace('"', '""') + '"'


def _literal(value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return "TRUE" if value else "FALSE"
    if isinstance(value, int):
        return str(value)
    if isinstance(value, float):
        return _number(value)
    return "'" + _without_nul(str(value)).replace("'", "''") + "'"


def _number(value: float) -> str:
    if math.isinf(value):
        return "9e999" if value > 0 else "-9e999"
    words = number_words(value)
    # A long decimal is exact only as a float, which the exponent makes it.
    return words if len(words) < 10 or "e" in words else f"{words}e0"


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError(f"SQL cannot hold the NUL character in {text!r}. Remove it.")
    return text
