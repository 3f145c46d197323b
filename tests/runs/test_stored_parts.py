"""Stored models with the parts that no other stored run holds. Never regenerate one."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from riskcert import load
from riskcert.runs.sources import Sources

PARTS = Path(__file__).parents[1] / "fixtures" / "parts"
EXPECTED = pd.read_csv(PARTS / "expected.csv")
ROWS = pd.read_csv(PARTS / "table.csv")[["a", "b"]][: len(EXPECTED)]


def test_a_stored_decision_rule_overrules_the_likeliest_class_as_recorded():
    model = load(PARTS / "decided")
    assert model.predict(ROWS).tolist() == EXPECTED["decided"].tolist()
    assert any(model.classes_[model.predict_proba(ROWS).argmax(axis=1)] != EXPECTED["decided"])
    assert (model.cost["ill"]["well"], model.two_sided) == (8, True)


@pytest.mark.parametrize(
    ("name", "data"),
    # With its table, a user's estimator opens under any scikit-learn.
    [("exact-boosting", None), ("own-regressor", Sources(PARTS / "table.csv", target="amount"))],
    ids=["exact-boosting", "own-regressor"],
)
def test_a_stored_regressor_gives_its_recorded_numbers(name, data):
    predicted = load(PARTS / name, data=data).predict(ROWS)
    np.testing.assert_allclose(predicted, EXPECTED[name], atol=1e-6)


@pytest.mark.parametrize(
    ("name", "columns"),
    [
        ("support-machine", ["a", "b"]),
        ("constant", ["a", "b"]),
        ("affine-subspaces", ["a", "b"]),
        ("finite-sets", "a"),
        ("bit-table", "a"),
        ("sparse-table", "a"),
    ],
)
def test_a_stored_scheme_gives_its_recorded_labels(name, columns):
    predicted = load(PARTS / name).predict(ROWS[columns].to_numpy())
    assert predicted.tolist() == EXPECTED[name].tolist()
