import json
import os
import shutil
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_iris
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import (
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC
from support.known_risk import Memory
from support.patients import features_and_labels

from riskcert import CertificateError, CertifiedClassifier, load, save
from riskcert.runs import verify_run
from riskcert.runs.replay import Sources

X, Y = features_and_labels(80)


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    "estimator",
    [
        None,
        RandomForestClassifier(3),
        GradientBoostingClassifier(n_estimators=3),
        HistGradientBoostingClassifier(max_iter=3),
        KNeighborsClassifier(),
        MLPClassifier(4, max_iter=5),
        SGDClassifier(),
        CalibratedClassifierCV(SVC(), cv=2),
        GridSearchCV(
            LogisticRegression(), {"C": [1]}, cv=KFold(2, shuffle=True), scoring="accuracy"
        ),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_usual_models_load_without_trust_and_predict_the_same(estimator, tmp_path):
    model = CertifiedClassifier(estimator).fit(X, Y)
    save(model, tmp_path / "run")
    loaded = load(tmp_path / "run")
    fresh, _ = features_and_labels(200, seed=1)
    np.testing.assert_array_equal(loaded.predict(fresh), model.predict(fresh))
    assert loaded.certificate_.claims == model.certificate_.claims


def test_an_unlisted_type_needs_trust(tmp_path):
    save(CertifiedClassifier(Memory()).fit(X[["size"]], Y), tmp_path / "run")
    with pytest.raises(ValueError, match=r"support\.known_risk\.Memory.*--trust"):
        load(tmp_path / "run")
    assert load(tmp_path / "run", trust=["support.known_risk.Memory"]).predict(X).shape == (80,)


def test_a_model_that_could_not_be_loaded_is_not_saved(tmp_path):
    pipeline = make_pipeline(FunctionTransformer(lambda X: X * 2), LogisticRegression())
    with pytest.raises(ValueError, match="Lambdas"):
        save(CertifiedClassifier(pipeline).fit(X[["size"]], Y), tmp_path / "run")
    assert not list(tmp_path.iterdir())


def test_a_run_from_python_replays_on_the_same_table_as_a_file(tmp_path):
    iris = load_iris(as_frame=True)
    model = CertifiedClassifier(LinearDiscriminantAnalysis()).fit(iris.data.to_numpy(), iris.target)
    save(model, tmp_path / "run")
    iris.frame.to_csv(tmp_path / "iris.csv", index=False)
    assert not verify_run(tmp_path / "run", Sources(tmp_path / "iris.csv", target="target")).skipped
    iris.frame[::-1].to_csv(tmp_path / "iris.csv", index=False)
    with pytest.raises(CertificateError):
        verify_run(tmp_path / "run", Sources(tmp_path / "iris.csv", target="target"))


def as_if_made_under(version, folder):
    stored = json.loads((folder / "certificate.json").read_text())
    stored["provenance"]["software"]["scikit-learn"] = version
    (folder / "certificate.json").write_text(json.dumps(stored))


def test_a_default_model_opens_under_another_scikit_learn(made, cli):
    made("holdout")
    before = cli("predict", "run", "further.csv", "--probabilities").out
    as_if_made_under("1.0.2", Path("run"))
    assert cli("predict", "run", "further.csv", "--probabilities").out == before
    assert len(before.splitlines()) == 301


@pytest.mark.parametrize(("name", "is_tied"), [("two-class-boosting", False), ("own", True)])
def test_of_old_files_too_only_a_users_estimator_is_tied_to_a_version(name, is_tied, tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "fixtures" / "runs" / name, tmp_path / "run")
    as_if_made_under("1.0.2", tmp_path / "run")
    with pytest.raises(ValueError, match="Install scikit") if is_tied else nullcontext():
        assert isinstance(load(tmp_path / "run"), CertifiedClassifier)


def test_a_users_estimator_is_refused_under_another_scikit_learn_until_a_replay_agrees(
    cli, monkeypatch
):
    model = CertifiedClassifier(LogisticRegression()).fit(X, np.asarray(Y))
    save(model, "run")
    X.assign(outcome=Y).to_csv("table.csv", index=False)
    as_if_made_under("1.0.2", Path("run"))
    refused = cli("predict", "run", "table.csv")
    assert (refused.status, refused.out) == (2, "")
    assert "Install scikit-learn==1.0.2" in refused.err
    assert len(cli("predict", "run", "table.csv", "--data", "table.csv", "--json").json) == 80
    np.testing.assert_array_equal(load("run", data="table.csv").predict(X), model.predict(X))
    monkeypatch.setattr(LogisticRegression, "predict", lambda self, X: self.added_later)
    with pytest.raises(ValueError, match=r"does not run under.*Install scikit-learn==1\.0\.2"):
        load("run", data="table.csv")
    monkeypatch.setattr("skops.io.loads", lambda *_, **__: __import__("_moved_since"))
    with pytest.raises(ValueError, match=r"_moved_since.*Install scikit-learn==1\.0\.2"):
        load("run", data="table.csv")
    with pytest.raises(ValueError, match="data takes the path"):
        load("run", data=X)


@pytest.mark.parametrize(
    "part",
    [
        "riskcert.runs.models.archive.build",
        "riskcert.runs.model_files.write_archive",
        "riskcert.runs.replay.labelled_rows",
    ],
)
def test_a_fault_of_ours_is_not_laid_on_the_users_files(made, cli, monkeypatch, part):
    def fail(*_):
        raise np.linalg.LinAlgError if "replay" in part else KeyError

    data = made("holdout")
    monkeypatch.setattr(part, fail)
    command = ["verify", "run", *data]
    if "write" in part:
        command = ["certify", "patients.csv", "--target", "diagnosis", "--model", "linear"]
    assert cli(*command).status == 3


@pytest.mark.skipif(os.name != "posix", reason="file modes")
def test_only_the_owner_may_read_the_model(made):
    made("holdout")
    assert Path("run/model.zip").stat().st_mode & 0o077 == 0
    assert Path("run/certificate.json").stat().st_mode & 0o044


def test_only_an_earlier_run_is_replaced_and_only_when_forced(made):
    made("holdout")
    model, before = load("run"), contents("run")
    with pytest.raises(ValueError, match="--force"):
        save(model, "run")
    Path("run/notes.txt").write_text("mine")
    with pytest.raises(ValueError, match=r"notes\.txt"):
        save(model, "run", force=True)
    assert contents("run") == before | {"notes.txt": b"mine"}
    Path("run/notes.txt").unlink()
    save(model.certificate_, "run", force=True)
    assert sorted(contents("run")) == ["certificate.json", "report.html"]
    assert not list(Path().glob(".run*"))


@pytest.mark.parametrize("files_written", [0, 1, 2])
def test_a_kill_while_writing_leaves_the_old_run_whole(made, files_written):
    made("holdout")
    before = contents("run")
    script = f"""
import itertools, os, pathlib
from riskcert.runs.folder import write_folder
calls = itertools.count()
os.fsync = lambda file: next(calls) == {files_written} and os._exit(9)
write_folder(pathlib.Path("run"), dict.fromkeys({list(before)}, b"new"), force=True)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    assert contents("run") == before
