"""How many rows a claim on a metric needs. That is an estimate, for a model that is guessed."""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

from riskcert import bounds
from riskcert.certificate.metrics.labels import Labels, Pairs
from riskcert.certificate.theorems import THEOREMS
from riskcert.certificate.theorems.base import Proof


class Plan(NamedTuple):
    """``rows`` takes the bound, the expected value, the power, delta and the ``guesses``.

    A guess with no default is needed. ``supposes`` ends the sentence on what was guessed.
    """

    rows: Callable[..., int]
    guesses: Mapping[str, float | None]
    supposes: str


def check_rate_guesses(name: str, bound: float, expected: float, prevalence: float) -> None:
    if not (0 < bound < expected < 1 and 0 < prevalence < 1):
        raise ValueError(
            "The expected value must lie between the bound and 1, and the prevalence between 0 "
            f"and 1, as in --{name} 0.7 --expected 0.8 --prevalence 0.2."
        )


def loss_bound(proof: Proof, delta: float) -> float:
    theorem = THEOREMS[proof[0]]
    arguments = theorem.arguments(proof[1])
    return theorem.upper(**arguments, delta=delta) if theorem.size(**arguments) else 1.0


def rows_for_two_classes(
    of_pairs: Callable[[Labels, Pairs], Proof],
    alarms: Callable[[float, int, int], int],
    spread: float,
    bound: float,
    expected: float,
    prevalence: float,
    power: float,
    delta: float,
) -> int:
    """A plan in which the positives are missed at the rate of the metric's loss.

    ``alarms`` takes that rate and the numbers of positives and negatives. The metric's variance is
    ``spread`` times that of the sensitivity.
    """
    labels = Labels(names={True: "yes", False: "no"}, are_fixed=True, positive=True)

    def bound_at(n: int, seen: float) -> float:
        positives = round(n * prevalence)
        missed, flagged = round(seen * positives), alarms(seen, positives, n - positives)
        pairs = {(True, True): positives - missed, (True, False): missed}
        pairs |= {(False, True): flagged, (False, False): n - positives - flagged}
        return loss_bound(of_pairs(labels, pairs), delta)

    sd = math.sqrt((1 - expected) * expected * spread / prevalence)
    return bounds.planning.rows_for_mean(bound_at, 1 - bound, 1 - expected, sd, power)
