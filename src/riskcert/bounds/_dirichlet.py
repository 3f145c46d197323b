"""Quantiles of Y = sum_j v_j D_j, for Dirichlet weights D with whole parameters a_j.

The values run from exactly 0 to exactly 1. With l_j = v_j - y, P(Y > y) is 1/pi times the
imaginary part of the integral of prod_j (1 - z l_j)^(-a_j) / z, along any path that rises from
between 0 and 1 / max l_j to infinity. Every pole is real, so the path may bend. A straight one
can pass through a million oscillations; ours follows the integrand downhill.
"""

import cmath
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.polynomial.legendre import leggauss
from scipy.special import ndtri_exp

from riskcert.bounds._rounding import NEARLY_ONE, TOLERANCE

# Each panel takes two Gauss-Legendre rules. The finer gives the sum, and their gap its error.
_FINE, _COARSE = leggauss(16), leggauss(12)
_NODES = (1 + np.concatenate([_FINE[0], _COARSE[0]])) / 2
_SUM = np.concatenate([_FINE[1], 0 * _COARSE[1]]) / 2
_GAP = np.concatenate([_FINE[1], -_COARSE[1]]) / 2
# Panels shrink by these factors until the error is small enough.
_STRIDES = (1, 1 / 2, 1 / 4, 1 / 8)
_MOST_TILT = math.pi / 6
_LOG_CUT_OFF = math.log(1e-17)
_MOST_RELATIVE_ERROR = 1e-7
# A series whose terms halve is exact to a float's precision after this many.
_TERMS = 56
# This is below ln(1/delta) for every float delta, and raising an x to it is safe.
_LEAST_X = 1e-16


class _Tail(NamedTuple):
    """-ln P(Y > y) less its error, the slope of that, and whether the error is negligible."""

    x: float
    slope: float
    precise: bool


class DirichletMean:
    """The law of Y. Quantiles that lie close together share the work of one integral."""

    def __init__(self, values: np.ndarray, counts: np.ndarray) -> None:
        self._values, self._counts = values, counts
        total = float(counts.sum())
        self._mean = float(counts @ values) / total
        self._spread = math.sqrt(counts @ (values - self._mean) ** 2 / total / (total + 1))
        self._integral: _Integral | None = None
        self._last_root = 0.0

    def quantile(self, x: float) -> float:
        """Return the least y, to 5e-12 of itself, at which P(Y > y) plus its error is <= exp(-x).

        Y is a projection of the uniform law on a simplex, so -ln P(Y > y) is convex, which suits
        Newton's method. A short step proves nothing where that curve is steep, so each step goes
        slightly too far, until the root is enclosed.
        """
        x, low, high = max(x, _LEAST_X), 0.0, 1.0
        normal = self._mean - self._spread * min(0.0, float(ndtri_exp(-x)))
        y = self._last_root or min(normal, (1 + self._mean) / 2)
        while high - low > 5 * TOLERANCE * high and low < NEARLY_ONE:
            y = min(y, NEARLY_ONE)
            if not low < y < high:
                y = (low + high) / 2
            tail = self._tail(y)
            low, high, nudge = (low, y, -TOLERANCE) if tail.x >= x else (y, high, TOLERANCE)
            y = (y + (x - tail.x) / tail.slope) * (1 + nudge) if tail.slope > 0 else high
        self._last_root = high
        return high

    def _tail(self, y: float) -> _Tail:
        if self._integral and self._integral.reaches(y) and (tail := self._integral.at(y)).precise:
            return tail
        for stride in _STRIDES:
            # The smaller of the two tails keeps its digits.
            side = 1 if y >= self._mean else -1
            self._integral = _Integral(self._values, self._counts, y, side, stride)
            if (tail := self._integral.at(y)).precise:
                break
        return tail


class _Integral:
    """The integral for P(Y > y), or on side -1 for P(Y < y), along a path chosen at one y.

    A change of variable shows that moving y by d only multiplies the integrand by (1 - z d)^n,
    where n + 1 is the sum of the counts. So a nearby y needs no further pass over the values.
    """

    def __init__(
        self, values: np.ndarray, counts: np.ndarray, y: float, side: int, stride: float
    ) -> None:
        gaps = side * (values - y)
        self._y, self._side, self._n, self._top = y, side, float(counts.sum()) - 1, gaps.max()
        self._c = c = _saddle(gaps, counts)
        self._log_scale = -float(counts @ np.log1p(-c * gaps)) - math.log(math.pi * c)
        # At z = c + w the integrand is its value at c times prod (1 - w rates)^(-orders).
        rates, orders = np.append(gaps / (1 - c * gaps), -1 / c), np.append(counts, 1.0)
        corners, self._log_rest = _path(rates, orders, stride)
        self._end = c + corners[-1]
        lengths = np.diff(corners)[:, None]
        w = corners[:-1, None] + lengths * _NODES
        self._z = c + w
        self._logs = np.log(lengths) + _log_product(w, rates, orders)

    def reaches(self, y: float) -> bool:
        """Say whether y is near enough for this path to be worth a try."""
        shift = self._side * (y - self._y)
        return shift < self._top and abs(shift) * self._n * self._c < 20

    @np.errstate(all="ignore")  # Too far from its own y the path overflows, and is turned down.
    def at(self, y: float) -> _Tail:
        shift = self._side * (y - self._y)
        move = -shift * self._z
        log_size, angle = _log1p(move.real, move.imag)
        terms = np.exp(self._logs + self._n * (log_size + 1j * angle))
        mass = float((terms @ _SUM).imag.sum())
        density = self._n * float((terms * self._z / (1 + move) @ _SUM).imag.sum())
        end = -shift * self._end
        log_rest = self._log_rest + (self._n + 2) * _log1p(end.real, end.imag)[0]
        error = float(abs(terms @ _GAP).sum() + np.exp(log_rest) / (1 - shift / self._top))
        if not (error < mass < math.inf and 0 < density < math.inf):
            return _Tail(0.0, 0.0, precise=False)
        precise = error <= min(_MOST_RELATIVE_ERROR * mass, TOLERANCE * y * density)
        if self._side == 1:
            return _Tail(-self._log_scale - math.log(mass + error), density / mass, precise)
        scale = math.exp(self._log_scale)
        below = scale * (mass - error)
        if below > 0.9:
            return _Tail(0.0, 0.0, precise=False)
        return _Tail(-math.log1p(-below), scale * density / (1 - below), precise)


def _saddle(gaps: np.ndarray, counts: np.ndarray) -> float:
    """Return a c near the integrand's minimum on (0, 1 / max gaps). Any c there is valid."""
    low, high = 0.0, 1 / float(gaps.max())
    drift, variance = float(counts @ gaps), float(counts @ gaps**2)
    c = (math.sqrt(drift**2 + 4 * variance) - drift) / (2 * variance)
    for _ in range(200):
        if not low < c < high * (1 - 1e-15):
            c = (low + high) / 2
        rates = gaps / (1 - c * gaps)
        slope, curvature = float(counts @ rates) - 1 / c, float(counts @ rates**2) + 1 / c**2
        if slope**2 < 1e-2 * curvature:
            return c
        low, high = (c, high) if slope < 0 else (low, c)
        c -= slope / curvature
    return low


def _path(rates: np.ndarray, orders: np.ndarray, stride: float) -> tuple[np.ndarray, float]:
    """Return the corners of a path from w = 0, and ln of a bound on the integral beyond its end.

    Straight up from the end no factor grows, and those of the poles on either side of the saddle
    each fall at least like their distance from the end over the height.
    """
    left, right = 1 / rates[-1], 1 / rates.max()
    log_width = -math.log(orders @ rates**2) / 2
    corners = [0j]
    while True:
        w = corners[-1]
        factors = 1 - w * rates
        if w:
            log_size = -orders @ _log1p(-w.real * rates, -w.imag * rates)[0]
            log_rest = float(log_size) + math.log(abs(w - left) * abs(w - right) / w.imag)
            if not log_rest > log_width + _LOG_CUT_OFF:
                return np.array(corners), log_rest
        pulls = rates / factors
        nearness = abs(pulls)
        length = stride / max(nearness.max(), math.sqrt(orders @ nearness**2) / 3)
        slope = complex(orders @ pulls)
        tilt = math.atan2(slope.real, slope.imag) if w else 0.0
        corners.append(w + 1j * cmath.rect(length, max(-_MOST_TILT, min(_MOST_TILT, tilt))))


def _log_product(w: np.ndarray, rates: np.ndarray, orders: np.ndarray) -> np.ndarray:
    """Return ln prod (1 - w rates)^(-orders) at each w. Far poles share one power series."""
    radius = abs(w).max()
    far = abs(rates) * radius < 1 / 2
    sums = orders[far] @ np.vander(rates[far] * radius, _TERMS + 1, increasing=True)[:, 1:]
    series = np.polyval([*(sums / np.arange(1, _TERMS + 1))[::-1], 0], w / radius)
    near = -rates[~far]
    log_size, angle = _log1p(w.real[..., None] * near, w.imag[..., None] * near)
    return series - log_size @ orders[~far] - 1j * (angle @ orders[~far])


def _log1p(real: Any, imag: Any) -> tuple[Any, Any]:
    """Return both parts of ln(1 + real + i imag). NumPy's complex log1p loses small arguments."""
    return np.log1p(real * (2 + real) + imag * imag) / 2, np.arctan2(imag, 1 + real)
