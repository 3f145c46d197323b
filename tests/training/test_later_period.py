import json
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LogisticRegression

from riskcert import Certificate, CertifiedClassifier, CertifiedRegressor, bounds, save
from riskcert.certificate import CertificateError, Claim
from riskcert.certificate.metrics import askable
from riskcert.certificate.theorems.periods import PERIOD_BINOMIAL
from riskcert.report.html import render
from riskcert.report.summary import summary
from riskcert.runs import verify_run
from riskcert.runs.replay import Sources
from riskcert.tabular.times import read_times

STORED = Path(__file__).parents[1] / "fixtures" / "later_period"


class Sign(ClassifierMixin, BaseEstimator):
    """Its risk on a row is the chance that the row's label was flipped."""

    def fit(self, X, y):
        self.classes_ = np.array([0, 1])
        return self

    def predict(self, X):
        return (np.asarray(X)[:, 0] > 0).astype(int)


def drifting(rows=300, seed=0):
    rng = np.random.default_rng(seed)
    day, x = rng.integers(100, size=rows), rng.normal(size=rows)
    risk = 0.02 + 0.45 * day / 100
    y = ((x > 0) ^ (rng.random(rows) < risk)).astype(int)
    date = np.datetime64("2024-01-01") + day
    return pd.DataFrame({"x": x, "y": y, "date": date, "risk": risk})


def fit(table, groups=None, **settings):
    model = CertifiedClassifier(Sign(), **settings)
    return model.fit(table[["x"]], table.y, groups=groups, time=table.date).certificate_


@pytest.mark.parametrize("grouped", [False, True])
def test_the_bound_covers_the_period_s_average_and_is_tight(grouped):
    misses, excess, runs = 0, [], 20
    for seed in range(runs):
        table = drifting(150, seed)
        groups = table.date.rank(method="first").astype(int) // 2 if grouped else None
        certificate = fit(table, groups, delta=0.25)
        later = table.iloc[list(certificate.record.rows.certifying)]
        risk = (later.risk.groupby(groups).mean() if grouped else later.risk).mean()
        misses += risk > certificate.upper
        excess.append(certificate.upper - risk)
    assert misses <= binom.ppf(0.99, runs, 0.25)
    assert 0 < np.mean(excess) < (0.13 if grouped else 0.07)


def worst_miss_rate(bound, n):
    """Exactly, over rows that are always wrong, never wrong, or share a risk: the extreme laws."""
    uppers, worst = np.array([bound(errors) for errors in range(n + 1)]), 0
    for sure, free in product(range(n), range(1, n + 1)):
        for upper in uppers if sure + free <= n else ():
            if 0 < (risk := (n * upper + 1e-7 - sure) / free) < 1:
                worst = max(worst, binom.cdf((uppers <= upper).sum() - 1 - sure, free, risk))
    return worst


@pytest.mark.parametrize(("n", "delta"), [(2, 0.25), (5, 0.25), (8, 0.05)])
def test_the_binomial_bound_spends_delta_exactly_under_any_drift(n, delta):
    worst = worst_miss_rate(lambda errors: PERIOD_BINOMIAL.upper(errors, n, delta), n)
    assert 0.99 * delta < worst <= delta
    assert worst_miss_rate(lambda errors: bounds.clopper_pearson(errors, n, delta), n) > delta


def test_the_theorem_keeps_its_conditions_on_both_sides():
    def prove(errors, delta=0.05):
        evidence = {"errors": errors, "n": 50}
        return Claim.prove("error", PERIOD_BINOMIAL.name, evidence, delta=delta, side="both")

    assert prove(1).lower == 0 < prove(2).lower
    assert prove(48).upper < prove(49).upper == 1
    with pytest.raises(ValueError, match=r"at most 0\.25"):
        prove(5, delta=0.6)


@pytest.mark.parametrize("sizes", [[100] * 5, [1, 250, 250], [250, 250, 1], [499, 1]])
def test_the_cut_parts_no_tied_times_and_ignores_later_labels(sizes):
    table = drifting(sum(sizes)).assign(date=np.repeat(2000 + np.arange(len(sizes)), sizes))
    table = table.sample(frac=1, random_state=0).reset_index(drop=True)
    rows = fit(table).record.rows
    assert table.date[list(rows.training)].max() < table.date[list(rows.certifying)].min()
    assert len(sizes) == 2 or min(len(rows.training), len(rows.certifying)) >= 100
    table.loc[list(rows.certifying), "y"] ^= 1
    assert fit(table).record.rows == rows


def test_a_group_that_spans_the_cut_trains_on_its_earlier_rows_alone():
    table, groups = drifting(), np.arange(300) // 3
    certificate = fit(table, groups)
    certificate.verify()
    record = certificate.record
    training, certifying = list(record.rows.training), list(record.rows.certifying)
    assert table.date[training].max() < table.date[certifying].min()
    assert set(groups[training]).isdisjoint(groups[certifying])
    assert record.period.left_out == 300 - len(training) - len(certifying) > 0
    assert certificate.overall.n * 3 == len(certifying)


def test_every_view_names_the_period_and_none_promises_new_rows():
    table = drifting()
    certificate = fit(table, claims=("error", "sensitivity", "per_class"), positive=1)
    dates = table.date[list(certificate.record.rows.certifying)]
    for view in " ".join(summary(certificate)), render(certificate), certificate._repr_html_():
        assert f"the period {dates.min():%Y-%m-%d} to {dates.max():%Y-%m-%d}" in view
        assert "not about the future" in view
        assert "new rows" not in view
        assert "future rows" not in view


UNPROVED = sorted(askable().keys() - {"error", "sensitivity", "specificity", "per_class", "cost"})


@pytest.mark.parametrize(
    "settings",
    [{"claims": (name,)} for name in UNPROVED]
    + [{"sensitivity": 0.9}, {"method": "compression"}, {"method": "progressive"}, {"delta": 0.3}],
    ids=str,
)
def test_what_has_no_proof_is_refused(settings):
    with pytest.raises(ValueError, match="A later period"):
        fit(drifting(40), positive=1, **settings)


def test_a_number_gets_bounds_on_its_errors_but_no_intervals():
    table = drifting()
    inputs = table[["x"]], table.x + table.risk
    with pytest.raises(ValueError, match="coverage=None"):
        CertifiedRegressor(tolerance=1).fit(*inputs, time=table.date)
    model = CertifiedRegressor(DummyRegressor(), coverage=None, tolerance=1, cap=2)
    certificate = model.fit(*inputs, time=table.date).certificate_
    certificate.verify()
    later = table.iloc[list(certificate.record.rows.certifying)]
    losses = np.minimum(abs(later.x + later.risk - model.predict(later[["x"]])), 2) / 2
    needed = 2 * bounds.bentkus(losses.mean(), len(losses), 0.025)
    assert certificate.claim("mae").upper == pytest.approx(needed)
    assert certificate.claim("within").theorem == PERIOD_BINOMIAL.name


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        (["2024-01-31", "", "2024-02-01"], "a blank at position 1"),
        (["01/02/2024", "03/04/2024"], "does not settle"),
        (["13/02/2024", "02/13/2024", "01/02/2024"], "does not settle"),
        (["2024-01-31", "9999-12-31"], "'9999-12-31' at position 1"),
        ([2020, 2021, np.inf], "position 2"),
        (["spring", "autumn"], "'spring'"),
    ],
)
def test_a_time_is_never_guessed(cells, words):
    with pytest.raises(ValueError, match=words):
        read_times(cells, "when")


@pytest.mark.parametrize(
    "cells",
    [
        ["9", "10", "100"],
        ["31/01/2024", "01/02/2024", "02/01/2025"],
        ["2024-01-01T12:00+05:00", "2024-01-01T08:00Z", "2024-01-01T04:00-05:00"],
        pd.Series(pd.period_range("2023Q4", periods=3, freq="Q")),
    ],
)
def test_times_are_ordered_by_their_meaning(cells):
    assert read_times(cells, "when").argsort().tolist() == [0, 1, 2]


@pytest.mark.parametrize("named", [True, False])
def test_a_run_from_python_replays_and_its_time_is_no_feature(tmp_path, named):
    table = drifting().drop(columns="risk")
    table.to_csv(tmp_path / "rows.csv", index=False)
    X, time = (table[["x", "date"]], table.date) if named else (table[["x"]], table.date.values)
    model = CertifiedClassifier(Sign()).fit(X, table.y, time=time)
    assert model.feature_names_in_.tolist() == ["x"]
    assert len(model.predict(table)) == len(table)
    save(
        model.set_params(estimator=LogisticRegression()).fit(X, table.y, time=time),
        tmp_path / "run",
    )
    checked = verify_run(tmp_path / "run", Sources(tmp_path / "rows.csv")).checked
    assert "the same evidence" in " ".join(checked)


def test_a_certificate_cannot_shed_or_move_its_period():
    table = drifting()
    model = CertifiedClassifier(Sign()).fit(table[["x"]], table.y, time=table.date.values)
    document = model.certificate_.to_dict()
    document["provenance"]["period"]["last"] = "2030-01-01"
    moved = Certificate.from_json(json.dumps(document))
    with pytest.raises(CertificateError, match="another period"):
        model.replay(table[["x"]], table.y, moved, time=table.date)
    del document["provenance"]["period"]
    with pytest.raises(CertificateError, match="makes no claim like"):
        Certificate.from_json(json.dumps(document)).verify()


def test_a_stored_run_replays():
    checked = verify_run(STORED / "classes", Sources(STORED / "visits.csv")).checked
    assert "the same evidence" in " ".join(checked)
