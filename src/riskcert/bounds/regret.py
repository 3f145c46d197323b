"""Mistakes and regret against a pool of experts. These are counts, not certificates."""

import math

from riskcert.bounds._checks import non_negative, positive, proper_rate, whole
from riskcert.bounds._rounding import round_up


def weighted_majority(best: float, experts: int, beta: float) -> float:
    """Bound the mistakes of the vote that multiplies wrong experts' weights by ``beta``.

    ``best`` is the best expert's number of mistakes (Littlestone and Warmuth, 1994).
    """
    beta = proper_rate("beta", beta)
    cost = _log_experts(experts) - non_negative("best", best) * math.log(beta)
    return round_up(cost / -math.log1p((beta - 1) / 2))


def hedge(rounds: int, experts: int, eta: float | None = None) -> float:
    """Bound the expected regret of exponential weights, for losses in [0, 1].

    Without ``eta`` the learning rate is the best one, sqrt(8 ln(experts) / rounds).
    """
    rounds, log_experts = whole("rounds", rounds), _log_experts(experts)
    if eta is None:
        return round_up(math.sqrt(rounds * log_experts / 2))
    eta = positive("eta", eta)
    return round_up(log_experts / eta + eta * rounds / 8)


def _log_experts(experts: int) -> float:
    return math.log(whole("experts", experts, least=1, most=math.inf))
