import json
import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from support.coverage import assert_covers

from riskcert import Certificate, bounds, choose_threshold
from riskcert.auditing.threshold.band import roc_band
from riskcert.auditing.threshold.plan import Target
from riskcert.auditing.threshold.point import operating_point
from riskcert.report.summary import summary


def binormal(rng, rows, prevalence, step=None):
    """Scores are N(0, 1) for negatives and N(2, 1) for positives, floored to a step if given."""
    is_positive = rng.random(rows) < prevalence
    scores = rng.normal(2.0 * is_positive)
    return is_positive, scores if step is None else np.floor(scores / step) * step


def true_rates(threshold, step=None):
    cut = threshold if step is None else np.ceil(threshold / step) * step
    return {"sensitivity": norm.sf(cut - 2), "specificity": norm.cdf(cut)}


@pytest.mark.parametrize("rate", ["sensitivity", "specificity"])
@pytest.mark.parametrize(
    ("prevalence", "step"), [(0.4, None), (0.03, None), (0.4, 1.0), (0.97, 0.5)]
)
def test_both_rates_hold_together_at_their_confidence(rate, prevalence, step):
    rng, delta = np.random.default_rng(1), 0.2
    trials, known = (500, delta) if step is None else (120, 0.12)  # ties make it cautious
    points = [
        operating_point(*binormal(rng, 300, prevalence, step), Target(rate, 0.8), delta)
        for _ in range(trials)
    ]
    truth = true_rates(np.array([point.threshold for point in points]), step)
    failures = sum(
        any(claim.lower > truth[claim.metric][trial] for claim in point.claims)
        for trial, point in enumerate(points)
    )
    assert_covers(failures, trials, delta, rate=known)
    if step is None:
        assert failures >= 0.25 * delta * trials


@pytest.mark.parametrize("step", [None, 0.5])
def test_band_holds_at_every_cut_off_at_once(step):
    rng, failures, widths = np.random.default_rng(2), 0, []
    for _ in range(60):
        band = roc_band(*binormal(rng, 120, 0.3, step), 0.2, Fraction(1))
        truth = true_rates(band[0].evidence["threshold"], step)
        failures += any(
            np.any((truth[f.metric] < f.lower) | (truth[f.metric] > f.upper)) for f in band
        )
        widths.append(np.median(band[1].upper - band[1].lower))
    assert_covers(failures, 60, 0.2, rate=0.07)
    assert np.mean(widths) < 0.35


def test_threshold_is_the_order_statistic_that_its_share_allows():
    is_positive, scores = binormal(np.random.default_rng(3), 1000, 0.3)
    point = operating_point(is_positive, scores, Target("sensitivity", 0.9), 0.05, Fraction(9, 10))
    target, other = point.claims
    misses = bounds.allowed_errors(target.n, 0.1, target.delta)
    assert point.threshold == np.sort(scores[is_positive])[misses] == scores[point.row]
    assert 0.9 <= target.lower < 0.9001
    assert target.share + other.share == Fraction(9, 10)


def test_target_specificity_lies_strictly_above_tied_scores():
    labels, scores = [0] * 100 + [1] * 50, [0] * 99 + [1] * 51
    choice = choose_threshold(labels, scores, positive=1, specificity=0.9)
    assert choice.threshold == math.nextafter(0, 1)
    assert choice.predict([0, 1]).tolist() == [False, True]
    # The ties leave one false positive, but the bound must use the planned count.
    assert 0.9 <= choice.specificity < 0.901
    assert "> 0," in summary(choice.certificate)[0]


@pytest.mark.parametrize("dtype", ["float32", "Float32", "float32[pyarrow]", object])
def test_threshold_survives_comparison_in_single_precision(dtype):
    scores = np.array([0.3] * 100 + [0.9] * 50, dtype=np.float32)
    given = pd.Series(list(scores), dtype=dtype)
    choice = choose_threshold(scores > 0.5, given, positive=True, specificity=0.9)
    assert (scores >= choice.threshold).sum() == 50


def test_a_level_that_is_no_number_is_refused():
    with pytest.raises(ValueError, match="got '90%'"):
        choose_threshold([0, 1], [0.2, 0.8], positive=1, sensitivity="90%")


def test_too_few_positives_give_what_can_be_guaranteed_and_what_is_lacking():
    labels, scores = ["ill"] * 12 + ["well"] * 200, -np.arange(212)
    with pytest.warns(UserWarning, match="17 more"):
        choice = choose_threshold(labels, scores, positive="ill", sensitivity=0.9)
    assert (choice.met, choice.threshold) == (False, -11)
    assert (choice.shortfall.rows_of, choice.shortfall.more_rows) == ("positive", 17)
    assert 0.77 < choice.sensitivity < 0.78
    assert "17 more positive rows" in summary(choice.certificate)[0]


@pytest.mark.filterwarnings("ignore:A spec")
@pytest.mark.parametrize("target", [{"sensitivity": 0.9}, {"specificity": 0.9}])
def test_a_class_with_no_rows_gets_the_whole_interval(target):
    choice = choose_threshold([1] * 40, range(40), positive=1, **target)
    assert choice.specificity == 0
    Certificate.from_json(choice.certificate.to_json()).verify()
    assert "no better than guessing" in " ".join(summary(choice.certificate))


def test_certificate_is_small_and_quotes_no_score_but_the_threshold():
    is_positive, scores = binormal(np.random.default_rng(4), 50_000, 0.1)
    choice = choose_threshold(is_positive, scores, positive=True, sensitivity=0.95)
    stored = Certificate.from_json(choice.certificate.to_json())
    stored.verify()
    cuts = stored.families[0].evidence["threshold"]
    assert 200 < len(cuts) < 300
    assert np.all(np.diff(cuts) > 0)
    assert not np.isin(cuts, scores).any()
    assert stored.families[0].observed[[0, -1]].tolist() == [1, 0]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"positive": None}, "The labels are"),
        ({"positive": "c"}, "not one of the labels"),
        ({"specificity": 0.9}, "exactly one"),
        ({"sensitivity": 90}, "90% is 0.9"),
        ({"scores": [1, np.nan]}, "position 1"),
        ({"scores": [np.inf, 1]}, "position 0"),
        ({"scores": [1]}, "y_true has 2, scores has 1"),
        ({"y_true": ["a", None]}, "no label"),
        ({"y_true": ["a", "NA"]}, "may be a label"),
        ({"y_true": ["1.1", "1.10"], "positive": "1.1"}, "how they are written"),
        ({"delta": 0}, "delta"),
        ({"attempts": 0}, "attempts"),
        ({"groups": [1]}, "groups has 1"),
        ({"groups": "patient"}, "not its name"),
        ({"groups": [1, None]}, "blank at position 1"),
        ({"groups": ["7", "007"]}, "how they are written"),
        ({"y_true": pd.Series(["a", "b"]), "scores": pd.Series([2, 1], [1, 0])}, "another order"),
        ({"scores": pd.Series([1, 2]), "groups": pd.Series([2, 1], [1, 0])}, "another order"),
    ],
)
def test_bad_input_is_named(changes, message):
    given = {"y_true": ["a", "b"], "scores": [1, 2], "positive": "a", "sensitivity": 0.9}
    with pytest.raises(ValueError, match=message):
        choose_threshold(**given | changes)


@pytest.mark.parametrize("groups", [None, np.arange(900) // 3])
def test_attempts_share_delta_and_still_meet_the_target(groups):
    rows = binormal(np.random.default_rng(6), 900, 0.4)
    given = {"positive": True, "sensitivity": 0.9, "groups": groups}
    fifth = choose_threshold(*rows, delta=0.01, **given)
    choice = choose_threshold(*rows, attempts=5, **given)
    assert choice.threshold == fifth.threshold < choose_threshold(*rows, **given).threshold
    assert choice.specificity == pytest.approx(fifth.specificity)
    assert choice.sensitivity >= 0.9
    certificate = Certificate.from_json(choice.certificate.to_json())
    certificate.verify()
    request = certificate.provenance["request"]
    assert (certificate.delta, certificate.attempts) == (0.05, 5)
    assert (request["delta"], request["attempts"]) == (0.05, 5)


@pytest.fixture
def scored(cli):
    is_positive, scores = binormal(np.random.default_rng(5), 400, 0.3, step=0.25)
    frame = pd.DataFrame({"y": np.where(is_positive, "ill", "well"), "score": scores})
    frame.to_csv("scores.csv", index=False)
    return frame


COMMAND = ("threshold", "scores.csv", "--truth", "y", "--score", "score", "--positive")


def test_command_agrees_with_python_on_a_file_with_decimal_commas(cli, scored):
    scored.to_csv("scores.csv", index=False, sep=";", decimal=",")
    result = cli(*COMMAND, "ill", "--sensitivity", 0.9, "--json")
    choice = choose_threshold(scored.y, scored.score, positive="ill", sensitivity=0.9)
    assert result.status == 0
    assert result.json["claims"] == json.loads(choice.certificate.to_json())["claims"]


def test_command_says_no_to_a_target_out_of_reach(cli, scored):
    result = cli(*COMMAND, "ill", "--sensitivity", 0.999)
    assert result.status == 1
    assert "more positive rows" in result.out


def test_command_points_out_a_reversed_score(cli, scored):
    assert "higher scores mean positive" in cli(*COMMAND, "well", "--sensitivity", 0.9).out


def test_command_names_the_line_of_a_blank_label_or_bad_score(cli, scored):
    scored = scored.astype(object)
    scored.loc[1, "y"] = ""
    scored.to_csv("scores.csv", index=False)
    assert "line 3 " in cli(*COMMAND, "ill", "--sensitivity", 0.9).err
    skipping = (*COMMAND, "ill", "--sensitivity", 0.9, "--skip-unlabelled")
    assert "want of a label: 1." in cli(*skipping).out
    scored.loc[5, "score"] = "high"
    scored.to_csv("scores.csv", index=False)
    assert "'high' at line 7 " in cli(*skipping).err
