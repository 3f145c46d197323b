"""``verify --retrain`` catches what a replay cannot, and does not accuse another machine."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from riskcert import CertifiedClassifier, CertifiedRegressor, load, save
from riskcert.compression import RuleListClassifier
from riskcert.runs.mlflow import _load_pyfunc
from riskcert.training.split.sample import Reader, Sample

RETRAIN = ("verify", "run", "--data", "t.csv", "--retrain")


@pytest.fixture
def table(cli):
    rng = np.random.default_rng(0)
    a, b, noise = rng.normal(size=(3, 150)).round(3)
    frame = pd.DataFrame({"a": a, "b": b, "y": np.where(a + 2 * noise > 0, "yes", "no")})
    frame.to_csv("t.csv", index=False)
    frame.assign(y=(a + noise).round(3)).to_csv("numbers.csv", index=False)
    return frame


def fitted(path, monkeypatch, change=None):
    """A tree, whose training rows are changed behind the reader's back."""
    table, read = pd.read_csv(path), Reader.read
    model = CertifiedClassifier(DecisionTreeClassifier())
    if path == "numbers.csv":
        model = CertifiedRegressor(DecisionTreeRegressor())
    with monkeypatch.context() as patch:
        if change:
            patch.setattr(Reader, "read", lambda self, n: change(read(self, n), self._sample))
        return model.fit(table[["a", "b"]], table.y)


def all_rows(rows, sample):
    return sample.rows(sample.positions(0))


@pytest.mark.parametrize(
    ("path", "options"),
    [
        ("t.csv", ["--model", "linear", "--attempts", 2]),
        ("t.csv", ["--model", "scm"]),
        ("numbers.csv", ["--claim", "mae"]),
    ],
)
def test_an_honest_run_is_trained_again_exactly(cli, table, path, options):
    assert cli("certify", path, "--target", "y", "--out", "run", *options).status == 0
    result = cli("verify", "run", "--data", path, "--retrain")
    assert "the same answers on all 150 rows" in result.out, result.err


def test_a_replay_sees_unlabelled_rows_that_the_author_hid(cli, table):
    table.assign(y=table.y.mask(table.index < 40)).to_csv("t.csv", index=False)
    cli("certify", "t.csv", "--target", "y", "--model", "linear", "--skip-unlabelled", "--out", "a")
    model = load("a")
    model.certificate_ = model.certificate_.with_record(skipped=[0], notes=[])
    save(model, "run")
    assert "other unlabelled rows" in cli("verify", "run", "--data", "t.csv").err


@pytest.mark.parametrize("form", [csr_matrix, pd.DataFrame])
def test_a_run_on_unnamed_columns_is_trained_again_exactly(cli, table, form):
    X = form(table[["a", "b"]].to_numpy())
    save(CertifiedClassifier(LogisticRegression()).fit(X, table.y), "run")
    assert cli(*RETRAIN).status == 0


@pytest.mark.parametrize(("names", "dtype"), [(["ward", "age"], int), ([0, 1], str)])
@pytest.mark.parametrize(
    "model",
    [
        CertifiedClassifier(LogisticRegression(), method="compression"),
        CertifiedClassifier(method="compression"),
        RuleListClassifier(),
    ],
)
def test_numbers_that_were_categories_in_python_are_so_again(cli, model, names, dtype):
    rng = np.random.default_rng(0)
    ward, flipped = rng.integers(4, size=120), rng.random(120) < 0.2
    columns = pd.Categorical(ward.astype(dtype)), rng.normal(size=120)
    X = pd.DataFrame(dict(zip(names, columns, strict=True)))
    y = ward % 2 ^ flipped
    save(clone(model).fit(X, y), "run")
    X.set_axis(["ward", "age"], axis=1).assign(y=y).to_csv("t.csv", index=False)
    assert cli(*RETRAIN, "--target", "y").status == 0


@pytest.mark.parametrize("path", ["t.csv", "numbers.csv"])
def test_a_model_that_saw_its_certifying_rows_passes_only_the_replay(cli, table, monkeypatch, path):
    save(fitted(path, monkeypatch), "honest")
    assert cli("verify", "honest", "--data", path, "--retrain").status == 0
    save(fitted(path, monkeypatch, all_rows), "run")
    assert cli("verify", "run", "--data", path).status == 0
    result = cli("verify", "run", "--data", path, "--retrain")
    assert result.status == 1
    assert "Not verified" in result.err
    assert "probably seen them" in result.err


@pytest.mark.parametrize("path", ["t.csv", "numbers.csv"])
@pytest.mark.parametrize(("change", "verdict"), [(all_rows, "Not verified"), (None, "Undecided")])
def test_a_larger_split_is_no_excuse_and_no_fault(cli, table, monkeypatch, path, change, verdict):
    with monkeypatch.context() as patch:
        patch.setattr(Sample, "cut_near", lambda self, count: 105)
        save(fitted(path, monkeypatch, change), "run")
    result = cli("verify", "run", "--data", path, "--retrain")
    assert "another split" in result.err
    assert verdict in result.err


def test_a_slightly_different_model_is_undecided(cli, table, monkeypatch):
    def nudged(rows, sample):
        return rows._replace(X=rows.X + 0.02)

    save(fitted("t.csv", monkeypatch, nudged), "run")
    result = cli(*RETRAIN, "--json")
    assert (result.status, result.json["undecided"]) == (1, True)
    assert "of the table's 150 rows" in result.err
    assert "Not verified" not in result.err


def test_another_version_is_never_accused_and_never_passed(cli, table, monkeypatch):
    model = fitted("t.csv", monkeypatch, all_rows)
    software = {**model.certificate_.record.software, "numpy": "1.0"}
    model.certificate_ = model.certificate_.with_record(software=software)
    save(model, "run")
    result = cli(*RETRAIN)
    assert result.status == 1
    assert "Undecided" in result.err
    assert "The run used numpy 1.0" in result.err


def test_only_a_trained_run_with_its_table_is_retrained(cli, table):
    cli("audit", "numbers.csv", "--truth", "y", "--prediction", "a", "--cap", 1, "--out", "run")
    assert "--retrain is for" in cli(*RETRAIN).err
    cli("certify", "t.csv", "--target", "y", "--model", "scm", "--out", "rules")
    assert "Give it with --data" in cli("verify", "rules", "--retrain").err


def test_mlflow_gets_the_certified_model(cli, table, monkeypatch):
    save(model := fitted("t.csv", monkeypatch), "run")
    loaded = _load_pyfunc("run")
    assert np.array_equal(loaded.predict(table), model.predict(table))
    assert loaded.get_raw_model().certificate_.upper == model.certificate_.upper


def test_a_table_that_the_run_did_not_have_is_not_passed_over(cli, table):
    assert cli("certify", "t.csv", "--target", "y", "--model", "linear", "--out", "run").status == 0
    result = cli(*RETRAIN, "--unlabelled", "t.csv")
    assert (result.status, "leave out --unlabelled" in result.err) == (2, True)
