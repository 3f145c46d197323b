"""Compiled loops that sum over 64 sign vectors at once, one in each lane of a vector register.

``signs`` is always an int8 array with one row for each point and ``LANES`` columns.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from riskcert._util.compiling import compiled
from riskcert.classes.complexity.signs import LANES

STRIP = 16  # bytes of a packed row read at once: their tables fill half of a small L2 cache
_STRIPS_PER_FLUSH = (2**16 - 1) // (8 * STRIP)
_ROWS_PER_TILE = 16
_LOOKAHEAD = 24  # points between a prefetch and the use of its row
_INFINITY = 2**30  # beyond any sum of signs, and still safe to add one to in 32 bits

RISING, FALLING = 1, 2  # the members at a cut: label 1 above it, or label 1 below it


@intrinsic
def _add_entries(_typing: Any, sums: Any, tables: Any, strip: Any, row: Any) -> Any:
    """``sums[row] += sum(tables[k, strip[row, k]] for k in range(STRIP))``.

    Spelled in vector instructions: numba's own loop widens the bytes and is three times slower.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        sums, tables, strip = (
            context.make_array(kind)(context, builder, value).data
            for kind, value in zip(signature.args[:3], arguments, strict=False)
        )
        index = ir.IntType(64)
        narrow, wide = (ir.VectorType(ir.IntType(bits), LANES) for bits in (8, 16))

        def vector_at(array: Any, position: Any, kind: Any) -> Any:
            start = builder.gep(array, [builder.mul(position, index(LANES))])
            return builder.bitcast(start, kind.as_pointer())

        codes = builder.gep(strip, [builder.mul(arguments[3], index(STRIP))])
        total = narrow(None)
        for k in range(STRIP):
            code = builder.zext(builder.load(builder.gep(codes, [index(k)])), index)
            entry = vector_at(tables, builder.add(code, index(256 * k)), narrow)
            total = builder.add(total, builder.load(entry, align=1))
        target = vector_at(sums, arguments[3], wide)
        updated = builder.add(builder.load(target, align=2), builder.zext(total, wide))
        builder.store(updated, target, align=2)

    return types.void(sums, tables, strip, types.int64), generate


@intrinsic
def _prefetch(_typing: Any, signs: Any, point: Any) -> Any:
    """Start loading ``signs[point]``: a scan in sorted order otherwise waits on memory."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        index, flag = ir.IntType(64), ir.IntType(32)
        row = builder.gep(data, [builder.mul(arguments[1], index(LANES))])
        kind = ir.FunctionType(ir.VoidType(), [data.type, flag, flag, flag])
        prefetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        # A row may straddle two cache lines. The flags say: to read, in every cache, as data.
        for lane in (0, LANES - 1):
            builder.call(prefetch, [builder.gep(row, [index(lane)]), flag(0), flag(3), flag(1)])

    return types.void(signs, types.int64), generate


@compiled(nogil=True)
def _copy_strips(packed: NDArray, strips: NDArray) -> None:
    rows, words = packed.shape
    for first in range(0, rows, _ROWS_PER_TILE):
        for strip in range(len(strips)):
            for row in range(first, min(first + _ROWS_PER_TILE, rows)):
                for place in range(STRIP // 8):
                    word = strip * (STRIP // 8) + place
                    if word < words:
                        strips[strip, row, place] = packed[row, word]


def cut_into_strips(packed: NDArray[np.uint64]) -> NDArray[np.uint8]:
    """Lay packed rows out so that the same ``STRIP`` bytes of every row lie side by side."""
    rows, words = packed.shape
    strips = np.zeros((-(-8 * words // STRIP), rows, STRIP // 8), np.uint64)
    frozen = packed.view()
    frozen.flags.writeable = False  # one compiled version then serves every caller
    _copy_strips(frozen, strips)
    return strips.view(np.uint8)


@compiled(nogil=True)
def _fill_tables(tables: NDArray, signs: NDArray) -> None:
    """For each 8 points and each of their 256 bit patterns, count the signs that agree."""
    for k in range(STRIP):
        points = signs[8 * k : 8 * k + 8]
        for lane in range(LANES):
            tables[k, 0, lane] = 0
        for bit in range(len(points)):
            for lane in range(LANES):
                tables[k, 0, lane] += points[bit, lane] < 0
        for bit in range(len(points)):
            known, fresh = tables[k, : 1 << bit], tables[k, 1 << bit :]
            for code in range(1 << bit):
                for lane in range(LANES):
                    fresh[code, lane] = known[code, lane] + points[bit, lane]


@compiled(nogil=True)
def agreements(strips: NDArray, signs: NDArray) -> NDArray:
    """Count, for each packed row and lane, the points at which bit and sign agree.

    ``strips[s, row]`` holds ``STRIP`` bytes of the row, lowest bit first. This is the method of
    the Four Russians: one table look-up stands for 8 points in all 64 lanes.
    """
    size = STRIP * 256 * LANES
    room = np.empty(size + 64, np.uint8)
    start = 64 - np.int64(room.ctypes.data % 64)  # an entry must not straddle two cache lines
    tables = room[start : start + size].reshape(STRIP, 256, LANES)
    rows = strips.shape[1]
    counts = np.zeros((rows, LANES), np.int32)
    for first in range(0, len(strips), _STRIPS_PER_FLUSH):
        sums = np.zeros((rows, LANES), np.uint16)
        for s in range(first, min(first + _STRIPS_PER_FLUSH, len(strips))):
            _fill_tables(tables, signs[8 * STRIP * s : 8 * STRIP * (s + 1)])
            strip = strips[s]
            for row in range(rows):
                _add_entries(sums, tables, strip, row)  # type: ignore[call-arg]
        for row in range(rows):
            for lane in range(LANES):
                counts[row, lane] += sums[row, lane]
    return counts


@compiled(nogil=True)
def extreme_prefixes(order: NDArray, cuts: NDArray, signs: NDArray) -> tuple[NDArray, NDArray]:
    """The least sum of signs below a ``RISING`` cut, and the greatest below a ``FALLING`` one.

    ``order[c]`` sorts the points by column c, and ``cuts[c, k]`` says which members may cut it
    after k points.
    """
    least, greatest = np.full(LANES, _INFINITY, np.int32), np.full(LANES, -_INFINITY, np.int32)
    for column in range(len(order)):
        prefix = np.zeros(LANES, np.int32)
        for k in range(len(signs) + 1):
            if k + _LOOKAHEAD < len(signs):
                _prefetch(signs, order[column, k + _LOOKAHEAD])  # type: ignore[call-arg]
            if k:
                point = order[column, k - 1]
                for lane in range(LANES):
                    prefix[lane] += signs[point, lane]
            if cuts[column, k] & RISING:
                for lane in range(LANES):
                    least[lane] = min(least[lane], prefix[lane])
            if cuts[column, k] & FALLING:
                for lane in range(LANES):
                    greatest[lane] = max(greatest[lane], prefix[lane])
    return least, greatest


@compiled(nogil=True)
def greatest_rise(
    order: NDArray, gaps: NDArray, signs: NDArray, ranks: NDArray, reach: int
) -> NDArray:
    """The greatest sum of signs between cuts i <= j that have ``ranks[i] <= ranks[j] + reach``.

    Cuts are the true entries of ``gaps``, and their ranks start at 1. A Fenwick tree holds the
    least sum below an earlier cut, among the ranks up to each.
    """
    top = ranks.max()
    tree = np.full((top + 1, LANES), _INFINITY, np.int32)
    best, prefix = np.full(LANES, -_INFINITY, np.int32), np.zeros(LANES, np.int32)
    cut = 0
    for k in range(len(signs) + 1):
        if k:
            point = order[k - 1]
            for lane in range(LANES):
                prefix[lane] += signs[point, lane]
        if not gaps[k]:
            continue
        node = ranks[cut]
        while node <= top:
            for lane in range(LANES):
                tree[node, lane] = min(tree[node, lane], prefix[lane])
            node += node & -node
        node = min(ranks[cut] + reach, top)
        while node > 0:
            for lane in range(LANES):
                best[lane] = max(best[lane], np.int32(prefix[lane] - tree[node, lane]))
            node -= node & -node
        cut += 1
    return best
