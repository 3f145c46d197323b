import shutil

import pytest
from support.patients import patients

from riskcert.cli.main import main

CERTIFY = ["certify", "patients.csv", "--target", "diagnosis"]
LINEAR = [*CERTIFY, "--model", "linear"]
SCORES = ["scores.csv", "--truth", "diagnosis"]
RUNS = {
    "holdout": [*LINEAR, "--claim", "error", "--claim", "per_class"],
    "groups": [*LINEAR, "--group", "age_band", "--attempts", "3"],
    "sensitivity": [*LINEAR, "--sensitivity", "0.8", "--positive", "ill"],
    "compression": [*LINEAR, "--method", "compression"],
    "refit": [*LINEAR, "--unlabelled", "further.csv"],
    "progressive": [*LINEAR, "--method", "progressive"],
    "rules": [*CERTIFY, "--model", "rules"],
    "scm": [*CERTIFY, "--model", "scm"],
    "audit": ["audit", *SCORES, "--prediction", "guess*", "--slice", "ward"],
    "threshold": [
        "threshold",
        *SCORES,
        "--score",
        "size",
        "--positive",
        "ill",
        "--sensitivity",
        "0.8",
    ],
}


def pytest_generate_tests(metafunc):
    if "kind" in metafunc.fixturenames:
        metafunc.parametrize("kind", RUNS)


@pytest.fixture(scope="session")
def workshop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    table = patients().assign(age_band=lambda rows: rows.index % 80)
    table.to_csv(folder / "patients.csv", index=False)
    further = patients(300, seed=1).drop(columns="diagnosis").assign(age_band=3)
    further.to_csv(folder / "further.csv", index=False)
    guesses = {
        f"guess{cut}": (table["size"] > cut).map({True: "ill", False: "well"}) for cut in (0, 1)
    }
    table.assign(**guesses).to_csv(folder / "scores.csv", index=False)
    return folder


@pytest.fixture
def made(workshop, cli, tmp_path, monkeypatch):
    """Put a run of the named kind at ./run, beside its tables. Each kind is made only once."""

    def copy(kind):
        if not (workshop / kind).exists():
            with monkeypatch.context() as patch:
                patch.chdir(workshop)
                assert main([*RUNS[kind], "--out", kind]) == 0
        for table in workshop.glob("*.csv"):
            shutil.copy(table, tmp_path)
        shutil.copytree(workshop / kind, tmp_path / "run")
        extra = ["--unlabelled", "further.csv"] if kind == "refit" else []
        return ["--data", RUNS[kind][1], *extra]

    return copy
