"""Classifiers that abstain, keep a precision or give sets of labels."""

import copy
import io
import json
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from riskcert import CertificateError, CertifiedClassifier, load, save
from riskcert.auditing import TargetMissedWarning
from riskcert.cli.main import main
from riskcert.report.summary import summary
from riskcert.training.methods.abstaining import Abstaining, LabelSets

STORED = Path(__file__).parents[1] / "fixtures" / "abstention"
TABLE = str(STORED / "table.csv")
AIMS = [{"max_error": 0.05}, {"precision": 0.9, "positive": "a"}, {"coverage": 0.9}]


def blobs(rows, seed):
    generator = np.random.default_rng(seed)
    kind = generator.choice(3, rows, p=[0.5, 0.35, 0.15])
    centres = np.array([[0, 0], [3, 0], [2, 2]])
    return generator.normal(size=(rows, 2)) + centres[kind], np.array([*"abc"])[kind]


NEW_X, NEW_Y = blobs(20_000, 1)


def held(model):
    return model.predict_set(NEW_X)[np.arange(len(NEW_Y)), np.searchsorted(model.classes_, NEW_Y)]


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize(
    "estimator", [GaussianNB(), LinearSVC(), DecisionTreeClassifier(max_depth=4)], ids=repr
)
def test_the_claims_are_true_of_new_rows(estimator, grouped):
    X, y = blobs(3000, 0)
    groups = np.arange(3000) // 2 if grouped else None
    models = [CertifiedClassifier(estimator, **aim).fit(X, y, groups) for aim in AIMS]
    for model in models:
        model.certificate_.verify()
    sure, precise, sets = models
    answers, flagged = sure.answers(NEW_X), precise.predict(NEW_X) == "a"
    assert (sure.predict(NEW_X) != NEW_Y)[answers].mean() <= 0.05
    assert sure.certificate_.claim("selective_error").upper == 0.05
    assert 0.25 < sure.certificate_.claim("answered").lower < answers.mean()
    assert (NEW_Y[flagged] == "a").mean() >= precise.certificate_.claim("precision").lower == 0.9
    assert 0.6 < precise.certificate_.claim("sensitivity").lower < flagged[NEW_Y == "a"].mean()
    assert 0.9 <= held(sets).mean() < 0.95


def test_coverage_of_each_class_lifts_the_rare_one():
    X, y = blobs(3000, 0)
    overall = CertifiedClassifier(GaussianNB(), coverage=0.9).fit(X, y)
    each = CertifiedClassifier(GaussianNB(), coverage=0.9, claims=["per_class"]).fit(X, y)
    each.certificate_.verify()
    assert held(overall)[NEW_Y == "c"].mean() < 0.9
    assert all(0.9 <= held(each)[label == NEW_Y].mean() < 0.98 for label in "abc")
    assert [claim.lower for claim in each.certificate_.select("coverage")] == [0.9] * 3
    assert "coverage of class 'c' is at least 90.0%" in " ".join(summary(each.certificate_))


def test_a_class_with_too_few_rows_is_in_every_set():
    X, y = blobs(220, 3)
    with pytest.warns(TargetMissedWarning):
        model = CertifiedClassifier(GaussianNB(), coverage=0.85, claims=["per_class"]).fit(X, y)
    model.certificate_.verify()
    assert model.predict_set(NEW_X).all(axis=0).tolist() == [False, False, True]
    assert "It takes 26 certifying rows of 'c'" in summary(model.certificate_)[0]


@pytest.mark.parametrize("aim", AIMS, ids=str)
@pytest.mark.parametrize("rows", [2, 24])
def test_a_tiny_table_gives_no_unguaranteed_answer(aim, rows):
    X, y = blobs(rows, 0)[0], np.resize([*"ab"], rows)
    with pytest.warns(TargetMissedWarning):
        model = CertifiedClassifier(DecisionTreeClassifier(), **aim).fit(X, y)
    model.certificate_.verify()
    if "coverage" in aim:
        assert model.predict_set(NEW_X).all()
    else:
        assert not (model.answers(X) if "max_error" in aim else model.predict(X) == "a").any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_error": 0.1, "method": "compression"}, "no proof for --max-error"),
        ({"coverage": 0.9, "method": "progressive"}, "no proof for --coverage"),
        ({"coverage": 0.9, "max_error": 0.1}, "no proof together"),
        ({"precision": 0.9, "sensitivity": 0.9, "positive": "a"}, "no proof together"),
        ({"precision": 0.9}, "Name the positive label"),
        ({"coverage": "0.9"}, "above 0 and below 1"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ValueError, match=message):
        CertifiedClassifier(GaussianNB(), **options).fit(*blobs(60, 0))


def test_a_replay_notices_a_moved_threshold_and_a_saved_model_keeps_it(tmp_path):
    X, y = blobs(1000, 0)
    model = CertifiedClassifier(GaussianNB(), max_error=0.1).fit(X, y)
    save(model, tmp_path / "run")
    assert (load(tmp_path / "run").answers(X) == model.answers(X)).all()
    assert "observed, not guaranteed" in (tmp_path / "run" / "report.html").read_text()
    with pytest.raises(ValueError, match="coverage="):
        model.predict_set(X)
    model.predictor_.threshold -= 0.01
    with pytest.raises(CertificateError, match="another threshold"):
        model.replay(X, y, model.certificate_)


@pytest.mark.parametrize(
    "asked",
    [{"max_error": 0.1}, {"coverage": 0.9}, {"precision": 0.8}, {"sensitivity": 0.8}],
    ids=str,
)
def test_a_replay_refuses_a_predictor_of_another_kind(asked):
    X, y = blobs(400, 0)
    model = CertifiedClassifier(GaussianNB(), positive=y[0], **asked).fit(X, y)
    certified = model.predictor_
    limit = np.ravel(*certified.cut_offs.values())[0]
    # The labels and the limit are the certified ones, so only the kind can tell.
    if "max_error" in asked:
        other = LabelSets(certified.model, model.classes_, np.full(len(set(y)), limit))
    else:
        other = Abstaining(certified.model, limit)
    bare = copy.copy(certified.model)
    for predictor, message in [(other, "another threshold"), (bare, "has none")]:
        predictor.predict, model.predictor_ = certified.predict, predictor
        with pytest.raises(CertificateError, match=message):
            model.replay(X, y, model.certificate_)


@pytest.mark.parametrize("run", ["answers", "precision", "sets", "threshold"])
def test_a_stored_run_replays(run):
    assert main(["verify", str(STORED / run), "--data", TABLE]) == 0


def predicted(run, capsys):
    assert main(["predict", str(STORED / run), TABLE, "--keep", "kind"]) == 0
    return pd.read_csv(io.StringIO(capsys.readouterr().out))


def test_predict_leaves_unsure_rows_blank_and_marks_them(capsys):
    table = predicted("answers", capsys)
    assert (table["prediction"].notna() == table["answered"]).all()
    assert 0.3 < table["answered"].mean() < 0.95
    assert (table["prediction"] != table["kind"])[table["answered"]].mean() < 0.1


def test_predict_writes_the_sets(capsys):
    table = predicted("sets", capsys)
    sets = table["set"].map(json.loads)
    assert np.mean([kind in one for kind, one in zip(table["kind"], sets, strict=True)]) > 0.85
    assert 1 < sets.map(len).mean() < 2


def test_the_status_is_1_if_the_target_is_out_of_reach(capsys):
    command = ["threshold", TABLE, "--correct", "right", "--score", "x", "--max-error"]
    assert main([*command, "0.0001"]) == 1
    assert "An estimate, not a guarantee" in capsys.readouterr().out


@pytest.mark.filterwarnings("ignore:Each of these labels")
def test_sets_of_all_the_labels_claim_no_overall_coverage():
    """A fifth of the rows have a label of their own, which no set for a new row can hold."""
    X, y = blobs(400, 0)
    y = np.where(np.arange(400) % 5, y, np.arange(400).astype(str))
    with pytest.warns(TargetMissedWarning, match="out of reach"):
        model = CertifiedClassifier(DecisionTreeClassifier(max_depth=2), coverage=0.9).fit(X, y)
    found = model.certificate_
    found.verify()
    assert model.predict_set(X).all()
    assert "no coverage is claimed" in " ".join(summary(found))
    claim = found.claim("coverage")
    assert claim.lower == 0
    bold = claim.proved_at(found.delta, Fraction(1, 2))
    with pytest.raises(CertificateError, match="a new row may have another"):
        replace(found, singles=(bold, *found.singles[1:])).verify()


def test_claims_beside_a_precision_pay_for_each_threshold_and_for_none():
    model = CertifiedClassifier(GaussianNB(), claims=["selection_rate"], **AIMS[1])
    found = model.fit(*blobs(1500, 0)).certificate_
    found.verify()
    claim = found.claim("selection_rate")
    assert 0 < claim.lower < np.mean(model.predict(NEW_X) == "a") < claim.upper < 1
    cheaper = replace(claim, evidence={**claim.evidence, "tried": claim.evidence["tried"] - 1})
    singles = (*found.singles[:2], cheaper.proved_at(found.delta, claim.share))
    with pytest.raises(CertificateError, match="fewer thresholds"):
        replace(found, singles=singles).verify()
