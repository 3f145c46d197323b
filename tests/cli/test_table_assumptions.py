"""Every entry point stops on the same tables, and records the same acceptances."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from support import studies
from support.patients import features_and_labels, patients

from riskcert import (
    CertifiedClassifier,
    RuleListClassifier,
    SetCoveringMachine,
    audit,
    load,
    save,
)
from riskcert.compression import CondensedNeighbours, certify_perceptron, certify_scheme
from riskcert.tabular.checks import TableWarning

VISITS = studies.visits().assign(guess=lambda rows: (rows["marker"] > 0.25).astype(int))
CERTIFY = ["certify", "t.csv", "--target", "died"]
COMMANDS = {
    "certify": [*CERTIFY, "--model", "linear"],
    "dropped": [*CERTIFY, "--model", "linear", "--drop", "k"],
    "rules": [*CERTIFY, "--model", "rules"],
    "audit": ["audit", "t.csv", "--truth", "died", "--prediction", "guess"],
    "threshold": [
        "threshold",
        "t.csv",
        "--truth",
        "died",
        "--score",
        "marker",
        "--positive",
        "1",
        "--sensitivity",
        ".5",
    ],
}
ESTIMATORS = [
    lambda **more: CertifiedClassifier(LogisticRegression(), **more),
    RuleListClassifier,
    SetCoveringMachine,
]


@pytest.mark.parametrize("name", COMMANDS)
def test_repeated_subjects_stop_every_command_until_accepted(cli, name):
    VISITS.to_csv("t.csv", index=False)
    stopped = cli(*COMMANDS[name], "--out", "run")
    assert (stopped.status, stopped.out, Path("run").exists()) == (2, "", False)
    assert all(words in stopped.err for words in ("'k'", "--group k", "--accept k"))
    accepted = cli(*COMMANDS[name], "--accept", "K", "--out", "run")
    checked = cli("verify", "run", "--data", "t.csv")
    assert (accepted.status, checked.status) == (0, 0)
    for view in (accepted.out, checked.out, Path("run/report.html").read_text()):
        assert "seems to name repeated subjects" in view


def test_an_accepted_id_is_no_feature(cli):
    VISITS.to_csv("t.csv", index=False)
    assert cli(*COMMANDS["certify"], "--accept", "k", "--out", "run").status == 0
    assert load("run").predictor_.columns_.ids == ["k"]


@pytest.mark.parametrize("as_array", [False, True])
@pytest.mark.parametrize("make", ESTIMATORS)
def test_python_stops_as_the_commands_do(make, as_array):
    X, y = VISITS[["k", "age", "marker"]], VISITS["died"]
    with pytest.raises(ValueError, match="seems to name subjects"):
        make().fit(X.to_numpy() if as_array else X, y)
    X, y = features_and_labels()
    X = X[["size"]].assign(chapter=np.where(y == "ill", X["size"].abs().round() + 1, np.nan))
    with pytest.raises(ValueError, match="restates the label"):
        make().fit(X.to_numpy() if as_array else X, y)
    model = make(accept=["x1" if as_array else "chapter"]).fit(X.to_numpy() if as_array else X, y)
    assert "gives the label away" in model.certificate_.provenance["accepted"][0]["assumption"]


def test_an_audit_in_python_looks_at_slices_and_the_index():
    with pytest.raises(ValueError, match="seems to name subjects"):
        audit(VISITS["died"], VISITS["guess"], slices=VISITS[["k"]])
    indexed = VISITS.set_index("k")
    with pytest.raises(ValueError, match="seems to name subjects"):
        audit(indexed["died"], indexed["guess"])
    assert audit(indexed["died"], indexed["guess"], groups=indexed.index).overall.n == 150


@pytest.mark.parametrize("make", ESTIMATORS)
def test_inputs_in_different_orders_stop(make):
    X, y = VISITS[["marker"]], VISITS["died"]
    with pytest.raises(ValueError, match="another order"):
        make().fit(X.sample(frac=1, random_state=0), y)
    X, y = X.sample(frac=1, random_state=0), y.sample(frac=1, random_state=0)
    with pytest.raises(ValueError, match="another order"):
        ESTIMATORS[0]().fit(X, y, groups=VISITS["k"])


@pytest.mark.parametrize("make", ESTIMATORS)
def test_python_pays_for_attempts_and_warns(make, tmp_path):
    X, y = features_and_labels()
    with pytest.warns(TableWarning, match="'patient' repeat"):
        model = make(attempts=4).fit(X.assign(patient=X.index // 4), y)
    with pytest.warns(TableWarning):
        alone = make(delta=0.0125).fit(X.assign(patient=X.index // 4), y)
    save(model, tmp_path / "run")
    certificate = load(tmp_path / "run").certificate_
    assert (certificate.attempts, certificate.delta) == (4, 0.05)
    assert certificate.upper == alone.certificate_.upper


def test_an_audit_pays_for_attempts():
    certificate = audit(losses=[0] * 100, attempts=5)
    certificate.verify()
    assert certificate.upper == pytest.approx(1 - 0.01 ** (1 / 100))


@pytest.mark.parametrize("grouped", [False, True])
def test_a_run_from_python_finds_its_columns_in_a_file(tmp_path, grouped):
    table = patients().assign(family=lambda rows: rows.index % 80)
    groups = table["family"].to_numpy() if grouped else None
    model = ESTIMATORS[0]().fit(table[["size"]], table["diagnosis"].to_numpy(), groups)
    save(model, tmp_path / "run")
    table.to_csv(tmp_path / "t.csv", index=False)
    assert load(tmp_path / "run", data=tmp_path / "t.csv").certificate_.upper < 0.5


def test_a_deleted_warning_is_missed_by_a_replay(cli):
    patients().assign(patient=lambda rows: rows.index // 4, loss=0).to_csv("t.csv", index=False)
    stored = cli("audit", "t.csv", "--loss", "loss", "--json").json
    del stored["provenance"]["warnings"]
    Path("edited.json").write_text(json.dumps(stored))
    assert "lacks what a replay says" in cli("verify", "edited.json", "--data", "t.csv").err
    stored["provenance"]["software"]["riskcert"] = "0.1.0"
    Path("edited.json").write_text(json.dumps(stored))
    assert "'patient' repeat" in cli("verify", "edited.json", "--data", "t.csv").out


@pytest.mark.parametrize("name", ["certify", "audit"])
def test_a_stored_run_on_a_table_that_is_now_refused_says_why(cli, name):
    shutil.copytree(Path(__file__).parents[1] / "fixtures/refused", "old")
    assert cli("verify", f"old/{name}").status == 0
    replayed = cli("verify", f"old/{name}", "--data", "old/visits.csv")
    assert replayed.status == 1
    assert "Column 'k' seems to name subjects" in replayed.err
    assert len(load("old/certify", data="old/visits.csv").predict(VISITS)) == len(VISITS)


def filtered_log(items=200):
    rng = np.random.default_rng(0)
    parts = [
        pd.DataFrame({"doc_id": range(items), "filter": name, "right": rng.random(items) < rate})
        for name, rate in (("strict", 0.1), ("loose", 0.8))
    ]
    return pd.concat(parts).astype({"right": int}).assign(llm="m")


@pytest.mark.parametrize(
    "given", ["", "--group doc_id", "--item doc_id", "--model-column llm --item doc_id"]
)
def test_filters_are_never_blended(cli, given):
    (log := filtered_log()).to_csv("t.csv", index=False)
    command = ["audit", "t.csv", "--correct", "right", *given.split()]
    stopped = cli(*command)
    assert (stopped.status, "--where filter=VALUE" in stopped.err) == (2, True)
    chosen = cli(*command, "--where", "filter=strict", "--out", "run", "--json").json
    assert chosen["claims"][0]["observed"] == pytest.approx(1 - log["right"][:200].mean())
    checked = cli("verify", "run", "--data", "t.csv")
    assert "only about rows where filter is 'strict': 200 of the table's 400" in checked.out


@pytest.mark.parametrize("sizes", [(50, 80, 120), (30_000, 25_000)])
def test_ids_that_restart_in_each_task_are_not_repeats(cli, sizes):
    parts = [pd.DataFrame({"task": f"t{n}", "doc_id": range(n)}) for n in sizes]
    log = pd.concat([part.assign(model=name) for name in "ab" for part in parts])
    log = log.assign(right=np.random.default_rng(0).integers(0, 2, len(log)))
    log.to_parquet("t.parquet", index=False)
    command = ["audit", "t.parquet", "--correct", "right", "--model-column", "model"]
    assert "--item doc_id task" in cli(*command, "--item", "doc_id").err
    assert cli(*command, "--item", "doc_id", "task", "--json").json["claims"][0]["n"] == sum(sizes)
    found = audit(correct=log["right"], models=log["model"], items=log[["task", "doc_id"]])
    assert found.overall.n == sum(sizes)


def test_epochs_and_sampled_answers_are_repeats(cli):
    rng, item = np.random.default_rng(0), np.repeat(np.arange(100), 4)
    columns = {"epoch": np.arange(400) % 4, "answer": rng.choice(list("ABCD"), 400)}
    log = pd.DataFrame({"item": item, "right": rng.integers(0, 2, 400), **columns})
    log.assign(tokens=rng.integers(50, 900, 400)).to_csv("t.csv", index=False)
    found = cli("audit", "t.csv", "--correct", "right", "--item", "item", "--json").json
    assert found["claims"][0]["n"] == 100


@pytest.mark.parametrize(
    "certify",
    [
        certify_perceptron,
        lambda *data, **more: certify_scheme(CondensedNeighbours(), *data, **more),
    ],
)
def test_schemes_check_their_table_and_pay_for_attempts(certify):
    X, y = VISITS[["k", "marker"]], VISITS["died"]
    with pytest.raises(ValueError, match="seems to name subjects"):
        certify(X, y)
    result = certify(X, y, accept=["k"], attempts=2)
    result.certificate.verify()
    assert result.replay(X, y).delta == 0.025
    assert result.certificate.record.accepted[0].column == "k"


@pytest.mark.parametrize("written", ["{} kg", "{}%"])
def test_a_rule_model_refuses_numbers_in_another_unit(written):
    x = np.random.default_rng(0).uniform(1, 9, 300).round(2)
    model = RuleListClassifier().fit(pd.DataFrame({"x": x}), x > 5)
    assert model.score(pd.DataFrame({"x": [*map(str, x[1:]), "lost"]}), np.roll(x, -1) > 5) > 0.95
    with pytest.raises(ValueError, match="The column 'x' has"):
        model.predict(pd.DataFrame({"x": list(map(written.format, x))}))


def test_empty_rows_among_bare_scores_are_not_dropped(cli):
    Path("t.csv").write_text("a,b\n" + "1,1\n,\n" * 50)
    assert "may be answers that failed" in cli("audit", "t.csv", "--correct", "a", "b").err
    assert cli("audit", "t.csv", "--correct", "a", "b", "--skip-unlabelled").status == 0
