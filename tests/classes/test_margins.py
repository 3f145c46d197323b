import math

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr
from sklearn.linear_model import LogisticRegression, Perceptron, RidgeClassifier
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC, NuSVC
from sklearn.tree import DecisionTreeClassifier

from riskcert import Certificate
from riskcert.classes import certify_margin


def blobs(n, distance, features=2, seed=0):
    """Unit Gaussians whose means lie at -distance and +distance along the first feature."""
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(n, features)), rng.integers(2, size=n)
    X[:, 0] += distance * (2 * y - 1)
    return X, y


def true_error(machine, distance):
    (w,), b = machine.centres, machine.intercept or 0.0
    return np.mean(ndtr((np.array([-b, b]) - distance * w[0]) / np.linalg.norm(w)))


def test_the_bound_covers_a_known_risk_and_stays_close():
    for seed in range(10):
        found = certify_margin(RidgeClassifier(), *blobs(5000, 3, seed=seed))
        risk = true_error(found.member, 3)
        assert risk <= found.certificate.upper <= risk + 0.17


def test_separating_noise_in_many_dimensions_earns_nothing():
    for seed in range(10):
        claim = certify_margin(RidgeClassifier(), *blobs(300, 0, 400, seed)).certificate.overall
        assert claim.observed == 0
        assert claim.upper >= 0.5


@pytest.mark.parametrize(
    "estimator",
    [
        LogisticRegression(),
        LinearSVC(fit_intercept=False),
        Perceptron(),
        RidgeClassifier(),
        SVC(kernel="linear"),
        SVC(gamma=0.05),
        NuSVC(gamma="auto", nu=0.2),
        SVC(kernel="poly", gamma=0.1, coef0=1, degree=2),
    ],
    ids=repr,
)
def test_the_estimator_itself_is_certified_by_the_stated_formula(estimator):
    X, positive = blobs(800, 3)
    X, y = X + 0.5, np.where(positive, "yes", "no")
    found = certify_margin(estimator.fit(X, y), X, y, delta=0.1)
    assert found.member.decision_function(X) == pytest.approx(estimator.decision_function(X))
    assert np.array_equal(found.predict(X), estimator.predict(X))

    if hasattr(estimator, "coef_"):
        square, trace = np.square(estimator.coef_).sum(), np.square(X).sum()
    else:
        options = estimator.get_params() | {"gamma": estimator._gamma, "filter_params": True}
        gram = pairwise_kernels(X, metric=estimator.kernel, **options)
        weights, kept = estimator.dual_coef_[0], estimator.support_
        square, trace = weights @ gram[np.ix_(kept, kept)] @ weights, gram.trace()
    norm = math.sqrt(square + np.square(estimator.intercept_).sum())
    trace += 800 * getattr(estimator, "fit_intercept", True)
    margins = (2 * positive - 1) * estimator.decision_function(X) / norm
    least = min(
        np.clip(1 - ratio * margins, 0, 1).mean() + 2 * ratio * math.sqrt(trace) / 800
        for ratio in 2 ** (np.arange(-64, 64) / 3)
    )
    assert found.certificate.upper == pytest.approx(least + 3 * math.sqrt(math.log(1280) / 1600))
    Certificate.from_json(found.certificate.to_json()).verify()


def test_an_unfitted_estimator_is_left_alone_and_columns_go_by_name():
    X, y = blobs(100, 3)
    frame, estimator = pd.DataFrame(X, columns=["a", "b"]), LogisticRegression()
    found = certify_margin(estimator, frame, y)
    assert not hasattr(estimator, "coef_")
    assert np.array_equal(found.predict(frame[["b", "a"]]), found.predict(X))


def test_zero_weights_give_the_trivial_bound():
    assert certify_margin(LinearSVC(), np.zeros((4, 1)), [0, 1, 0, 1]).certificate.upper == 1


@pytest.mark.parametrize(
    ("estimator", "classes", "message"),
    [
        (SVC(), 2, 'gamma="scale"'),
        (SVC(kernel="sigmoid", gamma=1), 2, "semi-definite"),
        (SVC(kernel="poly", gamma=1, coef0=-1), 2, "semi-definite"),
        (make_pipeline(StandardScaler(), LinearSVC()), 2, "Pipeline"),
        (DecisionTreeClassifier(), 2, "neither linear"),
        (LogisticRegression(), 3, "two classes"),
        (LogisticRegression, 2, "takes a scikit-learn classifier"),
    ],
)
def test_what_is_not_proven_is_refused(estimator, classes, message):
    with pytest.raises(ValueError, match=message):
        certify_margin(estimator, blobs(30, 1)[0], np.arange(30) % classes)
