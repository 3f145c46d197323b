"""How many rows a claim on scores needs. These are estimates, for a model that is guessed."""

import math

import numpy as np
from scipy.special import ndtr, ndtri

from riskcert import bounds
from riskcert.bounds.planning import rows_for_mean
from riskcert.certificate import Claim
from riskcert.certificate.calibration import TENTHS
from riskcert.certificate.metrics import AUC
from riskcert.certificate.plans import FOR_BINS
from riskcert.certificate.ranking import Ranking
from riskcert.certificate.shares import check_delta

_MOST_RANKED = 5_000_000


def plan_auc(bound: float, expected: float, prevalence: float, power: float, delta: float) -> int:
    """For scores that are normal in each class, with one spread."""
    if not (0 < bound < expected < 1 and 0 < prevalence < 1):
        raise ValueError(
            "The expected AUC must lie between the bound and 1, and the prevalence between 0 and "
            "1, as in --auc 0.7 --expected 0.8 --prevalence 0.2."
        )

    def loss_bound(n: int, loss: float) -> float:
        if n > _MOST_RANKED:
            raise ValueError("That goal takes millions of rows. Choose a more modest one.")
        positives = round(n * prevalence)
        typical = Ranking(_normal(positives) + _shift(1 - loss), _normal(n - positives))
        return 1 - Claim.prove(AUC.name, *typical.evidence(), delta=delta).lower

    sd = np.std(ndtr(_normal(10_000) + _shift(expected))) / math.sqrt(prevalence * (1 - prevalence))
    return rows_for_mean(loss_bound, 1 - bound, 1 - expected, float(sd), power)


def plan_brier(bound: float, expected: float, power: float, delta: float) -> int:
    """For the calibrated model whose loss varies most: its answers are all equally sure."""
    if not (0 < expected < bound < 1 and expected < 0.25):
        raise ValueError(
            "The expected Brier score must be above 0, and below both the bound and 0.25, as in "
            "--brier 0.2 --expected 0.15."
        )
    doubt = (1 - math.sqrt(1 - 4 * expected)) / 2
    right, wrong = doubt**2, (1 - doubt) ** 2

    def loss_bound(n: int, loss: float) -> float:
        misses = min(n, math.ceil(n * (loss - right) / (wrong - right)))
        return bounds.gaffke([right, wrong], [n - max(misses, 0), max(misses, 0)], delta)

    return rows_for_mean(loss_bound, bound, expected, math.sqrt(expected - 4 * expected**2), power)


def plan_calibration(
    bound: float, expected: float, prevalence: float, power: float, delta: float
) -> int:
    """By the normal law, for rows that fill ten bins evenly. Chance alone adds to every bin."""
    if not (0 <= expected < bound < 1 and 0 < prevalence < 1 and 0 < power < 1):
        raise ValueError(
            "The expected calibration error must be from 0 to below the bound, and the prevalence "
            "and the power between 0 and 1, as in --calibration 0.05 --expected 0.01."
        )
    by_chance = math.sqrt(2 / math.pi * (len(TENTHS) + 1))
    margin = max(ndtri(power), 0) - ndtri(check_delta(delta) * float(1 - FOR_BINS))
    variance = prevalence * (1 - prevalence)
    return math.ceil(float(variance * ((by_chance + margin) / (bound - expected)) ** 2))


def _normal(n: int) -> np.ndarray:
    return np.asarray(ndtri((np.arange(n) + 0.5) / max(n, 1)))


def _shift(auc: float) -> float:
    return math.sqrt(2) * float(ndtri(np.clip(auc, 1e-12, 1 - 1e-12)))
