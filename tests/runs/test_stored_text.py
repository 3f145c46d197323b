"""Saved runs on text, vectors and sparse rows. Every later release must open them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from support.versions import may_need_its_version

from riskcert import load
from riskcert.runs import verify_run
from riskcert.runs.folder import Run
from riskcert.runs.model_files import ModelFile

RUNS = Path(__file__).parents[1] / "fixtures" / "text"
TABLE, EXPECTED = RUNS / "messages.parquet", pd.read_csv(RUNS / "expected.csv")


@pytest.mark.parametrize("name", ["plain", "encoded", "number"])
def test_a_stored_text_run_replays_and_gives_its_recorded_answers(name):
    encoder = RUNS / "encoder" if name == "encoded" else None
    assert "the same evidence" in " ".join(verify_run(RUNS / name, TABLE, encoder=encoder).checked)
    model, rows = load(RUNS / name, encoder=encoder), pd.read_parquet(TABLE)
    answers = model.predict(rows) if name == "number" else model.predict_proba(rows)[:, 1]
    np.testing.assert_allclose(answers, EXPECTED[name], atol=1e-4)


@pytest.mark.parametrize("name", ["sparse", "sparse-own"])
def test_a_stored_model_of_a_sparse_matrix_gives_its_recorded_answers(name):
    # Not by load, which opens a user's estimator only under the scikit-learn that saved it.
    run = Run.open(RUNS / name)
    model, _ = ModelFile("model.zip", run.read("model.zip"), False).read(run.certificate)
    with may_need_its_version(RUNS / name, "LogisticRegression"):
        answers = model.predict_proba(sparse.load_npz(RUNS / "words.npz"))[:, 1]
    np.testing.assert_allclose(answers, EXPECTED[name], atol=1e-4)
