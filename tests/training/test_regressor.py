import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

from riskcert import CertifiedRegressor
from riskcert.auditing.threshold.point import TargetMissedWarning
from riskcert.tabular.checks import AssumptionError


def table(rows, seed=0):
    """A straight trend, whose noise is ten times larger where the last column is positive."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 3))
    return X, 3 * X[:, 0] - X[:, 1] + np.where(X[:, 2] > 0, 2.0, 0.2) * rng.normal(size=rows)


def covered(model, X, y):
    lower, upper = model.predict_interval(X).T
    return np.mean((lower <= y) & (y <= upper))


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks([CertifiedRegressor()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", [None, Ridge()])
def test_intervals_are_narrow_where_the_row_is_easy(estimator):
    model, (X, y) = CertifiedRegressor(estimator).fit(*table(500)), table(3000, 1)
    widths = np.ptp(model.predict_interval(X), axis=1)
    assert 0.9 <= covered(model, X, y) < 0.98
    assert widths[X[:, 2] < -0.3].mean() < widths[X[:, 2] > 0.3].mean() / 2.5
    assert np.abs(model.predict(X) - y).mean() < 1.0


@pytest.mark.parametrize("method", ["holdout", "compression"])
def test_the_certifying_rows_shape_nothing_that_they_should_not(method):
    X, y = table(200)
    settings = {"tolerance": 1.0} | ({"claims": ["mae"]} if method == "holdout" else {})
    first = CertifiedRegressor(method=method, **settings).fit(X, y)
    rows = first.certificate_.record.rows
    if method == "holdout":
        X2, y2 = X.copy(), y.copy()
        X2[rows.certifying] *= 50
        y2[rows.certifying] = np.exp(y2[rows.certifying])
        second = CertifiedRegressor(**settings).fit(X2, y2)
        assert (
            second.certificate_.claim("mae").evidence["cap"]
            == (first.certificate_.claim("mae").evidence["cap"])
        )
        reaches = [
            each.predictor_.predict_with_reach(each._as_trained(X))[1] for each in (first, second)
        ]
        assert np.array_equal(*reaches)
    else:
        # Rows that were never picked may give way to copies of one that is always right.
        spare = np.setdiff1d(rows.certifying, rows.kept)
        best = spare[np.abs(first.predict(X) - y)[spare].argmin()]
        X2, y2 = X.copy(), y.copy()
        X2[spare[:20]], y2[spare[:20]] = X[best], y[best]
        second = CertifiedRegressor(method=method, accept=["x0", "x1", "x2"], **settings).fit(
            X2, y2
        )
        assert rows.kept
        assert second.certificate_.record.rows.kept == rows.kept
    assert np.array_equal(first.predict(X), second.predict(X))


def test_claims_are_in_the_units_of_the_target():
    X, y = table(600)
    small, large = (
        CertifiedRegressor(Ridge(), tolerance=unit, cap=4 * unit).fit(X, y * unit).certificate_
        for unit in (1.0, 1e6)
    )
    large.verify()
    assert 0.8 < small.claim("mae").upper < 1.3
    assert 0.55 < small.claim("within").lower < 0.7
    assert large.claim("mae").upper == pytest.approx(1e6 * small.claim("mae").upper)
    assert large.claim("within").lower == small.claim("within").lower


def test_a_skewed_target_is_learned_on_a_bent_scale():
    X, y = table(2300)
    y = np.exp(X[:, 0] + X[:, 1] + 0.1 * y)
    model = CertifiedRegressor().fit(X[:300], y[:300])
    assert np.median(np.abs(model.predict(X[300:]) / y[300:] - 1)) < 0.15
    assert model.predict_interval(X[300:]).min() >= 0


def test_counts_get_whole_ends():
    X, _ = table(2300)
    y = np.random.default_rng(1).poisson(np.exp(1 + X[:, 0] / 2))
    model = CertifiedRegressor(Ridge()).fit(X[:300], y[:300])
    predicted, lower, upper = model.predict_with_interval(X[300:]).T
    assert np.all((lower <= predicted) & (predicted <= upper) & (lower >= 0))
    assert np.all((upper % 1 == 0) | (upper == predicted))
    assert covered(model, X[300:], y[300:]) >= 0.9


def test_values_that_break_a_pattern_of_the_training_rows_are_paid_for():
    X, _ = table(400)
    y = np.random.default_rng(1).poisson(5, 400).astype(float)
    certifying = CertifiedRegressor(Ridge()).fit(X, y).certificate_.record.rows.certifying
    y[certifying] += 0.5
    assert covered(CertifiedRegressor(Ridge()).fit(X, y), X[certifying], y[certifying]) > 0.9
    y[certifying] *= -1
    with pytest.warns(TargetMissedWarning, match="unlike those in training"):
        assert np.isinf(CertifiedRegressor(Ridge()).fit(X, y).predict_interval(X)).all()


def test_a_few_wild_values_do_not_steer_the_model():
    (X, y), (new, truth) = table(300), table(1000, 1)
    y[::60] = 1e9
    assert np.abs(CertifiedRegressor().fit(X, y).predict(new) - truth).mean() < 1.2


@pytest.mark.parametrize("estimator", [None, KNeighborsRegressor()])
def test_a_constant_target_is_predicted_exactly(estimator):
    X, _ = table(100)
    model = CertifiedRegressor(estimator, tolerance=0, claims=["mae"]).fit(X, np.full(100, 2.5))
    assert (model.predict_with_interval(X) == 2.5).all()
    assert model.certificate_.claim("coverage").lower == 0.9


@pytest.mark.parametrize("rows", [1, 2, 20])
def test_too_few_rows_give_infinite_intervals_and_say_how_many_it_takes(rows):
    with pytest.warns(TargetMissedWarning, match="It takes 29"):
        model = CertifiedRegressor().fit(*table(rows))
    model.certificate_.verify()
    assert model.predict_interval(table(2)[0]).tolist() == [[-np.inf, np.inf]] * 2


def test_a_column_that_restates_the_target_stops_the_fit():
    X, y = table(200)
    frame = pd.DataFrame(X).add_prefix("x").assign(cents=np.exp(-y / 5))
    with pytest.raises(AssumptionError, match="'cents' restates"):
        CertifiedRegressor(Ridge()).fit(frame, y)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"coverage": 90}, "between 0 and 1"),
        ({"coverage": None}, "nothing to claim"),
        ({"tolerance": -1}, "from 0 up"),
        ({"cap": np.inf}, "above 0"),
        ({"claims": ["error"]}, "among coverage"),
        ({"claims": ["within"]}, "tolerance="),
        ({"method": "refit"}, "one of holdout, compression"),
        ({"method": "compression"}, "only the share within"),
        ({"method": "compression", "tolerance": 1, "cap": 1}, "only the share within"),
        ({"method": "compression", "tolerance": 1, "coverage": 0.8}, "only the share within"),
        ({"estimator": LogisticRegression()}, "scikit-learn regressor"),
    ],
)
def test_bad_settings_stop(settings, message):
    with pytest.raises(ValueError, match=message):
        CertifiedRegressor(**settings).fit(*table(40))


@pytest.mark.parametrize("cell", [np.nan, np.inf, "high", None])
def test_a_target_that_is_no_number_is_named_by_its_place(cell):
    X, y = table(40)
    with pytest.raises(ValueError, match="position 7"):
        CertifiedRegressor(LinearRegression()).fit(X, [*y[:7], cell, *y[8:]])
