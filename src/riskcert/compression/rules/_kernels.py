"""Compiled loops of the condition search. They release the GIL, so threads share the work.

Every search answers one question. Some rows are *bad* and some are *good*; a condition removes
the rows on which it is false, and its utility is the bad rows removed less ``penalty`` times the
good rows removed. The answer is ``(utility, index, value, negated)`` for the best condition that
has a positive utility and leaves at least one row, with ``index = -1`` if there is none. Ties go
to the first index and the lowest value.
"""

import numpy as np

from riskcert._util.compiling import compiled
from riskcert._util.popcount import popcount

Best = tuple[float, int, float, bool]
Stakes = tuple[int, int, float]  # bad rows, good rows, penalty

NOTHING = (0.0, -1, 0.0, False)
HAS_MISSING, NOT_BINARY = 1, 2
BAD, GOOD = 1, 2
_TILE_COLUMNS = 2048  # accumulators of this many columns stay in the first-level cache
_TILE_ROWS = 128

kernel = compiled(nogil=True)


@kernel
def _better(best: Best, stakes: Stakes, bad: int, good: int, index: int, value: float) -> Best:
    """Compare ``best`` with both signs of a test that holds on ``bad`` and ``good`` rows."""
    all_bad, all_good, penalty = stakes
    if 0 < bad + good < all_bad + all_good:
        utility = (all_bad - bad) - penalty * (all_good - good)
        if utility > best[0]:
            best = (utility, index, value, False)
        utility = bad - penalty * good
        if utility > best[0]:
            best = (utility, index, value, True)
    return best


@kernel
def pack_zeros(X: np.ndarray, start: int, words: np.ndarray, flags: np.ndarray) -> None:
    """Set bit ``i % 64`` of ``words[i // 64, j]`` where ``X[i, start + j]`` is 0; flag columns."""
    rows, width = len(X), len(flags)
    octet = np.empty(8 * _TILE_COLUMNS, np.uint8)
    for first in range(0, rows, 8):
        for left in range(0, width, len(octet)):
            right = min(left + len(octet), width)
            seen = flags[left:right]
            octet[: right - left] = 0
            for i in range(first, min(first + 8, rows)):
                cells, bit = X[i, start + left : start + right], np.uint8(1 << (i - first))
                for j in range(right - left):
                    x = cells[j]
                    octet[j] |= bit if x == 0 else np.uint8(0)
                    odd = np.uint8(NOT_BINARY) if (x != 0) & (x != 1) else np.uint8(0)
                    seen[j] |= np.uint8(HAS_MISSING) if x != x else odd
            packed, shift = words[first // 64, left:right], np.uint64(first % 64)
            for j in range(right - left):
                packed[j] |= np.uint64(octet[j]) << shift


@kernel
def best_packed(words: np.ndarray, bad: np.ndarray, good: np.ndarray, stakes: Stakes) -> Best:
    """Search tests that are packed as in `pack_zeros`, given the two row sets as words."""
    best = NOTHING
    width = words.shape[1]
    counts = np.empty((2, min(width, _TILE_COLUMNS)), np.int64)
    bad_counts, good_counts = counts[0], counts[1]
    for left in range(0, width, _TILE_COLUMNS):
        right = min(left + _TILE_COLUMNS, width)
        counts[:] = 0
        for w in range(len(words)):
            tile, bad_word, good_word = words[w, left:right], bad[w], good[w]
            if bad_word | good_word:
                for j in range(right - left):
                    bad_counts[j] += popcount(tile[j] & bad_word)
                    good_counts[j] += popcount(tile[j] & good_word)
        for j in range(right - left):
            best = _better(best, stakes, bad_counts[j], good_counts[j], left + j, 0.0)
    return best


@kernel
def place_edges(sample: np.ndarray, edges: np.ndarray, single_valued: np.ndarray) -> None:
    """Put edges at the quantiles of each sorted row, and on both sides of a repeated value."""
    bins = edges.shape[1]
    for j in range(len(sample)):
        cells, cuts = sample[j], edges[j]
        present = len(cells)
        while present and np.isnan(cells[present - 1]):
            present -= 1
        cuts[:] = np.inf
        for b in range(bins - 2 if present else 0):
            cuts[b] = cells[(2 * b + 1) * present // (2 * (bins - 2))]
        for b in range(bins - 3, -1, -1):
            if cuts[b] == cuts[b + 1] and (b == 0 or cuts[b - 1] < cuts[b]):
                cuts[b] = np.nextafter(cuts[b], -np.inf)
                single_valued[j, b + 1] = cuts[b] < cuts[b + 1]


@kernel
def bin_cells(X: np.ndarray, columns: np.ndarray, trees: np.ndarray, codes: np.ndarray) -> None:
    """Set ``codes[j, i]`` to the number of edges below the cell, or the last bin if missing.

    ``trees[j]`` holds the edges as a binary heap of even depth, with its root at 1.
    """
    bins = trees.shape[1]
    cells, nodes = np.empty(_TILE_ROWS), np.empty(_TILE_ROWS, np.uint64)
    for first in range(0, len(X), _TILE_ROWS):
        tile = X[first : first + _TILE_ROWS]
        for j in range(len(columns)):
            column, tree, out = tile[:, columns[j]], trees[j], codes[j, first:]
            for i in range(len(tile)):
                cells[i], nodes[i] = column[i], 1
            # Two levels of every cell's search at a time: no branch, and few loads that wait.
            reached = 1
            while reached < bins:
                for i in range(len(tile)):
                    node, x = nodes[i], cells[i]
                    node += node + np.uint64(tree[node] < x)
                    nodes[i] = node + node + np.uint64(tree[node] < x)
                reached *= 4
            for i in range(len(tile)):
                out[i] = np.int64(nodes[i]) - bins if cells[i] == cells[i] else bins - 1


@kernel
def tally(counts: np.ndarray, codes: np.ndarray, rows: np.ndarray, step: int) -> None:
    """Add ``step`` to the bin of each of the rows, in every column."""
    for j in range(len(codes)):
        histogram, column = counts[j], codes[j]
        for row in rows:
            histogram[column[row]] += step


@kernel
def _ceiling(stakes: Stakes, bad: int, good: int, bad_inside: int, good_inside: int) -> float:
    """Bound the utility of any cut in a bin that follows ``bad`` and ``good`` rows."""
    all_bad, all_good, penalty = stakes
    above_removed = (all_bad - bad) - penalty * (all_good - good - good_inside)
    return max(above_removed, (bad + bad_inside) - penalty * good)


@kernel
def _sorted_cells(
    cells: np.ndarray, codes: np.ndarray, opened: np.ndarray, rows: np.ndarray, size: int
) -> np.ndarray:
    """Sort the ``size`` cells of these rows that lie in opened bins. A NaN marks the end."""
    found = np.full(size + 1, np.nan)
    if size:
        count = 0
        for row in rows:
            if opened[codes[row]]:
                found[count] = cells[row]
                count += 1
        found[:size].sort()
    return found


@kernel
def best_binned(
    X: np.ndarray,
    columns: np.ndarray,
    codes: np.ndarray,
    edges: np.ndarray,
    single_valued: np.ndarray,
    counts: np.ndarray,
    bad_rows: np.ndarray,
    good_rows: np.ndarray,
    stakes: Stakes,
    above: bool,
) -> Best:
    """Search every ``x <= v`` exactly, sorting only the bins that can still win.

    With ``above``, search ``not x > v``, on the columns where missing cells make it differ.
    """
    width, missing = len(columns), edges.shape[1] - 1
    # The cuts between bins need no sorting, and the best of them is a floor for the rest.
    at_edges, ceilings = NOTHING, np.zeros(width)
    for j in range(width):
        bads, goods = counts[0, j], counts[1, j]
        bad, good = bads[missing] * above, goods[missing] * above
        if above and bad + good == 0:
            continue
        ceiling = 0.0
        for b in range(missing):
            ceiling = max(ceiling, _ceiling(stakes, bad, good, bads[b], goods[b]))
            bad, good = bad + bads[b], good + goods[b]
            if not above or bad + good > bads[missing] + goods[missing]:
                at_edges = _better(at_edges, stakes, bad, good, j, 0.0)
        ceilings[j] = ceiling

    best = NOTHING
    floor = max(at_edges[0], 1e-300)
    opened = np.zeros(missing + 1, np.bool_)
    for j in range(width):
        if ceilings[j] < floor or ceilings[j] <= best[0]:
            continue
        bads, goods = counts[0, j], counts[1, j]
        bad, good = bads[missing] * above, goods[missing] * above
        bad_size = good_size = np.int64(0)  # A literal 0 would compile the sort a second time.
        for b in range(missing):
            can_win = _ceiling(stakes, bad, good, bads[b], goods[b]) >= max(floor, best[0])
            opened[b] = can_win and not single_valued[j, b]
            bad, good = bad + bads[b], good + goods[b]
            bad_size += bads[b] * opened[b]
            good_size += goods[b] * opened[b]
        bad_cells = _sorted_cells(X[:, columns[j]], codes[j], opened, bad_rows, bad_size)
        good_cells = _sorted_cells(X[:, columns[j]], codes[j], opened, good_rows, good_size)

        bad, good = bads[missing] * above, goods[missing] * above
        next_bad = next_good = 0
        for b in range(missing):
            bad_end, good_end = bad + bads[b], good + goods[b]
            while opened[b] and bad + good < bad_end + good_end:
                value = np.fmin(bad_cells[next_bad], good_cells[next_good])
                while bad_cells[next_bad] == value:
                    bad, next_bad = bad + 1, next_bad + 1
                while good_cells[next_good] == value:
                    good, next_good = good + 1, next_good + 1
                best = _better(best, stakes, bad, good, j, value)
            if single_valued[j, b] and bad + good < bad_end + good_end:
                best = _better(best, stakes, bad_end, good_end, j, edges[j, b])
            bad, good = bad_end, good_end
    return best


@kernel
def _count_sides(sides: np.ndarray, rows: np.ndarray) -> tuple[int, int]:
    bad = good = 0
    for row in rows:
        bad += sides[row] == BAD
        good += sides[row] == GOOD
    return bad, good


@kernel
def best_listed(starts: np.ndarray, rows: np.ndarray, sides: np.ndarray, stakes: Stakes) -> Best:
    """Search tests that hold on ``rows[starts[j]:starts[j + 1]]``; ``sides`` marks each row."""
    best = NOTHING
    for j in range(len(starts) - 1):
        bad, good = _count_sides(sides, rows[starts[j] : starts[j + 1]])
        best = _better(best, stakes, bad, good, j, 0.0)
    return best


@kernel
def best_sparse(
    starts: np.ndarray,
    rows: np.ndarray,
    values: np.ndarray,
    sides: np.ndarray,
    stakes: Stakes,
    above: bool,
) -> Best:
    """As `best_binned`, for sparse columns whose non-zero cells are sorted, NaN last."""
    best = NOTHING
    for j in range(len(starts) - 1):
        at, end = starts[j], starts[j + 1]
        stored_bad, stored_good = _count_sides(sides, rows[at:end])
        zero_bad, zero_good = stakes[0] - stored_bad, stakes[1] - stored_good
        while end > at and np.isnan(values[end - 1]):
            end -= 1
        bad, good = _count_sides(sides, rows[end : starts[j + 1] if above else end])
        if above and bad + good == 0:
            continue
        while at < end or zero_bad + zero_good:
            before = bad + good
            if zero_bad + zero_good and (at == end or values[at] > 0):
                value, bad, good = 0.0, bad + zero_bad, good + zero_good
                zero_bad = zero_good = 0
            else:
                value = values[at]
                while at < end and values[at] == value:
                    bad += sides[rows[at]] == BAD
                    good += sides[rows[at]] == GOOD
                    at += 1
            if bad + good > before:
                best = _better(best, stakes, bad, good, j, value)
    return best
