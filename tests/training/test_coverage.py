"""The whole of ``fit``, on problems with known true rates. A large delta makes failures visible."""

import numpy as np
import pytest
from scipy.stats import binom
from support.coverage import assert_covers, assert_misses_too_often, assert_spends_exactly
from support.known_risk import Cells, Memory

from riskcert import CertifiedClassifier, bounds
from riskcert.training.goal import Goal
from riskcert.training.methods import holdout
from riskcert.training.scoring import held_out_claims
from riskcert.training.split.sample import Reader, Rows

DELTA = 0.25
# For routes that spend nearly all of delta: it takes fewer runs to tell an excess.
LARGE_DELTA = 0.4


def simulate(problem, draw, runs, delta=DELTA, **settings):
    """Count the runs in which any claim fails, and give the certificates' mean excess."""
    rng, failures, excess = np.random.default_rng(7), 0, []
    for seed in range(runs):
        X, y, extras = draw(rng)
        model = CertifiedClassifier(Memory(), delta=delta, random_state=seed, **settings)
        model.fit(X, y, **extras)
        if settings.get("method") == "progressive":
            error = problem.rates(model.predict_proba(problem.X)[:, 1])["error"]
            failures += error > model.certificate_.upper
        else:
            error = problem.rates(model.predict(problem.X))["error"]
            failures += problem.violated(model)
        excess.append(model.certificate_.upper - error)
    return failures, np.mean(excess)


def rows_of(problem, n):
    return lambda rng: (*problem.draw(rng, n), {})


def test_the_holdout_covers_and_is_tight():
    problem = Cells(cells=60)
    failures, excess = simulate(problem, rows_of(problem, 150), 200, LARGE_DELTA)
    assert_covers(failures, 200, LARGE_DELTA)
    assert failures >= 0.6 * LARGE_DELTA * 200
    assert excess < 0.04


@pytest.mark.parametrize("claims", [("error",), ("error", "sensitivity", "specificity")])
def test_held_out_claims_spend_exactly_their_part_of_delta(claims):
    goal = Goal(delta=DELTA, claims=claims, positive=True)

    def upper(wrong):
        rows = Rows(None, np.arange(20) < wrong, None)
        return next(held_out_claims(rows, np.zeros(20, bool), [], goal)).upper

    assert_spends_exactly([upper(wrong) for wrong in range(21)], DELTA / len(claims))


def test_a_learner_that_reads_the_certifying_rows_fails_the_same_test(monkeypatch):
    class LeakyReader(Reader):
        def read(self, count):
            super().read(count)
            return self._sample.rows(self._sample.positions(0))

    def train(learner, reader, goal, seed):
        return learner.fit(*reader.read(reader.units // 2))

    monkeypatch.setattr(holdout, "Reader", LeakyReader)
    monkeypatch.setattr(holdout, "train_adaptively", train)
    problem = Cells(cells=60)
    failures, _ = simulate(problem, rows_of(problem, 150), 30, LARGE_DELTA)
    assert_misses_too_often(failures, 30, LARGE_DELTA)


def test_all_claims_hold_together():
    problem = Cells()
    claims = ("error", "sensitivity", "specificity", "precision", "npv", "per_class")
    failures, excess = simulate(problem, rows_of(problem, 150), 80, claims=claims, positive=1)
    assert_covers(failures, 80, DELTA, rate=0.15)
    assert excess < 0.16


@pytest.mark.parametrize(("patients", "most_excess"), [(24, 0.35), (80, 0.22)])
def test_groups_cover_where_counting_their_rows_does_not(patients, most_excess):
    problem = Cells(cells=60)

    def draw(rng):
        X, y = problem.draw(rng, patients)
        groups = np.repeat(np.arange(patients), rng.integers(1, 12, patients))
        return X[groups], y[groups], {"groups": groups}

    failures, excess = simulate(problem, draw, 40)
    assert_covers(failures, 40, DELTA, rate=0.08)
    assert excess < most_excess
    ungrouped, _ = simulate(problem, lambda rng: (*draw(rng)[:2], {}), 15)
    assert_misses_too_often(ungrouped, 15, DELTA)


@pytest.mark.parametrize(("groups", "error"), [(200, 0.04), (59, 0.15), (150, 0.08)])
def test_grouped_claims_cover_exactly_with_no_help_from_a_seed(groups, error):
    def upper(wrong):
        rows = Rows(None, np.arange(groups) < wrong, np.arange(groups))
        goal = Goal(delta=0.05)
        return next(held_out_claims(rows, np.zeros(groups, bool), [], goal)).upper

    missed = [wrong for wrong in range(groups) if upper(wrong) < error]
    assert 0.001 < binom.pmf(missed, groups, error).sum() <= 0.05


@pytest.mark.parametrize(
    ("settings", "most_excess"),
    [({"method": "progressive"}, 0.2), ({"sensitivity": 0.6, "positive": 1}, 0.4)],
    ids=["progressive", "threshold"],
)
def test_the_other_routes_count_groups_too(settings, most_excess):
    problem = Cells(cells=60)

    def draw(rng):
        X, y = problem.draw(rng, 100)
        groups = np.repeat(np.arange(100), rng.integers(1, 12, 100))
        return X[groups], y[groups], {"groups": groups}

    failures, excess = simulate(problem, draw, 20, **settings)
    assert_covers(failures, 20, DELTA, rate=0.03)
    assert excess < most_excess
    ungrouped, _ = simulate(problem, lambda rng: (*draw(rng)[:2], {}), 15, **settings)
    assert_misses_too_often(ungrouped, 15, DELTA)


@pytest.mark.parametrize("rate", ["sensitivity", "specificity"])
def test_a_threshold_covers_with_tied_scores_and_a_rare_class(rate):
    problem = Cells(cells=12, noise=0.1, positive_cells=1)
    settings = {rate: 0.6, "positive": 1, "claims": ("error", "precision")}
    failures, excess = simulate(problem, rows_of(problem, 200), 100, LARGE_DELTA, **settings)
    assert_covers(failures, 100, LARGE_DELTA)
    assert excess < 0.25


def test_refit_covers_the_model_that_saw_every_row():
    problem = Cells(cells=30)

    def draw(rng):
        return (*problem.draw(rng, 200), {"unlabelled": problem.draw(rng, 400)[0]})

    failures, excess = simulate(problem, draw, 20, method="refit")
    assert_covers(failures, 20, DELTA, rate=0.03)
    assert excess < 0.35


def test_progressive_covers_the_lottery():
    problem = Cells(cells=60)
    failures, excess = simulate(problem, rows_of(problem, 200), 30, method="progressive")
    assert_covers(failures, 30, DELTA, rate=0.03)
    assert excess < 0.11


def test_each_route_gives_just_the_bound_of_its_theorem():
    problem, rng = Cells(), np.random.default_rng(0)
    (X, y), further = problem.draw(rng, 300), problem.draw(rng, 500)[0]
    plain = CertifiedClassifier(Memory()).fit(X, y)
    rows = plain.certificate_.provenance["rows"]["certifying"]
    errors = int((plain.predict(X[rows]) != y[rows]).sum())
    assert plain.certificate_.upper == bounds.clopper_pearson(errors, len(rows), 0.05)

    refit = CertifiedClassifier(Memory(), method="refit").fit(X, y, unlabelled=further)
    assert (refit.predict(problem.X) == Memory().fit(X, y).predict(problem.X)).all()
    recorded = refit.certificate_.provenance["rows"]
    front, rows = recorded["training"], recorded["certifying"]
    surrogate = Memory().fit(X[front], y[front])
    held_out = bounds.clopper_pearson(
        (surrogate.predict(X[rows]) != y[rows]).sum(), len(rows), 0.025
    )
    apart = (surrogate.predict(further) != refit.predict(further)).sum()
    assert refit.certificate_.upper == pytest.approx(bounds.surrogate(held_out, apart, 500, 0.025))
