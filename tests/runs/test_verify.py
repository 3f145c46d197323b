import json
import subprocess
import sys
from contextlib import contextmanager
from fractions import Fraction
from functools import reduce
from operator import getitem
from pathlib import Path

import pytest
from support.schema import VALIDATOR

from riskcert import Certificate, Claim
from riskcert.runs.folder import sha256

STORED = Path("run/certificate.json")


@contextmanager
def editing():
    stored = json.loads(STORED.read_text())
    yield stored
    STORED.write_text(json.dumps(stored))


def forge(**evidence):
    """Change the first claim's evidence and recompute, as a careful forger would."""
    old = Certificate.from_json(STORED.read_text())
    first, *others = old.singles
    changed = {key: first.evidence[key] + step for key, step in evidence.items()}
    claim = Claim.prove(
        first.metric,
        first.theorem,
        {**first.evidence, **changed},
        delta=old.delta,
        share=first.share,
        side=first.side,
        model=first.model,
    )
    forged = Certificate.issue(old.method, old.delta, [claim, *others], old.families, old.record)
    STORED.write_text(forged.to_json())


def test_every_kind_fits_the_schema_verifies_and_replays(kind, made, cli):
    data = made(kind)
    VALIDATOR.validate(json.loads(STORED.read_text()))
    plain, replayed = cli("verify", "run"), cli("verify", "run", *data, "--json")
    assert (plain.status, replayed.status) == (0, 0), plain.err + replayed.err
    assert "not recounted" in plain.out
    assert "thrown away" in plain.out
    assert replayed.json["verified"]
    assert not replayed.json["skipped"]
    assert "R0-00" not in STORED.read_text() + Path("run/report.html").read_text()


def test_an_edited_table_fails(kind, made, cli):
    data = made(kind)
    table = Path(data[1])
    table.write_text(table.read_text().replace(",ill", ",well", 1))
    result = cli("verify", "run", *data)
    assert (result.status, "does not match the hash" in result.err) == (1, True)


@pytest.mark.parametrize(
    ("field", "change", "reason"),
    [
        ("upper", lambda bound: bound * (1 - 1e-8), "clopper-pearson/1 gives"),
        ("lower", lambda bound: 0.01, "clopper-pearson/1 gives"),
        ("n", lambda n: n + 1, "evidence counts"),
        ("observed", lambda rate: rate / 2, "as observed"),
        ("evidence", lambda counts: {**counts, "errors": counts["errors"] - 1}, "as observed"),
        ("evidence", lambda counts: {**counts, "errors": 10**6}, "bad evidence"),
        ("share", lambda share: "1", "its share"),
        ("delta", lambda delta: delta * 2, "its share"),
    ],
)
def test_an_edited_claim_fails_by_name(made, cli, field, change, reason):
    made("holdout")
    with editing() as stored:
        stored["claims"][0][field] = change(stored["claims"][0][field])
    result = cli("verify", "run", "--json")
    assert result.status == 1
    assert "claim on error" in result.json["reason"]
    assert reason in result.err


@pytest.mark.parametrize(
    ("field", "value", "status", "reason"),
    [
        ("upper", 0.01, 1, "states upper = 0.01"),
        ("delta", 0.01, 1, "its share"),
        ("attempts", 2, 1, "more than 1/2"),
        ("format", 2, 2, "Upgrade riskcert"),
    ],
)
def test_an_edited_heading_fails(made, cli, field, value, status, reason):
    made("holdout")
    with editing() as stored:
        stored[field] = value
    result = cli("verify", "run")
    assert (result.status, reason in result.err) == (status, True)


def test_an_unknown_theorem_is_refused(made, cli):
    made("holdout")
    with editing() as stored:
        stored["claims"][0]["theorem"] = "clopper-pearson/2"
    result = cli("verify", "run")
    assert (result.status, "Unknown theorem" in result.err) == (2, True)


def test_a_larger_share_fails_even_with_its_bound_recomputed(made, cli):
    made("holdout")
    greedy = Certificate.from_json(STORED.read_text()).singles[0].proved_at(0.05, Fraction(1))
    with editing() as stored:
        stored["claims"][0] = Certificate.issue("x", 0.05, [greedy]).to_dict()["claims"][0]
        stored["upper"] = greedy.upper
    assert "add up to 3/2" in cli("verify", "run").err


@pytest.mark.parametrize("column", ["upper", "errors"])
def test_an_edited_family_fails_by_slice(made, cli, column):
    made("audit")
    with editing() as stored:
        family = next(family for family in stored["families"] if family["slicing"])
        values = family["upper"] if column == "upper" else family["evidence"]["errors"]
        values[0] = type(values[0])(values[0] / 2)
    result = cli("verify", "run")
    assert (result.status, "where ward" in result.err) == (1, True)


@pytest.mark.parametrize("forged", ["holdout", "threshold", "rules", "refit"])
def test_a_consistent_forgery_fails_beside_its_page_and_in_a_replay(made, cli, forged):
    data = made(forged)
    forge(**{"missed" if forged == "threshold" else "errors": -1})
    assert "changed after report.html" in cli("verify", "run").err
    Path("run/report.html").unlink()
    assert cli("verify", "run").status == 0
    result = cli("verify", "run", *data)
    assert (result.status, " than the table" in result.err) == (1, True)


def test_certifying_rows_picked_by_hand_fail(made, cli):
    data = made("holdout")
    with editing() as stored:
        rows = stored["provenance"]["rows"]
        rows["training"][0], rows["certifying"][0] = rows["certifying"][0], rows["training"][0]
    assert "not a split of the table" in cli("verify", "run", *data).err
    with editing() as stored:
        stored["provenance"]["rows"]["training"].append(rows["certifying"][-1])
    assert "both as training and as certifying" in cli("verify", "run").err


@pytest.mark.parametrize(
    ("edited", "path", "value", "reason"),
    [
        ("holdout", ["notes"], [], "changed after model.zip was saved"),
        ("rules", ["model", "rules"], ["always well"], "rules"),
        ("threshold", ["operating_point", "positive"], "well", "another operating_point"),
        ("sensitivity", ["model", "threshold"], 5.0, "two different thresholds"),
    ],
)
def test_an_edit_to_what_the_report_prints_fails(made, cli, edited, path, value, reason):
    data = made(edited)
    with editing() as stored:
        reduce(getitem, path[:-1], stored["provenance"])[path[-1]] = value
    result = cli("verify", "run", *data)
    assert (result.status, reason in result.err) == (1, True)


def test_a_rewritten_report_with_a_matching_hash_is_pointed_out(made, cli):
    data = made("holdout")
    Path("run/report.html").write_bytes(b"No error at all")
    with editing() as stored:
        stored["provenance"]["files"]["report.html"] = sha256(b"No error at all")
    assert "Do not rely on it" in cli("verify", "run", *data).out


@pytest.mark.parametrize("name", ["model.zip", "report.html"])
def test_an_edited_file_fails_and_an_absent_one_is_listed(made, cli, name):
    made("holdout")
    path = Path("run", name)
    path.write_bytes(path.read_bytes() + b" ")
    result = cli("verify", "run")
    assert (result.status, f"{name} does not match" in result.err) == (1, True)
    path.unlink()
    assert f"{name} is not here" in cli("verify", "run").out


def test_another_model_under_a_matching_hash_fails_the_replay(made, cli):
    data = made("holdout")
    cli("certify", data[1], "--target", "diagnosis", "--model", "forest", "--out", "other")
    content = Path("other/model.zip").read_bytes()
    Path("run/model.zip").write_bytes(content)
    with editing() as stored:
        stored["provenance"]["files"]["model.zip"] = sha256(content)
    assert "does not give the recorded predictions" in cli("verify", "run", *data).err


def test_verifying_imports_no_learner_and_no_table_library(made):
    made("holdout")
    script = (
        "import sys; from riskcert.cli.main import main; assert main(['verify', 'run']) == 0;"
        "sys.exit(', '.join({'sklearn', 'skops', 'pandas', 'numba'} & set(sys.modules)) or 0)"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("size", ["rows", "columns", "blank_rows", "other_sheets"])
def test_an_edited_size_of_the_table_fails_a_replay(made, cli, size):
    data = made("audit")
    Path("run/report.html").unlink()
    with editing() as stored:
        stored["provenance"]["data"][size] += 1
    result = cli("verify", "run", *data)
    assert (result.status, f"records {size} =" in result.err) == (1, True)
