"""The words of a text, and the entries of a vector, that are likeliest to give the label away."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from riskcert.tabular.cells import as_text
from riskcert.tabular.checks import leaks
from riskcert.tabular.checks.agreement import Codes
from riskcert.tabular.checks.coding import Coding
from riskcert.tabular.columns import vectors
from riskcert.tabular.columns.free_text import LONGEST_TEXT, SYLLABLES

_WORD = re.compile(f"[^\\W{SYLLABLES}]+|\\S")


def parts_of(cells: pd.Series, is_content: bool, labels: Codes) -> Iterator[tuple[str, Coding]]:
    """Each suspect part of a column as a column of its own, after what a message calls it."""
    shape = vectors.shape_of(cells)
    if shape and not shape.is_sparse:
        entries = pd.DataFrame(vectors.as_vectors(cells, shape.width), copy=False)
        for place in leaks.suspects(entries, labels):
            yield "an entry", Coding.of(entries[place])
    elif shape:
        for marks in _marks([cell.indices.tolist() for cell in cells], labels):
            yield "an entry", marks
    elif is_content:
        texts = (text[:LONGEST_TEXT].casefold() for text in as_text(cells))
        for marks in _marks([sorted(set(_WORD.findall(text))) for text in texts], labels):
            yield "a word", marks


def _marks(held: list[list[Any]], labels: Codes) -> Iterator[Coding]:
    """Find the part that best marks each class, and say which of those each row holds."""
    from scipy.sparse import csc_matrix

    parts = pd.factorize(pd.Series([part for row in held for part in row], dtype=object))[0]
    if not len(parts):
        return
    rows = np.repeat(np.arange(len(held)), list(map(len, held)))
    holds = csc_matrix((np.ones(len(rows), bool), (rows, parts)), (len(held), parts.max() + 1))
    labels = pd.factorize(labels)[0]
    totals, sizes, best = np.bincount(parts), np.bincount(labels), []
    by_class = csc_matrix((np.ones(len(rows)), (parts, labels[rows])), (len(totals), len(sizes)))
    for label, size in enumerate(sizes):
        inside = by_class[:, label].toarray().ravel()
        best.append(np.argmax(inside / size - (totals - inside) / max(1, len(labels) - size)))
    marked = holds[:, best].toarray()
    alone = np.where(marked.sum(axis=1) == 1, marked.argmax(axis=1), -1)
    # One word can part two classes. More classes need a word each.
    for values in marked.T if len(sizes) == 2 else [alone]:
        codes, distinct = pd.factorize(values)
        yield Coding(codes, len(distinct), "word")
