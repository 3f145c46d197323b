"""Losses other than the error, and learners other than scikit-learn's classifiers."""

import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support.coverage import assert_covers, assert_misses_too_often

import riskcert
from riskcert import bounds
from riskcert.classes import FiniteClass, best_member, rademacher
from riskcert.compression import (
    Boxes,
    CondensedNeighbours,
    PickToLearn,
    SupportVectors,
    certify_scheme,
)
from riskcert.report.summary import summary

RNG = np.random.default_rng(0)
XS = RNG.random((400, 2))
AMOUNTS, LABELS = XS @ [3, -2] + RNG.normal(scale=0.1, size=400), (XS[:, 0] > 0.5).astype(int)


def distance(y, p):
    return np.minimum(abs(y - p), 1)


def is_far(y, p):
    return abs(y - p) > 0.3


class Middle:
    def fit(self, xs, ys):
        self.value = ys.mean()
        ys[:] = 0

    def predict(self, xs):
        return np.full((len(xs), 1), self.value)


class Stepping:
    """Moves its cut a little from wherever it stands."""

    def __init__(self, cut):
        self.cut, self.fits = cut, 0

    def fit(self, xs, ys):
        self.cut += 0.02 * np.sign((self.predict(xs) - ys).sum())
        self.fits += 1

    def predict(self, xs):
        return (xs[:, 0] > self.cut).astype(int)


@pytest.mark.parametrize(
    ("loss", "risk"),
    [
        (distance, lambda c: (c**2 + (1 - c) ** 2) / 2),
        (is_far, lambda c: max(0, c - 0.3) + max(0, 0.7 - c)),
    ],
)
def test_a_regression_scheme_covers_its_true_loss(loss, risk):
    misses, gaps = 0, []
    for seed in range(100):
        ys = np.random.default_rng(seed).random(80)
        scheme = PickToLearn(Middle(), rounds=2, pretraining=0.1)
        result = certify_scheme(scheme, np.zeros((80, 1)), ys, loss=loss, delta=0.4)
        gaps.append(result.certificate.upper - risk(result.model.value))
        misses += gaps[-1] < 0
    assert_covers(misses, 100, 0.4)
    assert np.mean(gaps) < 0.2


def test_the_type_of_the_loss_chooses_the_theorem():
    scheme = PickToLearn(Ridge(alpha=1e-3), pretraining=0.25)
    counted = certify_scheme(scheme, XS, AMOUNTS, loss=is_far)
    assert (counted.certificate.claim().theorem, counted.certificate.claim().n) == (
        "preferent/1",
        300,
    )
    assert counted.certificate.upper < 0.04
    result = certify_scheme(scheme, XS, AMOUNTS, loss=lambda y, p: is_far(y, p) * 1.0)
    others = np.delete(
        is_far(AMOUNTS, result.predict(XS)), [*result.pretraining, *result.kept.positions]
    )
    k = len(result.kept)
    expected = bounds.compression_kl(others.mean(), 300, k, math.log((k + 1) * (k + 2)), 0.05)
    assert result.certificate.upper == pytest.approx(expected)
    assert result.replay(XS, AMOUNTS) == result.certificate.claim()
    assert "mean loss" in summary(result.certificate)[0]


def test_a_fractional_loss_keeps_few_rows():
    result = certify_scheme(PickToLearn(Ridge(alpha=1e-3)), XS, AMOUNTS, loss=distance)
    assert len(result.kept) < 10
    assert result.certificate.upper < 0.3


def test_a_matrix_is_read_by_true_and_then_predicted_label():
    names = np.array(["no", "yes"])[LABELS ^ (XS[:, 1] < 0.1)]
    costs = pd.DataFrame([[0, 1], [0.1, 0]], index=["yes", "no"], columns=["yes", "no"])
    result = certify_scheme(Boxes(("no", "yes")), XS, names, loss=costs)
    wrong = np.delete(names, result.kept.positions)[
        np.delete(result.predict(XS) != names, result.kept.positions)
    ]
    total = (wrong == "yes").sum() + 0.1 * (wrong == "no").sum()
    assert result.certificate.claim().evidence["total"] == pytest.approx(total)


@pytest.mark.parametrize(
    ("ys", "loss", "message"),
    [
        (AMOUNTS, None, "regression"),
        (AMOUNTS.round(), None, "regression"),
        (AMOUNTS, lambda y, p: 100 * abs(y - p), "between 0 and 1"),
        (AMOUNTS, lambda y, p: distance(y, p).mean(), "their mean"),
        (AMOUNTS, lambda y, p: abs(y - p) / (1e-9 + abs(y - p).max()), "other rows"),
        (AMOUNTS, [[0, 1], [1, 0]], "no row for the label"),
    ],
)
def test_a_loss_that_gives_no_true_bound_is_refused(ys, loss, message):
    with pytest.raises(ValueError, match=message):
        certify_scheme(PickToLearn(Ridge(), rounds=3), XS, ys, loss=loss)


def test_every_refit_starts_from_the_given_weights():
    start = Stepping(0.46)
    result = certify_scheme(PickToLearn(start, 3, pretraining=0.2, warm_start=True), XS, LABELS)
    assert (result.model.cut, result.model.fits, start.fits) == (pytest.approx(0.5), 2, 0)
    assert "other rows" in result.certificate.record.notes[0]


def test_a_fit_is_kept_only_for_a_warm_start():
    fitted = LogisticRegression(C=100).fit(XS[:200], LABELS[:200])
    warm, cold = (
        certify_scheme(PickToLearn(fitted, 0, warm_start=flag), XS[200:], LABELS[200:])
        for flag in (True, False)
    )
    assert (warm.certificate.upper < 0.1, cold.certificate.upper) == (True, 1)


@pytest.mark.parametrize("scheme", [Boxes(), CondensedNeighbours(), SupportVectors("rbf")])
def test_a_saved_scheme_predicts_the_same(scheme, tmp_path, cli):
    result = certify_scheme(scheme, XS, LABELS)
    riskcert.save(result, tmp_path / "run")
    assert np.array_equal(riskcert.load(tmp_path / "run").predict(XS), result.predict(XS))
    assert cli("verify", tmp_path / "run").status == 0


def test_a_saved_model_whose_code_has_changed_is_refused(tmp_path, monkeypatch):
    result = certify_scheme(PickToLearn(Stepping(0.5), warm_start=True), XS, LABELS)
    riskcert.save(result, tmp_path / "run")
    with pytest.raises(ValueError, match="trust"):
        riskcert.load(tmp_path / "run")
    monkeypatch.setattr(Stepping, "predict", lambda self, xs: np.zeros(len(xs), int))
    with pytest.raises(ValueError, match="answers differently"):
        riskcert.load(tmp_path / "run", trust=True)


@pytest.mark.parametrize("bound", ["occam", "rademacher", "one_step", "classical", "localised"])
def test_the_best_of_a_matrix_of_losses_covers(bound):
    """All 60 members have a true loss of 1/3."""
    misses = careless = 0
    for seed in range(40):
        losses = np.random.default_rng(seed).beta(0.1, 0.2, size=(60, 150))
        certificate = best_member(losses, bound=bound, delta=0.4, draws=16).certificate
        misses += certificate.upper < 1 / 3
        careless += bounds.chernoff_kl(certificate.claim().observed, 150, 0.4) < 1 / 3
        assert certificate.upper < 0.85
    assert_covers(misses, 40, 0.4, rate=0.1)
    assert_misses_too_often(careless, 40, 0.4)


def test_the_bounds_on_a_matrix_of_losses_follow_their_formulas():
    losses = np.random.default_rng(0).random((20, 500)) ** 3
    least, mcera = losses.mean(axis=1).min(), rademacher(losses).estimate
    found = best_member({f"m{row}": line for row, line in enumerate(losses)})
    assert found.member.name == f"m{losses.mean(axis=1).argmin()}"
    assert found.certificate.upper == pytest.approx(
        bounds.rademacher_mcera(least, 500, mcera, 128, 0.05)
    )
    occam = best_member(losses, bound="occam").certificate
    assert occam.upper == pytest.approx(bounds.chernoff_kl(least, 500, 0.05 / 20))
    assert best_member(losses > 0.5, bound="occam").certificate.claim().theorem == "occam/1"
    for refused, message in (
        ({"bound": "vc"}, "counts errors"),
        ({"y": LABELS, "X": XS}, "leave out y"),
    ):
        with pytest.raises(ValueError, match=message):
            best_member(losses, **refused)
    with pytest.raises(ValueError, match="which way round"):
        best_member(pd.DataFrame(losses.T))


def test_points_of_a_matrix_of_losses_are_never_taken_for_positions():
    losses = pd.DataFrame({"a": [0.1, 0.9, 0.5], "b": [0.9, 0.1, 0.5]}, index=[1, 2, 3])
    assert best_member(losses.to_numpy().T, [1, 1], bound="occam").member.position == 1
    with pytest.raises(ValueError, match="position"):
        best_member(dict(losses), [1, 1], bound="occam")


def test_a_loss_changes_which_member_is_best():
    constants, points, ys = FiniteClass([[0, 0], [1, 1]]), LABELS, XS[:, 1] < 0.3
    assert best_member(constants, points, ys, "occam").member.position == 0
    assert best_member(constants, points, ys, "occam", loss=[[0, 0.1], [1, 0]]).member.position == 1
    lines = {slope: lambda xs, slope=slope: xs @ [slope, -2] for slope in (2, 3, 4)}
    assert best_member(lines, XS, AMOUNTS, "occam", loss=distance).member.name == 3
    with pytest.raises(ValueError, match="regression"):
        best_member(lines, XS, AMOUNTS)


def test_stored_results_open_and_answer_as_they_did():
    folder, rows = (
        Path(__file__).parents[1] / "fixtures/results",
        np.random.default_rng(0).random((200, 3)),
    )
    for name in "boxes", "neighbours":
        assert np.array_equal(riskcert.load(folder / name).predict(rows), rows[:, 0] > 0.5)
    stored = riskcert.load(folder / "decision")
    assert np.array_equal(stored.decision, rows.max(axis=0))
    stored.replay(lambda some: some.max(axis=0), lambda x, some: (some - x).max(axis=1), rows)


def test_a_loss_whose_first_value_is_whole_keeps_its_fractions_or_is_refused():
    def half(y, p):
        return 0 if abs(y - p) < 0.2 else 0.5

    def certified(loss):
        scheme = PickToLearn(Ridge(alpha=0.01), rounds=1, pretraining=0.3)
        return certify_scheme(scheme, XS, AMOUNTS, loss=loss).certificate.claim()

    assert certified(np.vectorize(half)) == certified(np.vectorize(half, otypes=[float]))
    with pytest.raises(ValueError, match="floats for every row"):
        certified(lambda y, p: np.array(list(map(half, y, p))))


def test_a_frozen_part_is_refused_unless_the_start_is_declared_warm():
    frozen = make_pipeline(FrozenEstimator(StandardScaler().fit(XS)), LogisticRegression())
    with pytest.raises(ValueError, match="keeps its fit"):
        PickToLearn(frozen)
    assert "other rows" in PickToLearn(frozen.fit(XS, LABELS), warm_start=True).note
