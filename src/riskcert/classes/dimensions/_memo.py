"""What is known about version spaces, in a hash table that never outgrows its cap.

An entry is four words: a 128-bit fingerprint, the proven range of the dimension, and the
fingerprint of the point that proved the lower end. Forgetting one costs time, never truth.
"""

import numpy as np
from numpy.typing import NDArray

from riskcert.classes.dimensions._bits import ZERO, U, inlined, kernel, signed

Table = NDArray[np.uint64]

ENTRY_BYTES = 32
_BUCKET_SIZE = 4
_RANGE, _POINT = 2, 3
_UNBOUNDED = 255


class Memo:
    """A table that starts small and grows, between steps of work, up to ``max_bytes``."""

    def __init__(self, max_bytes: int) -> None:
        # While it grows, the old table of a quarter the size is alive too.
        entries = max(_BUCKET_SIZE, max_bytes * 4 // 5 // ENTRY_BYTES)
        self._most = 1 << (entries.bit_length() - 1)
        first = self._most
        while first > 2**15:
            first //= 4
        self.table: Table = np.zeros((first, 4), np.uint64)

    def make_room(self) -> None:
        """Grow fourfold if a third full. Keys are uniform, so the first entries tell."""
        sample = self.table[:1024, _RANGE]
        if len(self.table) < self._most and 3 * np.count_nonzero(sample) > len(sample):
            larger = np.zeros((4 * len(self.table), 4), np.uint64)
            _copy_entries(self.table, larger)
            self.table = larger


@inlined
def _slot(table: Table, key: U, check: U) -> int:
    """The entry for this fingerprint, or else the one in its bucket that is cheapest to lose."""
    bucket = signed(key & U(len(table) - _BUCKET_SIZE))
    cheapest, least = bucket, 1 << 30
    for slot in range(bucket, bucket + _BUCKET_SIZE):
        if table[slot, 0] == key and table[slot, 1] == check:
            return slot
        lower, upper = divmod(signed(table[slot, _RANGE]), 256)
        worth = lower if upper == _UNBOUNDED else upper
        if worth < least:
            cheapest, least = slot, worth
    return cheapest


@inlined
def recall(table: Table, key: U, check: U) -> tuple[int, int, U]:
    """The proven range of the dimension, and the point behind its lower end."""
    slot = _slot(table, key, check)
    if table[slot, 0] != key or table[slot, 1] != check:
        return 0, _UNBOUNDED, ZERO
    lower, upper = divmod(signed(table[slot, _RANGE]), 256)
    return lower, upper, table[slot, _POINT]


@kernel
def remember(table: Table, key: U, check: U, depth: int, reached: bool, point: U) -> None:
    """Record that the dimension is at least ``depth``, or that it is less."""
    lower, upper, known_point = recall(table, key, check)
    if not reached:
        upper = min(upper, depth - 1)
    elif depth > lower:
        lower, known_point = depth, point
    slot = _slot(table, key, check)
    table[slot, 0], table[slot, 1] = key, check
    table[slot, _RANGE], table[slot, _POINT] = U(256 * lower + upper), known_point


@kernel
def _copy_entries(old: Table, new: Table) -> None:
    for entry in range(len(old)):
        if old[entry, _RANGE]:
            slot = _slot(new, old[entry, 0], old[entry, 1])
            for word in range(4):
                new[slot, word] = old[entry, word]
