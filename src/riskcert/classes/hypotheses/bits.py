"""Tables of labels as 64-bit words."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

Words = NDArray[np.uint64]
Positions = NDArray[np.intp]

_WORDS_AT_ONCE = 2**16


def pack_rows(labels: NDArray[np.bool_]) -> Words:
    """Pack each row into at least one 64-bit word, low bit first, padded with zeros."""
    rows, columns = labels.shape
    octets = np.zeros((rows, 8 * words_for(columns)), np.uint8)
    octets[:, : -(-columns // 8)] = np.packbits(labels, axis=1, bitorder="little")
    return octets.view(np.uint64)


def unpack_rows(packed: Words, count: int) -> NDArray[np.bool_]:
    """The first ``count`` labels of each packed row."""
    octets = np.ascontiguousarray(packed).view(np.uint8)
    return np.unpackbits(octets, axis=-1, count=count, bitorder="little").view(bool)


def words_for(labels: int) -> int:
    return max(1, -(-labels // 64))


def blocks(rows: int, width: int) -> Iterator[slice]:
    """Cut rows of ``width`` words into runs that fit the processor's cache."""
    step = max(1, _WORDS_AT_ONCE // max(1, width))
    return (slice(first, min(first + step, rows)) for first in range(0, rows, step))


def transposed(packed: Words, rows: Positions, columns: int) -> Words:
    """These rows as (word, column): word ``w`` holds the labels of the 64 rows from ``64 w``."""
    width = packed.shape[1]
    result = np.empty((words_for(len(rows)), columns), np.uint64)
    for block in blocks(len(result), 64 * width):
        chosen, count = rows[64 * block.start : 64 * block.stop], block.stop - block.start
        padded = np.zeros((64 * count, width), np.uint64)
        padded[: len(chosen)] = packed[chosen]
        squares = np.ascontiguousarray(padded.reshape(count, 64, width).transpose(1, 0, 2))
        # Swap the off-diagonal quarters of every 64 x 64 square, then of its quarters, and so on.
        for side in (32, 16, 8, 4, 2, 1):
            pairs = squares.reshape(32 // side, 2, -1)
            moved = ((pairs[:, 0] >> side) ^ pairs[:, 1]) & np.uint64((2**64 - 1) // (2**side + 1))
            pairs[:, 0] ^= moved << side
            pairs[:, 1] ^= moved
        result[block] = squares.transpose(1, 2, 0).reshape(count, -1)[:, :columns]
    return result


def random_words(count: int) -> Words:
    """The same odd words on every call, to hash with."""
    words = np.arange(1, count + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    return scrambled(scrambled(words)) | np.uint64(1)


def scrambled(words: Words) -> Words:
    """Spread each bit over its word, so that sums of words seldom agree by chance."""
    words = (words ^ (words >> np.uint64(32))) * np.uint64(0xBF58476D1CE4E5B9)
    return words ^ (words >> np.uint64(29))


def first_occurrences(hashes: Words, content: Callable[[Positions], list[bytes]]) -> Positions:
    """The items that repeat no earlier one. Equal hashes only say whose ``content`` to compare."""
    _, group, sizes = np.unique(hashes, return_inverse=True, return_counts=True)
    first = sizes[group] == 1
    suspects = np.flatnonzero(~first)[::-1]
    first[list(dict(zip(content(suspects), suspects.tolist(), strict=True)).values())] = True
    return np.flatnonzero(first)


def as_bytes(rows: Words) -> list[bytes]:
    return np.ascontiguousarray(rows).view(f"V{8 * rows.shape[1]}").ravel().tolist()
