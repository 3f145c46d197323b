"""The hold-out bounds for whole columns of claims."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from riskcert.bounds._checks import MAX_ROWS
from riskcert.bounds._rounding import MARGIN, NEARLY_ONE, TOLERANCE
from riskcert.bounds.binomial import bin_inv, scipy_reaches, scipy_root
from riskcert.bounds.kl import LEAST_MEAN, kl_start, kl_step

_MIXER = np.uint64(0x9E3779B97F4A7C15)


def clopper_pearson_array(errors: ArrayLike, n: ArrayLike, delta: ArrayLike) -> np.ndarray:
    """Apply `clopper_pearson` to arrays, which broadcast. An entry with n = 0 gives 1."""
    return _on_distinct(_binomial_bounds, errors, n, delta)


def chernoff_kl_array(emp: ArrayLike, n: ArrayLike, delta: ArrayLike) -> np.ndarray:
    """Apply `chernoff_kl` to arrays, which broadcast. An entry with n = 0 gives 1."""
    return _on_distinct(_kl_bounds, emp, n, delta)


def _on_distinct(
    bounds: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray], *arguments: ArrayLike
) -> np.ndarray:
    """Solve each distinct triple once: slices of one table repeat their counts heavily."""
    arrays = np.broadcast_arrays(*(np.asarray(given, dtype=np.float64) for given in arguments))
    columns = [array.ravel() for array in arrays]
    first, inverse = _distinct(columns)
    observed, n, delta = (column[first] for column in columns)
    _require("n", n, (n >= 0) & (n <= MAX_ROWS) & (n == np.floor(n)), "whole numbers of rows")
    _require("delta", delta, (delta > 0) & (delta < 1), "in (0, 1)")
    return bounds(observed, n, -np.log(delta))[inverse].reshape(arrays[0].shape)


def _distinct(columns: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Sort by a hash and merge equal neighbours, so that a collision costs only time."""
    key = np.zeros(len(columns[0]), dtype=np.uint64)
    for column in columns:
        key ^= column.view(np.uint64)
        key ^= key >> np.uint64(32)
        key *= _MIXER
    order = key.argsort()
    is_new = np.zeros(len(order), dtype=bool)
    is_new[:1] = True
    for column in columns:
        bits = column.view(np.uint64)[order]
        is_new[1:] |= bits[1:] != bits[:-1]
    inverse = np.empty_like(order)
    inverse[order] = is_new.cumsum() - 1
    return order[is_new], inverse


def _require(name: str, values: np.ndarray, valid: np.ndarray, wanted: str) -> None:
    if not valid.all():
        raise ValueError(f"{name} must be {wanted}, got {values[~valid][0]}.")


def _binomial_bounds(errors: np.ndarray, n: np.ndarray, x: np.ndarray) -> np.ndarray:
    is_count = (errors >= 0) & (errors <= n) & (errors == np.floor(errors))
    _require("errors", errors, is_count, "whole numbers from 0 to n")
    upper = np.ones(len(n))
    unsolved = errors < n
    quick = np.flatnonzero(unsolved & scipy_reaches(x))
    root, confirmed = scipy_root(errors[quick], n[quick], x[quick])
    upper[quick] = _as_risks(root)
    unsolved[quick[confirmed]] = False
    rest = (column[unsolved].tolist() for column in (errors, n, x))
    upper[unsolved] = list(map(bin_inv, *rest))
    return upper


def _kl_bounds(emp: np.ndarray, n: np.ndarray, x: np.ndarray) -> np.ndarray:
    _require("emp", emp, ((emp >= 0) & (emp <= 1)) | (n == 0), "between 0 and 1")
    q = np.where(n > 0, np.maximum(emp, LEAST_MEAN), 1.0)
    budget = x / np.maximum(n, 1)
    p = np.minimum(kl_start(q, budget, np), NEARLY_ONE)
    moving = np.flatnonzero(p > q * (1 + TOLERANCE))
    while len(moving):
        before = p[moving]
        p[moving] = kl_step(q[moving], budget[moving], before, np)
        moving = moving[p[moving] < before * (1 - TOLERANCE)]
    return _as_risks(p)


def _as_risks(values: np.ndarray) -> np.ndarray:
    return np.minimum(1.0, values * (1 + MARGIN))
