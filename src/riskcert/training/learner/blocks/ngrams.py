"""Free text as sparse counts of word and character n-grams, in any script."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import pairwise
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from riskcert.tabular.cells import as_text
from riskcert.tabular.columns.free_text import LONGEST_TEXT, SYLLABLES

# What follows decides the features of stored models, so a change needs a new tag.
_LONGEST_WORD = 30
_MARKS = "!-/:-@\\[-`{-\xbf\u060c\u061b\u061f\u0964\u0965\u2010-\u2bff\u3001-\u3004\u3008-\u303f"
# Not \w, which would cut words at the vowel signs of Indic scripts.
_TOKEN = re.compile(f"[^\\s{_MARKS}{SYLLABLES}\U0001f000-\U0001faff]{{1,{_LONGEST_WORD}}}|\\S")
_DIGIT = re.compile(r"\d")
_PIECE_LENGTHS = (3, 5)

# With more texts than this, an n-gram must be in two of them.
_MANY_TEXTS = 5_000


def read_texts(column: pd.Series) -> list[str]:
    return [text[:LONGEST_TEXT] for text in as_text(column)]


class NGrams:
    """Two matrices for a column: one of words and their pairs, one of pieces of words."""

    kind, name = "counts", "word and character n-grams"

    def __init__(self, column: str) -> None:
        self.column = column
        self.words: list[str] = []
        self.pieces: list[str] = []

    def sizes(self, column: pd.Series) -> np.ndarray:
        """About how many features each cell fills."""
        return np.array([3 * len(text) for text in read_texts(column)])

    def learn(self, column: pd.Series, widest: int) -> list[Any]:
        """Settle the vocabulary, and give these cells' matrices."""
        tokens = _tokens(column)
        vars(self).pop("_positions", None)
        words, counts = _count(tokens, _words_and_pairs, None)
        self.words, of_words = _commonest(words, counts, widest)
        self.pieces, of_pieces = _commonest(*_count_pieces(tokens, None), widest)
        return [_damped(of_words), _damped(of_pieces)]

    def __call__(self, column: pd.Series) -> list[Any]:
        tokens, (words, pieces) = _tokens(column), self._positions
        counted = _count(tokens, _words_and_pairs, words), _count_pieces(tokens, pieces)
        return [_damped(counts) for _, counts in counted]

    @cached_property
    def _positions(self) -> list[dict[str, int]]:
        return [{gram: at for at, gram in enumerate(each)} for each in (self.words, self.pieces)]


def _tokens(column: pd.Series) -> list[str]:
    """Each text with a space between its tokens."""
    return [" ".join(_TOKEN.findall(normalize("NFKC", text))) for text in read_texts(column)]


def _words_and_pairs(text: str) -> list[str]:
    """Words, pairs, the words at the ends, and the shapes of numbers and of words in capitals."""
    words = text.casefold().split()
    if not words:
        return []
    grams = [*words, *map(" ".join, pairwise(["<<", *words, ">>"]))]
    grams += [f"<{place} {word}" for place, word in enumerate(words[1:3])]
    grams += [f"<0> {_DIGIT.sub('0', word)}" for word in words if word[0].isdigit()]
    grams += ["<A>" for word in text.split() if len(word) > 1 and word.isupper()]
    return [*grams, f"<n> {(len(words) ** 2).bit_length()}"]


def _count(
    texts: Iterable[str], analyzer: str | Callable[[str], list[str]], known: dict[str, int] | None
) -> tuple[list[str], Any]:
    """Count the ``known`` n-grams in each text, or else all, and give those with the counts."""
    from scipy.sparse import csr_matrix
    from sklearn.feature_extraction.text import CountVectorizer

    texts = list(texts)
    if known == {} or not any(texts):
        return [], csr_matrix((len(texts), len(known or ())), dtype=np.float32)
    lengths = {"ngram_range": _PIECE_LENGTHS} if analyzer == "char_wb" else {}
    counter = CountVectorizer(analyzer=analyzer, lowercase=False, dtype=np.float32, **lengths)
    if known is not None:
        counter.vocabulary_ = known
        return [], counter.transform(texts)
    counts = counter.fit_transform(texts)
    return counter.get_feature_names_out().tolist(), counts


def _count_pieces(texts: list[str], known: dict[str, int] | None) -> tuple[list[str], Any]:
    """Cut up each different word once, however many texts have it."""
    words, in_texts = _count(map(str.casefold, texts), str.split, None)
    pieces, in_words = _count(words, "char_wb", known)
    return pieces, in_texts @ in_words


def _commonest(grams: list[str], counts: Any, widest: int) -> tuple[list[str], Any]:
    texts = counts.getnnz(axis=0)
    order = np.argsort(-texts, kind="stable")[:widest]
    kept = np.sort(order[texts[order] > (counts.shape[0] > _MANY_TEXTS)])
    return [grams[at] for at in kept], counts[:, kept]


def _damped(counts: Any) -> Any:
    """A repeat says less than the first use. In sorted order, sums round alike in any batch."""
    counts.sort_indices()
    counts.data = np.log(counts.data, dtype=np.float64).astype(np.float32) + 1
    return counts
