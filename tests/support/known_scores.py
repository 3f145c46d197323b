"""Scores whose true AUC, Brier score and calibration error are known."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

# Each score, and the true share of positives among the rows that get it.
SCORES, RATES = np.array([0.05, 0.35, 0.65, 0.95]), np.array([0.25, 0.2, 0.8, 0.7])
CALIBRATION = np.abs(SCORES - RATES).mean()
BRIER = (RATES * (1 - SCORES) ** 2 + (1 - RATES) * SCORES**2).mean()
_PAIRS = np.outer(RATES, 1 - RATES) / RATES.sum() / (1 - RATES).sum()
AUC = np.tril(_PAIRS, -1).sum() + np.trace(_PAIRS) / 2


def graded(rng, n):
    grade = rng.integers(len(SCORES), size=n)
    return rng.random(n) < RATES[grade], SCORES[grade]


def normal(rng, positives, negatives, auc):
    is_positive = np.arange(positives + negatives) < positives
    return is_positive, rng.normal(size=len(is_positive)) + 2**0.5 * ndtri(auc) * is_positive


def risk_table(n=600, seed=0):
    """Two models' probabilities of ``y = "ill"``, of which ``new`` is calibrated."""
    rng = np.random.default_rng(seed)
    risk = rng.beta(0.8, 1.6, n).round(3)
    return pd.DataFrame(
        {
            "y": np.where(rng.random(n) < risk, "ill", "well"),
            "new": risk,
            "old": (risk / 2 + rng.random(n) / 2).round(2),
            "site": rng.choice(["north", "south"], n),
        }
    )
