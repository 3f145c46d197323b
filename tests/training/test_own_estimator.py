from datetime import timedelta, timezone
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import StackingClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectFromModel
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, RandomizedSearchCV
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from riskcert import CertifiedClassifier, load, save
from riskcert._util.seeding import seeded
from riskcert.training.wrapping.own_estimator import OwnEstimator

ROWS = np.arange(200)
SEEN = pd.Series(pd.Timestamp("2023-01-01") + pd.to_timedelta(ROWS * 3, "D"))
SIZE = np.random.default_rng(0).normal(size=200)
WEEKEND = (SEEN.dt.day_of_week >= 5).to_numpy()
FITTED = GaussianNB().fit(SIZE[:, None], WEEKEND)
NUMBERS = make_column_selector(dtype_include="number")


def tree_after(*entries, **settings):
    return make_pipeline(make_column_transformer(*entries, **settings), DecisionTreeClassifier())


def shown_to(estimator, X, **settings):
    return OwnEstimator(estimator, **settings).fit(X, WEEKEND).view_(X)


@pytest.mark.parametrize("form", [SEEN, SEEN.dt.strftime("%d/%m/%Y")], ids=["typed", "text"])
@pytest.mark.parametrize(
    "estimator",
    [
        DecisionTreeClassifier(),
        tree_after((StandardScaler(), NUMBERS)),
        tree_after((StandardScaler(), ["size"]), remainder="passthrough"),
        tree_after(("passthrough", ["seen (weekday)"])),
        make_pipeline(
            make_column_transformer(("passthrough", NUMBERS)), tree_after(("passthrough", [0, 2]))
        ),
    ],
)
def test_an_estimator_gets_the_weekday_and_not_the_calendar(estimator, form):
    X = pd.DataFrame({"seen": form, "size": SIZE})
    model = OwnEstimator(estimator).fit(X, WEEKEND)
    assert list(model.view_(X)) == ["size", "seen (month)", "seen (weekday)"]
    assert (model.predict(X.assign(seen=SEEN + pd.Timedelta(weeks=200))) == WEEKEND).all()


def year(X):
    return pd.to_datetime(X["seen"]).dt.year.to_frame()


@pytest.mark.parametrize(
    "estimator",
    [
        tree_after((FunctionTransformer(year), ["seen"])),
        tree_after((OneHotEncoder(), [0])),
        tree_after((FunctionTransformer(year), make_column_selector("seen"))),
        make_pipeline(FunctionTransformer(year), DecisionTreeClassifier()),
    ],
)
def test_an_estimator_that_asks_for_a_date_stops_until_it_is_accepted(estimator):
    X = pd.DataFrame({"seen": SEEN.dt.strftime("%d/%m/%Y"), "size": SIZE})
    with pytest.raises(ValueError, match=r"accept=\['seen'\]"):
        OwnEstimator(estimator).fit(X, WEEKEND)
    assert (shown_to(estimator, X, accept=["seen"])["seen"] == SEEN).all()


@pytest.mark.parametrize("entry", [("drop", ["seen"]), ("passthrough", [1])])
def test_a_date_that_is_dropped_or_passed_over_keeps_its_place_as_a_constant(entry):
    X = pd.DataFrame({"seen": SEEN, "size": SIZE})
    shown = shown_to(tree_after(entry, remainder="passthrough"), X)
    pd.testing.assert_frame_equal(shown, X.assign(seen=0.0))


def test_an_accepted_date_arrives_in_its_training_zone_whatever_the_new_offsets():
    X = pd.DataFrame({"seen": SEEN.dt.tz_localize("Asia/Tokyo")})
    model = OwnEstimator(tree_after((FunctionTransformer(year), ["seen"])), accept=["seen"])
    mixed = [one.tz_convert(timezone(timedelta(hours=one.day % 3))) for one in X["seen"]]
    for column in (pd.Series(mixed, dtype=object), list(map(str, mixed))):
        shown = model.fit(X, WEEKEND).view_(X.assign(seen=column))
        assert shown["seen"].astype(str).tolist() == X["seen"].astype(str).tolist()


def test_a_subjects_id_is_hidden_from_a_column_transformer():
    X = pd.DataFrame({"patient": [f"P{row // 4}" for row in ROWS], "pid": ROWS // 4, "size": SIZE})
    shown = shown_to(tree_after((OneHotEncoder(), ["patient"]), remainder="passthrough"), X)
    assert shown.nunique().tolist() == [1, 1, 200]


def message_of(X):
    return X["subject"]


@pytest.mark.parametrize("ending", [ROWS, ROWS % 20], ids=["distinct", "repeating"])
@pytest.mark.parametrize(
    "estimator",
    [
        make_pipeline(CountVectorizer(), MultinomialNB()),
        GridSearchCV(make_pipeline(CountVectorizer(), MultinomialNB()), {}, cv=2),
        make_pipeline(FunctionTransformer(message_of), CountVectorizer(), MultinomialNB()),
        tree_after((CountVectorizer(), "subject")),
    ],
)
def test_messages_stay_text_though_one_is_a_number(estimator, ending):
    words = np.where(WEEKEND, "party", "work")
    messages = [f"{word} {end}" for word, end in zip(words, ending, strict=True)]
    X = pd.DataFrame({"subject": ["645", None, *messages[2:]]})
    model = OwnEstimator(estimator).fit(X, WEEKEND)
    assert (model.predict(X) == WEEKEND)[2:].all()
    assert model.columns_.notes() == []


def test_free_text_with_a_number_reaches_a_users_own_function_as_text():
    X = pd.DataFrame({"note": ["645", *(f"note {row}" for row in ROWS[1:])]})
    lengths = FunctionTransformer(lambda notes: notes.str.len().to_frame())
    assert shown_to(tree_after((lengths, "note")), X)["note"].tolist() == X["note"].tolist()


def test_an_ordered_category_keeps_its_declared_order():
    order = ["low", "mid", "rare", "high"]
    X = pd.DataFrame({"grade": pd.Categorical(["high", "low"] * 100, order, ordered=True)})
    model = OwnEstimator(tree_after((OneHotEncoder(), ["grade"]))).fit(X, WEEKEND)
    shown = model.view_(pd.DataFrame({"grade": ["high", "rare", "low"]}))["grade"]
    assert shown.cat.ordered
    assert shown.cat.codes.tolist() == [3, 2, 0]


def by_group(estimator, grid, folds=3):
    return GridSearchCV(estimator, grid, cv=GroupKFold(folds))


@pytest.mark.parametrize(
    "estimator",
    [
        by_group(LogisticRegression(), {"C": [1]}),
        make_pipeline(StandardScaler(), by_group(GaussianNB(), {})),
        by_group(make_pipeline(StandardScaler(), by_group(GaussianNB(), {}, 2)), {}, 2),
        CalibratedClassifierCV(GaussianNB(), cv=GroupKFold(2)),
    ],
)
def test_a_group_splitter_gets_its_groups_at_any_depth_and_loads(estimator, tmp_path):
    X = pd.DataFrame({"size": SIZE})
    model = CertifiedClassifier(estimator).fit(X, (SIZE > 0) ^ (ROWS % 11 == 0), groups=ROWS // 2)
    assert model.score(X, SIZE > 0) > 0.8
    save(model, tmp_path / "run")
    assert (load(tmp_path / "run").predict(X) == model.predict(X)).all()


def test_fewer_groups_than_folds_is_too_little_data():
    model = OwnEstimator(by_group(GaussianNB(), {}, 5))
    model.fit(pd.DataFrame({"size": SIZE}), WEEKEND, ROWS // 50)
    assert "constant guess" in model.describe()


class KeepsItsFit(GaussianNB):
    def __sklearn_clone__(self):
        return self


def scores(X, model=None):
    return (model or FITTED).predict_proba(X)


def scores_by(model, X):
    return model.predict_proba(X)


def after(step):
    return Pipeline([("step", step), ("last", GaussianNB())])


@pytest.mark.parametrize(
    "estimator",
    [
        GridSearchCV(after("passthrough"), {"last": [GaussianNB(), FrozenEstimator(FITTED)]}),
        RandomizedSearchCV(after(None), [{"last": [after(FrozenEstimator(FITTED))]}]),
        GridSearchCV(after(SelectFromModel(GaussianNB())), {"step__prefit": [False, True]}),
        after(SelectFromModel(FITTED, prefit=True)),
        StackingClassifier([("one", FITTED)], cv="prefit"),
        KeepsItsFit().fit(SIZE[:, None], WEEKEND),
        after(FunctionTransformer(FITTED.predict_proba)),
        after(FunctionTransformer(partial(scores_by, FITTED))),
        after(FunctionTransformer(scores)),
    ],
)
def test_a_fit_that_would_survive_cloning_stops(estimator):
    with pytest.raises(ValueError, match=r"keeps its fit.*riskcert\.audit"):
        CertifiedClassifier(estimator).fit(SIZE[:, None], WEEKEND)


@pytest.mark.parametrize("estimator", [FITTED, make_pipeline(StandardScaler(), FITTED)])
def test_a_fitted_estimator_is_refitted_with_a_warning(estimator):
    with pytest.warns(UserWarning, match=r"already fitted.*riskcert\.audit"):
        CertifiedClassifier(estimator).fit(SIZE[:, None], WEEKEND)


def test_a_searchs_candidates_are_seeded_and_the_users_are_not():
    candidate = DecisionTreeClassifier()
    search = seeded(GridSearchCV(after(None), {"last": [candidate]}), 7)
    assert (search.param_grid["last"][0].random_state, candidate.random_state) == (7, None)
