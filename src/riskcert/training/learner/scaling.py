"""Put numeric columns on one scale, drawing in long tails."""

import numpy as np

# A bend must raise the mean log likelihood by this much, or straight-line relations are kept.
_WORTHWHILE = 0.05
_STRAIGHT = 1e3
_FARTHEST = 8.0


class Scaling:
    """Standardise ``asinh((x - centre) / scale)``, with the bend that looks the most Gaussian.

    The curve is straight near its centre and logarithmic far from it. Centred on a column's end
    it mends skew; centred on the median it mends outliers. Missing values stay missing.
    """

    def __init__(self, numbers: np.ndarray) -> None:
        curves = [_best_curve(column[~np.isnan(column)]) for column in numbers.T]
        self.centre, self.scale, self.mean, self.spread = np.reshape(curves, (-1, 4)).T.copy()

    def __call__(self, numbers: np.ndarray) -> np.ndarray:
        scaled = (np.arcsinh((numbers - self.centre) / self.scale) - self.mean) / self.spread
        # Far values keep their order for the trees, but cannot swamp a distance.
        beyond = np.maximum(np.abs(scaled) - _FARTHEST, 0)
        return np.clip(scaled, -_FARTHEST, _FARTHEST) + np.sign(scaled) * np.log1p(np.log1p(beyond))


def _best_curve(values: np.ndarray) -> tuple[float, float, float, float]:
    """Give the centre and scale of the curve, and the mean and spread of what it returns."""
    if not len(values) or np.ptp(values) < 1e-200:
        return (values[0] if len(values) else 0.0), 1.0, 0.0, 1.0
    values = np.sort(values)
    low, middle, high = values[0], values[len(values) // 2], values[-1]
    gaps = np.abs(values - middle)
    usual = max(float(np.median(gaps[gaps > 0])), 1e-200)
    centres = np.array([middle, middle, middle, low, low, high, high])
    scales = np.array([_STRAIGHT * (high - low), *(usual * np.array([1.5, 5, 0.5, 3, 0.5, 3]))])
    ratios = (values - centres[:, None]) / scales[:, None]
    bent = np.arcsinh(ratios)
    spreads = bent.std(axis=1)
    likelihood = -np.log(spreads) - np.log(scales) - np.log(np.hypot(1, ratios)).mean(axis=1)
    likelihood[0] += _WORTHWHILE
    best = int(likelihood.argmax())
    if np.count_nonzero(np.diff(values)) == 1:
        # Two values are two levels, and lie as far apart as any other two.
        return low, scales[0], 0.0, 1 / _STRAIGHT / 2**0.5
    return centres[best], scales[best], bent[best].mean(), spreads[best]
