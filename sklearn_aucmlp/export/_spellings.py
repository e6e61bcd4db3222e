"""Regular expressions for a level's other spellings, as `canonical` would match them.

ONNX's own operator for letter case depends on the locales of the machine that runs it.
"""

import re
import unicodedata
from typing import Any

import numpy as np

from .._utils.spelling import INTERVAL, INVISIBLE, TRUTH, canonical, tidy_text

MARKS = "[\\x00\xad\u200b\ufeff]*"  # the invisible ones, which may stand anywhere
# All that `str.split` splits at. RE2's \s knows only ASCII.
SPACE = (
    f"(?:[\t-\r\x1c- \x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]{MARKS})"
)

_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def any_of(patterns: list[str]) -> str:
    """Return a pattern that is blind to case, outer spaces and final full stops."""
    return f"(?i){MARKS}{SPACE}*(?:{'|'.join(patterns)})(?:{SPACE}|{_literal('.')})*"


def spellings(level: Any) -> str:
    """Return a pattern for `any_of`, which fits no level of another canonical form."""
    key = canonical(level)
    if not isinstance(key, str):
        words = [word for word, value in TRUTH.items() if value == key]
        return f"{_number(key)}|{_text(tidy_text(str(level)), *words)}"
    if interval := INTERVAL.fullmatch(key):
        opening, low, high, closing = interval.groups()
        ends = _number(canonical(low)), _literal(","), _number(canonical(high))
        parts = _literal(opening), *ends, _literal(closing)
        return f"{SPACE}*".join(parts) + f"|{_text(level)}"
    midnight = [f"{key} 00:00:00"] if _DATE.fullmatch(key) else []
    return _text(key, tidy_text(str(level)), *midnight)


def _text(*texts: str) -> str:
    visible = [INVISIBLE.sub("", text) for text in texts]
    lower = [text.lower() if text.isascii() else text for text in visible]
    forms = {unicodedata.normalize(f, text) for f in ("NFC", "NFD") for text in lower}
    words = (map(_literal, form.split()) for form in sorted(forms))
    either = "|".join(f"{SPACE}+".join(each) for each in words)
    double = _literal("ss")  # RE2 folds one letter to one letter
    return either.replace(double, f"(?:{double}|{_literal('ß')})")


def _literal(text: str) -> str:
    return "".join(re.escape(letter) + MARKS for letter in text)


def _number(number: float) -> str:
    """Allow a plus sign, and zeros before and after the digits."""
    sign = _literal("-") if number < 0 else f"(?:[+{'' if number else '-'}]{MARKS})?"
    zeros = f"(?:{_literal('0')})*"
    if not isinstance(number, int) and not np.isfinite(number):
        return sign + _literal("inf")
    if isinstance(number, int):
        return f"{sign}{zeros}{_literal(str(abs(number)))}(?:{_literal('.')}{zeros})?"
    # A float32 is spelt with few digits, and again with more once it is widened.
    kind = np.float32 if float(np.float32(number)) == number else np.float64
    digits = {np.format_float_positional(each(abs(number))) for each in (kind, float)}
    either = "|".join(_literal(each.lstrip("0")) for each in sorted(digits))
    return f"{sign}{zeros}(?:{either}){zeros}"
