"""The rule learners as a user meets them."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.utils.estimator_checks import parametrize_with_checks

from riskcert import CertificateError, RuleListClassifier, SetCoveringMachine

FIXTURES = Path(__file__).parents[1] / "fixtures"
both = pytest.mark.parametrize("learner", [SetCoveringMachine, RuleListClassifier])


def patients(n=400, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "dose": np.where(rng.random(n) < 0.1, np.nan, rng.random(n).round(3)),
            "ward": rng.choice(["north", "south", "NA"], n),
            "smoker": rng.random(n) < 0.3,
            "noise": rng.standard_normal(n),
        }
    )
    ill = (frame.dose > 0.8) | (frame.ward == "NA") | frame.smoker
    return frame, np.where(ill, "ill", "well")


@parametrize_with_checks([SetCoveringMachine(), RuleListClassifier(max_rules=2, max_conditions=2)])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@both
def test_mixed_columns_with_gaps_are_learned_and_printed_by_name(learner):
    frame, y = patients()
    model = learner().fit(frame, y)
    assert model.score(*patients(seed=1)) > 0.97
    assert model.certificate_.upper < 0.15
    assert all(part in str(model) for part in ("dose", "'NA'", "smoker", "ill", "well"))
    assert float(re.search(r"dose \S+ ([\d.]+)", str(model))[1]) in set(frame.dose)
    assert model.certificate_.provenance["model"]["rules"] == str(model).splitlines()
    model.certificate_.verify()


@both
def test_every_kind_of_frame_gives_the_same_model(learner):
    frame, y = patients()
    text = frame.astype(object).where(frame.notna(), "").astype(str)
    expected = learner().fit(frame, y)
    for X in (
        text,
        pl.from_pandas(frame),
        frame.convert_dtypes(),
        frame.astype({"ward": "category"}),
    ):
        model = learner().fit(X, y)
        assert (str(model), model.certificate_.upper) == (
            str(expected),
            expected.certificate_.upper,
        )
        assert np.array_equal(expected.predict(X), expected.predict(frame))


@both
def test_scale_and_storage_change_nothing(learner):
    rng = np.random.default_rng(0)
    X = np.column_stack(
        [rng.standard_normal((300, 2)), rng.integers(0, 2, 300), rng.poisson(1, 300)]
    )
    y = ((X[:, 0] < 0.7) & (X[:, 2] == 1) & (X[:, 3] < 2)) ^ (rng.random(300) < 0.03)
    expected = learner().fit(X, y)
    for other in (X * [1e-12, 3, 1e9, 0.1], sparse.csr_matrix(X), X.tolist()):
        model = learner().fit(other, y)
        assert model.certificate_.upper == expected.certificate_.upper
        assert np.array_equal(model.predict(other), expected.predict(X))


def test_a_useless_condition_is_never_added():
    X, y = [[0], [1], [1], [1]], [0, 1, 1, 0]
    assert len(SetCoveringMachine(stop="greedy").fit(X, y).rules_) == 1
    assert SetCoveringMachine().fit(X, y).rules_ == []


@pytest.mark.parametrize("majority", [0, 1])
@pytest.mark.parametrize(
    "model",
    [SetCoveringMachine("conjunction", stop="greedy"), SetCoveringMachine(), RuleListClassifier()],
)
def test_constant_columns_give_the_majority_label(model, majority):
    model.fit(np.full((30, 3), 4.0), [majority] * 20 + [1 - majority] * 10)
    assert (model.rules_, str(model)) == ([], f"always {majority}")
    assert model.predict([[0, 9, np.nan]]).tolist() == [majority]


@both
def test_a_negation_is_one_rule_and_no_rules_is_constant(learner):
    X = np.random.default_rng(0).integers(0, 2, (80, 4))
    model = learner().fit(X, 1 - X[:, 0])
    assert len(model.rules_) == 1
    assert model.score(X, 1 - X[:, 0]) == 1
    assert len(set(learner(max_rules=0).fit(X, 1 - X[:, 0]).predict(X))) == 1


@both
def test_of_two_identical_columns_the_first_is_used(learner):
    x = np.random.default_rng(0).random(150)
    assert "x1" not in str(learner().fit(np.column_stack([x, x]), x > 0.5))


def test_cuts_print_plainly_and_predict_as_printed():
    X = np.random.default_rng(0).integers(1, 9, (300, 2)) / 4
    model = SetCoveringMachine().fit(X, (X > 1.5).any(axis=1))
    assert sorted(map(str, model.rules_)) == ["x0 > 1.5", "x1 > 1.5"]
    assert model.predict([[np.nan, 1.5], [np.nan, 1.51]]).tolist() == [False, True]


@both
def test_a_rare_class_is_found_with_the_defaults(learner):
    X = np.random.default_rng(0).random((1_000, 3))
    y = (X[:, 0] > 0.65) & (X[:, 2] < 0.35)
    assert learner().fit(X, y).score(X, y) > 0.98


def test_kind_and_penalty_are_chosen_by_the_bound():
    frame, y = patients()
    y = y == "ill"
    uppers = {
        (kind, penalty): SetCoveringMachine(kind, penalty=penalty).fit(frame, y).certificate_.upper
        for kind in ("conjunction", "disjunction")
        for penalty in (0.01, 2)
    }
    model = SetCoveringMachine(penalty=[0.01, 2]).fit(frame, y)
    assert (model.kind_, model.certificate_.upper) == ("disjunction", min(uppers.values()))
    assert str(model).splitlines()[1].startswith("or ")


@both
@pytest.mark.parametrize("labels", [(-1, 1), ("no", "yes"), (False, True), (2.0, 5.0)])
def test_labels_come_back_as_given(learner, labels):
    X = np.random.default_rng(0).integers(0, 2, (60, 2))
    y = np.array(labels)[X[:, 1]]
    model = learner().fit(X, y)
    for one in (model, learner.from_json(model.to_json())):
        assert repr(one.predict(X).tolist()) == repr(y.tolist())
        assert np.array_equal(one.classes_[one.predict_proba(X).argmax(axis=1)], y)
        assert ((one.predict_proba(X) > 0) & (one.predict_proba(X) < 1)).all()


@both
@pytest.mark.parametrize("y", [["a"], ["a", "a", "a"], ["a", "b"]])
def test_little_data_gives_a_weak_bound(learner, y):
    assert learner().fit(np.arange(len(y))[:, None], y).certificate_.upper > 0.8


@both
def test_columns_are_matched_by_name_at_prediction(learner):
    frame, y = patients()
    model = learner().fit(frame, y)
    shuffled = frame[frame.columns[::-1]].assign(extra=1)
    assert np.array_equal(model.predict(shuffled), model.predict(frame))
    assert len(model.predict(frame.assign(ward="new", dose="unknown")[:9])) == 9
    assert len(model.predict(frame[:0])) == 0
    with pytest.raises(ValueError, match="no column 'ward'"):
        model.predict(frame.drop(columns="ward"))


@both
@pytest.mark.parametrize("as_text", [False, True])
def test_ids_of_a_sorted_table_are_not_used_and_a_leak_is_named(learner, as_text):
    frame, y = patients()
    order = np.argsort(y, kind="stable")
    frame, y = frame.iloc[order].assign(number=range(400), code=[f"P{i}" for i in order]), y[order]
    frame = frame.astype(str) if as_text else frame
    model = learner().fit(frame, y)
    assert model.ids_ == ["number", "code"]
    assert "number" not in str(model)
    assert model.score(frame.drop(columns=model.ids_), y) > 0.97
    with pytest.raises(ValueError, match="'outcome' restates the label"):
        learner().fit(frame.assign(outcome=y), y)


def test_a_list_handles_many_classes_and_needs_several_rules():
    rng = np.random.default_rng(0)
    X = rng.integers(0, 2, (600, 8))
    y = np.select([X[:, 0] != X[:, 1], X[:, 2] & X[:, 3] == 1], ["odd", "both"], "rest")
    model = RuleListClassifier().fit(X, y)
    assert model.score(X, y) == 1
    assert sum(len(rule.conditions) for rule in model.rules_) <= 6
    short = RuleListClassifier(max_rules=2, max_conditions=1).fit(X, y)
    assert len(short.rules_) <= 2
    assert all(len(rule.conditions) == 1 for rule in short.rules_)
    with pytest.raises(ValueError, match="RuleListClassifier"):
        SetCoveringMachine().fit(X, y)


def test_names_and_levels_print_on_one_line():
    frame = pd.DataFrame({"a\nb": ["\x1b[2J", "plain"] * 40})
    text = str(RuleListClassifier().fit(frame, ["x\ry", "z"] * 40))
    assert all(line.isprintable() for line in text.split("\n"))
    assert len(text.splitlines()) == 2


@pytest.mark.parametrize(
    ("options", "y", "message"),
    [
        ({"kind": "both"}, [0, 1], "kind"),
        ({"stop": None}, [0, 1], "stop"),
        ({"penalty": -1}, [0, 1], "penalty"),
        ({"penalty": []}, [0, 1], "penalty"),
        ({"max_rules": 1.5}, [0, 1], "max_rules"),
        ({"delta": 95}, [0, 1], "delta"),
        ({"pilot_rows": 2}, [0, 1], "leaves none"),
        ({"n_jobs": 0}, [0, 1], "n_jobs"),
        ({"random_state": -1}, [0, 1], "random_state"),
        ({"classes": [0, 2]}, [0, 1], "not among the declared"),
        ({}, [0, np.nan], "position 1"),
        ({}, ["a", None], "position 1"),
        ({}, ["Yes", "yes"], "letter case"),
        ({}, [0.5, 1.5], "continuous"),
        ({}, [0], "X has 2, y has 1"),
    ],
)
def test_bad_input_is_named(options, y, message):
    with pytest.raises(ValueError, match=message):
        SetCoveringMachine(**options).fit([[0], [1]], y)


@both
@pytest.mark.parametrize("pilot_rows", [0, "auto", 40])
def test_replay_recounts_and_notices_another_table(learner, pilot_rows):
    frame, y = patients()
    fitted = learner(pilot_rows=pilot_rows, random_state=None if pilot_rows == 0 else 5).fit(
        frame, y
    )
    model, certificate = learner.from_json(fitted.to_json()), fitted.certificate_
    assert model.replay(frame, y, certificate) == list(certificate.claims)
    retried = certificate.as_one_of(4, 0.2)
    assert model.replay(frame, y, retried) == list(retried.claims)

    flipped = np.where(np.arange(400) >= 350, np.where(y == "ill", "well", "ill"), y)
    assert model.replay(frame, flipped, certificate)[0].upper > certificate.upper + 0.05
    with pytest.raises(CertificateError, match="No kept row"):
        model.replay(frame.assign(dose=frame.dose + 1e-9), y, certificate)


@pytest.mark.parametrize("classes", [range(2), pd.Series([0, 1]), np.arange(2)])
def test_declared_classes_of_any_container_survive_json(classes):
    X = np.arange(40).reshape(-1, 1) % 2
    model = RuleListClassifier(classes=classes).fit(X, X[:, 0])
    assert RuleListClassifier.from_json(model.to_json()).classes == [0, 1]


def test_dates_as_labels_are_not_stored_as_numbers():
    X = np.arange(40).reshape(-1, 1) % 2
    model = SetCoveringMachine().fit(X, np.array(["2020", "2021"], "M8[ns]")[X[:, 0]])
    with pytest.raises(ValueError, match="fit on text"):
        model.to_json()


def test_an_infinite_cut_survives_json():
    X = np.array([[-np.inf], [1.5], [2.5]] * 30)
    model = SetCoveringMachine().fit(X, X[:, 0] > 0)
    assert SetCoveringMachine.from_json(model.to_json()).predict(X[:2]).tolist() == [False, True]


@both
def test_a_model_stored_in_format_1_still_predicts(learner):
    model = learner.from_json((FIXTURES / f"{learner._method}-format-1.json").read_text())
    frame = pd.DataFrame(
        {"dose": [0.1, 0.95, np.nan, 0.1, 0.1], "ward": ["north"] * 3 + ["NA", "south"]}
    ).assign(smoker=[0, 0, 0, 0, 1], noise=0)
    assert model.predict(frame).tolist() == ["well", "ill", "well", "ill", "ill"]


def test_a_stored_disjunction_is_still_a_disjunction():
    frame, y = patients()
    model = SetCoveringMachine("disjunction").fit(frame, y == "ill")
    loaded = SetCoveringMachine.from_json(model.to_json())
    assert (loaded.kind_, loaded.rules_) == ("disjunction", model.rules_)
    assert np.array_equal(loaded.predict(frame), y == "ill")


@pytest.mark.parametrize(
    "damage",
    [
        lambda d: d.update(format=2),
        lambda d: d.update(learner="RuleListClassifier"),
        lambda d: d.update(extra=1),
        lambda d: d.pop("counts"),
        lambda d: d.update(default=2),
        lambda d: d.update(classes=["well", "ill"]),
        lambda d: d.update(names=["dose"]),
        lambda d: d["options"].update(kind="all"),
        lambda d: d["rules"][0]["conditions"].pop(),
        lambda d: d["rules"][0]["conditions"].append(d["rules"][0]["conditions"][0]),
        lambda d: d["rules"][0]["conditions"][0].update(column=-1),
        lambda d: d["rules"][0]["conditions"][0].update(test=["zero"]),
        lambda d: d["rules"][0]["conditions"][0].update(value=float("nan")),
        lambda d: d["certificate"]["claims"][0]["evidence"].update(columns=400),
    ],
)
def test_a_damaged_model_is_refused(damage):
    document = json.loads((FIXTURES / "scm-format-1.json").read_text())
    damage(document)
    with pytest.raises(ValueError, match=r"rule|kind|claim"):
        SetCoveringMachine.from_json(json.dumps(document))
