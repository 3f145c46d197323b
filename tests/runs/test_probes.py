import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

from riskcert import CertifiedClassifier, load, save
from riskcert.runs.models.archive import Archive

RNG = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "size": RNG.lognormal(size=120),
        "ward": pd.cut(RNG.random(120), 3),
        "note": [f"Seen {word} {row}" for row, word in enumerate(RNG.choice(["up", "down"], 120))],
    }
)
Y = (X["size"] > 1) ^ (RNG.random(120) < 0.1)


def prepare(sizes):
    return np.log1p(sizes)


def tidy(note):
    return note.lower()


def saved(folder, last, **settings):
    columns = make_column_transformer(
        (FunctionTransformer(prepare), ["size"]),
        (OneHotEncoder(), ["ward"]),
        (CountVectorizer(preprocessor=tidy), "note"),
    )
    model = CertifiedClassifier(make_pipeline(columns, last), **settings).fit(X, Y)
    save(model, folder)
    return model


@pytest.fixture(scope="module", params=[LogisticRegression(), DecisionTreeClassifier()], ids=str)
def run(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("probes") / "run"
    saved(folder, request.param)
    return folder


@pytest.mark.parametrize(
    ("name", "edited"),
    [
        ("prepare", lambda sizes: -np.log1p(sizes)),
        ("prepare", lambda sizes: 1.02 * np.log1p(sizes)),
        ("prepare", lambda sizes: sizes["gone"]),
        ("tidy", str.upper),
    ],
)
def test_a_model_whose_function_was_edited_does_not_load(run, monkeypatch, name, edited):
    monkeypatch.setattr(sys.modules[__name__], name, edited)
    with pytest.raises(ValueError, match="no longer answers as it did"):
        load(run, trust=True)


def test_last_digits_do_not_matter_and_no_probe_is_a_real_row(run, monkeypatch):
    monkeypatch.setattr(sys.modules[__name__], "prepare", lambda x: np.log(1 + x) * (1 + 1e-7))
    model = load(run, trust=True)
    assert model.score(X, Y) > 0.7
    sizes, _, notes = Archive((run / "model.zip").read_bytes(), False).read("probes")["cells"]
    assert not np.isin(sizes.astype(float), X["size"]).any()
    assert set(notes).isdisjoint(X["note"])


@pytest.mark.parametrize(
    "settings", [{"method": "progressive"}, {"sensitivity": 0.6, "positive": True}]
)
def test_every_kind_of_predictor_is_probed(tmp_path, monkeypatch, settings):
    saved(tmp_path / "run", DecisionTreeClassifier(), **settings)
    monkeypatch.setattr(sys.modules[__name__], "prepare", np.negative)
    with pytest.raises(ValueError, match="no longer answers"):
        load(tmp_path / "run", trust=True)


def length_of_a_real_note(notes):
    return notes.map(lambda note: len(note) + note.index("Seen")).to_frame()


def test_a_model_that_refuses_every_probe_is_saved_with_a_warning(tmp_path):
    columns = make_column_transformer((FunctionTransformer(length_of_a_real_note), "note"))
    model = CertifiedClassifier(make_pipeline(columns, LogisticRegression())).fit(X, Y)
    with pytest.warns(UserWarning, match="will not notice"):
        save(model, tmp_path / "run")
    assert (load(tmp_path / "run", trust=True).predict(X) == model.predict(X)).all()
