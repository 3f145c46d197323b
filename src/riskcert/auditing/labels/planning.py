"""How many rows a claim on labels needs. These are estimates, for a model that is guessed."""

import math

from riskcert import bounds
from riskcert.bounds.planning import rows_for_mean
from riskcert.certificate import Claim
from riskcert.certificate.label_pairs import Labels
from riskcert.certificate.metrics import F1, Metric


def plan_rates(
    metric: Metric, bound: float, expected: float, prevalence: float, power: float, delta: float
) -> int:
    """For two classes, and a sensitivity equal to the precision (F1) or to the specificity."""
    loss = 1 - expected
    if not (0 < bound < expected < 1 and 0 < prevalence < 1):
        raise ValueError(
            f"The expected {metric.title} must lie between the bound and 1, and the prevalence "
            "between 0 and 1, as in --f1 0.7 --expected 0.8 --prevalence 0.2."
        )
    if metric is F1 and prevalence * (1 + loss) > 1:
        raise ValueError("With so many positives, flagging every row has a higher F1 than that.")
    labels = Labels(names={True: "yes", False: "no"}, are_fixed=True, positive=True)

    def loss_bound(n: int, seen: float) -> float:
        positives = round(n * prevalence)
        negatives, missed = n - positives, round(seen * positives)
        alarms = min(missed, negatives) if metric is F1 else round(seen * negatives)
        pairs = {(True, True): positives - missed, (True, False): missed}
        pairs |= {(False, True): alarms, (False, False): negatives - alarms}
        return 1 - Claim.prove(metric.name, *labels.evidence(metric, pairs), delta=delta).lower

    spread = (1 + loss) / 2 if metric is F1 else 1 / (4 * (1 - prevalence))
    sd = math.sqrt(loss * expected * spread / prevalence)
    return rows_for_mean(loss_bound, 1 - bound, loss, sd, power)


def plan_cost(bound: float, expected: float, highest: float, power: float, delta: float) -> int:
    """For the costs that vary most: each answer is free, or costs the ``highest``."""
    if not 0 <= expected < bound < highest < math.inf:
        raise ValueError(
            "The bound on the cost must lie between the expected and the highest cost, as in "
            "--mean-cost 0.8 --expected 0.5 --highest-cost 10."
        )
    return bounds.plan_bound(bound / highest, expected / highest, power, delta).rows
