"""Bounds for every member of a fixed class, from the Rademacher complexity of its losses.

Losses lie in [0, 1]. The complexity is E sup (1/n) sum s_i loss_i, with no absolute value and no
factor 2. ``mcera`` is the mean of that supremum, with losses centred by 1/2, over ``draws`` sign
vectors; each supremum must be exact or an upper bound.
"""

import math

from riskcert.bounds._checks import between, log_inverse, non_negative, positive, whole
from riskcert.bounds._rounding import as_risk, per_row, round_up
from riskcert.bounds.concentration import bernstein_gap, deviation


def rademacher_expected(emp: float, n: int, rad: float, delta: float) -> float:
    """Bound the risk given ``rad`` >= the expected complexity, which no sample can supply."""
    gap = deviation(log_inverse(delta), whole("n", n))
    return as_risk(between("emp", emp) + 2 * non_negative("rad", rad) + gap)


def rademacher_classical(emp: float, n: int, rad: float, delta: float) -> float:
    """Bound the risk given ``rad`` >= the complexity on the sample, in the textbook form."""
    gap = 3 * deviation(math.log(2) + log_inverse(delta), whole("n", n))
    return as_risk(between("emp", emp) + 2 * non_negative("rad", rad) + gap)


def rademacher_as_stated(emp: float, n: int, rad: float, delta: float) -> float:
    """Bound as `rademacher_classical`, with the looser constant printed in Tolstikhin's notes."""
    gap = 3 * deviation(2 * (math.log(2) + log_inverse(delta)), whole("n", n))
    return as_risk(between("emp", emp) + 2 * non_negative("rad", rad) + gap)


def rademacher_empirical(emp: float, n: int, rad: float, delta: float) -> float:
    """Bound the risk given ``rad`` >= the complexity on the sample, or ``rad`` = mcera.

    Decide beforehand which of the two it is. An mcera may be negative.
    """
    gap = 3 * deviation(log_inverse(delta), whole("n", n))
    # Rounded before a negative term can cancel its leading digits.
    return as_risk(round_up(between("emp", emp) + gap) + 2 * between("rad", rad, -0.5, math.inf))


def rademacher_mcera(emp: float, n: int, mcera: float, draws: int, delta: float) -> float:
    """Bound the risk from a Monte-Carlo complexity: best for many draws and a small class.

    One-sided form of the bound of MCRapper (Pellegrina, Cousins, Vandin and Riondato, 2020).
    """
    n, x = whole("n", n), math.log(3) + log_inverse(delta)
    return as_risk(between("emp", emp) + 2 * _expected(mcera, n, draws, x) + deviation(x, n))


def rademacher_bousquet(
    emp: float, n: int, mcera: float, draws: int, variance: float, delta: float
) -> float:
    """Bound as `rademacher_mcera`, given a proven bound on the loss variance of every member.

    Uses Bousquet's inequality (2002).
    """
    n, x = whole("n", n), math.log(3) + log_inverse(delta)
    rad = _expected(mcera, n, draws, x)
    gap = bernstein_gap(non_negative("variance", variance) + 4 * rad, per_row(x, n))
    return as_risk(between("emp", emp) + 2 * rad + gap)


def massart(n: int, count: int) -> float:
    """Bound the complexity of a class with at most ``count`` loss vectors on the n rows."""
    log_count = math.log(whole("count", count, least=1, most=math.inf))
    return as_risk(deviation(log_count, whole("n", n)))


def margin(emp: float, n: int, norm: float, trace: float, gamma: float, delta: float) -> float:
    """Bound the error rate of a kernel classifier from its mean ramp loss at margin ``gamma``.

    ``norm`` bounds the weights, ``trace`` is that of the kernel matrix, and the kernel and the
    ratio norm / gamma are fixed beforehand. An intercept counts in both norm and trace.
    """
    reach = between("norm", norm, most=1e150) * math.sqrt(between("trace", trace, most=1e300))
    rad = per_row(reach / positive("gamma", gamma), whole("n", n))
    return rademacher_empirical(emp, n, rad, delta)


def _expected(mcera: float, n: int, draws: int, x: float) -> float:
    """Bound the expected complexity, by two events of probability exp(-x) each."""
    noise = deviation(x, n * whole("draws", draws, least=1))
    on_sample = max(0.0, between("mcera", mcera, -0.5, math.inf) + noise)
    budget = per_row(x, n)
    return on_sample + (budget + math.sqrt(budget * (budget + 4 * on_sample))) / 2
