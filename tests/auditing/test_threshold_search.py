"""A threshold for a largest error or a precision, against a truth that is known."""

import json
from fractions import Fraction

import numpy as np
import pytest
from scipy.stats import binom

from riskcert import Certificate, CertificateError, choose_threshold
from riskcert.auditing import TargetMissedWarning
from riskcert.auditing.threshold.pilot import ScoredRows
from riskcert.auditing.threshold.search import search_threshold
from riskcert.certificate import Claim
from riskcert.certificate.aims import Aim
from riskcert.certificate.theorems.searches import laxest_passing
from riskcert.report.summary import summary

LEVELS = np.arange(200)
# The chance of an error at each of the equally likely scores, the surest first.
SHAPES = {
    "rising": (LEVELS / 200) ** 3 / 2,
    "just too high": np.full(200, 0.101),
    "worst when surest": np.select([LEVELS < 20, LEVELS < 140], [0.25, 0.02], 0.5),
    "three ties": np.array([0.02, 0.185, 0.3]),
}


def draw(chances, rows, seed):
    generator = np.random.default_rng(seed)
    level = generator.integers(len(chances), size=rows)
    return ScoredRows(-level.astype(float), generator.random(rows) < chances[level], None)


def truth(chances, threshold):
    """The true share answered, and the true error among the answers."""
    taken = chances[-np.arange(len(chances)) >= threshold]
    return len(taken) / len(chances), taken.mean() if len(taken) else 0.0


def too_often(failures, delta):
    return binom.sf(sum(failures) - 1, len(failures), delta) < 0.001


@pytest.mark.parametrize("shape", SHAPES)
def test_both_claims_hold_and_much_is_answered(shape):
    failures, answered = [], []
    for seed in range(80):
        found = search_threshold(draw(SHAPES[shape], 1000, seed), Aim("max_error", 0.1), 0.1)
        share, error = truth(SHAPES[shape], found.threshold)
        failures.append(error > found.claims[0].upper or share < found.claims[1].lower)
        answered.append(share)
    assert not too_often(failures, 0.1)
    least = {"rising": 0.8, "just too high": 0, "worst when surest": 0.55, "three ties": 0.3}
    assert np.mean(answered) >= least[shape]


def test_a_leaky_twin_that_gives_every_threshold_all_of_delta_fails():
    chances, failures = SHAPES["just too high"], []
    for seed in range(80):
        taken, errors = draw(chances, 1000, seed).counts(-LEVELS.astype(float), 0)
        failures.append((binom.cdf(errors, taken, 0.1) <= 0.1).any())
    assert too_often(failures, 0.1)


def test_copies_within_a_group_count_once_and_fool_a_twin_that_counts_rows():
    failures = {True: [], False: []}
    for seed in range(50):
        rows, groups = draw(SHAPES["just too high"], 150, seed), np.repeat(np.arange(150), 20)
        for grouped, failed in failures.items():
            copies = ScoredRows(
                rows.scores[groups], rows.wrong[groups], groups if grouped else None
            )
            failed.append(search_threshold(copies, Aim("max_error", 0.1), 0.1).claims[0].n > 0)
    assert not too_often(failures[True], 0.1)
    assert too_often(failures[False], 0.1)


def test_weight_is_handed_on_only_by_a_test_that_passes():
    # No error in 59 rows passes at all of delta, and in 72 rows at half of it.
    assert laxest_passing([72, 59], [0, 0], [5000, 5000], 0.05, 0.05) == 1
    assert laxest_passing([71, 59], [0, 0], [5000, 5000], 0.05, 0.05) is None
    assert laxest_passing([71, 72, 99], [0, 0, 9], [5000, 5000, 0], 0.05, 0.05) == 1
    with pytest.raises(ValueError, match="weights"):
        laxest_passing([99, 99], [0, 0], [5001, 5000], 0.05, 0.05)


def test_the_tested_rows_have_no_say_in_what_is_tried():
    rows, aim = draw(SHAPES["rising"], 2000, 0), Aim("max_error", 0.05)
    first = search_threshold(rows, aim, 0.05)
    moved = np.where(first.is_tested, rows.scores - 1000, rows.scores)
    second = search_threshold(ScoredRows(moved, rows.wrong | first.is_tested, None), aim, 0.05)
    before, after = (found.claims[0].evidence for found in (first, second))
    assert before["weights_tried"] == after["weights_tried"]
    assert min(before["sizes_tried"]) > 0 == max(after["sizes_tried"])


@pytest.mark.parametrize("sign", [1, -1])
def test_a_sorted_table_gives_a_precision_whichever_way_the_scores_run(sign):
    rows = draw(SHAPES["rising"], 3000, 1)
    order = np.lexsort([rows.scores, rows.wrong])
    labels, scores = np.where(rows.wrong, "ham", "spam")[order], sign * rows.scores[order]
    choice = choose_threshold(
        labels, scores, positive="spam", precision=0.95, lower_is_positive=sign < 0, attempts=2
    )
    choice.certificate.verify()
    share, error = truth(SHAPES["rising"], sign * choice.threshold)
    assert choice.met
    assert choice.precision == 0.95 <= 1 - error
    assert 0.55 < choice.sensitivity < share * (1 - error) / (1 - SHAPES["rising"].mean())
    assert choice.predict(scores).mean() == pytest.approx(share, abs=0.03)


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize(
    ("right", "said"),
    [
        ([1], "it takes 309"),
        ([1] * 100, "would take about"),
        ([1, 0] * 200, "unlikely to help"),
        ([0] * 30, "unlikely to help"),
    ],
)
def test_a_target_out_of_reach_answers_nothing_and_says_what_it_takes(right, said, grouped):
    scores = np.random.default_rng(0).random(len(right))
    groups = np.arange(len(right)) if grouped else None
    with pytest.warns(TargetMissedWarning):
        choice = choose_threshold(right, scores, max_error=0.01, groups=groups)
    choice.certificate.verify()
    assert (choice.met, choice.answered) == (False, 0)
    assert not choice.predict([*scores, 1e9]).any()
    assert said in summary(choice.certificate)[0]


@pytest.mark.parametrize(
    ("right", "options", "message"),
    [
        ([1, 0.5], {"max_error": 0.1}, "position 1"),
        ([1, 0], {"max_error": 0.1, "positive": 1}, "no positive label"),
        ([1, 0], {"max_error": 0.1, "precision": 0.9}, "no proof together"),
        ([1, 0], {"precision": 0.9, "sensitivity": 0.9, "positive": 1}, "no proof together"),
        ([1, 0], {"precision": 95, "positive": 1}, "95% is 0.95"),
        ([1, 0], {"max_error": 0}, "above 0"),
    ],
)
def test_refusals(right, options, message):
    with pytest.raises(ValueError, match=message):
        choose_threshold(right, [0.2, 0.1], **options)


def test_verify_holds_the_claims_to_the_request_and_the_plan():
    rows = draw(SHAPES["rising"], 1000, 0)
    honest = choose_threshold(~rows.wrong, rows.scores, max_error=0.05).certificate
    own, other = honest.singles

    def reissued(*claims):
        return Certificate.issue("threshold", 0.05, claims, record=honest.record)

    def answered(theorem=other.theorem, share=other.share, **changes):
        return Claim.prove("answered", theorem, other.evidence | changes, delta=0.05, share=share)

    reissued(own, answered()).verify()
    document = honest.to_dict()
    document["provenance"]["request"]["max_error"] = 0.01
    for forged, message in [
        (reissued(own, answered(tried=1)), "fewer thresholds"),
        (reissued(own, answered("clopper-pearson/1")), "makes no claim like"),
        (reissued(own, answered(share=Fraction(1, 10))), "sets aside"),
        (reissued(own), "is missing"),
        (Certificate.from_json(json.dumps(document)), "different targets"),
    ]:
        with pytest.raises(CertificateError, match=message):
            forged.verify()
