"""Decide whether a version space shatters a tree of a given depth.

Each level of the search holds its version space as a small class of its own: only the
surviving hypotheses, and one of each group of points that agree or are opposite on them.
That makes deep levels cheap, and lets the memo recognise a class that it has met under
other names, such as a shifted copy. The stack is explicit, so the search can pause.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from riskcert._util.popcount import popcount
from riskcert.classes.dimensions._bits import (
    FULL,
    NO,
    ONE,
    PAUSED,
    YES,
    ZERO,
    U,
    hash_word,
    inlined,
    kernel,
    low_bits,
    lowest_bit,
    plan_squeeze,
    signed,
    squeeze,
)
from riskcert.classes.dimensions._memo import Table, recall, remember

Words = NDArray[np.uint64]
Counts = NDArray[np.int32]

# Fields of a level's state: its size, the point on trial, the label being tried there,
# whether the other label has passed, the node's place in the witness, and the numbers of
# ones that have proved too few and too many for a point.
_ROWS, _COLUMNS, _POINT, _LABEL, _SECOND, _NODE, _TOO_FEW, _TOO_MANY = range(8)
# With fewer rows a wrong choice of point is cheap, and the most even one rules out more.
_BISECTED_ROWS = 2**15
# Shallower questions are quicker to answer again than to look up.
_MEMO_DEPTH = 3


class Stack(NamedTuple):
    """Level 0 is the whole class, and level 1 the version space asked about."""

    whole: Words  # level 0's labels, which all searches share
    labels: Words  # level, then word * columns + column, so that loops over columns vectorise
    members: Counts  # level, row: its position in the whole class
    points: Counts  # level, column: its position in the whole class
    ones: Counts  # level, column: how many rows label it 1
    smaller: Counts  # level, column: the size of its smaller part, or 0 once ruled out
    hashes: Words  # level, column: its fingerprint
    masks: Words  # level, word: the rows that go on to the next level
    keys: Words  # level: 128 bits for its set of rows, then 128 for its table of labels
    state: NDArray[np.int64]
    top: NDArray[np.int64]
    scratch: Words
    seen: Counts


def new_stack(labels: Words, rows: int, mask: Words, depth: int) -> Stack:
    """Prepare to search the rows in ``mask``, given the labels as (word, column)."""
    (words, columns), levels = labels.shape, depth + 2
    stack = Stack(
        whole=labels.ravel(),
        labels=np.empty((levels, (words + 1) * columns), np.uint64),
        members=np.empty((levels, rows), np.int32),
        points=np.empty((levels, columns), np.int32),
        ones=np.empty((levels, columns), np.int32),
        smaller=np.empty((levels, columns), np.int32),
        hashes=np.empty((levels, columns), np.uint64),
        masks=np.empty((levels, words), np.uint64),
        keys=np.empty((levels, 4), np.uint64),
        state=np.zeros((levels, 8), np.int64),
        top=np.zeros(1, np.int64),
        scratch=np.empty((2, columns), np.uint64),
        seen=np.empty(4 * columns, np.int32),
    )
    stack.members[0], stack.points[0] = np.arange(rows), np.arange(columns)
    stack.masks[0] = mask
    stack.state[0, _ROWS], stack.state[0, _COLUMNS] = rows, columns
    return stack


@inlined
def _words(s: Stack, level: int) -> int:
    return (s.state[level, _ROWS] + 63) >> 6


@njit(inline="always")
def _word(s: Stack, level: int, word: int, columns: int) -> Words:
    labels = s.labels[level] if level else s.whole
    return labels[word * columns : (word + 1) * columns]


@inlined
def _keep_rows(s: Stack, level: int, row_keys: Words) -> None:
    """List the rows of the level below, and fingerprint them as a set (Zobrist hashing)."""
    above, below = s.members[level], s.members[level + 1]
    rows, key, check = 0, ZERO, ZERO
    for word in range(_words(s, level)):
        mask = s.masks[level, word]
        while mask:
            member = U(above[U(64 * word + lowest_bit(mask))])
            below[U(rows)] = member
            key ^= row_keys[member, 0]
            check ^= row_keys[member, 1]
            rows += 1
            mask &= mask - ONE
    s.state[level + 1, _ROWS] = rows
    s.keys[level + 1, 0], s.keys[level + 1, 1] = key, check


@inlined
def _most_even_split(s: Stack, level: int) -> int:
    """Count each column's ones among the masked rows; return the best smaller part."""
    columns, rows = s.state[level, _COLUMNS], s.state[level + 1, _ROWS]
    ones = s.ones[level + 1, :columns]
    for column in range(columns):
        ones[column] = 0
    for word in range(_words(s, level)):
        mask, labels = s.masks[level, word], _word(s, level, word, columns)
        if mask:
            for column in range(columns):
                ones[column] += popcount(labels[column] & mask)
    best = 0
    for column in range(columns):
        best = max(best, min(ones[column], rows - ones[column]))
    return best


@inlined
def _squeeze_rows(s: Stack, level: int) -> None:
    """Copy every column to the level below, without the rows outside the mask."""
    columns, filled = s.state[level, _COLUMNS], 0
    first = _word(s, level + 1, 0, columns)
    for column in range(columns):
        first[column] = ZERO
    for word in range(_words(s, level)):
        mask = s.masks[level, word]
        if not mask:
            continue
        moves, shift, labels = plan_squeeze(mask), U(filled & 63), _word(s, level, word, columns)
        into = _word(s, level + 1, filled >> 6, columns)
        spill = _word(s, level + 1, (filled >> 6) + 1, columns)
        for column in range(columns):
            kept = squeeze(labels[column] & mask, moves)
            into[column] |= kept << shift
            spill[column] = (kept >> ONE) >> (U(63) - shift)
        filled += popcount(mask)


@inlined
def _fingerprint_columns(s: Stack, level: int, columns: int) -> None:
    """Give each column 128 bits in the scratch rows, the same for it and its opposite."""
    rows, first = s.state[level, _ROWS], _word(s, level, 0, columns)
    keys, checks = s.scratch[0], s.scratch[1]
    for column in range(columns):
        keys[column] = checks[column] = ZERO
    for word in range(_words(s, level)):
        labels, valid = _word(s, level, word, columns), low_bits(rows - 64 * word)
        key_salt, check_salt = hash_word(U(2 * word + 1)), hash_word(U(2 * word + 2))
        for column in range(columns):
            plain = (labels[column] ^ (ZERO - (first[column] & ONE))) & valid
            keys[column] += hash_word(plain ^ key_salt)
            checks[column] += hash_word(plain + check_salt)


@inlined
def _merge_columns(s: Stack, level: int) -> None:
    """Drop constant and repeated columns, and fingerprint the table that is left."""
    rows, before = s.state[level, _ROWS], s.state[level - 1, _COLUMNS]
    _fingerprint_columns(s, level, before)
    keys, checks, ones, kept = s.scratch[0], s.scratch[1], s.ones[level], s.smaller[level]
    slots = 2
    while slots < 2 * before:
        slots *= 2
    for slot in range(slots):
        s.seen[slot] = -1
    columns, key, check = 0, hash_word(U(rows)), ZERO
    for column in range(before):
        if ones[column] == 0 or ones[column] == rows:
            continue
        slot = signed(keys[column] & U(slots - 1))
        while s.seen[slot] >= 0 and (
            keys[s.seen[slot]] != keys[column] or checks[s.seen[slot]] != checks[column]
        ):
            slot = (slot + 1) & (slots - 1)
        if s.seen[slot] < 0:
            s.seen[slot] = kept[columns] = column
            ones[columns], s.hashes[level, columns] = ones[column], keys[column]
            s.points[level, columns] = s.points[level - 1, column]
            key += hash_word(keys[column])
            check += hash_word(checks[column])
            columns += 1
    if columns < before:
        for word in range(_words(s, level)):
            wide, narrow = _word(s, level, word, before), _word(s, level, word, columns)
            for column in range(columns):
                narrow[column] = wide[U(kept[column])]
    for column in range(columns):
        s.smaller[level, column] = min(ones[column], rows - ones[column])
    s.state[level, _COLUMNS] = columns
    s.keys[level, 2], s.keys[level, 3] = key, check


@kernel
def _descend(s: Stack, level: int, depth: int, memo: Table, row_keys: Words, record: bool) -> int:
    """Answer for the masked rows at once, or build their level and return PAUSED."""
    if depth <= (0 if record else 1):
        return YES
    below = level + 1
    _keep_rows(s, level, row_keys)
    if depth >= _MEMO_DEPTH:
        lower, upper, _ = recall(memo, s.keys[below, 0], s.keys[below, 1])
        if upper < depth or (lower >= depth and not record):
            return YES if lower >= depth else NO
    if _most_even_split(s, level) < 1 << (depth - 1):
        return NO
    if depth == 2 and not record:
        return YES
    _squeeze_rows(s, level)
    _merge_columns(s, below)
    if depth >= _MEMO_DEPTH:
        lower, upper, point = recall(memo, s.keys[below, 2], s.keys[below, 3])
        if upper < depth or (lower >= depth and not record):
            remember(memo, s.keys[below, 0], s.keys[below, 1], depth, lower >= depth, point)
            return YES if lower >= depth else NO
        for column in range(s.state[below, _COLUMNS] if lower >= depth else 0):
            if s.hashes[below, column] == point:
                s.smaller[below, column] = s.state[below, _ROWS]  # Known to work: try it first.
    return PAUSED


@inlined
def _choose_point(s: Stack, level: int, depth: int, larger_first: bool) -> bool:
    """Take the most even split that is left, if both of its parts are large enough."""
    smaller = s.smaller[level, : s.state[level, _COLUMNS]]
    best = 0
    for column in range(len(smaller)):
        best = max(best, smaller[column])
    if best < 1 << (depth - 1):
        return False
    point = 0
    while smaller[point] != best:
        point += 1
    # The smaller part is the cheaper one and the likelier to fail, unless the larger just did.
    s.state[level, _LABEL] = (2 * s.ones[level, point] <= s.state[level, _ROWS]) != larger_first
    s.state[level, _POINT], s.state[level, _SECOND] = point, 0
    return True


@inlined
def _choose_between(s: Stack, level: int, depth: int) -> bool:
    """After a part has failed, take a point that gives its label many more rows.

    The next most even split is much like the last, and tends to fail like it. Bisecting on the
    number of ones reaches a good point in a few tries. It changes only the order of the search.
    """
    state, need = s.state[level], 1 << (depth - 1)
    ones, smaller = s.ones[level], s.smaller[level]
    if state[_LABEL]:
        state[_TOO_FEW] = max(state[_TOO_FEW], ones[state[_POINT]])
    else:
        state[_TOO_MANY] = min(state[_TOO_MANY], ones[state[_POINT]])
    point, nearest = -1, state[_TOO_MANY] - state[_TOO_FEW]
    for column in range(state[_COLUMNS]):
        distance = abs(2 * ones[column] - state[_TOO_FEW] - state[_TOO_MANY])
        if distance < nearest and smaller[column] >= need:
            point, nearest = column, distance
    if point >= 0:
        state[_POINT], state[_SECOND], state[_LABEL] = point, 0, 2 * ones[point] <= state[_ROWS]
    return point >= 0


@inlined
def _mask_part(s: Stack, level: int) -> None:
    rows, columns = s.state[level, _ROWS], s.state[level, _COLUMNS]
    flip = ZERO if s.state[level, _LABEL] else FULL
    for word in range(_words(s, level)):
        labels = s.labels[level, word * columns + s.state[level, _POINT]]
        s.masks[level, word] = (labels ^ flip) & low_bits(rows - 64 * word)


@inlined
def _rule_out_dominated(s: Stack, level: int) -> None:
    """The masked part failed, and so would any part inside it: drop the points that have one."""
    rows, columns = s.state[level, _ROWS], s.state[level, _COLUMNS]
    one_outside, zero_outside = s.scratch[0], s.scratch[1]
    for column in range(columns):
        one_outside[column] = zero_outside[column] = ZERO
    for word in range(_words(s, level)):
        outside = ~s.masks[level, word] & low_bits(rows - 64 * word)
        labels = _word(s, level, word, columns)
        for column in range(columns):
            one_outside[column] |= labels[column] & outside
            zero_outside[column] |= ~labels[column] & outside
    smaller = s.smaller[level]
    for column in range(columns):
        smaller[column] *= (one_outside[column] != ZERO) & (zero_outside[column] != ZERO)


@kernel
def search(s: Stack, goal: int, memo: Table, row_keys: Words, tree: Counts, work: int) -> int:
    """Work on for about ``work`` words. ``tree`` receives as many levels of witness as it holds."""
    level = s.top[0]
    while work > 0:
        work -= (_words(s, level) + 2) * (s.state[level, _COLUMNS] + 16)
        answer = _descend(s, level, goal - level, memo, row_keys, len(tree) >> level > 0)
        if answer == PAUSED:
            node = 2 * s.state[level, _NODE] + 1 + s.state[level, _LABEL] if level else 0
            level += 1
            s.state[level, _NODE] = node
            s.state[level, _TOO_FEW] = (1 << (goal - level)) - 1
            s.state[level, _TOO_MANY] = s.state[level, _ROWS] - s.state[level, _TOO_FEW]
            _choose_point(s, level, goal - level + 1, False)
        while answer != PAUSED:
            if level == 0:
                return answer
            depth, point = goal - level + 1, s.state[level, _POINT]
            if answer == YES and not s.state[level, _SECOND]:
                s.state[level, _SECOND], s.state[level, _LABEL] = 1, 1 - s.state[level, _LABEL]
                break
            if answer == NO:
                _rule_out_dominated(s, level)
                if s.state[level, _ROWS] >= _BISECTED_ROWS and _choose_between(s, level, depth):
                    break
                larger = 2 * s.state[level + 1, _ROWS] > s.state[level, _ROWS]
                if _choose_point(s, level, depth, larger):
                    break
            elif s.state[level, _NODE] < len(tree):
                tree[s.state[level, _NODE]] = s.points[level, point]
            for key in range(0, 4 if depth >= _MEMO_DEPTH else 0, 2):
                first, second = s.keys[level, key], s.keys[level, key + 1]
                remember(memo, first, second, depth, answer == YES, s.hashes[level, point])
            level -= 1
        _mask_part(s, level)
    s.top[0] = level
    return PAUSED
