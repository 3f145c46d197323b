import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.datasets import load_breast_cancer, load_iris
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import studies
from support.known_risk import Cells, Memory
from support.patients import features_and_labels

from riskcert import CertifiedClassifier
from riskcert.training.methods.progressive import _block_edges


def linear(**settings):
    return CertifiedClassifier(make_pipeline(StandardScaler(), LogisticRegression()), **settings)


def by_column_type():
    columns = make_column_transformer(
        (OneHotEncoder(), ["ward"]),
        (
            make_pipeline(SimpleImputer(), StandardScaler()),
            make_column_selector(dtype_include="number"),
        ),
    )
    return make_pipeline(columns, LogisticRegression())


@parametrize_with_checks([CertifiedClassifier(), CertifiedClassifier(LogisticRegression())])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"estimator": LogisticRegression()},
        {"estimator": by_column_type()},
        {"estimator": RandomForestClassifier(5), "claims": ("sensitivity",), "positive": "ill"},
    ],
    ids=["default", "bare", "pipeline", "unseeded"],
)
@pytest.mark.parametrize("grouped", [False, True])
def test_changing_the_certifying_rows_leaves_the_model_alone(settings, grouped):
    X, y = features_and_labels(160)
    groups = np.arange(160) // 2 if grouped else None
    first = CertifiedClassifier(**settings).fit(X, y, groups)
    rows = first.certificate_.provenance["rows"]["certifying"]

    # New labels, new levels, repeated ids, and words that turn numeric columns into text.
    changed, labels = X.astype(object), y.copy()
    changed.iloc[rows] = ["same", "unknown", "annex", 1e9]
    changed["size"] = changed["size"].map(str)
    labels[rows] = "new"
    second = CertifiedClassifier(**settings).fit(changed, labels, groups)

    fresh, _ = features_and_labels(100, seed=1)
    assert second.certificate_.provenance["rows"] == first.certificate_.provenance["rows"]
    assert second.classes_.tolist() == ["ill", "new", "well"]
    np.testing.assert_array_equal(second.predict_proba(fresh)[:, ::2], first.predict_proba(fresh))
    assert first.certificate_.claims[0].n > 10
    assert (second.certificate_.claims[0].lower, second.certificate_.upper) == (0, 1)


def test_every_claim_is_counted_on_the_returned_models_predictions():
    X, y = features_and_labels()
    claims = ("error", "sensitivity", "specificity", "precision", "npv", "per_class")
    model = linear(claims=claims, positive="ill").fit(X, y)
    rows = model.certificate_.provenance["rows"]["certifying"]
    ill, said = y[rows] == "ill", model.predict(X.iloc[rows]) == "ill"
    about = [ill | ~ill, ill, ~ill, said, ~said, ill, ~ill]
    assert [dict(claim.evidence) for claim in model.certificate_.claims] == [
        {"errors": (ill != said)[mask].sum(), "n": mask.sum()} for mask in about
    ]
    assert sum(claim.share for claim in model.certificate_.claims) == 1


@pytest.mark.parametrize("estimator", [None, KNeighborsClassifier(), SVC()])
@pytest.mark.parametrize("rows", [1, 2, 3, 8])
def test_too_little_data_gives_a_weak_bound(estimator, rows):
    X, y = features_and_labels(rows)
    model = CertifiedClassifier(estimator).fit(X, y)
    assert model.certificate_.upper > 0.3
    assert set(model.predict(X)) <= set(y)


@pytest.mark.parametrize(
    "settings", [{"method": "progressive"}, {"sensitivity": 0.9, "positive": 1}]
)
@pytest.mark.parametrize("rows", [2, 3, 5])
def test_too_little_data_gives_a_weak_bound_on_the_other_routes(settings, rows):
    model = linear(**settings).fit(np.arange(rows)[:, None], np.arange(rows) % 2)
    model.certificate_.verify()
    assert model.certificate_.upper > 0.4


def test_patients_count_once_and_stay_on_one_side():
    X, y = features_and_labels(300)
    patient = np.array([f"p{row % 30}" for row in range(300)])
    certificate = linear().fit(X, y, groups=patient).certificate_
    training, certifying = (set(patient[rows]) for rows in certificate.provenance["rows"].values())
    assert training.isdisjoint(certifying)
    assert certificate.claims[0].n == len(certifying) == 30 - len(training)


def test_a_table_sorted_by_label_does_as_well():
    X, y = load_breast_cancer(return_X_y=True)
    order = np.argsort(y, kind="stable")
    assert linear().fit(X[order], y[order]).certificate_.upper < 0.09


def test_ids_are_not_features_and_a_leak_is_named():
    X, y = features_and_labels()
    with pytest.raises(ValueError, match="'outcome' restates the label"):
        linear().fit(X.assign(outcome=y == "ill"), y)
    model = linear().fit(X, y)
    (ids,) = model.certificate_.provenance["notes"]
    assert "'record'" in ids
    assert model.predictor_.estimator_.n_features_in_ < 10


@pytest.mark.parametrize("estimator", [None, LogisticRegression(), by_column_type()])
def test_new_rows_are_matched_by_name_and_may_hold_surprises(estimator):
    X, y = features_and_labels()
    model = CertifiedClassifier(estimator).fit(X, y)
    assert (model.predict(X[X.columns[::-1]].assign(extra=1)) == model.predict(X)).all()
    surprising = X.assign(ward="annex", size=X["size"].mask(X.index == 0))
    assert (model.predict(surprising) == y).mean() > 0.7
    with pytest.raises(ValueError, match="no column 'size'"):
        model.predict(X.drop(columns="size"))


def test_a_polars_frame_gives_the_same_certificate():
    X, y = features_and_labels()
    from_polars = linear().fit(pl.from_pandas(X), pl.Series(y))
    assert from_polars.certificate_ == linear().fit(X, y).certificate_


@pytest.mark.parametrize("labels", [[-1, 1], ["no", "yes"], [False, True]])
@pytest.mark.parametrize("threshold", [False, True])
def test_predictions_keep_the_labels_type(labels, threshold):
    X, y = Cells().draw(np.random.default_rng(0), 200)
    y = np.array(labels)[y]
    settings = {"sensitivity": 0.6, "positive": labels[1]} if threshold else {}
    model = linear(**settings).fit(X, y)
    assert model.predict(X).dtype == y.dtype
    assert model.score(X, y) > 0.65
    assert model.predict_proba(X).sum(axis=1) == pytest.approx(1)


def test_the_threshold_is_the_one_that_predicts():
    X, y = load_breast_cancer(return_X_y=True)
    model = linear(sensitivity=0.9, positive=0).fit(X, y)
    assert model.certificate_.claim("sensitivity").lower >= 0.9
    assert model.certificate_.claim("specificity").lower > 0.8
    assert (
        (model.predictor_.scores(model._as_trained(X)) >= model.threshold_)
        == (model.predict(X) == 0)
    ).all()
    assert model.certificate_.provenance["model"]["threshold"] == model.threshold_
    error = model.certificate_.claim("error")
    assert error.evidence["candidates"] == error.n + 1


def test_a_target_out_of_reach_warns():
    with pytest.warns(UserWarning, match=r"sensitivity of 0\.99 cannot be guaranteed"):
        model = linear(sensitivity=0.99, positive="ill").fit(*features_and_labels())
    assert 0.9 < model.certificate_.claim("sensitivity").lower < 0.99


def test_a_threshold_among_three_classes_needs_no_probabilities():
    X, y = load_iris(return_X_y=True)
    model = CertifiedClassifier(SVC(), specificity=0.8, positive=2).fit(X, y)
    assert model.certificate_.claim("specificity").lower >= 0.8
    assert set(model.predict(X)) == {0, 1, 2}


def test_the_lottery_draws_afresh_by_block_size_even_after_loading():
    problem = Cells(cells=60, noise=0.5)
    X, y = problem.draw(np.random.default_rng(0), 200)
    model = CertifiedClassifier(Memory(), method="progressive").fit(X, y)
    rows = np.tile(problem.X, (400, 1))
    drawn = model.predict(rows)
    assert (drawn != model.predict(rows)).any()
    chances = model.predict_proba(problem.X)[:, 1]
    assert drawn.reshape(400, -1).mean(axis=0) == pytest.approx(chances, abs=0.1)
    assert (
        model.predictor_.sizes == np.diff(model.certificate_.provenance["model"]["blocks"]).tolist()
    )
    stored = pickle.dumps(model)
    assert (pickle.loads(stored).predict(rows) != pickle.loads(stored).predict(rows)).any()


@pytest.mark.parametrize(("units", "blocks"), [(100, 8), (2_000, 8), (2_001, 6), (1_000_000, 6)])
def test_progressive_validation_scores_more_blocks_of_a_small_table(units, blocks):
    edges = _block_edges(units)
    assert (len(edges) - 1, edges[0], edges[-1]) == (blocks, round(0.3 * units), units)
    assert np.all(np.diff(edges) > 0)


def test_unlabelled_copies_of_the_training_rows_are_refused():
    X, y = features_and_labels()
    overlapping = pd.concat([X.iloc[:100], features_and_labels(300, seed=1)[0]])
    with pytest.raises(ValueError, match="100 of the 400 unlabelled rows are copies"):
        linear(method="refit").fit(X, y, unlabelled=overlapping)


def test_a_model_that_looks_at_the_whole_batch_is_refused():
    X, y = load_iris(return_X_y=True)
    centred = make_pipeline(
        FunctionTransformer(lambda X: X - X.mean(axis=0)), DecisionTreeClassifier()
    )
    with pytest.raises(ValueError, match="changes with the other rows"):
        CertifiedClassifier(centred).fit(X, y)


@pytest.mark.parametrize(
    ("settings", "extras", "message"),
    [
        ({"claims": ("sensitivity",)}, {}, "labels are 'ill', 'well'"),
        ({"sensitivity": 0.9, "positive": "sick"}, {}, "not one of the labels"),
        ({"sensitivity": 90, "positive": "ill"}, {}, "90% is 0.9"),
        ({"sensitivity": 0.9, "specificity": 0.9, "positive": "ill"}, {}, "exactly one of"),
        ({"claims": ("accuracy",)}, {}, "among error"),
        ({"delta": 95}, {}, "95% confidence is 0.05"),
        ({"method": "magic"}, {}, "holdout"),
        ({"method": "refit"}, {}, "unlabelled"),
        ({"method": "refit"}, {"groups": np.arange(60)}, 'groups. Use the method "holdout"'),
        ({"method": "progressive", "claims": ("per_class",)}, {}, 'Use the method "holdout"'),
        ({"method": "progressive", "sensitivity": 0.9, "positive": "ill"}, {}, '"holdout"'),
        ({}, {"unlabelled": np.zeros((3, 4))}, '"refit"'),
        ({}, {"groups": [None, *range(59)]}, "blank at position 0"),
        ({"estimator": LinearRegression()}, {}, "classifier"),
        ({"estimator": LogisticRegression(C=-1)}, {}, "'C' parameter"),
        ({"estimator": SVC(kernel="precomputed")}, {}, "precomputed"),
        ({"estimator": FrozenEstimator(SVC().fit([[0], [1]], [0, 1]))}, {}, "audit"),
    ],
)
def test_what_has_no_proof_or_meaning_is_refused(settings, extras, message):
    with pytest.raises(ValueError, match=message):
        CertifiedClassifier(**settings).fit(*features_and_labels(60), **extras)


def test_a_selector_that_would_lose_a_column_is_refused():
    X, y = features_and_labels()
    coded = X.assign(postcode=np.where(y == "ill", "10115", "80331")).astype({"postcode": object})
    text = make_column_selector(dtype_include=[object, "string", "category"])
    pipeline = make_pipeline(make_column_transformer((OneHotEncoder(), text)), LogisticRegression())
    with pytest.raises(ValueError, match="'postcode' are numbers"):
        CertifiedClassifier(pipeline, accept=["postcode"]).fit(coded, y)
    declared = coded.astype({"postcode": "category"})
    assert (
        CertifiedClassifier(pipeline, accept=["postcode"]).fit(declared, y).certificate_.upper
        < 0.05
    )


def test_a_text_pipeline_takes_a_series_with_blanks():
    texts = pd.Series([f"{'good' if row % 2 else 'bad'} film {row}" for row in range(200)])
    texts[::40] = ""
    pipeline = make_pipeline(TfidfVectorizer(), LogisticRegression())
    model = CertifiedClassifier(pipeline).fit(texts, np.arange(200) % 2)
    assert model.predict(pd.Series(["good", "bad"])).tolist() == [1, 0]


def test_groups_reach_a_group_splitter():
    search = GridSearchCV(LogisticRegression(), {"C": [1]}, cv=GroupKFold(2))
    model = CertifiedClassifier(search).fit(*features_and_labels(), groups=np.arange(240) // 3)
    assert model.certificate_.upper < 0.35


def test_a_rare_class_hides_no_mistake_and_stops_no_estimator():
    X, y = load_iris(return_X_y=True)
    y = np.where(np.arange(150) % 30 == 0, 3 + np.arange(150) // 30, y)
    with pytest.raises(ValueError, match="priors"):
        CertifiedClassifier(GaussianNB(priors=[1.0])).fit(X, y)
    assert CertifiedClassifier(QuadraticDiscriminantAnalysis()).fit(X, y).certificate_.upper < 0.3


def test_a_missing_label_is_named():
    with pytest.raises(ValueError, match="position 2"):
        linear().fit(np.zeros((4, 1)), ["a", "b", np.nan, "a"])


def test_a_named_index_on_the_labels_is_looked_at():
    table = studies.visits().set_index("k")
    with pytest.raises(ValueError, match="Column 'k'"):
        linear().fit(table.drop(columns="died").reset_index(drop=True), table["died"])
