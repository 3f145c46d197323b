"""Compiled growth and descent of randomised trees, laid out as ``trees`` describes."""

import numpy as np

from riskcert._util.compiling import compiled

# Rows descend a tree side by side, so that the processor never waits on one row's next node.
_ABREAST = 16


@compiled(nogil=True)
def _draw(state: np.ndarray) -> float:
    """Step a SplitMix64 generator (Steele, Lea and Flood, 2014) for a number in [0, 1)."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = state[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return ((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53


@compiled(nogil=True)
def _random_cut(column: np.ndarray, rows: np.ndarray, state: np.ndarray) -> float:
    """Draw a cut between two different values of the rows; NaN if they are all equal."""
    first = column[rows[int(_draw(state) * len(rows))]]
    at = int(_draw(state) * len(rows))
    for _ in range(len(rows)):
        second = column[rows[at]]
        if second != first:
            return first + _draw(state) * (second - first)
        at = at + 1 if at + 1 < len(rows) else 0
    return np.nan


@compiled(nogil=True, fastmath={"reassoc", "contract"})
def _gain(
    values: np.ndarray, cut: float, moments: np.ndarray, totals: np.ndarray, ridge: float
) -> float:
    """Score a cut by the squared gradient sums over the curvature on each of its sides."""
    left_square = right_square = left = 0.0
    for output in range(len(totals)):
        moment = moments[output]
        left = 0.0
        for at in range(len(values)):
            left += moment[at] if values[at] <= cut else 0.0
        if output < len(totals) - 1:
            left_square += left * left
            right_square += (totals[output] - left) ** 2
    return left_square / (left + ridge) + right_square / (totals[-1] - left + ridge)


@compiled(nogil=True)
def grow(
    columns: np.ndarray,
    moments: np.ndarray,
    rows: np.ndarray,
    depth: int,
    tries: int,
    smallest: int,
    ridge: float,
    state: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Grow one tree on ``rows``, taking the best of ``tries`` random cuts at each node.

    ``moments`` has, for each row of the table, a target for each class and then a weight. A
    leaf holds the sum of its targets over ``ridge`` plus the sum of its weights: class shares
    for a forest, a Newton step for boosting. Nodes of fewer than ``smallest`` rows stay leaves.
    """
    width, outputs, room = len(columns), moments.shape[1], 2 * len(rows) + 1
    feature, child = np.empty(room, np.int32), np.empty(room, np.int32)
    cut, leaves = np.zeros(room), np.empty((len(rows) + 1, outputs - 1))
    spans = np.empty((room, 3), np.int64)
    local, totals = np.empty((outputs, len(rows))), np.empty(outputs)
    values, order = np.empty(len(rows)), np.arange(width)
    spans[0, 0], spans[0, 1], spans[0, 2] = 0, len(rows), 0
    node, nodes, leaf_count = 0, 1, 0
    while node < nodes:
        start, stop, level = spans[node, 0], spans[node, 1], spans[node, 2]
        here, mixed, used = rows[start:stop], False, 0
        for output in range(outputs):
            total, present = 0.0, False
            for at in range(len(here)):
                moment = moments[here[at], output]
                local[used, at] = moment
                total += moment
                present |= moment != 0.0
                mixed |= moment != local[used, 0]
            if output < outputs - 1:
                leaves[leaf_count, output] = total
            # Deep in a forest most classes are absent, and need not be summed for every cut.
            if present or output == outputs - 1:
                totals[used] = total
                used += 1
        feature[node], best, tried = -1, -1.0, 0
        if mixed and level < depth and len(here) >= smallest:
            for turn in range(max(width, tries)):
                slot = turn % width
                other = slot + int(_draw(state) * (width - slot))
                order[slot], order[other] = order[other], order[slot]
                column = columns[order[slot]]
                candidate = _random_cut(column, here, state)
                if np.isnan(candidate):
                    continue
                for at in range(len(here)):
                    values[at] = column[np.uint32(here[at])]
                gain = _gain(values[: len(here)], candidate, local, totals[:used], ridge)
                if gain > best:
                    feature[node], cut[node], best = order[slot], candidate, gain
                tried += 1
                if tried == tries:
                    break
        middle = 0
        if feature[node] >= 0:
            for at in range(len(here)):
                row = here[at]
                here[at], here[middle] = here[middle], row
                middle += columns[feature[node], row] <= cut[node]
        if 0 < middle < len(here):
            child[node] = nodes
            spans[nodes, 0], spans[nodes, 1] = start, start + middle
            spans[nodes + 1, 0], spans[nodes + 1, 1] = start + middle, stop
            spans[nodes, 2] = spans[nodes + 1, 2] = level + 1
            nodes += 2
        else:
            feature[node], child[node] = -1, leaf_count
            for output in range(outputs - 1):
                leaves[leaf_count, output] /= totals[used - 1] + ridge
            leaf_count += 1
        node += 1
    return (
        feature[:nodes].copy(),
        cut[:nodes].copy(),
        child[:nodes].copy(),
        leaves[:leaf_count].copy(),
    )


@compiled(nogil=True, boundscheck=True)
def add_leaves(
    table: np.ndarray,
    feature: np.ndarray,
    cut: np.ndarray,
    child: np.ndarray,
    leaves: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Add to each row's scores the values of the leaf that it reaches in one tree.

    The arrays may come from a damaged file, so indices are checked and the descent is finite.
    """
    # Unsigned indices spare the test for a negative one.
    nodes = np.empty(_ABREAST, np.uint32)
    for start in range(0, len(table), _ABREAST):
        block = table[start : start + _ABREAST]
        nodes[:] = 0
        for _ in range(len(feature)):
            moving = False
            for at in range(len(block)):
                node = nodes[at]
                column = feature[node]
                below = child[node] + (block[at, np.uint32(max(column, 0))] > cut[node])
                nodes[at] = np.uint32(below) if column >= 0 else node
                moving |= column >= 0
            if not moving:
                break
        for at in range(len(block)):
            leaf = np.uint32(child[nodes[at]])
            for output in range(scores.shape[1]):
                scores[start + at, output] += leaves[leaf, output]


@compiled(nogil=True)
def newton_moments(
    scores: np.ndarray, labels: np.ndarray, rows: np.ndarray, rate: float, moments: np.ndarray
) -> None:
    """Write, for the given rows, ``rate`` times the log loss's descent and then its curvature."""
    classes = scores.shape[1]
    for row in rows:
        top, total, square = -np.inf, 0.0, 0.0
        for label in range(classes):
            top = max(top, scores[row, label])
        for label in range(classes):
            moments[row, label] = np.exp(scores[row, label] - top)
            total += moments[row, label]
        for label in range(classes):
            chance = moments[row, label] / total
            square += chance * chance
            moments[row, label] = rate * ((label == labels[row]) - chance)
        moments[row, classes] = max(1 - square, 0.0)
