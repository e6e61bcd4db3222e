"""Free text: cells of several words, of which many are distinct."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from ..._utils.typing import Array
from ..columns import Column
from .base import MIN_PEOPLE, Feature, Reader, sample_of
from .category import Category
from .cells import parse, split_cell
from .number import ORDINALS, Number
from .quantities import has_bare_numbers
from .words import word_pattern, words

# The first three limits were chosen on the raw tables of the benchmarks.
#
# With fewer distinct cells, a category does as well as the words.
MIN_DISTINCT = 30
MIN_WORDS = 1.5  # the least mean number of words in a distinct cell
# The least share of rows whose cell is rare. With fewer, as in a list of districts, the
# levels already carry all the information in the words.
MIN_RARE = 0.02
MAX_VOCABULARY = 50_000  # Keeping only the commonest words bounds a model's size.
# If this share of the cells has a number, it is part of how they are written.
MIN_WITH_NUMBER = 0.5


@dataclass(frozen=True)
class Text(Reader):
    """A score from a cell's words, their count, and a category if cells repeat.

    If most cells have numbers, as in "Château Margaux 2009", those are features too. So
    they are if many cells are just a number, and the others say why there is none.

    The score is the sum of the words' weights, divided by the square root of their
    number. `learn` sees no labels, so it gives the words random weights, which serve
    only to tell cells apart. `_ensemble/words.py` then learns the real ones.
    """

    type = "text"
    weights: dict[str, float]
    pattern: str  # of a word
    category: Category | None = None
    number: Number | None = None

    @classmethod
    def learn(
        cls, column: Column, groups: Array | None, *, is_declared: bool = False
    ) -> Self | None:
        """Accept many distinct cells of several words, if some words are shared."""
        reader = cls({}, word_pattern())
        if is_declared:
            return reader.relearn(column, groups)
        if len(column.distinct) < MIN_DISTINCT:
            return None
        sample = sample_of(column)
        if np.mean(list(map(_n_words, sample))) < MIN_WORDS:
            return None
        if _category(column, groups).expected_other < MIN_RARE:
            return None
        reader = reader.relearn(column, groups)
        if not reader.weights:
            return None
        cells = [parse(split_cell(value).with_point) for value in sample]
        share_with_number = np.mean([bool(cell.numbers) for cell in cells])
        if share_with_number < MIN_WITH_NUMBER and not has_bare_numbers(column):
            return reader
        return replace(
            reader,
            number=Number.learn_numbers(column, decimal=".", min_share=MIN_WITH_NUMBER),
        )

    def relearn(self, column: Column, groups: Array | None) -> Self:
        vocabulary = _shared_words(column.codes, self.words(column), groups)
        weights = np.random.default_rng(0).normal(size=len(vocabulary)).tolist()
        category = _category(column, groups)
        return replace(
            self,
            weights=dict(zip(vocabulary, weights, strict=True)),
            category=category if category.levels else None,
        )

    @property
    def features(self) -> list[Feature]:
        levels = self.category.features if self.category else []
        places = self.number.places if self.number else ()
        numbers = [Feature(f"{ORDINALS[place]} number in the text") for place in places]
        # The training rows' scores were cross-fitted, so new rows' always differ a bit.
        score = Feature("score of the words", drifts=True)
        return [score, Feature("number of words"), *levels, *numbers]

    @property
    def levels_reader(self) -> Category | None:
        return self.category

    @property
    def detail(self) -> str:
        parts = [f"{len(self.weights):,} words"]
        if self.category:
            parts.append(self.category.detail)
        if self.number:
            parts.append("numbers")
        return ", ".join(parts)

    @property
    def vocabulary(self) -> list[str]:
        return sorted(self.weights)

    def words(self, column: Column) -> list[list[str]]:
        """Return the words of each distinct cell."""
        values = column.distinct
        return column.remember(
            self.pattern, lambda: [words(v, self.pattern) for v in values]
        )

    def read(self, column: Column) -> list[Array]:
        codes = column.codes
        cells = self.words(column)
        length = np.array([len(cell) or np.nan for cell in [*cells, []]])
        total = [sum(self.weights.get(word, 0.0) for word in cell) for cell in cells]
        score = np.append(total, 0.0) / np.sqrt(length)
        levels = self.category.read(column) if self.category else []
        numbers = self.number.numbers(column) if self.number else []
        return [score[codes], length[codes], *levels, *numbers]

    def word_counts(self, column: Column) -> sparse.csr_matrix:
        """Return the matrix that turns weights into scores.

        It has the shape (n_rows, n_words), with the words in the order of `vocabulary`.
        """
        cells = [*self.words(column), []]
        counter = CountVectorizer(analyzer=list, vocabulary=self.vocabulary)
        length = np.array([max(len(cell), 1) for cell in cells])
        scaled = sparse.diags(length**-0.5) @ counter.transform(cells)
        return scaled.tocsr()[column.codes]


def _n_words(value: Any) -> int:
    """Count a cell's words, without its numbers, codes and signs such as "<"."""
    found = (word for word in words(value) if word[0].isalpha() or not word.isascii())
    return sum(not any(map(str.isdigit, word)) for word in found)


def _category(column: Column, groups: Array | None) -> Category:
    """Return the cells that repeat as levels. Detection asks for them twice."""
    key = "levels of text", None if groups is None else groups.tobytes()
    return column.remember(key, lambda: Category.learn(column, groups, "part"))


def _shared_words(
    codes: Array, cells: list[list[str]], groups: Array | None
) -> list[str]:
    """Return the words that enough people use, but not all."""
    words_of: defaultdict[int, set[str]] = defaultdict(set)
    people = range(len(codes)) if groups is None else groups.tolist()
    for person, code in zip(people, codes.tolist(), strict=True):
        if code >= 0:
            words_of[person].update(cells[code])
    n_people = Counter(word for used in words_of.values() for word in used)
    shared = sorted(w for w, n in n_people.items() if MIN_PEOPLE <= n < len(words_of))
    return sorted(sorted(shared, key=n_people.__getitem__)[-MAX_VOCABULARY:])
