"""Runs saved by a release. Every later release must open them: never regenerate one."""

import json
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.versions import may_need_its_version

from riskcert import load
from riskcert.runs import verify_run
from riskcert.runs.folder import Run
from riskcert.runs.loading import other_learner_version
from riskcert.runs.replay import Sources

RUNS = Path(__file__).parents[1] / "fixtures" / "runs"
EVERY_RUN = sorted(path.parent.name for path in RUNS.glob("*/certificate.json"))
WITH_MODELS = sorted(path.parent.name for path in RUNS.glob("*/model.*"))


def sources(name):
    """The tables of a run. One that was saved from Python records none."""
    provenance = json.loads((RUNS / name / "certificate.json").read_bytes())["provenance"]
    if "data" not in provenance:
        table = "visits.csv" if name == "pipeline" else "patients.csv"
        return Sources(RUNS / table, target="diagnosis")
    further = provenance.get("unlabelled")
    return Sources(RUNS / provenance["data"]["name"], further and RUNS / further["name"])


def opening(name):
    """Only a model that holds a user's estimator may fail under another scikit-learn."""
    if name in ("own", "pipeline", "zip-pipeline"):
        return may_need_its_version(RUNS / name, "Install scikit-learn==")
    return nullcontext()


def as_text(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


@pytest.mark.parametrize("name", EVERY_RUN)
def test_a_stored_run_replays_on_its_table(name):
    with opening(name):
        assert "the same evidence" in " ".join(verify_run(RUNS / name, sources(name)).checked)


@pytest.mark.parametrize("name", WITH_MODELS)
def test_a_stored_model_gives_its_recorded_answers(name):
    # With its table, a model opens under any scikit-learn.
    is_foreign = other_learner_version(Run.open(RUNS / name)) is not None
    with opening(name):
        model = load(RUNS / name, data=sources(name) if is_foreign else None)
    rows, expected = as_text(sources(name).data)[:100], as_text(RUNS / "expected" / f"{name}.csv")
    chances = expected[[str(label) for label in model.classes_]].astype(float)
    np.testing.assert_allclose(model.predict_proba(rows), chances, atol=1e-6)
    if "prediction" in expected:
        assert model.predict(rows).tolist() == expected["prediction"].tolist()


@pytest.mark.parametrize("name", ["default", "compression", "own"])
def test_a_model_saved_from_python_labels_its_whole_table_as_recorded(name):
    with opening(name):
        predicted = load(RUNS / name, data=sources(name)).predict(as_text(RUNS / "patients.csv"))
    assert predicted.tolist() == as_text(RUNS / "predictions.csv")[name].tolist()
