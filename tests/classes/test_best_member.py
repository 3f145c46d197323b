import json
import math

import numpy as np
import pandas as pd
import pytest
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier
from support.coverage import assert_covers

from riskcert import Certificate, bounds
from riskcert.certificate import CertificateError, Claim
from riskcert.classes import (
    Boxes,
    ExactOptimiser,
    FiniteClass,
    HalfSpaces,
    NormBall,
    RealIntervals,
    RealThresholds,
    Stumps,
    best_member,
    certify_margin,
    rademacher,
)
from riskcert.classes.certify.selection import BOUNDS

POINTS = 64
THRESHOLDS = FiniteClass(np.arange(POINTS) >= np.arange(POINTS + 1)[:, None])
WANTED = np.arange(POINTS) >= 20
SIGN_BOUNDS = ("rademacher", "one_step", "classical", "localised")


def noisy_sample(n, noise, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.integers(POINTS, size=n)
    return X, WANTED[X] ^ (rng.random(n) < noise)


@pytest.mark.parametrize("bound", BOUNDS)
def test_the_best_of_many_coins_is_covered_where_the_plain_interval_fails(bound):
    coins = FiniteClass(np.random.default_rng(0).random((40, POINTS)) < 0.5)
    runs, rate = (300, 0.2) if bound == "occam" else (20, 0.01)
    found = [
        best_member(coins, *noisy_sample(300, 0.5, seed), bound, 0.2, random_state=seed)
        for seed in range(runs)
    ]
    claims = [member.certificate.overall for member in found]
    plain = [bounds.clopper_pearson(claim.evidence["errors"], 300, 0.2) for claim in claims]
    assert_covers(sum(claim.upper < 0.5 for claim in claims), runs, 0.2, rate)
    assert np.mean(np.less(plain, 0.5)) > 0.8


@pytest.mark.parametrize(
    ("bound", "most"),
    {
        "rademacher": 0.028,
        "one_step": 0.039,
        "classical": 0.044,
        "localised": 0.019,
        "vc": 0.008,
        "vc_classical": 0.078,
        "occam": 0.005,
    }.items(),
)
def test_bounds_cover_a_known_risk_and_stay_close(bound, most):
    for seed in range(4):
        found = best_member(THRESHOLDS, *noisy_sample(20_000, 0.01, seed), bound)
        risk = 0.01 + 0.98 * np.mean(found.predict(range(POINTS)) != WANTED)
        assert risk <= found.certificate.upper <= risk + most
    Certificate.from_json(found.certificate.to_json()).verify()


def test_each_bound_is_its_formula():
    X, y = noisy_sample(3000, 0.1)
    errors = int((THRESHOLDS.matrix[:, X] != y).sum(axis=1).min())
    emp, average = errors / 3000, rademacher(THRESHOLDS, X, y)
    expected = {
        "rademacher": bounds.rademacher_mcera(emp, 3000, average.estimate, 128, 0.03),
        "one_step": bounds.rademacher_empirical(emp, 3000, average.estimate, 0.03),
        "classical": bounds.rademacher_classical(emp, 3000, average.upper(0.01), 0.02),
        "vc": bounds.vc_hypergeometric(errors, 3000, 1, 12_000, 0.03),
        "vc_classical": bounds.vc_classical(emp, 3000, 1, 0.03),
        "occam": bounds.occam(errors, 3000, math.log(65), 0.03),
    }
    found = {name: best_member(THRESHOLDS, X, y, name, 0.03).certificate.upper for name in expected}
    assert found == pytest.approx(expected, rel=1e-8)


def test_the_localised_steps_follow_the_iteration():
    n, radii = 20_000, 9
    certificate = best_member(RealThresholds(), *noisy_sample(n, 0.01), "localised").certificate
    evidence, radius, gap = certificate.overall.evidence, 1, 1
    assert len(evidence["limits"]) >= 3
    for limit, mcera in zip(evidence["limits"], evidence["mceras"], strict=True):
        assert limit == min(n, int(n * (radius + gap)))
        gap = bounds.rademacher_bousquet(0, n, mcera, 128, min(radius, 0.25), 0.15 / (4 * radii))
        upper = evidence["errors"] / n + gap
        radius = 2.0 ** math.ceil(math.log2(upper))
    assert certificate.upper == pytest.approx(upper, rel=1e-8)

    stricter = certificate.as_one_of(1000, 0.05)
    stricter.verify()
    assert stricter.upper > certificate.upper

    # A step that left out members which the iteration needs cannot be used.
    document = json.loads(certificate.to_json())
    document["claims"][0]["evidence"]["limits"][-1] -= 1
    with pytest.raises(CertificateError):
        Certificate.from_json(json.dumps(document)).verify()


@pytest.mark.parametrize(
    ("theorem", "evidence"),
    [
        ("occam/1", {"members": 0}),
        ("stump-hypergeometric/1", {"features": 0}),
        ("rademacher-one-step/1", {"mcera": 0.1, "draws": 0}),
        ("rademacher-classical/1", {"mcera": -2, "draws": 1}),
        ("rademacher-monte-carlo/1", {"mcera": -2, "draws": 1}),
        ("rademacher-localised/1", {"limits": [50], "mceras": [0.0], "draws": 1}),
        ("margin/1", {"ramp": 4.0, "trace": 1.0, "step": 0}),
        ("margin/1", {"ramp": 9.0, "trace": 1.0, "step": 128}),
    ],
)
def test_impossible_evidence_is_refused(theorem, evidence):
    with pytest.raises(ValueError, match=r"must|needs"):
        Claim.prove("error", theorem, {"errors": 5, "n": 100, **evidence}, delta=0.05)


@pytest.mark.parametrize(
    ("hypotheses", "rule", "bound", "most"),
    [
        (Stumps(3), lambda X: X[:, 1] < 0.3, "vc", 0.008),
        (Stumps(3), lambda X: X[:, 1] < 0.3, "localised", 0.14),
        (RealIntervals(), lambda X: abs(X[:, 0] - 0.4) < 0.2, "rademacher", 0.08),
        (Boxes(2), lambda X: (abs(X - 0.5) < 0.3).all(axis=1), "vc", 0.02),
        (HalfSpaces(3), lambda X: X @ [1, -2, 1] > 0.1, "vc", 0.02),
    ],
)
def test_classes_on_the_reals_learn_their_own_members(hypotheses, rule, bound, most):
    X, fresh = np.split(np.random.default_rng(0).random((50_000, hypotheses.features)), [4000])
    found = best_member(hypotheses, X, rule(X), bound)
    assert np.mean(found.predict(fresh) != rule(fresh)) <= found.certificate.upper <= most


def test_the_box_search_is_not_led_astray_by_noise():
    rng = np.random.default_rng(0)
    X, wrong = rng.random((2000, 2)), rng.random(2000) < 0.05
    found = best_member(Boxes(2), X, (abs(X - 0.5) < 0.3).all(axis=1) ^ wrong, "vc")
    assert found.certificate.overall.observed <= wrong.mean()


@pytest.mark.parametrize("labels", [(0, 1), (-1, 1), (False, True), ("no", "yes"), (1.0, 2.0)])
def test_predictions_use_the_labels_of_the_sample(labels):
    y = np.array(labels)[[0, 0, 1, 1]]
    predicted = best_member(RealThresholds(), [1, 2, 3, 4], y).predict([1, 2, 3, 4])
    assert (predicted.tolist(), predicted.dtype) == (y.tolist(), y.dtype)


def test_columns_are_matched_by_name():
    frame = pd.DataFrame({"age": [1, 2, 3, 4], "dose": [5, 1, 6, 2]})
    found = best_member(Stumps(2), frame, [0, 1, 0, 1])
    assert str(found.member) == "dose < 3.5"
    assert found.predict(frame[["dose", "age"]]).tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize("bound", BOUNDS)
def test_a_list_of_predictors_may_have_many_labels(bound):
    X = np.arange(3000)
    models = {"zero": lambda X: X * 0, "mod 3": lambda X: X % 3, "mod 2": lambda X: X % 2}
    found = best_member(models, X, X % 3, bound)
    assert (found.member.name, found.predict(X[:3]).tolist()) == ("mod 3", [0, 1, 2])
    assert found.certificate.upper < 0.2


def test_a_predictor_that_reads_the_whole_batch_is_refused():
    x = np.random.default_rng(0).random(200)
    with pytest.raises(ValueError, match="changes with the other rows"):
        best_member([lambda x: x > np.median(x)], x, x > 0.5)


@pytest.mark.parametrize("bound", [*SIGN_BOUNDS[:3], "vc"])
def test_an_exact_optimiser_gives_the_certificate_of_the_class_it_searches(bound):
    def fit(X, y):
        row = THRESHOLDS.matrix[(THRESHOLDS.matrix[:, X] != y).sum(axis=1).argmin()]
        return lambda X: row[X]

    X, y = noisy_sample(400, 0.1)
    own, built_in = (best_member(F, X, y, bound) for F in (ExactOptimiser(fit, vc=1), THRESHOLDS))
    assert own.certificate.upper == built_in.certificate.upper < 1


@pytest.mark.parametrize("n", [0, 1])
@pytest.mark.parametrize("hypotheses", [THRESHOLDS, RealIntervals(), Stumps(1)], ids=repr)
def test_little_data_gives_a_weak_bound(n, hypotheses):
    for bound in (*SIGN_BOUNDS, "vc"):
        assert best_member(hypotheses, [3] * n, [1] * n, bound).certificate.upper == 1


@pytest.mark.parametrize(
    ("hypotheses", "y", "options", "message"),
    [
        (DecisionTreeClassifier(), [0, 1, 1], {}, "proves nothing"),
        (NormBall(), [0, 1, 1], {}, "certify_margin"),
        (HalfSpaces(1), [0, 1, 1], {}, 'bound="vc"'),
        (RealThresholds(), [0, 1, 1], {"bound": "occam"}, "not finite"),
        (RealThresholds(), [0, 1, 1], {"bound": "best"}, "one of rademacher"),
        (RealThresholds(), [0, 1, 1], {"delta": 95}, "delta"),
        (RealThresholds(), [0, 1, 2], {}, "holds 0, 1, 2"),
        (RealThresholds(), [0, 1, np.nan], {}, "position 2"),
        (RealThresholds(), [0, 1], {}, "each of the 3 rows"),
        (ExactOptimiser(print), [0, 1, 1], {"bound": "vc"}, "proven dimension"),
    ],
)
def test_what_is_not_proven_is_refused(hypotheses, y, options, message):
    with pytest.raises(ValueError, match=message):
        best_member(hypotheses, [0, 1, 2], y, **options)


@pytest.mark.parametrize(
    "call",
    [
        lambda X, y: best_member(Stumps(1), X, y),
        lambda X, y: best_member(Boxes(1), X, y, "vc"),
        lambda X, y: best_member([lambda X: X["x"] > 1], X, y, "occam"),
        lambda X, y: best_member(np.eye(4), X["x"], y, "occam"),
        lambda X, y: certify_margin(LinearSVC(), X, y),
        lambda X, y: rademacher(Stumps(1), X, y),
    ],
)
def test_labels_indexed_in_another_order_than_the_rows_are_refused(call):
    X, y = pd.DataFrame({"x": [0, 1, 2, 3]}), pd.Series([False, False, True, True])
    call(X, y)
    with pytest.raises(ValueError, match="index of y"):
        call(X, y[::-1])
