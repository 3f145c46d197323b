"""From losses to evidence for the theorem table, by way of integer sums.

Sums of floats depend on their order. Sums of integers do not, so a table gives one certificate
however it is cut into batches. Each rounding moves a loss by at most 2^-31, and the theorems allow
for four of them.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskcert.certificate.histograms import BITS, ONE, Histograms
from riskcert.certificate.theorems.base import Proof
from riskcert.certificate.theorems.held_out import AFTER_THRESHOLD, BINOMIAL, GAFFKE_AFTER_THRESHOLD
from riskcert.certificate.theorems.means import GAFFKE
from riskcert.certificate.theorems.scores import MOMENTS, ROUNDING, SCORES
from riskcert.certificate.theorems.searches import AFTER_SEARCH

# Each entry has one line per model, or a single line for all. ``n`` counts the rows.
Sums = Mapping[str, NDArray[Any]]
Evidence = dict[str, NDArray[Any]]
Groups = NDArray[np.intp] | None

# Products of two losses need a coarser grid, to stay exact in a matrix product.
_PAIR_BITS = 14
_PAIR_ONE = 1 << _PAIR_BITS
# With more rows the sums would overflow.
MOST_ROWS = 4_000_000_000
# Beyond both of these, a histogram for each model costs too much, and their moments serve.
_MOST_MODELS, _MOST_LOSSES = 32, 100_000

_AFTER_THRESHOLD = {BINOMIAL.name: AFTER_THRESHOLD.name, GAFFKE.name: GAFFKE_AFTER_THRESHOLD.name}


def evidence(losses: NDArray[Any], groups: Groups = None) -> Proof:
    """Give the theorem for one model's losses, and its fields. Rows or groups count equally."""
    sums: Sums = row_sums(losses[None])
    if groups is not None:
        sums = group_means({name: _added(line, groups) for name, (line,) in sums.items()})
    totals = {name: each.sum(axis=1, keepdims=True, dtype=np.int64) for name, each in sums.items()}
    return next(single_evidence(totals, histograms_of(sums)))


def after_threshold(candidates: int, losses: NDArray[Any], groups: Groups) -> Proof:
    """One of ``candidates`` rows or groups set the threshold, and is not among the losses."""
    theorem, fields = evidence(losses, groups)
    return _AFTER_THRESHOLD[theorem], fields | {"candidates": candidates}


def after_search(tried: int, losses: NDArray[Any], groups: Groups) -> Proof:
    """For a claim that holds whichever of the thresholds ``tried`` was picked."""
    theorem, fields = evidence(losses, groups)
    return AFTER_SEARCH[theorem].name, fields | {"tried": tried}


def single_evidence(totals: Sums, histograms: Histograms | None) -> Iterator[Proof]:
    """For each model, the theorem and fields of a claim on all the rows that were added up.

    On losses of 0 and 1 Gaffke's bound is the binomial one, so either may be cited.
    """
    theorem, columns = evidence_of(totals)
    for line in range(max(map(len, columns.values()))):
        fields = {name: column.item(line) for name, column in columns.items()}
        if theorem == BINOMIAL.name or histograms is None:
            yield theorem, fields
        else:
            fields.pop("fractional", None)
            yield GAFFKE.name, fields | histograms.fields(line)


def affords_histograms(models: int, units: int) -> bool:
    """Whether each model gets Gaffke's bound. The choice reads the shape alone."""
    return models <= _MOST_MODELS or models * units <= _MOST_LOSSES


def histograms_of(rows: Sums) -> Histograms:
    """The histograms of rows, or of groups' means, that have not been added up."""
    fixed = rows["total"] if "total" in rows else rows["errors"].astype(np.int64) * ONE
    return Histograms.of(fixed, None if rows["n"].all() else rows["n"] > 0, rows.get("fractional"))


def difference_sums(losses: NDArray[Any], counted: NDArray[np.bool_] | None, baseline: int) -> Sums:
    """`row_sums` of (1 + a model's loss - the baseline's) / 2, which is seldom 0 or 1."""
    halves = (1.0 + losses - losses[baseline]) / 2
    n = np.ones((1, losses.shape[1]), bool) if counted is None else np.atleast_2d(counted)
    return {"n": n.view(np.uint8)} | _moment_sums(np.rint(halves * n * ONE).astype(np.int64))


def row_sums(
    losses: NDArray[Any], counted: NDArray[np.bool_] | None = None
) -> dict[str, NDArray[Any]]:
    """What each row adds to the sums, from a line of losses per model and the rows that count."""
    rows = {"n": np.ones((1, losses.shape[1]), dtype=np.uint8)}
    if counted is not None:
        rows, losses = {"n": np.atleast_2d(counted).view(np.uint8)}, losses * counted
    if losses.dtype == bool:
        return rows | {"errors": losses.view(np.uint8)}
    fractional = (losses > 0) & (losses < 1)
    if not fractional.any():
        return rows | {"errors": losses.astype(np.uint8)}
    fixed = np.rint(losses * ONE).astype(np.int64)
    return rows | {"fractional": fractional.view(np.uint8)} | _moment_sums(fixed)


def group_means(groups: Sums) -> Sums:
    """Turn each group's sums into those of a single row, whose loss is the group's mean."""
    n = groups["n"]
    fixed = (_fixed(groups, "total") + n // 2) // np.maximum(n, 1)
    return {"n": (n > 0).view(np.uint8)} | _moment_sums(fixed)


def products(rows: Sums) -> NDArray[np.int64]:
    """For each two models, the sum over the rows of the product of their losses."""
    if "total" not in rows:
        # Single precision counts exactly up to 2^24, and a batch is shorter than that.
        wrong = rows["errors"].astype(np.float32)
        return (wrong @ wrong.T).astype(np.int64) * _PAIR_ONE**2
    coarse = np.rint(rows["total"] * (_PAIR_ONE / ONE))
    blocks = np.array_split(coarse, 1 + coarse.shape[1] // 2**24, axis=1)
    return np.sum([(block @ block.T).astype(np.int64) for block in blocks], axis=0)


def evidence_of(sums: Sums) -> tuple[str, Evidence]:
    """The theorem for these sums, and its fields with a line per model."""
    if "total" not in sums:
        errors, n = np.broadcast_arrays(sums["errors"], sums["n"])
        return BINOMIAL.name, {"errors": errors, "n": n}
    total, n = np.broadcast_arrays(_fixed(sums, "total") / ONE, sums["n"])
    rows = np.maximum(n, 1)
    variance = _widened(_fixed(sums, "squares") / ONE / rows - (total / rows) ** 2, ROUNDING)
    fields = {"total": total, "variance": variance, "n": n}
    if "fractional" not in sums:
        return MOMENTS.name, fields
    return SCORES.name, fields | {"fractional": sums["fractional"]}


def paired_evidence(overall: Sums, crossed: NDArray[np.int64]) -> tuple[str, Evidence]:
    """The same for each model (line) against each rival (column), from `products`."""
    own = np.diag(crossed)[:, None]
    if "total" not in overall:
        alone = (own - crossed) // _PAIR_ONE**2
        return BINOMIAL.name, {"errors": alone, "n": alone + alone.T}
    n, fixed = int(overall["n"][0, 0]), _fixed(overall, "total")
    gap = (fixed - fixed.T) / ONE
    # The loss of a comparison is (1 + own loss - rival's loss) / 2.
    square = _widened((own + own.T - 2 * crossed) / _PAIR_ONE**2 / n, 2 / _PAIR_ONE)
    variance = _widened((square - (gap / n) ** 2) / 4, ROUNDING)
    return MOMENTS.name, {"total": (n + gap) / 2, "variance": variance, "n": np.full(gap.shape, n)}


def _added(values: NDArray[Any], groups: NDArray[np.intp]) -> NDArray[np.int64]:
    sums = np.zeros(groups.max(initial=-1) + 1, dtype=np.int64)
    np.add.at(sums, groups, values.astype(np.int64))
    return sums[None]


def _moment_sums(fixed: NDArray[np.int64]) -> dict[str, NDArray[Any]]:
    return {"total": fixed, "squares": (fixed * fixed + (ONE - 1)) >> BITS}


def _fixed(sums: Sums, name: str) -> NDArray[np.int64]:
    """A sum in fixed point. Batches with only 0 and 1 keep a count of errors in its place."""
    return np.asarray(sums.get(name, 0) + sums.get("errors", 0) * ONE)


def _widened(mean_square: NDArray[np.float64], shift: float) -> NDArray[np.float64]:
    """The most that a mean square can be, if each value may be off by ``shift``."""
    return (np.sqrt(np.maximum(mean_square, 0) + 1e-15) + shift) ** 2
