"""Free text: cells of several words, of which many are distinct."""

import re
import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from ..._utils.spelling import INVISIBLE, means_missing
from ..._utils.typing import Array
from ..columns import Column
from .base import MIN_PEOPLE, Feature, Reader, sample_of
from .category import Category

# The first three limits were chosen on the raw tables of the benchmarks.
#
# With fewer distinct cells, a category does as well as the words.
MIN_DISTINCT = 30
MIN_WORDS = 1.5  # the least mean number of words in a distinct cell
# The least share of rows whose cell is rare. With fewer, as in a list of districts, the
# levels already carry all the information in the words.
MIN_RARE = 0.02
MAX_VOCABULARY = 50_000  # Keeping only the commonest words bounds a model's size.

# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_IDEOGRAPHS = "\u3040-\u30ff\u4e00-\u9fff"
_WORD = re.compile(rf"[^\W_{_IDEOGRAPHS}]+|[{_IDEOGRAPHS}]")


@dataclass(frozen=True)
class Text(Reader):
    """A score from a cell's words, their number, and a category if cells repeat.

    The score is the sum of the words' weights, divided by the square root of their
    number. `learn` sees no labels, so it gives the words random weights, which serve
    only to tell cells apart. `_ensemble/words.py` then learns the real ones.
    """

    type = "text"
    weights: dict[str, float]
    category: Category | None = None

    @classmethod
    def learn(
        cls, column: Column, groups: Array | None, *, is_declared: bool = False
    ) -> Self | None:
        """Accept many distinct cells of several words, if some words are shared."""
        values = column.factorize()[1]
        sample = sample_of(values)
        n_words = [sum(map(str.isalpha, words(value).split())) for value in sample]
        is_text = len(values) >= MIN_DISTINCT and np.mean(n_words) >= MIN_WORDS
        if not (is_text or is_declared):
            return None
        category = Category.learn(column, groups, "part")
        vocabulary = _shared_words(column, groups)
        if not is_declared and (category.expected_other < MIN_RARE or not vocabulary):
            return None
        weights = np.random.default_rng(0).normal(size=len(vocabulary)).tolist()
        by_word = dict(zip(vocabulary, weights, strict=True))
        return cls(by_word, category if category.levels else None)

    def relearn(self, column: Column, groups: Array | None) -> Reader:
        return self.learn(column, groups, is_declared=True) or self

    @property
    def features(self) -> list[Feature]:
        levels = self.category.features if self.category else []
        # The training rows' scores were cross-fitted, so new rows' always differ a bit.
        return [Feature("score", drifts=True), Feature("length"), *levels]

    @property
    def detail(self) -> str:
        levels = f", {self.category.detail}" if self.category else ""
        return f"{len(self.weights):,} words{levels}"

    def read(self, column: Column) -> list[Array]:
        codes, values = column.factorize()
        cells = [words(value).split() for value in values]
        length = np.array([len(cell) or np.nan for cell in [*cells, ()]])
        total = [sum(self.weights.get(word, 0.0) for word in cell) for cell in cells]
        score = np.append(total, 0.0) / np.sqrt(length)
        levels = self.category.read(column) if self.category else []
        return [score[codes], length[codes], *levels]

    def word_counts(self, column: Column) -> Any:
        """Return the sparse matrix (n_rows, n_words) that turns weights into scores."""
        codes, values = column.factorize()
        cells = [*map(words, values), ""]
        counter = CountVectorizer(analyzer=str.split, vocabulary=list(self.weights))
        length = np.array([cell.count(" ") + 1 for cell in cells])
        scaled = sparse.diags(length**-0.5) @ counter.transform(cells)
        return scaled.tocsr()[codes]


def words(value: Any) -> str:
    """Return a cell's runs of letters and digits, in lower case, between spaces."""
    text = str(value)
    if not text.isascii():
        text = unicodedata.normalize("NFKC", INVISIBLE.sub("", text))
    is_missing = len(text) < 20 and means_missing(text)  # no such word is longer
    return "" if is_missing else " ".join(_WORD.findall(text.casefold()))


def _shared_words(column: Column, groups: Array | None) -> list[str]:
    """Return the words that enough people use, but not all."""
    codes, values = column.factorize()
    cells = [set(words(value).split()) for value in values]
    words_of: defaultdict[int, set[str]] = defaultdict(set)
    people = range(len(codes)) if groups is None else groups.tolist()
    for person, code in zip(people, codes.tolist(), strict=True):
        if code >= 0:
            words_of[person] |= cells[code]
    n_people = Counter(word for used in words_of.values() for word in used)
    shared = sorted(w for w, n in n_people.items() if MIN_PEOPLE <= n < len(words_of))
    return sorted(sorted(shared, key=n_people.__getitem__)[-MAX_VOCABULARY:])
