"""Sets of rows as the bits of a Python integer: quick to intersect and count, and hashable."""

import numpy as np

RowSet = int

# A cache of row sets is emptied when it holds this many bits.
REMEMBERED_BITS = 1 << 28


def from_mask(mask: np.ndarray) -> RowSet:
    return int.from_bytes(np.packbits(mask, bitorder="little").tobytes(), "little")


def to_words(rows: RowSet, n: int) -> np.ndarray:
    return np.frombuffer(rows.to_bytes(8 * word_count(n), "little"), "<u8")


def to_positions(rows: RowSet, n: int) -> np.ndarray:
    bits = np.unpackbits(to_words(rows, n).view(np.uint8), count=n, bitorder="little")
    # Unsigned, so that compiled loops need not allow for negative indices.
    return bits.view(bool).nonzero()[0].view(np.uintp)


def first(rows: RowSet) -> int:
    return (rows & -rows).bit_length() - 1


def word_count(n: int) -> int:
    return (n + 63) // 64
