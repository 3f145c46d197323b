"""The labels of a finite class, held as bits or as a list of the ones, whichever is smaller."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from riskcert.classes.hypotheses import bits
from riskcert.classes.hypotheses.bits import Positions, Words
from riskcert.classes.hypotheses.samples import Labels, unmasked

# So few labels take 8 MB as bits, on which the searches are far quicker.
_ALWAYS_BITS = 2**26
BITS_FOR_A_ONE = 32
_LAYOUT = "A class is a table with one row for each hypothesis and one column for each point"


class LabelTable(ABC):
    """One row for each hypothesis, and one column for each point."""

    shape: tuple[int, int]

    @property
    @abstractmethod
    def size_in_bits(self) -> int:
        """About how much memory the table takes."""

    @property
    @abstractmethod
    def packed(self) -> Words:
        """The rows as 64-bit words: point ``j`` is bit ``j % 64`` of word ``j // 64``."""

    @property
    @abstractmethod
    def distinct(self) -> Positions:
        """The position of the first row of each distinct function, in order."""

    @property
    @abstractmethod
    def ones(self) -> NDArray[np.int64]:
        """For each point, how many distinct functions label it 1."""

    @property
    @abstractmethod
    def informative(self) -> Positions:
        """Points that tell all the functions apart: no constant one, and no copy of another."""

    @abstractmethod
    def cells(self, rows: Positions, points: Positions) -> Labels:
        """The label that each row gives the point beside it."""

    @abstractmethod
    def columns(self, points: Positions) -> Labels:
        """The labels of these points, as (row, point)."""

    @abstractmethod
    def distinct_columns(self, points: Positions) -> Labels:
        """The labels of these points, as (point, distinct function)."""

    @abstractmethod
    def first_like(self, row: int) -> int:
        """The first row with the same labels as this one."""

    def row(self, row: int) -> Labels:
        """The labels that one hypothesis gives."""
        return self.cells(np.full(self.shape[1], row), np.arange(self.shape[1]))

    @property
    def deepest(self) -> int:
        """A bound on both dimensions that needs no search: each leaf takes a function."""
        return len(self.distinct).bit_length() - 1

    def splitting(self, depth: int) -> NDArray[np.bool_]:
        """Which points leave enough functions on both sides to be in a set or atop a tree."""
        return np.minimum(self.ones, len(self.distinct) - self.ones) >= 2 ** (depth - 1)


class BitTable(LabelTable):
    """A bit for each label."""

    def __init__(self, packed: Words, points: int) -> None:
        self.shape, self._packed = (len(packed), points), packed
        packed.flags.writeable = False

    @property
    def size_in_bits(self) -> int:
        return 64 * self.packed.size

    @classmethod
    def of_blocks(cls, blocks: Iterable[Labels], most_rows: int, points: int) -> "BitTable":
        """Pack some rows at a time, so that the booleans never all exist at once."""
        packed, filled = np.empty((most_rows, bits.words_for(points)), np.uint64), 0
        for block in map(np.atleast_2d, blocks):
            packed[filled : filled + len(block)] = bits.pack_rows(block)
            filled += len(block)
        return cls(packed[:filled], points)

    @property
    def packed(self) -> Words:
        return self._packed

    @cached_property
    def distinct(self) -> Positions:
        hashes, salts = np.empty(self.shape[0], np.uint64), bits.random_words(self.packed.shape[1])
        for block in bits.blocks(*self.packed.shape):
            hashes[block] = bits.scrambled(self.packed[block]) @ salts
        return bits.first_occurrences(hashes, lambda rows: bits.as_bytes(self.packed[rows]))

    @cached_property
    def column_words(self) -> Words:
        """The labels of the distinct functions, as (word, point)."""
        return bits.transposed(self.packed, self.distinct, self.shape[1])

    @cached_property
    def ones(self) -> NDArray[np.int64]:
        return np.bitwise_count(self.column_words).sum(axis=0, dtype=np.int64)

    @cached_property
    def informative(self) -> Positions:
        words, valid = self.column_words, bits.pack_rows(np.ones((1, len(self.distinct)), bool)).T
        # A point counts as a copy of its opposite, so flip those that begin with a 1.
        flipped = words[0] & np.uint64(1)
        hashes, salts = np.zeros(self.shape[1], np.uint64), bits.random_words(len(words))
        for block in bits.blocks(*words.shape):
            plain = bits.scrambled(words[block] ^ valid[block] * flipped)
            hashes += (plain * salts[block, None]).sum(axis=0)
        points = bits.first_occurrences(
            hashes, lambda some: bits.as_bytes((words[:, some] ^ valid * flipped[some]).T)
        )
        return points[self.splitting(1)[points]]

    def cells(self, rows: Positions, points: Positions) -> Labels:
        octets = self.packed.view(np.uint8)[rows, points >> 3]
        return (octets >> (points & 7).astype(np.uint8) & 1).view(bool)

    def columns(self, points: Positions) -> Labels:
        octets = self.packed.view(np.uint8).take(points >> 3, axis=1)
        octets >>= (points & 7).astype(np.uint8)
        octets &= 1
        return octets.view(bool)

    def distinct_columns(self, points: Positions) -> Labels:
        return bits.unpack_rows(self.column_words[:, points].T, len(self.distinct))

    def first_like(self, row: int) -> int:
        return int((self.packed == self.packed[row]).all(axis=1).argmax())


class SparseTable(LabelTable):
    """The places of the ones alone. ``rows`` has sorted indices, and stores nothing but True."""

    def __init__(self, rows: sparse.csr_array) -> None:
        self.shape, self._starts, self._points = rows.shape, rows.indptr, rows.indices

    @property
    def size_in_bits(self) -> int:
        return BITS_FOR_A_ONE * len(self._points)

    @cached_property
    def rows(self) -> sparse.csr_array:
        ones = np.ones(len(self._points), bool)
        rows = sparse.csr_array((ones, self._points, self._starts), self.shape)
        rows.check_format()  # The arrays may have come from a model file.
        return rows

    @cached_property
    def packed(self) -> Words:
        return packed_ones(self.rows)

    @cached_property
    def distinct(self) -> Positions:
        return _first_lines(self.rows)

    @cached_property
    def by_function(self) -> sparse.csr_array:
        """The points of each distinct function."""
        return self.rows[self.distinct] if len(self.distinct) < self.shape[0] else self.rows

    @cached_property
    def by_point(self) -> sparse.csr_array:
        """The distinct functions that label each point 1."""
        return self.by_function.T.tocsr()

    @cached_property
    def ones(self) -> NDArray[np.int64]:
        return np.diff(self.by_point.indptr).astype(np.int64)

    @cached_property
    def informative(self) -> Positions:
        points = _first_lines(self.by_point)
        return points[self.splitting(1)[points]]

    @property
    def deepest(self) -> int:
        # The path of ones needs a function with that many ones, and the root a point that half
        # of the leaves share.
        widest, commonest = np.diff(self.rows.indptr).max(initial=0), self.ones.max(initial=0)
        return min(super().deepest, int(widest), int(commonest).bit_length())

    def cells(self, rows: Positions, points: Positions) -> Labels:
        return self.rows[rows, points]

    def columns(self, points: Positions) -> Labels:
        return self.rows[:, points].toarray()

    def distinct_columns(self, points: Positions) -> Labels:
        return self.by_point[points].toarray()

    def first_like(self, row: int) -> int:
        sizes, shared = np.diff(self.rows.indptr), self.rows @ self.row(row).astype(np.int32)
        return int(((sizes == sizes[row]) & (shared == sizes[row])).argmax())


def table_of(matrix: Any) -> LabelTable:
    """Check a user's labels and store them. The table shares no memory with them."""
    if isinstance(matrix, LabelTable):
        return matrix
    if hasattr(matrix, "columns") and hasattr(matrix, "sparse") and _filled_with_zeros(matrix):
        matrix = matrix.sparse.to_coo()
    if sparse.issparse(matrix):
        return table_of_ones(_checked_ones(matrix))
    labels = _as_booleans(matrix)
    return BitTable(bits.pack_rows(labels), labels.shape[1])


def table_of_ones(rows: sparse.csr_array) -> LabelTable:
    """Store a matrix of the form that `SparseTable` holds."""
    if rows.shape[0] * rows.shape[1] > max(_ALWAYS_BITS, BITS_FOR_A_ONE * rows.nnz):
        return SparseTable(rows)
    return BitTable(packed_ones(rows), rows.shape[1])


def ones_at(rows: Any, points: Any, shape: tuple[int, int]) -> sparse.csr_array:
    """The matrix with ones at these places, which may repeat."""
    return sparse.csr_array((np.ones(len(rows), bool), (rows, points)), shape=shape)


def packed_ones(rows: sparse.csr_array) -> Words:
    """The rows as ``pack_rows`` gives them, without passing through booleans."""
    packed = np.zeros((rows.shape[0], bits.words_for(rows.shape[1])), np.uint64)
    starts = np.repeat(np.arange(len(packed)) * packed.shape[1], np.diff(rows.indptr))
    one = np.uint64(1) << (rows.indices & 63).astype(np.uint64)
    np.add.at(packed.reshape(-1), starts + (rows.indices >> 6), one)
    return packed


def _first_lines(lines: sparse.csr_array) -> Positions:
    starts, indices = lines.indptr, lines.indices
    sums = np.zeros(lines.nnz + 1, np.uint64)
    np.cumsum(bits.random_words(lines.shape[1])[indices], out=sums[1:])
    return bits.first_occurrences(
        np.diff(sums[starts]),
        lambda some: [indices[starts[line] : starts[line + 1]].tobytes() for line in some.tolist()],
    )


def _filled_with_zeros(frame: Any) -> bool:
    return frame.shape[1] > 0 and all(kind.fill_value == 0 for kind in frame.dtypes)


def _checked_ones(matrix: Any) -> sparse.csr_array:
    if matrix.ndim != 2:
        raise ValueError(f"{_LAYOUT}, got an array of shape {matrix.shape}.")
    rows = sparse.csr_array(matrix, copy=True)
    rows.sum_duplicates()
    rows.eliminate_zeros()
    if (odd := np.flatnonzero(rows.data != 1)).size:
        row = np.searchsorted(rows.indptr, odd[0], "right") - 1
        raise ValueError(
            f"Row {row}, column {rows.indices[odd[0]]} of the class holds {rows.data[odd[0]]}; a "
            "sparse matrix must hold 0 and 1. If it holds counts or weights, pass matrix > 0."
        )
    return rows.astype(bool)


def _as_booleans(matrix: Any) -> Labels:
    try:
        values = np.asarray(unmasked(matrix))
    except ValueError:
        raise ValueError(f"{_LAYOUT}, but these rows differ in length.") from None
    if values.ndim != 2:
        raise ValueError(f"{_LAYOUT}, got an array of shape {values.shape}.")
    if values.dtype == bool:
        return values
    if values.dtype == object:
        # pandas' missing value cannot be compared, so anything but a number becomes NaN.
        is_number = np.frompyfunc(lambda cell: isinstance(cell, int | float | np.generic), 1, 1)
        comparable = np.where(is_number(values).astype(bool), values, np.nan)
    else:
        comparable = values
    positive, minus = comparable == 1, comparable == -1
    valid = positive | (minus if minus.any() else comparable == 0)
    if not valid.all():
        row, column = np.unravel_index(valid.argmin(), valid.shape)
        raise ValueError(
            f"Row {row}, column {column} of the class holds {values.item(row, column)!r}; "
            "write every label as 0/1, or as a boolean, or as -1/+1."
        )
    return positive
