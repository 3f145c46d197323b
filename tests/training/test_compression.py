"""Pick-to-Learn: stability, coverage, and what it refuses."""

from copy import deepcopy

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from support.coverage import assert_covers
from support.known_risk import Cells, Memory

from riskcert import CertificateError, CertifiedClassifier, bounds
from riskcert._util.seeding import seeded
from riskcert.compression.pick_to_learn import CORRECT, Pace, faults_of, pick_to_learn
from riskcert.training.learner import DefaultLearner
from riskcert.training.methods.pretraining import pretrain
from riskcert.training.split.sample import Rows
from riskcert.training.wrapping.own_estimator import OwnEstimator


def certified(estimator, X, y, **options):
    return CertifiedClassifier(estimator, method="compression", **options).fit(X, y)


def awkward_rows(seed, n, late=False):
    """Noisy rows with repeats, gaps and three classes; late ones add a class and a level."""
    rng = np.random.default_rng(seed)
    a, b = rng.integers(6, size=(2, n))
    y = np.where(rng.random(n) < 0.1, rng.integers(3, size=n), (a + b) // 4).astype(str)
    kind = rng.choice(["p", "q", "new"] if late else ["p", "q"], n)
    y[(kind == "new") & (a == 0)] = "9"
    X = pd.DataFrame({"a": a / 3, "b": np.where(rng.random(n) < 0.05, np.nan, b), "kind": kind})
    return Rows(X, y, None)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.data())
def test_the_loop_is_stable_for_an_arbitrary_learner(data):
    rows = np.array(data.draw(st.lists(st.integers(0, 9), max_size=25)), dtype=int)
    pace = Pace(data.draw(st.integers(0, 6)), data.draw(st.integers(1, 3)), growth=0.5)

    def run(rows):
        def refit(picked):
            model = tuple(rows[picked].tolist())
            return None if sum(model) % 7 == 0 else model

        def faults(model, positions):
            table = np.random.default_rng([0, *model]).choice([CORRECT, 0, 1, np.inf], 10)
            # Rounding noise that depends on the batch must not break the ties.
            return table[rows[positions]] + 1e-15 * np.arange(len(positions))

        return pick_to_learn((), refit, faults, len(rows), pace)

    picked, model = run(rows)
    others = data.draw(st.sets(st.sampled_from(range(len(rows))))) if len(rows) else ()
    stay = np.array(sorted({*picked, *others}), dtype=int)
    picked_again, model_again = run(rows[stay])
    assert (stay[picked_again].tolist(), model_again) == (picked.tolist(), model)


@pytest.mark.parametrize(
    "learner",
    [
        DefaultLearner(),
        OwnEstimator(make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced"))),
        OwnEstimator(SVC(C=10, decision_function_shape="ovo")),
        OwnEstimator(ExtraTreesClassifier(5)),
    ],
    ids=["default", "pipeline", "svm", "forest"],
)
def test_dropping_rows_that_were_not_kept_gives_the_same_model(learner):
    rest, fresh = awkward_rows(1, 90, late=True), awkward_rows(2, 200, late=True)
    pretrained = pretrain(learner, awkward_rows(0, 50), remaining=90, seed=0)
    pretrained.pace = Pace(rounds=3, picks=3)
    picked, model = deepcopy(pretrained).learn(rest)
    assert 0 < len(picked) <= 9
    for others in ([], np.arange(0, 90, 3)):
        stay = np.union1d(picked, others).astype(int)
        again, rebuilt = deepcopy(pretrained).learn(Rows(rest.X.take(stay), rest.y[stay], None))
        assert np.array_equal(stay[again], picked)
        assert np.array_equal(rebuilt.predict(fresh.X), model.predict(fresh.X))


def test_only_errors_are_picked_and_an_unmet_class_is_the_worst():
    scores = np.array([[0.34, 0.33, 0.33], [0.55, 0.45, 0], [1, 0, 0], [np.nan, 0, 0]])
    found = faults_of(np.array([False, True, True, True]), scores, np.array([0, 1, -1, 1]))
    assert found.tolist() == [CORRECT, pytest.approx(0.1), np.inf, np.inf]


@pytest.mark.parametrize(
    ("claims", "noise", "slack"),
    [(("error",), 0.15, 0.2), (("sensitivity", "specificity", "per_class"), 0.03, None)],
)
def test_claims_cover_the_truth_for_a_learner_that_overfits(claims, noise, slack):
    world, runs, delta = Cells(cells=24, noise=noise, positive_cells=8), 20, 0.2
    failures, gaps = 0, []
    for seed in range(runs):
        X, y = world.draw(np.random.default_rng(seed), 100)
        model = certified(Memory(), X, y, claims=claims, positive=1, delta=delta)
        failures += world.violated(model)
        gaps.append(model.certificate_.upper - world.rates(model.predict(world.X))["error"])
    assert_covers(failures, runs, delta, rate=0.01)
    assert slack is None or np.mean(gaps) < slack


def test_the_default_learner_covers_and_learns_a_class_from_its_picks():
    world = Cells(noise=0.05)
    model = certified(None, *world.draw(np.random.default_rng(0), 140))
    assert not world.violated(model)
    assert model.certificate_.upper < 0.3

    pretrained = pretrain(DefaultLearner(), awkward_rows(0, 50), remaining=300, seed=0)
    pretrained.pace = Pace(rounds=1, picks=20)
    rest = awkward_rows(1, 300, late=True)
    _, learned = pretrained.learn(rest)
    assert np.mean(learned.predict(rest.X)[rest.y == "9"] == "9") > 0.5
    assert learned.predict_proba(rest.X).sum(axis=1) == pytest.approx(1)


def test_each_claim_counts_its_own_kept_rows_and_the_errors_outside_them():
    X, y, _ = awkward_rows(0, 300, late=True)
    claims = ("error", "specificity", "per_class")
    model = certified(KNeighborsClassifier(3), X, y, claims=claims, positive="1")
    certificate, predicted = model.certificate_, model.predict(X)
    certifying, kept = (
        np.isin(range(300), certificate.provenance["rows"][role]) for role in ("certifying", "kept")
    )
    subjects = [(certifying, predicted != y, 3), (certifying & (y != "1"), predicted == "1", 3)]
    subjects += [(certifying & (y == label), predicted != y, 12) for label in "0129"]
    for claim, (about, lost, parts) in zip(certificate.singles, subjects, strict=True):
        bound = bounds.preferent(about.sum(), (about & (kept | lost)).sum(), 0.05 / parts)
        assert (1 - claim.lower if claim.lower else claim.upper) == pytest.approx(bound)
    assert min(certificate.claim().evidence.values()) > 0


def test_refits_do_not_grow_with_the_rows():
    fits = []

    class Counted(GaussianNB):
        def fit(self, X, y):
            fits[-1] += 1
            return super().fit(X, y)

    for n in (200, 20_000):
        fits.append(0)
        certified(Counted(), *Cells().draw(np.random.default_rng(0), n))
    assert max(fits) <= 26


def test_a_refit_that_the_picks_ruin_is_turned_down():
    class Fragile(Memory):
        def fit(self, X, y):
            return super().fit(X, y if len(y) <= 200 else 1 - y)

    world = Cells(noise=0.1)
    model = certified(Fragile(), *world.draw(np.random.default_rng(0), 400))
    assert world.rates(model.predict(world.X))["error"] < 0.15
    assert model.certificate_.claim().evidence["kept"] > 0
    assert model.certificate_.upper < 0.25


def test_a_table_sorted_by_label_does_as_well():
    X, y = Cells(noise=0.02).draw(np.random.default_rng(0), 400)
    order = np.argsort(y, kind="stable")
    assert certified(Memory(), X[order], y[order]).certificate_.upper < 0.12


@pytest.mark.parametrize("estimator", [None, KNeighborsClassifier()])
@pytest.mark.parametrize("y", [[0], [0, 1], [1, 1, 1], [0, 1, 2, 0, 1, 2]])
def test_little_data_gives_a_weak_bound(estimator, y):
    model = certified(estimator, np.arange(len(y))[:, None] / 2, y)
    assert model.certificate_.upper > 0.7
    assert set(model.predict([[0.2]])) <= set(y)


def test_replay_runs_the_loop_again():
    X, y = Cells().draw(np.random.default_rng(0), 120)
    model = certified(Memory(), X, y)
    certificate = model.certificate_
    assert model.replay(X, y, certificate) == list(certificate.singles)
    rows = certificate.provenance["rows"]
    with pytest.raises(CertificateError, match="other kept rows"):
        model.replay(X, y, certificate.with_record(rows={**rows, "kept": rows["kept"][1:]}))
    swapped = certified(Memory(), X, 1 - y)
    forged = certificate.with_record(model=swapped.certificate_.provenance["model"])
    with pytest.raises(CertificateError, match="another model"):
        swapped.replay(X, y, forged)


def test_replay_starts_from_the_stored_default_learner_and_checks_its_picks(monkeypatch):
    X, y, _ = awkward_rows(0, 60)
    model = certified(DefaultLearner("linear"), X, y)
    certificate, rows = model.certificate_, model.certificate_.provenance["rows"]
    monkeypatch.setattr("riskcert.training.learner.estimator.roster", lambda *_: [])
    assert model.replay(X, y, certificate) == list(certificate.singles)
    with pytest.raises(CertificateError, match="other kept rows"):
        model.replay(X, y, certificate.with_record(rows={**rows, "kept": rows["kept"][1:]}))


def test_unset_seeds_are_fixed_at_any_depth():
    given = CalibratedClassifierCV(ExtraTreesClassifier(), cv=KFold(2, shuffle=True))
    fixed = seeded(given, 7)
    assert (fixed.estimator.random_state, fixed.cv.random_state) == (7, 7)
    assert (given.estimator.random_state, given.cv.random_state) == (None, None)


def test_scores_that_read_their_batch_are_refused():
    class Centred(Memory):
        def decision_function(self, X):
            return self.predict_proba(X)[:, 1] - np.mean(X)

    with pytest.raises(ValueError, match="scores for a row change"):
        certified(Centred(), *Cells().draw(np.random.default_rng(0), 100))


def test_an_estimator_with_randomness_of_its_own_is_refused():
    rng = np.random.default_rng(0)

    class Restless(Memory):
        def fit(self, X, y):
            super().fit(X, y).counts_ += rng.random(self.counts_.shape)
            return self

    with pytest.raises(ValueError, match=r"deterministic.*holdout"):
        certified(Restless(), *Cells().draw(rng, 100))


@pytest.mark.parametrize(
    ("options", "groups"),
    [
        ({"claims": ("precision",)}, None),
        ({"claims": ("npv",)}, None),
        ({"sensitivity": 0.9}, None),
        ({}, np.arange(40) // 2),
    ],
)
def test_what_has_no_proof_is_refused_with_the_method_that_has(options, groups):
    model = CertifiedClassifier(Memory(), method="compression", positive=1, **options)
    with pytest.raises(ValueError, match="holdout"):
        model.fit(*Cells().draw(np.random.default_rng(0), 40), groups=groups)
