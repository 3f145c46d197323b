"""Bounds for randomised predictors, majority votes, and models certified through another."""

import math

from riskcert.bounds._checks import between, non_negative, whole
from riskcert.bounds._rounding import as_risk
from riskcert.bounds.binomial import clopper_pearson
from riskcert.bounds.union import occam_kl


def pac_bayes_kl(emp: float, n: int, divergence: float, delta: float) -> float:
    """Bound the risk of drawing a predictor from Q afresh for each row (Seeger; Maurer, 2004).

    ``emp`` is the Q-average of the training loss, and ``divergence`` is KL(Q || P) for a fixed
    prior P. Holds for all Q at once.
    """
    log_moment = math.log(2 * math.sqrt(max(whole("n", n), 1)))
    return occam_kl(emp, n, non_negative("divergence", divergence) + log_moment, delta)


def vote_first_order(emp: float, n: int, divergence: float, delta: float) -> float:
    """Bound the error rate of a weighted plurality vote of bagged voters.

    ``emp`` is the weighted mean of their out-of-bag error rates, and n the smallest out-of-bag
    count. Bags are drawn independently of the data.
    """
    return min(1.0, 2 * pac_bayes_kl(emp, n, divergence, delta))


def vote_tandem(emp: float, n: int, divergence: float, delta: float) -> float:
    """Bound the same vote from how often two voters err together (Masegosa et al., 2020).

    ``emp`` is the weighted mean of that rate over all ordered pairs, on rows outside both bags,
    and n the smallest number of such rows.
    """
    return min(1.0, 4 * pac_bayes_kl(emp, n, 2 * non_negative("divergence", divergence), delta))


def surrogate(surrogate_bound: float, disagreements: int, m: int, delta: float) -> float:
    """Bound a classifier's error rate by a certified one's, plus how often the two disagree.

    The m unlabelled rows had no part in either model. The result fails with probability
    ``delta`` plus that of ``surrogate_bound`` (Bazinet, Zantedeschi and Germain).
    """
    m = whole("m", m)
    gap = clopper_pearson(whole("disagreements", disagreements, most=m), m, delta)
    return as_risk(between("surrogate_bound", surrogate_bound) + gap)
