"""Operations on one 64-bit word, shared by the dimension kernels."""

from typing import Any

import numpy as np
from numba import njit

from riskcert._util.compiling import compiled
from riskcert._util.popcount import popcount

# The kernels allocate nothing, so they can do without reference counts on their arrays.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}
kernel = compiled(**_OPTIONS)
inlined = njit(forceinline=True, **_OPTIONS)

# An unsigned index spares the check for a negative one, which would stop a loop from vectorising.
U = np.uint64
signed: Any = np.int64
ZERO, ONE, FULL = U(0), U(1), U(2**64 - 1)

# What a search answers: no, yes, or that its step of work is used up.
NO, YES, PAUSED = 0, 1, 2
Moves = tuple[U, U, U, U, U, U]


@inlined
def lowest_bit(word: U) -> int:
    """The position of the lowest set bit."""
    return popcount(~word & (word - ONE))


@inlined
def low_bits(count: int) -> U:
    """A word with its lowest ``count`` bits set, or all of them from 64 up."""
    return FULL if count >= 64 else (ONE << U(count)) - ONE


@inlined
def hash_word(word: U) -> U:
    """A bijection in which every input bit moves every output bit (SplitMix64's finaliser)."""
    word = (word ^ (word >> U(30))) * U(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> U(27))) * U(0x94D049BB133111EB)
    return word ^ (word >> U(31))


@inlined
def _plan_step(mask: U, gaps: U, distance: int) -> tuple[U, U, U]:
    odd = gaps ^ (gaps << U(1))
    odd ^= odd << U(2)
    odd ^= odd << U(4)
    odd ^= odd << U(8)
    odd ^= odd << U(16)
    odd ^= odd << U(32)
    moving = odd & mask
    return moving, (mask ^ moving) | (moving >> U(distance)), gaps & ~odd


@inlined
def plan_squeeze(mask: U) -> Moves:
    """Which bits move by 1, 2, 4, ... places to close the gaps of a mask.

    This is the parallel-suffix "compress" of Warren's Hacker's Delight. Unlike the PEXT
    instruction it runs on every processor, and on several words at once.
    """
    by1, mask, gaps = _plan_step(mask, ~mask << ONE, 1)
    by2, mask, gaps = _plan_step(mask, gaps, 2)
    by4, mask, gaps = _plan_step(mask, gaps, 4)
    by8, mask, gaps = _plan_step(mask, gaps, 8)
    by16, mask, gaps = _plan_step(mask, gaps, 16)
    return by1, by2, by4, by8, by16, _plan_step(mask, gaps, 32)[0]


@inlined
def squeeze(word: U, moves: Moves) -> U:
    """Gather at the low end the bits of a word that has none outside the planned mask."""
    word = (word & ~moves[0]) | ((word & moves[0]) >> U(1))
    word = (word & ~moves[1]) | ((word & moves[1]) >> U(2))
    word = (word & ~moves[2]) | ((word & moves[2]) >> U(4))
    word = (word & ~moves[3]) | ((word & moves[3]) >> U(8))
    word = (word & ~moves[4]) | ((word & moves[4]) >> U(16))
    return (word & ~moves[5]) | ((word & moves[5]) >> U(32))
