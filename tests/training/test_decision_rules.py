"""A classifier's decision rule aims at its claim, and the claim holds on new rows."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

import riskcert
from riskcert import CertifiedClassifier

COSTS = np.array([[0, 1], [20, 0]])


def rare(rows, seed):
    rng = np.random.default_rng(seed)
    y = (rng.random(rows) < 0.08).astype(int)
    return rng.normal(size=(rows, 2)) + 0.8 * y[:, None], y


TABLE, NEW = rare(1500, 0), rare(20_000, 1)


def fitted(estimator=None, **options):
    return CertifiedClassifier(estimator or LogisticRegression(), **options).fit(*TABLE)


def error_at_a_third(y, guess):
    return np.mean(guess[y == 1] == 0) / 3 + np.mean(guess[y == 0]) * 2 / 3


@pytest.mark.parametrize(
    ("metric", "options", "measure"),
    [
        ("f1", {"positive": 1}, metrics.f1_score),
        ("f1", {}, lambda y, guess: metrics.f1_score(y, guess, average="macro")),
        ("balanced_accuracy", {}, metrics.balanced_accuracy_score),
        ("cost", {"cost": COSTS}, lambda y, guess: COSTS[y, guess].mean()),
        ("error", {"positive": 1, "prevalence": 1 / 3}, error_at_a_third),
    ],
)
def test_the_rule_beats_the_likeliest_class_and_its_claim_holds(metric, options, measure):
    model = fitted(claims=[metric], two_sided=True, delta=0.001, **options)
    model.certificate_.verify()
    claim, (X, y) = model.certificate_.claim(metric), NEW
    aimed, plain = measure(y, model.predict(X)), measure(y, model.predict_proba(X).argmax(axis=1))
    assert claim.lower < aimed < claim.upper
    assert (plain - aimed if metric in ("cost", "error") else aimed - plain) > 0.04


def test_the_rule_never_reads_a_certifying_label():
    model, (X, y) = fitted(claims=["f1"], positive=1), TABLE
    changed = y.copy()
    changed[list(model.certificate_.record.rows.certifying)] ^= 1
    again = CertifiedClassifier(LogisticRegression(), claims=["f1"], positive=1).fit(X, changed)
    assert np.array_equal(model.predictor_.losses, again.predictor_.losses)


def test_a_model_with_costs_is_stored_and_replayed(tmp_path):
    options = {"claims": ["auc", "selection_rate"], "positive": 1}
    model = fitted(LinearSVC(), cost=pd.DataFrame(COSTS), **options)
    riskcert.save(model, tmp_path / "run")
    loaded = riskcert.load(tmp_path / "run")
    assert np.array_equal(loaded.predict(NEW[0]), model.predict(NEW[0]))
    assert loaded.replay(*TABLE, model.certificate_) == list(model.certificate_.singles)


@pytest.mark.parametrize(
    ("options", "inputs", "remedy"),
    [
        ({"claims": ["f1"], "method": "compression"}, {}, "holdout"),
        ({"claims": ["selection_rate"], "method": "compression"}, {}, "holdout"),
        ({"two_sided": True, "method": "progressive"}, {}, "holdout"),
        ({"prevalence": 0.1, "method": "compression"}, {}, "holdout"),
        ({"claims": ["f1"], "sensitivity": 0.9}, {}, "fresh rows"),
        ({"cost": COSTS, "max_error": 0.1}, {}, "no proof"),
        ({"claims": ["f1"]}, {"groups": np.arange(1500) // 2}, "per_class"),
        ({"claims": ["f1"]}, {"time": np.arange(1500)}, "later period"),
    ],
)
def test_a_combination_without_a_proof_is_refused(options, inputs, remedy):
    with pytest.raises(ValueError, match=remedy):
        CertifiedClassifier(LogisticRegression(), positive=1, **options).fit(*TABLE, **inputs)
