"""Cut a cell of free text into words, in any script."""

import re
import unicodedata
from functools import cache
from itertools import groupby
from typing import Any

from ..._utils.spelling import INVISIBLE, means_missing

# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff"
# Nor have Thai, Lao, Burmese and Khmer. Each pair of their letters counts as a word.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_LAST_CHARACTER = 0x1FFFF  # there are no more marks or symbols in use after this


@cache
def word_pattern() -> str:
    """Return the pattern of a word. A reader saves it, as its weights depend on it.

    A word is a run of letters and digits with their accents and vowel signs. It keeps a
    final plus or minus, as in "HER2-". Each symbol, such as an emoji, is a word.
    """
    letter = rf"[^\W_{_IDEOGRAPHS}{_UNSPACED}]"
    sign = r"(?:\++|[-\u2212\u2013](?![\w-]))?"
    # Looking through the long lists is slow, so the commonest characters skip them.
    mark = rf"(?![\0-\x7f])[{_characters('Mn', 'Mc')}]"
    word = rf"{letter}+(?:{mark}{letter}*)*{sign}"
    single = rf"(?![ .,])[{_IDEOGRAPHS}{_characters('So', 'Sm', 'Sc')}]"
    return rf"({word}|{single})|(?=([{_UNSPACED}]{{2}}))"


def words(value: Any, pattern: str | None = None) -> list[str]:
    """Return a cell's words in lower case.

    >>> words("HER2+, ER-; well-tolerated 👍")
    ['her2+', 'er-', 'well', 'tolerated', '👍']
    """
    text = str(value)
    if not text.isascii():
        text = unicodedata.normalize("NFKC", INVISIBLE.sub("", text))
    if len(text) < 20 and means_missing(text):  # no such word is longer
        return []
    return list(map("".join, re.findall(pattern or word_pattern(), text.casefold())))


def _characters(*categories: str) -> str:
    """Return the characters of some Unicode categories, as ranges for a pattern."""
    ranges = []
    everything = map(chr, range(_LAST_CHARACTER + 1))
    for category, run in groupby(everything, unicodedata.category):
        if category in categories:
            characters = list(run)
            ranges.append(f"{re.escape(characters[0])}-{re.escape(characters[-1])}")
    return "".join(ranges)
