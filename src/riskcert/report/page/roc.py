"""The ROC band as points in a square of side 100, which the page's template draws."""

import numpy as np

from riskcert.certificate import Certificate
from riskcert.certificate.metrics import AUC, CUT_OFF_RATES
from riskcert.report.withholding import Withholding


def roc_band(certificate: Certificate) -> dict[str, str] | None:
    """The ``points`` of each SVG shape. ``guaranteed`` is at the chosen cut-off."""
    band = {f.metric: f for f in certificate.families if "threshold" in f.evidence and len(f)}
    if band.keys() != set(CUT_OFF_RATES):
        return None
    sensitivity, specificity = (band[rate] for rate in CUT_OFF_RATES)
    # Both rates are monotone, so between listed cut-offs each edge takes the outer step.
    worst = _staircase(1 - specificity.lower, sensitivity.lower, rises_first=False)
    best = _staircase(1 - specificity.upper, sensitivity.upper, rises_first=True)
    found, cleared = (certificate.claim(rate).lower for rate in CUT_OFF_RATES)
    seen = np.array([1 - specificity.observed, sensitivity.observed])
    # Each step of the observed curve is a count of rows.
    is_seen = np.isfinite(seen).all() and not Withholding(certificate).is_on
    has_own = certificate.select(AUC.name)
    return {
        "area": f"{_area(seen):.2f}" if is_seen and not has_own else "",
        "outline": points(np.hstack([worst, best[:, ::-1]])),
        "observed": points(seen) if is_seen else "",
        "guaranteed": points(np.array([[1 - cleared], [found]])),
    }


def _area(rates: np.ndarray) -> float:
    x, y = (np.array([0.0, *values[::-1], 1.0]) for values in rates)
    return float(np.diff(x) @ (y[1:] + y[:-1]) / 2)


def _staircase(x: np.ndarray, y: np.ndarray, rises_first: bool) -> np.ndarray:
    """Join points, given by rising cut-off, in steps from (0, 0) to (1, 1)."""
    x, y = (np.repeat([0.0, *values[::-1], 1.0], 2) for values in (x, y))
    return np.array([x[:-1], y[1:]] if rises_first else [x[1:], y[:-1]])


def points(rates: np.ndarray) -> str:
    """SVG counts downward. A class with no rows has no observed rate."""
    known = rates[:, np.isfinite(rates).all(axis=0)]
    return " ".join(f"{100 * x:.2f},{100 - 100 * y:.2f}" for x, y in known.T.tolist())
