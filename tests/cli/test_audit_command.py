from pathlib import Path

import pytest
from support.prediction_logs import arguments, options, prediction_log, statements

from riskcert import audit

LOG = prediction_log()
LABELS = ("--truth", "y", "--prediction", "p")


def table(text):
    Path("t.csv").write_text(text)
    return "t.csv"


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("given", ["labels", "scores"])
def test_files_give_the_certificate_of_the_frame(cli, given, grouped):
    LOG.to_csv("log.csv", index=False)
    LOG.to_parquet("log.parquet")
    LOG.to_parquet("by_kind", partition_cols=["kind"])
    expected = statements(audit(**arguments(LOG, given, grouped)).to_dict())
    for path in ("log.csv", "log.parquet", "by_kind"):
        assert statements(cli("audit", path, *options(given, grouped), "--json").json) == expected


def test_a_run_is_saved_and_replayed(cli):
    LOG.to_csv("log.csv", index=False)
    result = cli("audit", "log.csv", *options("labels", grouped=False), "--out", "run")
    assert result.status == 0
    assert "The best of 3 models is 'good'." in result.out
    assert cli("verify", "run", "--data", "log.csv").status == 0
    LOG.iloc[1:].to_csv("log.csv", index=False)
    assert cli("verify", "run", "--data", "log.csv").status == 1


@pytest.mark.parametrize(
    ("required", "status"),
    [("0.1", 0), ("0.03", 1), ("sensitivity=0.99", 1), ("per_class=0.2", 0), ("per_class=0.03", 1)],
)
def test_the_best_model_must_meet_a_requirement(cli, required, status):
    LOG.to_csv("log.csv", index=False)
    result = cli("audit", "log.csv", *options("labels", grouped=False), "--require", required)
    assert result.status == status


def test_spellings_of_a_label_match_unless_told_not_to(cli):
    path = table("y,p\n1,1.0\nYes, yes\nno,no\nno,Yes\n")
    assert cli("audit", path, *LABELS, "--json").json["claims"][0]["observed"] == 0.25
    assert "to Yes: 2." in cli("audit", path, *LABELS).out
    assert cli("audit", path, *LABELS, "--exact", "--json").json["claims"][0]["observed"] == 0.75


def test_blank_labels_stop_the_audit_unless_skipped(cli):
    path = table("y,p\n" + "1,1\n" * 6 + ",1\n" * 4)
    refusal = cli("audit", path, *LABELS)
    assert refusal.status == 2
    assert "line 8 of t.csv" in refusal.err
    assert "--skip-unlabelled" in refusal.err
    assert cli("audit", path, *LABELS, "--skip-unlabelled", "--json").json["claims"][0]["n"] == 6


def test_semicolons_and_decimal_commas_are_the_same_table(cli):
    comma = cli("audit", table("y,score\n1,0.9\n0,0.2\n"), "--loss", "score", "--json").json
    other = cli("audit", table("y;score\n1;0,9\n0;0,2\n"), "--loss", "score", "--json").json
    assert statements(comma) == statements(other)


def test_levels_stay_text(cli):
    levels = ["NA", "<script>", "=1+1", "\x1b[2J"]
    rows = "".join(f"1,{level}\n" * 60 for level in levels) + "0,fine\n" * 900
    result = cli("audit", table("loss,a:b\n" + rows), "--loss", "loss", "--slice", "a:b")
    assert all(f"a:b = {level!r}" in result.out for level in levels)


def test_a_pattern_leaves_out_the_columns_that_have_another_job(cli):
    path = table("y,a,b,site\n1,1,0,n\n0,0,0,s\n")
    found = cli("audit", path, "--truth", "y", "--prediction", "*", "--slice", "site", "--json")
    assert [claim["model"] for claim in found.json["claims"]] == ["a", "b"]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("", "--correct COLUMN, where 1 is right"),
        ("--loss p --correct p", "one of three ways"),
        ("--loss x", "'1.5' at line 3 of t.csv"),
        ("--loss q*", "no column 'q*'"),
        ("--truth y --prediction y", "both the truth and a prediction"),
        ("--truth y --prediction p --claim sensitivity", "The labels are '0', '1'"),
        ("--loss p --item y", "both --model-column and --item"),
        ("--loss p y --item x --model-column x", "one column of losses"),
        ("--loss p --slice x:low", "cut points of 'x' must be numbers"),
        ("--loss p --slice x:1 --slice x:2", "twice"),
    ],
)
def test_mistakes_get_one_message(cli, given, message):
    result = cli("audit", table("y,p,x\n1,1,0\n0,1,1.5\n"), *given.split())
    assert (result.status, result.out) == (2, "")
    assert message in result.err
