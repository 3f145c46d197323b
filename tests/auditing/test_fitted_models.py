"""``audit(y, model=fitted, X=X)``."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import coo_matrix
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from riskcert import audit

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(3, 1, (300, 2)), columns=["a", "b"])
NUMBER = X.a - X.b + RNG.normal(size=300)
Y = pd.Series(np.where(NUMBER > 0, "yes", "no"), name="y")
FITTED = LogisticRegression().fit(X, Y)


def evidence(certificate):
    return certificate.to_dict()["claims"]


def test_a_model_is_audited_as_its_answers_are_whatever_the_order_of_columns():
    asked = {"claims": ["error", "auc", "brier"], "positive": "no"}
    expected = audit(Y, FITTED.predict(X), scores=FITTED.predict_proba(X)[:, 0], **asked)
    shuffled = X.assign(y=Y)[["b", "y", "a"]]
    assert evidence(audit(Y, model=FITTED, X=shuffled, **asked)) == evidence(expected)


def test_margins_rank_but_are_no_probabilities():
    ridge = RidgeClassifier().fit(X, Y)
    expected = audit(Y, scores=-ridge.decision_function(X), positive="no")
    assert evidence(audit(Y, model=ridge, X=X, claims="auc", positive="no")) == evidence(expected)
    with pytest.raises(ValueError, match="no probabilities"):
        audit(Y, model=ridge, X=X, claims="brier", positive="no")


def test_numbers_intervals_and_sparse_rows():
    line = LinearRegression().fit(X.to_numpy(), NUMBER)
    expected = audit(NUMBER, line.predict(X.to_numpy()), tolerance=1)
    assert evidence(audit(NUMBER, model=line, X=coo_matrix(X), tolerance=1)) == evidence(expected)
    band = SimpleNamespace(predict_interval=lambda X: np.add.outer(np.array(X.a - X.b), [-1, 1]))
    expected = audit(NUMBER, intervals=band.predict_interval(X))
    assert evidence(audit(NUMBER, model=band, X=X, claims="coverage")) == evidence(expected)
    band.predict = lambda X: X.a - X.b
    both = audit(NUMBER, model=band, X=X, claims=["coverage", "within"], tolerance=1)
    assert both.claim("coverage").observed == both.claim("within").observed


@pytest.mark.parametrize(
    ("rows", "first"),
    [(coo_matrix(X), lambda X: X.toarray()[:, 0]), (X.to_dict("list"), lambda X: X["a"])],
)
def test_intervals_of_sparse_rows_and_of_named_lists(rows, first):
    band = SimpleNamespace(predict_interval=lambda X: np.add.outer(first(X), [-4, -2]))
    expected = audit(NUMBER, intervals=band.predict_interval(rows))
    assert evidence(audit(NUMBER, model=band, X=rows, claims="coverage")) == evidence(expected)


def test_many_batches_and_a_model_that_overwrites_its_input():
    model = make_pipeline(StandardScaler(copy=False), LogisticRegression()).fit(np.array(X), Y)
    rows, labels = np.tile(X, (30, 1)), np.tile(Y, 30)
    expected = audit(labels, model.predict(rows.copy())).upper
    assert audit(labels, model={"scaled": model}, X=rows).upper == expected
    assert np.array_equal(rows[:300], X)


def test_a_rare_answer_that_depends_on_the_batch_is_refused():
    top = SimpleNamespace(predict=lambda X: np.where(X.a > X.a.quantile(0.98), "yes", "no"))
    with pytest.raises(ValueError, match="changes with the other rows"):
        audit(Y, model=top, X=X)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"X": None}, "together"),
        ({"predictions": Y}, "not both"),
        ({"model": "model.pkl"}, "audit_model_file"),
        ({"X": X[["a"]]}, "no column 'b'"),
        ({"X": X[::-1]}, "another order"),
        ({"model": SimpleNamespace(predict=lambda X: X.y), "X": X.assign(y=Y)}, "told the answers"),
        ({"model": SimpleNamespace(predict=np.array)}, "not one answer for each"),
        ({"model": LinearRegression().fit(X, NUMBER)}, "numbers, not labels"),
        ({"model_labels": ["yes", "no"]}, "classes of 'model' are 'no', 'yes'"),
        ({"claims": "auc", "positive": "yes", "lower_is_positive": True}, "leave out"),
    ],
)
def test_mistakes_are_refused(given, message):
    with pytest.raises(ValueError, match=message):
        audit(Y, **{"model": FITTED, "X": X} | given)


def test_the_features_may_show_that_rows_are_related():
    rows, labels = X.assign(patient_id=range(300)).loc[X.index.repeat(3)], Y.repeat(3)
    with pytest.raises(ValueError, match="patient_id"):
        audit(labels, model=FITTED, X=rows)
    assert audit(labels, model=FITTED, X=rows, groups=rows.patient_id).record.groups == 300
