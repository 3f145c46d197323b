"""The compiled solver of linear machines on sparse rows."""

import numpy as np

from riskcert._util.compiling import compiled

# The square of the constant feature that stands for the intercept.
_INTERCEPT = 0.1


@compiled(nogil=True)
def descend(
    ends: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    lengths: np.ndarray,
    scales: np.ndarray,
    targets: np.ndarray,
    order: np.ndarray,
    ridge: float,
    hinge: bool,
) -> np.ndarray:
    """Visit rows in ``order`` by dual coordinate descent (Hsieh and others, 2008), for all targets.

    A feature is a value times its column's scale over its row's length. The loss is squared, or
    with ``hinge`` the squared hinge. The result multiplies a value over its row's length, and its
    last row is the intercept.
    """
    count = targets.shape[1]
    slopes = np.zeros((len(scales) + 1, count), np.float32)
    duals = np.zeros(targets.shape, np.float32)
    sums, squares = np.zeros(count, np.float32), scales * scales
    for row in order:
        sums[:] = 0
        curvature, length = 0.0, lengths[row]
        for at in range(ends[row], ends[row + 1]):
            value, column = values[at], columns[at]
            curvature += value * value * squares[column]
            for target in range(count):
                sums[target] += value * slopes[column, target]
        curvature = curvature / length**2 + _INTERCEPT + ridge
        for target in range(count):
            wanted, dual = targets[row, target], duals[row, target]
            gap = wanted - sums[target] / length - slopes[-1, target] - ridge * dual
            step = gap / curvature
            if hinge and wanted * (dual + step) < 0:
                step = -dual
            if step != 0:
                duals[row, target] += step
                slopes[-1, target] += _INTERCEPT * step
                pull = np.float32(step / length)
                for at in range(ends[row], ends[row + 1]):
                    slopes[columns[at], target] += pull * values[at] * squares[columns[at]]
    return slopes
