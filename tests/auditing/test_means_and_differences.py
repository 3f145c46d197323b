import itertools
import json
import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support.prediction_logs import MODELS, arguments, options, prediction_log

from riskcert import Certificate, CertificateError, audit, bounds

LOG = prediction_log()
RATINGS = np.repeat([1, 2, 3, 4, 5], [10, 14, 26, 60, 90])


def test_scores_get_gaffkes_bound_in_any_range():
    exact = bounds.gaffke([0, 0.25, 0.5, 0.75, 1], [90, 60, 26, 14, 10], 0.05)
    rated = audit(correct=RATINGS, range=(1, 5))
    for certificate in (
        rated,
        audit(losses=(5 - RATINGS) / 4),
        audit(losses=-RATINGS, range=(-5, -1)),
    ):
        certificate.verify()
        assert exact < certificate.upper < exact + 1e-8
    assert rated.claim().theorem == "gaffke/1"
    assert rated.claim().observed == pytest.approx((5 - RATINGS.mean()) / 4)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"correct": [0, 3], "range": (1, 5)}, "'0' at position 0, which is not a number from 1"),
        ({"correct": [1], "range": (5, 1)}, "LOW below HIGH"),
        ({"correct": [1], "range": (0, np.inf)}, "LOW below HIGH"),
        ({"y_true": [1], "predictions": [1], "range": (0, 2)}, "not for predicted labels"),
        ({"losses": {"a": [0], "b": [1]}, "baseline": "c"}, "The models are 'a', 'b'"),
        ({"losses": {"a": [0]}, "baseline": "a"}, "two or more models"),
    ],
)
def test_mistakes_are_named(given, message):
    with pytest.raises(ValueError, match=message):
        audit(**given)


@pytest.mark.parametrize("rows", [50, 150_000])
def test_losses_off_the_grid_are_rounded_against_us_and_hardly_so(rows):
    losses = np.random.default_rng(0).choice([1e-12, 0.1, 0.12345, 1 / 3, 1 - 1e-12], rows)
    exact = bounds.gaffke(*np.unique(losses, return_counts=True), 0.05)
    assert exact < audit(losses=losses).upper < exact + (1 / 1200 if rows < 1000 else 1 / 9600)


def test_group_means_are_within_a_quarter_of_the_t_interval():
    rng = np.random.default_rng(0)
    wrong = rng.random((200, 8)) < rng.beta(0.4, 2, (200, 1))
    claim = audit(losses=wrong.ravel(), groups=np.repeat(np.arange(200), 8)).claim()
    usual = stats.t.isf(0.05, 199) * stats.sem(wrong.mean(axis=1))
    assert 1 < (claim.upper - claim.observed) / usual < 1.25


def test_very_many_models_keep_their_moments():
    scores = np.random.default_rng(0).random((3_000, 40))
    assert audit(losses=scores, compare=False).overall.theorem == "binomial-or-betting/1"
    assert audit(losses=scores[:20], compare=False).overall.theorem == "gaffke/1"


def paired(only_new_wrong, only_old_wrong, rows):
    counts = [only_new_wrong, only_old_wrong, rows - only_new_wrong - only_old_wrong]
    return {"new": np.repeat([1, 0, 0], counts), "old": np.repeat([0, 1, 0], counts)}


def test_a_difference_is_the_models_minus_the_baselines():
    certificate = audit(losses=paired(100, 160, 2_000), baseline="old")
    (claim,) = certificate.select("error_difference")
    assert (claim.model, claim.observed, claim.side) == ("new", pytest.approx(-0.03), "both")
    usual = stats.t.isf(claim.delta / 2, 1_999) * math.sqrt((0.13 - 0.03**2) / 1_999)
    assert 1 < (claim.upper - claim.observed) / usual < 1.07
    assert 1 < (claim.observed - claim.lower) / usual < 1.07
    assert claim.delta == pytest.approx(0.045)
    assert not certificate.select("paired")


def test_differences_cover_by_enumeration():
    rows, worst = 12, 0.0
    counts = [(a, b) for a in range(rows + 1) for b in range(rows + 1 - a)]
    claims = [
        audit(losses=paired(a, b, rows), baseline="old", delta=0.4).claim("error_difference")
        for a, b in counts
    ]
    outcomes = [(a, b, rows - a - b) for a, b in counts]
    for p, q in itertools.product(np.linspace(0, 0.5, 11), repeat=2):
        chances = stats.multinomial.pmf(outcomes, rows, [p, q, 1 - p - q])
        for missed in ([c.upper < p - q for c in claims], [c.lower > p - q for c in claims]):
            worst = max(worst, chances @ missed)
    assert 0.1 < worst <= 0.18


@pytest.mark.parametrize("grouped", [False, True])
def test_every_claim_that_has_a_difference_gets_one_by_slice_too(grouped):
    certificate = audit(**arguments(LOG, "labels", grouped) | {"depth": 1}, baseline="fair")
    Certificate.from_json(certificate.to_json()).verify()
    names = {claim.metric for claim in certificate.claims if claim.metric.endswith("_difference")}
    assert {name.removesuffix("_difference") for name in names} == {
        "error", "sensitivity", "specificity", "class_error"
    }  # fmt: skip
    cats = LOG[(LOG["y"] == "cat") & (LOG["site"] == "north")]
    gain = (cats["good"] == "cat") * 1.0 - (cats["fair"] == "cat")
    expected = gain.groupby(cats["patient"]).mean().mean() if grouped else gain.mean()
    (claim,) = certificate.select("sensitivity_difference", "good", {"site": "north"})
    assert -1 <= claim.lower < claim.observed == pytest.approx(expected, abs=1e-8)
    assert certificate.claim("error_difference", "good").upper < 0
    assert certificate.claim("sensitivity_difference", "poor").observed < 0
    assert {claim.model for claim in certificate.select("error_difference")} == {"good", "poor"}


@pytest.mark.parametrize("given", ["labels", "scores"])
def test_batches_do_not_change_a_comparison(monkeypatch, given):
    settings = arguments(LOG, given, False) | {"depth": 1}
    settings["baseline"] = MODELS[1] if given == "labels" else "score_b"
    whole = audit(**settings)
    monkeypatch.setattr("riskcert.auditing.batch.rows._ROWS_A_PIECE", 77)
    assert audit(**settings) == whole


def test_a_long_table_of_ratings_is_compared_and_replayed(cli):
    rng = np.random.default_rng(0)
    log = pd.DataFrame({"m": np.repeat(["a", "b"], 300), "item": np.tile(np.arange(100), 6)})
    log.assign(stars=rng.integers(1, 6, 600)).to_csv("t.csv", index=False)
    command = "audit t.csv --correct stars --model-column m --item item --range 1,5 --baseline a"
    assert cli(*command.split(), "--out", "run").status == 0
    assert cli("verify", "run", "--data", "t.csv").status == 0


@pytest.mark.parametrize(
    "edit",
    [
        lambda stored: stored["provenance"].update(baseline="good"),
        lambda stored: stored["provenance"].pop("baseline"),
        lambda stored: stored["claims"].pop(),
        lambda stored: stored["families"].pop(),
        lambda stored: stored["claims"][-1]["evidence"]["counts"].reverse(),
    ],
)
def test_an_edited_comparison_is_not_verified(cli, edit):
    LOG.to_csv("log.csv", index=False)
    stored = cli("audit", "log.csv", *options("labels", False), "--baseline", "fair", "--json").json
    edit(stored)
    with pytest.raises(CertificateError):
        Certificate.from_json(json.dumps(stored)).verify()
