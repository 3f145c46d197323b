"""Find the laxest threshold at which the error among the rows that it takes is guaranteed."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import rel_entr

from riskcert import bounds
from riskcert.auditing.threshold.pilot import Counts, ScoredRows, thresholds_to_try
from riskcert.auditing.threshold.point import LARGEST_SCORE
from riskcert.certificate import Claim
from riskcert.certificate.aims import Aim, pilot_size
from riskcert.certificate.evidence import after_search
from riskcert.certificate.records import Outlook, Search
from riskcert.certificate.shares import delta_for
from riskcert.certificate.theorems.searches import LEARN_THEN_TEST, laxest_passing

Mask = NDArray[np.bool_]

# Keeps this random stream apart from any other that starts from the same seed.
_PILOT_STREAM = 0x9170
# The observed curve has at most this many points, and none on fewer rows.
_POINTS, _FEWEST_SHOWN = 40, 10
# About this part of its delta reaches the threshold that a search ends on, if few can pass.
_USABLE = 0.25


@dataclass(frozen=True)
class Found:
    """The rule "take a row when score >= threshold". If no threshold passed, it takes none."""

    threshold: float
    claims: list[Claim]
    record: Search
    is_tested: Mask
    tried: int


def search_threshold(rows: ScoredRows, aim: Aim, delta: float, seed: int = 0) -> Found:
    """Search on i.i.d. rows, or groups numbered from 0, that the scores' model has not seen."""
    unit_of = np.arange(len(rows.scores)) if rows.groups is None else rows.groups
    units = int(unit_of.max(initial=-1)) + 1
    pilot = pilot_size(units)
    # RandomState keeps its stream in every NumPy release, so a replay sets the same rows aside.
    is_tested = np.random.RandomState([_PILOT_STREAM, seed]).permutation(units)[unit_of] >= pilot
    tested, ratio = rows.where(is_tested), (units - pilot) / max(pilot, 1)
    (metric, share), (other_metric, other_share) = aim.shares.items()
    spent = delta_for(delta, share)

    thresholds, weights = thresholds_to_try(
        rows.where(~is_tested), ratio, aim.most_error, spent, seed
    )
    taken, errors = (counts.tolist() for counts in tested.counts(thresholds, seed))
    tests = {"sizes_tried": taken, "errors_tried": errors, "weights_tried": weights}
    if (index := laxest_passing(taken, errors, weights, aim.most_error, spent)) is None:
        threshold, counted = LARGEST_SCORE, {"errors": 0, "n": 0}
    else:
        threshold, counted = float(thresholds[index]), {"errors": errors[index], "n": taken[index]}
    fields = counted | tests | {"most_error": aim.most_error, "threshold": threshold}
    own = Claim.prove(metric, LEARN_THEN_TEST.name, fields, delta=delta, share=share)

    # The share answered is of all rows, and the sensitivity of the positive ones.
    wanted = tested if aim.abstains else tested.where(~tested.wrong)
    proof = after_search(len(weights), wanted.scores < threshold, wanted.groups)
    other = Claim.prove(other_metric, *proof, delta=delta, share=other_share)

    shares, sizes, wrong = _curve(tested, wanted, seed)
    outlook = _outlook(sizes, wrong, aim.most_error, spent) if index is None else None
    record = Search(
        pilot=pilot,
        tested=units - pilot,
        shares=shares,
        errors=(wrong / sizes).round(6).tolist(),
        outlook=outlook,
    )
    return Found(threshold, [own, other], record, is_tested, len(weights))


def _curve(tested: ScoredRows, wanted: ScoredRows, seed: int) -> tuple[list[float], Counts, Counts]:
    """At falling thresholds: the share of the wanted rows taken, all units taken, and errors."""
    ordered = np.sort(wanted.scores)
    steps = min(_POINTS, len(ordered))
    thresholds = np.unique(ordered[np.arange(steps) * len(ordered) // max(steps, 1)])[::-1]
    taken, errors = tested.counts(thresholds, seed)
    shown, groups = taken >= _FEWEST_SHOWN, wanted.groups
    weights = None if groups is None else 1 / np.bincount(groups)[groups]
    shares = (np.average(wanted.scores >= each, weights=weights) for each in thresholds[shown])
    return [round(float(share), 6) for share in shares], taken[shown], errors[shown]


def _outlook(taken: Counts, errors: Counts, most_error: float, delta: float) -> Outlook:
    """Estimates from the rows that failed the tests. Nothing pays for them."""
    if not len(taken):
        return Outlook()
    usable, rates = _USABLE * delta, errors / taken
    best = float(bounds.clopper_pearson_array(errors, taken, usable).min())
    distance = rel_entr(rates, most_error) + rel_entr(1 - rates, 1 - most_error)
    evidence_now = float(np.max(taken * distance * (rates < most_error)))
    # What failed once by bad luck is likely to pass on half as many rows again.
    growth = max(-math.log(usable) / evidence_now, 1.5) if evidence_now > 1e-6 else None
    return Outlook(error=round(max(best, most_error), 6), growth=growth and round(growth, 2))
