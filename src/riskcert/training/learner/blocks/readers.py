"""Vectors, encoded texts and sparse rows as matrices of comparable numbers."""

from typing import Any, Protocol

import numpy as np
import pandas as pd

from riskcert.tabular.columns import vectors
from riskcert.training.encoder.frozen import Encoder
from riskcert.training.learner.blocks.ngrams import read_texts

_FARTHEST = 1e6


class Reader(Protocol):
    """Turns one column into sparse matrices, of the ``kind`` "counts", "sparse" or "dense"."""

    column: str
    kind: str

    @property
    def name(self) -> str: ...

    def sizes(self, column: pd.Series) -> np.ndarray:
        """About how many features each cell fills."""

    def learn(self, column: pd.Series, widest: int) -> list[Any]:
        """Settle on at most ``widest`` features for each matrix, and give these cells' matrices."""

    def __call__(self, column: pd.Series) -> list[Any]:
        """Give the matrices, each row from its own cell alone."""


class Vectors:
    """Vectors, or texts through an encoder, centred and of length about 1. A blank is all 0."""

    kind = "dense"

    def __init__(self, column: str, width: int, encoder: Encoder | None = None) -> None:
        self.column, self.width, self.encoder = column, width, encoder

    @property
    def name(self) -> str:
        return "vectors" if self.encoder is None else "the encoder's vectors"

    def sizes(self, column: pd.Series) -> np.ndarray:
        return np.full(len(column), self.width)

    def learn(self, column: pd.Series, widest: int) -> list[Any]:
        matrix = self._read(column)
        known = np.maximum(np.isfinite(matrix).sum(axis=0), 1)
        self.centre = np.nansum(matrix, axis=0) / known
        spreads = np.sqrt(np.nansum((matrix - self.centre) ** 2, axis=0) / known)
        # No entry may swamp the rest by its unit, but one that hardly varies stays small.
        spreads = np.maximum(spreads, np.median(spreads))
        self.scale = np.where(spreads > 0, spreads, 1) * self.width**0.5
        return self._scaled(matrix)

    def __call__(self, column: pd.Series) -> list[Any]:
        return self._scaled(self._read(column))

    def _read(self, column: pd.Series) -> np.ndarray:
        if self.encoder is None:
            matrix = vectors.as_vectors(column, self.width)
            return np.where(np.abs(matrix) < 1e100, matrix, np.nan)
        texts = read_texts(column)
        matrix = np.full((len(texts), self.width), np.nan)
        if filled := [row for row, text in enumerate(texts) if text]:
            matrix[filled] = self.encoder.encode([texts[row] for row in filled])
        return matrix

    def _scaled(self, matrix: np.ndarray) -> list[Any]:
        from scipy.sparse import csr_matrix

        matrix -= self.centre
        matrix /= self.scale
        matrix = np.nan_to_num(matrix.clip(-_FARTHEST, _FARTHEST, out=matrix), copy=False)
        return [csr_matrix(matrix.astype(np.float32))]


class SparseRows:
    """The entries that training rows fill, each over the usual size of its filled values."""

    kind, name = "sparse", "the sparse matrix"

    def __init__(self, column: str) -> None:
        self.column = column

    def sizes(self, column: pd.Series) -> np.ndarray:
        return np.array([len(cell.indices) for cell in column])

    def learn(self, column: pd.Series, widest: int) -> list[Any]:
        self.kept = vectors.commonest_entries(column, widest, 1)
        matrix = vectors.as_sparse(column, self.kept)
        totals = np.bincount(matrix.indices, np.abs(matrix.data), len(self.kept))
        self.scale = totals / matrix.getnnz(axis=0)
        return self(column)

    def __call__(self, column: pd.Series) -> list[Any]:
        matrix = vectors.as_sparse(column, self.kept)
        matrix.data = (matrix.data / self.scale[matrix.indices]).clip(-_FARTHEST, _FARTHEST)
        return [matrix.astype(np.float32)]
