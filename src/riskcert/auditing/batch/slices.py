"""Slice columns, the partitions that they make, and the buckets of all partitions in one table."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate, combinations

import numpy as np
import pandas as pd

from riskcert._util.progress import track
from riskcert.auditing.batch.ranges import range_names, read_ranges
from riskcert.auditing.totals import Coded, Totals, side_by_side
from riskcert.certificate import Slicing
from riskcert.tabular.cells import as_numbers
from riskcert.tabular.values import check_names, read_values, short_names

MISSING_LEVEL = "(missing)"
MOST_LEVELS = 10_000
# A column with more distinct non-integers than this is a measurement, which needs cut points.
MOST_MEASUREMENTS = 100
MOST_GAP_LEVELS = 60
MOST_PARTITIONS = 50_000
MOST_CLAIMS = 5_000_000
_ROWS_A_BUCKET = 4
_FEW_PASSES = 200


@dataclass(frozen=True, slots=True)
class Partitions:
    """Every combination of up to ``depth`` slice columns.

    Their buckets share one table, keyed by "partition" and by a level for each place 0, 1, 2.
    """

    columns: tuple[str, ...]
    depth: int
    cuts: Mapping[str, Sequence[float]]

    @classmethod
    def of(
        cls, columns: Sequence[str], depth: int, cuts: Mapping[str, Sequence[float]]
    ) -> "Partitions":
        count = sum(math.comb(len(columns), size) for size in range(1, depth + 1))
        if count > MOST_PARTITIONS:
            raise ValueError(
                f"{len(columns):,} slice columns at depth {depth} make {count:,} combinations, and "
                f"the limit is {MOST_PARTITIONS:,}. Use fewer columns or a smaller depth."
            )
        return cls(tuple(columns), min(depth, len(columns)), cuts)

    @property
    def members(self) -> list[tuple[int, ...]]:
        positions, sizes = range(len(self.columns)), range(1, self.depth + 1)
        return [member for size in sizes for member in combinations(positions, size)]

    def read(self, frame: pd.DataFrame, place: Callable[[int], str]) -> dict[int, Coded]:
        """Each row's level in each slice column, keyed by the column's position."""
        return dict(enumerate(self._read(name, frame[name], place) for name in self.columns))

    def count(self, rows: Totals) -> Totals:
        """The table for rows that are keyed as `read` gives them."""
        members = defaultdict(list)
        block = self._blocks(rows)
        for member in self.members:
            members[frozenset(block[column] for column in member)].append(member)

        def buckets() -> Iterator[Totals]:
            for blocks in track(members, "Slicing") if len(members) > _FEW_PASSES else members:
                # One pass over the rows serves every partition that lies within these blocks.
                columns = [column for column in rows.keys if block[column] in blocks]
                fewer = rows.by(*columns) if len(members[blocks]) > 1 else rows
                yield from (fewer.by(*member) for member in members[blocks])

        return self.table(buckets())

    def table(self, buckets_of_each: Iterable[Totals]) -> Totals:
        """Put the buckets of all partitions into one table."""
        parts, claims = [], 0
        for part in buckets_of_each:
            parts.append(part)
            claims += len(part) * max(map(len, part.sums.values()))
            check_claims(claims)
        levels = {column: key.levels for part in parts for column, key in part.keys.items()}
        starts = dict(zip(levels, accumulate(map(len, levels.values()), initial=1), strict=False))
        sizes = list(map(len, parts))
        codes = np.zeros((self.depth, sum(sizes)), dtype=np.uint32)
        for part, end in zip(parts, accumulate(sizes), strict=True):
            for line, (column, key) in zip(codes, part.keys.items(), strict=False):
                line[end - len(part) : end] = key.codes + starts[column]
        texts = np.concatenate([np.array([""], dtype=object), *levels.values()])
        places = {place: Coded.of(line, texts) for place, line in enumerate(codes)}
        number = {member: index for index, member in enumerate(self.members)}
        numbers = np.array([number[tuple(part.keys)] for part in parts], dtype=np.uint32)
        partition = Coded(np.repeat(numbers, sizes), np.arange(len(parts), dtype=object))
        return Totals({"partition": partition, **places}, side_by_side(parts))

    def arrange(self, table: Totals, accept: Collection[str]) -> tuple[Slicing, Totals]:
        """Put a table's buckets in their one reading order, and say which slice each is."""
        members = self.members
        numbers = table.keys["partition"]
        partition = numbers.levels.astype(np.int64)[numbers.codes]
        first = table.keys[0]
        levels = [
            self.ordered(name, first.levels[first.codes[partition == position]].tolist(), accept)
            for position, name in enumerate(self.columns)
        ]
        position_of = [{name: index for index, name in enumerate(names)} for names in levels]
        bucket = np.full((len(table), self.depth), -1)
        for place in range(self.depth):
            key = table.keys[place]
            columns = np.array([(*member, -1, -1)[place] for member in members])[partition]
            used = np.flatnonzero(columns >= 0)
            pair, pairs = pd.factorize(columns[used] * len(key.levels) + key.codes[used])
            found = (divmod(number, len(key.levels)) for number in pairs.tolist())
            positions = [position_of[column][key.levels[code]] for column, code in found]
            bucket[used, place] = np.array(positions)[pair]
        order = np.lexsort((*bucket.T[::-1], partition))
        # Each depth gets the same part of delta, so that deep slices do not starve plain ones.
        weights = [Fraction(1, self.depth * math.comb(len(levels), len(m))) for m in members]
        slicing = Slicing(
            columns=self.columns,
            levels=tuple(tuple(short_names(values)) for values in levels),
            partitions=tuple(members),
            weights=tuple(weights),
            partition=partition[order],
            cell=bucket[order],
        )
        return slicing, table.take(order)

    def _blocks(self, rows: Totals) -> list[int]:
        """Pack columns into blocks, of which any ``depth`` make far fewer buckets than rows."""
        sizes = [len(column.levels) for column in rows.keys.values()]
        most_buckets = len(rows) / _ROWS_A_BUCKET
        room = math.inf if math.prod(sizes) <= most_buckets else most_buckets ** (1 / self.depth)
        blocks, block, buckets = [], 0, 1
        for size in sizes:
            block, buckets = (
                (block, buckets * size) if buckets * size <= room else (block + 1, size)
            )
            blocks.append(block)
        return blocks

    def _read(self, name: str, buckets: pd.Series, place: Callable[[int], str]) -> Coded:
        if name in self.cuts:
            names = [*range_names(self.cuts[name]), MISSING_LEVEL]
            return Coded.of(read_ranges(buckets, self.cuts[name], place), names)
        codes, values = read_values(buckets)
        _check_levels(name, values)
        return Coded.of(codes, [value or MISSING_LEVEL for value in values])

    def ordered(self, name: str, levels: list[str], accept: Collection[str]) -> tuple[str, ...]:
        if name in self.cuts:
            if levels == [MISSING_LEVEL]:
                raise ValueError(f"Column {name!r} has cut points but no numbers; drop the cuts.")
            names = [*range_names(self.cuts[name]), MISSING_LEVEL]
            return tuple(level for level in names if level in levels)
        _check_levels(name, levels)
        check_names(sorted(levels), name, accept)
        return in_reading_order(levels)


def in_reading_order(levels: Sequence[str]) -> tuple[str, ...]:
    """Numbers by size, then words by the alphabet."""
    words = sorted(levels, key=lambda level: (level == MISSING_LEVEL, level))
    return tuple(words[index] for index in np.argsort(as_numbers(words), kind="stable"))


def check_claims(count: int) -> None:
    if count > MOST_CLAIMS:
        raise ValueError(
            f"The slices times the models make more than {MOST_CLAIMS:,} claims, which is the "
            "limit. Use fewer slice columns, fewer models or a smaller depth."
        )


def _check_levels(name: str, levels: Sequence[str]) -> None:
    if len(levels) <= MOST_MEASUREMENTS:
        return
    if len(levels) > MOST_LEVELS:
        problem = f"more than {MOST_LEVELS:,} levels"
    elif np.count_nonzero(np.modf(as_numbers(levels))[0] ** 2 > 0) > MOST_MEASUREMENTS:
        problem = f"more than {MOST_MEASUREMENTS} different measurements"
    else:
        return
    raise ValueError(
        f"The slice column {name!r} has {problem}. If it holds numbers, give cut points, chosen "
        "without looking at these rows: --slice COLUMN:40,60 (cuts= in Python)."
    )
