"""No command or function takes two values for one, or a missing label for a class."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.naive_bayes import GaussianNB

from riskcert import Certificate, CertifiedClassifier, audit, choose_threshold, load
from riskcert.auditing.monitor.rows import LossReader
from riskcert.certificate.requests import MonitorRequest
from riskcert.compression.rules import RuleListClassifier

ALIKE = [("250.1", "250.10"), ("0042", "042"), ("1000", "1e3"), ("250", "250.0"), ("1", "True")]
LABELS = ("--truth", "y", "--prediction", "p")
COMMANDS = {
    "audit": LABELS,
    "monitor": LABELS,
    "threshold": ("--truth", "y", "--score", "x", "--positive", "ill", "--sensitivity", 0.5),
    "certify": ("--target", "y", "--drop", "p", "--model", "rules"),
}
CALLS = {
    "audit": lambda X, y, **given: audit(y, y, **given),
    "threshold": lambda X, y, **given: choose_threshold(
        y, X[:, 0], positive="ill", sensitivity=0.5, **given
    ),
    "classifier": lambda X, y, **given: CertifiedClassifier(GaussianNB(), **given).fit(X, y),
    "rules": lambda X, y, **given: RuleListClassifier(**given).fit(X, y),
}
X = np.random.default_rng(0).normal(size=(60, 1))


def table(**columns):
    rows = {name: np.resize(cells, 60) for name, cells in columns.items()}
    pd.DataFrame({"x": X[:, 0], **rows}).sample(frac=1, random_state=0).to_csv("t.csv", index=False)
    return "t.csv"


def evidence(certificate):
    return certificate.overall.evidence


def stream(truth, predictions, rows, **settings):
    frame = pd.DataFrame({"y": truth, "p": predictions})
    request = MonitorRequest(**settings)
    reader = LossReader({"truth": "y", "prediction": "p"}, request, None, "row {}".format)
    batches = [frame[start : start + rows] for start in range(0, len(frame), rows)]
    return np.concatenate([reader.answers(batch).wrong for batch in batches]).tolist()


@pytest.fixture(params=[1, 100])
def rows(request, monkeypatch):
    """The size of a batch."""
    monkeypatch.setattr("riskcert.auditing.batch.rows._ROWS_A_PIECE", request.param)
    return request.param


@pytest.mark.parametrize("pair", ALIKE)
@pytest.mark.parametrize("name", COMMANDS)
def test_labels_that_look_alike_stop_every_command(cli, name, pair):
    result = cli(name, table(y=[*pair, "ill"], p=[*pair[::-1], "ill"]), *COMMANDS[name])
    assert result.status == 2
    assert f"Column 'y' has {pair[0]!r} and {pair[1]!r}" in result.err


@pytest.mark.parametrize("pair", ALIKE)
@pytest.mark.parametrize("name", CALLS)
def test_labels_that_look_alike_stop_every_function(name, pair):
    with pytest.raises(ValueError, match="spell them alike"):
        CALLS[name](X, [*pair, "ill"] * 20)


@pytest.mark.parametrize("name", ["audit", "monitor"])
def test_exact_matching_keeps_them_apart(cli, name):
    path = table(y=["250.1", "250.10"], p=["250.1"])
    assert "--exact" in cli(name, path, *LABELS).err
    assert cli(name, path, *LABELS, "--exact", "--json").json["claims"][0]["observed"] == 0.5


def test_lookalikes_are_found_in_any_batch_and_among_any_number_of_labels(rows, monkeypatch):
    monkeypatch.setattr("riskcert.auditing.matching.MOST_LABELS", 3)
    truth = ["9.10", *map(str, range(8)), "9.1"]
    for score in (audit, lambda *columns: stream(*columns, rows)):
        with pytest.raises(ValueError, match=r"'9\.1' and '9\.10'"):
            score(truth, ["9.1"] * 10)


def test_a_prediction_matches_only_the_same_number(rows):
    truth = ["250.1", "0.10000000000000000001", "0.10000000000000000002", "Yes", "1"]
    predictions = ["250.10", "0.10000000000000000002", "0.1", " yes", True]
    certificate = audit(truth, predictions, claims=["error", "per_class"])
    assert evidence(certificate) == {"errors": 2, "n": 5}
    assert "to Yes: 3." in certificate.provenance["notes"][0]
    assert set(certificate.families[0].slicing.levels[0]) == {*truth, "0.1"}
    assert stream(truth, predictions, rows) == [0, 1, 1, 0, 0]


def test_a_model_predicts_labels_as_they_were_written(cli):
    path = table(y=["250.10", "042", "7.0"], p=[""])
    assert cli("certify", path, *COMMANDS["certify"], "--out", "run").status == 0
    assert load("run").classes_.tolist() == ["042", "250.10", "7"]
    assert cli("verify", "run", "--data", path).status == 0


@pytest.mark.parametrize("pair", [("7", "7.0"), ("007", "7"), ("1.1", "1.10")])
@pytest.mark.parametrize("role", ["groups", "slices", "items", "models"])
def test_names_that_look_alike_stop_until_they_are_said_to_differ(rows, role, pair):
    given = {"items": {"models": ["m"] * 2}, "models": {"items": [1, 1]}}.get(role, {})
    given[role] = {role: pair} if role == "slices" else pair
    with pytest.raises(ValueError, match=f"--accept '{role}'"):
        audit(losses=[0, 1], **given)
    certificate = audit(losses=[0, 1], accept=[role], **given)
    if role == "slices":
        assert set(certificate.families[0].slicing.levels[0]) == set(pair)
    elif role == "models":
        assert {claim.model for claim in certificate.singles} == set(pair)
    else:
        assert certificate.overall.n == 2


@pytest.mark.parametrize("name", ["audit", "threshold", "certify"])
def test_one_patient_is_never_counted_as_two(cli, name):
    path = table(y=["ill", "well"], p=["ill"], g=["7.0", *map(str, range(59))])
    options = (*COMMANDS[name], "--group", "g")
    if name == "certify":
        options = ("--target", "y", "--group", "g", "--model", "linear")
    assert "Column 'g' has '7' and '7.0'" in cli(name, path, *options).err
    assert cli(name, path, *options, "--accept", "g", "--out", "run").status == 0
    assert cli("verify", "run", "--data", path).status == 0


@pytest.mark.parametrize("name", COMMANDS)
def test_na_among_words_stops_until_the_user_says_what_it_is(cli, name):
    path = table(y=["ill", "well", "NA"], p=["ill", "well", "NA"])
    refusal = cli(name, path, *COMMANDS[name])
    assert refusal.status == 2
    assert "'NA' at line " in refusal.err
    for word, rows in ((["--accept", "y"], 60), (["--skip-unlabelled"], 40)):
        assert cli(name, path, *COMMANDS[name], *word, "--out", rows).status == 0
        saved = Certificate.from_json(Path(f"{rows}/certificate.json").read_bytes())
        assert (
            saved.overall.n if name == "monitor" else saved.provenance["sample"]["rows"]
        ) == rows
        assert cli("verify", rows, "--data", path).status == 0


@pytest.mark.parametrize("name", CALLS)
def test_na_among_words_stops_in_python(name):
    labels, column = ["ill", "well", "NA"] * 20, "y_true" if name in COMMANDS else "y"
    with pytest.raises(ValueError, match=rf"accept=\['{column}'\]"):
        CALLS[name](X, labels)
    found = CALLS[name](X, labels, accept=[column])
    certificate = getattr(found, "certificate_", getattr(found, "certificate", found))
    assert certificate.provenance["sample"]["rows"] == 60


def test_skipping_na_keeps_the_class_none_in_any_batch(rows):
    truth, predictions = ["NA", "none", "mild", "NA"], ["NA", "none", "none", "mild"]
    certificate = audit(truth, predictions, skip_unlabelled=True)
    assert evidence(certificate) == {"errors": 1, "n": 2}
    assert "Taken for a missing label: 'NA'" in certificate.provenance["notes"][1]
    losses = stream(truth, predictions, rows, skip_unlabelled=True)
    np.testing.assert_array_equal(losses, [np.nan, 0, 1, np.nan])
    with pytest.raises(ValueError, match="'NA' at row 0"):
        stream(truth, predictions, rows)


def test_a_monitor_never_reads_one_mark_in_two_ways():
    with pytest.raises(ValueError, match=r"'none' at row 1.*--accept"):
        stream(["1", "none", "other"], ["1"] * 3, 1)


@pytest.mark.parametrize("name", ["audit", "monitor"])
def test_long_lists_that_differ_in_the_middle_are_wrong(cli, name):
    lists = np.tile(np.arange(1500), (2, 1))
    lists[1, 700] = 0
    pd.DataFrame({"y": list(lists), "p": list(lists[::-1])}).to_parquet("t.parquet")
    assert cli(name, "t.parquet", *LABELS, "--json").json["claims"][0]["observed"] == 1


def test_long_integers_stay_apart_beside_a_null():
    labels = [2**60 + 1, 2**60 + 2, None]
    predictions = pl.DataFrame({"model": [2**60 + 1, 2**60 + 1, None]})
    found = audit(pl.Series(labels), predictions, skip_unlabelled=True)
    assert evidence(found) == {"errors": 1, "n": 2}


@pytest.mark.parametrize("name", CALLS)
def test_a_masked_label_is_missing(name):
    with pytest.raises(ValueError, match=r"no label .* position 3\."):
        CALLS[name](X, np.ma.array(np.arange(60) % 2, mask=np.arange(60) == 3))


def test_a_cell_beyond_a_limit_goes_to_its_slice(rows):
    ages = ["30", "<40", "40-49", "≥ 65", ">89", "90+", "NA", ""]
    found = audit(losses=[0, 0, 0, 1, 1, 1, 0, 0], slices={"age": ages}, cuts={"age": [40, 65]})
    family = found.families[0]
    assert family.slicing.levels[0] == ("< 40", "[40, 65)", ">= 65", "(missing)")
    assert family.evidence["n"].tolist() == [2, 1, 3, 2]
    assert family.evidence["errors"].tolist() == [0, 0, 3, 0]


@pytest.mark.parametrize("cell", [">60", "<=40", "<50", "60-69", "40 to 65", "old", ">old", "9-1"])
def test_a_cell_that_fits_no_one_slice_stops(cli, cell):
    Path("t.csv").write_text(f"loss,age\n0,30\n1,{cell}\n")
    result = cli("audit", "t.csv", "--loss", "loss", "--slice", "age:40,65")
    assert result.status == 2
    assert f"{cell!r} at line 3" in result.err


def test_one_models_blank_score_stops_with_its_place(cli):
    Path("t.csv").write_text("a,b\n1,1\n0,\n")
    result = cli("audit", "t.csv", "--correct", "a", "b", "--skip-unlabelled")
    assert result.status == 2
    assert "'b' has no value (blank or NaN) at line 3" in result.err
