"""Integer sums by the levels of a few columns. They merge exactly, in any order.

A *bucket* is one combination of levels.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcert.certificate.evidence import Sums
from riskcert.certificate.metrics import ERROR

_ALWAYS_DENSE, _DENSE_SPAN = 4096, 4


@dataclass(frozen=True, slots=True)
class Coded:
    """A column of text or of integers, as positions in its levels.

    The levels are a NumPy array or, for names that may run to millions, Arrow's text in pandas.
    """

    codes: NDArray[np.uint32]
    levels: Any

    @classmethod
    def of(cls, codes: NDArray[Any], texts: Any) -> Self:
        """Take positions in texts, or integers, that may repeat."""
        merged, levels = _factorize(np.array(texts, object) if isinstance(texts, list) else texts)
        return cls(merged.astype(np.uint32, copy=False)[codes], levels)

    @classmethod
    def joined(cls, parts: Sequence["Coded"]) -> Self:
        """Put columns end to end, each with levels of its own."""
        starts = np.cumsum([0, *(len(part.levels) for part in parts)]).tolist()
        codes = [part.codes + start for part, start in zip(parts, starts, strict=False)]
        if all(isinstance(part.levels, np.ndarray) for part in parts):
            return cls.of(np.concatenate(codes), np.concatenate([part.levels for part in parts]))
        texts = [pd.Series(part.levels).astype("string[pyarrow]") for part in parts]
        return cls.of(np.concatenate(codes), pd.concat(texts).array)

    def take(self, rows: NDArray[Any]) -> "Coded":
        return Coded(self.codes[rows], self.levels)


@dataclass(frozen=True, slots=True)
class Totals:
    """Rows, or sums of rows, with the level that each has in every key column.

    ``sums["n"]`` counts the rows. A sum that is absent is zero throughout.
    """

    keys: Mapping[Any, Coded]
    sums: Sums

    def __len__(self) -> int:
        return self.sums["n"].shape[1]

    def at(self, key: Any, level: Any) -> "Totals":
        """The rows that have this level of a key."""
        column = self.keys[key]
        return self.take(np.flatnonzero((column.levels == level)[column.codes]))

    def of(self, metric: str) -> "Totals":
        """The sums that `of_metric` named for this metric."""
        prefix = _prefix(metric)
        own = {
            name.removeprefix(prefix): sums
            for name, sums in self.sums.items()
            if name.startswith(prefix)
        }
        return Totals(self.keys, {name: sums for name, sums in own.items() if "/" not in name})

    def by(self, *names: Any) -> "Totals":
        """Add up the buckets that agree on these keys, leaving out the buckets with no rows."""
        if not names:
            totals = {
                name: values.sum(axis=1, keepdims=True, dtype=np.int64)
                for name, values in self.sums.items()
            }
            return Totals({}, totals)
        columns = [self.keys[name] for name in names]
        bucket, codes = _number_buckets(columns)
        sums = {name: _added(bucket, values, len(codes[0])) for name, values in self.sums.items()}
        keys = [Coded(code, column.levels) for code, column in zip(codes, columns, strict=True)]
        buckets = Totals(dict(zip(names, keys, strict=True)), sums)
        occurs = sums["n"].any(axis=0)
        return buckets if occurs.all() else buckets.take(np.flatnonzero(occurs))

    def take(self, buckets: NDArray[np.intp]) -> "Totals":
        return Totals(
            {name: column.take(buckets) for name, column in self.keys.items()},
            {name: values.take(buckets, axis=1) for name, values in self.sums.items()},
        )

    @classmethod
    def merged(cls, parts: Sequence["Totals"]) -> "Totals":
        keys = {name: Coded.joined([part.keys[name] for part in parts]) for name in parts[0].keys}
        return cls(keys, side_by_side(parts)).by(*keys)


def _factorize(values: Any) -> tuple[NDArray[Any], Any]:
    if values.dtype.kind != "i" or not len(values):
        return pd.factorize(values)
    low = int(values.min())
    if int(values.max()) - low > _DENSE_SPAN * len(values):
        return pd.factorize(values)
    # Serial numbers need no hash table, which slows as it outgrows the processor's cache.
    offsets = values.astype(np.int64, copy=False) - low
    occurs = np.zeros(offsets.max() + 1, dtype=bool)
    occurs[offsets] = True
    return (np.cumsum(occurs, dtype=np.uint32) - 1)[offsets], np.flatnonzero(occurs) + low


def of_metric(metric: str, sums: Sums) -> Sums:
    """Name a metric's sums, so that they can be added up beside the others'."""
    return {_prefix(metric) + name: values for name, values in sums.items()}


def _prefix(metric: str) -> str:
    return "" if metric == ERROR.name else f"{metric}/"


def side_by_side(parts: Sequence[Totals]) -> Sums:
    """The sums of several sets of buckets, end to end."""
    lines = {name: len(values) for part in parts for name, values in part.sums.items()}
    return {
        name: np.hstack(
            [part.sums.get(name, np.zeros((count, len(part)), np.int64)) for part in parts]
        )
        for name, count in lines.items()
    }


def _number_buckets(
    columns: Sequence[Coded],
) -> tuple[NDArray[np.uint32], list[NDArray[np.uint32]]]:
    """Give each row's bucket, and each bucket's code in every column."""
    sizes = tuple(max(len(column.levels), 1) for column in columns)
    if math.prod(sizes) <= max(len(columns[0].codes), _ALWAYS_DENSE):
        bucket = columns[0].codes
        for column, size in zip(columns[1:], sizes[1:], strict=True):
            bucket = bucket * size
            bucket += column.codes
        return bucket, _grid(sizes)
    sparse, span = np.zeros(len(columns[0].codes), dtype=np.int64), 1
    for column, size in zip(columns, sizes, strict=True):
        if span * size >= 2**63:
            sparse, span = pd.factorize(sparse)[0], len(sparse)
        sparse, span = sparse * size + column.codes, span * size
    sparse, distinct = pd.factorize(sparse)
    member = np.empty(len(distinct), dtype=np.intp)
    member[sparse] = np.arange(len(sparse))
    return sparse.astype(np.uint32), [column.codes[member] for column in columns]


@lru_cache(maxsize=8)
def _grid(sizes: tuple[int, ...]) -> list[NDArray[np.uint32]]:
    """Every combination of codes, the last column changing fastest."""
    codes, outer = [], 1
    for size in sizes:
        inner = math.prod(sizes) // (outer * size)
        codes.append(np.tile(np.arange(size, dtype=np.uint32).repeat(inner), outer))
        outer *= size
    return codes


def _added(bucket: NDArray[np.uint32], values: NDArray[Any], buckets: int) -> NDArray[np.int64]:
    # An audit with no slices, classes or groups never pays for loading the compiler.
    from riskcert.auditing._adding import add_by_bucket

    sums = np.zeros((len(values), buckets), dtype=np.int64)
    add_by_bucket(bucket, np.ascontiguousarray(values), sums)
    return sums
