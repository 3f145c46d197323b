"""Whether a column is free text, and not a category, a name or an id."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from riskcert.tabular.frames import fold_name
from riskcert.tabular.names import is_id_name

# Scripts that put no spaces between words: kana and Han, then Thai, Lao, Tibetan, Burmese, Khmer.
SYLLABLES = "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_EMOJI = "\u2600-\u27bf\U0001f300-\U0001faff"
_UNSPACED = re.compile(f"[{SYLLABLES}]{{2}}|[\u0e00-\u109f\u1780-\u17ff]{{4}}|[{_EMOJI}]")
_LINK = re.compile(r"https?://\S*")
# No more of a text is read. This decides the features of stored models.
LONGEST_TEXT = 10_000
# Letters with no digit, and none of the marks that join the parts of an address or a path.
_WORD = re.compile(r"(?<!\S)(?=\S*[^\W\d_])[^\s\d@/\\_=]+(?!\S)")
_DIGITS = re.compile(r"[!-~]*\d[!-~]*")
_PERSON = re.compile(r"((full|first|last|given|family)[ _]?|sur)?name")
_JUDGED, _JUDGED_LENGTH = 300, 300
_FEWEST_DIFFERENT, _MOST_LEVELS = 10, 32
# The mean number of words in a sentence, and in one that outweighs the name of an id.
_SENTENCE, _LONG_SENTENCE = 4, 6


def is_free_text(name: str, texts: Sequence[str], counts: NDArray[np.intp]) -> bool:
    """Judge a column by its different texts, without the blank, and the count of each."""
    if len(texts) < _FEWEST_DIFFERENT:
        return False
    some = [text[:_JUDGED_LENGTH] for text in sorted(texts)[:: 1 + len(texts) // _JUDGED]]
    words = np.array([_count_words(text) for text in some])
    # "Order no 17" has words, but only its number differs from row to row.
    if len({_DIGITS.sub("", text) for text in some}) < _FEWEST_DIFFERENT:
        return False
    is_named = is_id_name(name) or _PERSON.fullmatch(fold_name(name))
    if is_named and fold_name(name) != "subject":
        return bool(words.mean() >= _LONG_SENTENCE)
    # The share of rows whose text is on no other row is the chance that a new row's is new.
    new = np.count_nonzero(counts == 1) / counts.sum()
    if words.mean() >= _SENTENCE:
        return len(texts) > _MOST_LEVELS or new >= 0.2
    are_names = words.mean() < 3 and np.mean([text.istitle() for text in map(_words, some)]) > 0.7
    return bool(new >= 0.3 and (words >= 2).mean() >= 0.4 and not are_names)


def _count_words(text: str) -> int:
    text = _LINK.sub(" ", text)
    return len(_UNSPACED.findall(text)) + len(_WORD.findall(_UNSPACED.sub(" ", text)))


def _words(text: str) -> str:
    return " ".join(_WORD.findall(text))
