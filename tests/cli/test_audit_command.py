from pathlib import Path

import pandas as pd
import pytest
from support.prediction_logs import arguments, options, prediction_log, statements

from riskcert import Certificate, audit
from riskcert.report.findings import findings

pytestmark = pytest.mark.usefixtures("remembered_bounds")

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
    assert "Of 3 models, 'good' has the smallest bound on its error." in result.out
    assert cli("verify", "run", "--data", "log.csv").status == 0
    LOG.iloc[1:].to_csv("log.csv", index=False)
    assert cli("verify", "run", "--data", "log.csv").status == 1


@pytest.mark.parametrize(
    ("required", "status"),
    [("0.1", 0), ("0.03", 1), ("sensitivity=0.99", 1), ("per_class=0.2", 0), ("per_class=0.03", 1)],
)
def test_one_model_may_meet_a_requirement_for_all(cli, required, status):
    LOG.to_csv("log.csv", index=False)
    result = cli("audit", "log.csv", *options("labels", grouped=False), "--require-any", required)
    assert result.status == status
    every = cli("audit", "log.csv", *options("labels", grouped=False), "--require", required)
    assert every.status == 1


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
    assert {claim["model"] for claim in found.json["claims"]} == {"a", "b"}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("", "--correct COLUMN, where 1 is right"),
        ("--loss p --correct p", "one of three ways"),
        ("--loss x", "'1.5' at line 3 of t.csv"),
        ("--loss q*", "no column 'q*'"),
        ("--truth y --prediction y", "both the truth and a prediction"),
        ("--truth y --prediction p --claim sensitivity", "The labels are '0', '1'"),
        ("--loss p --model-column y", "needs --item"),
        ("--loss p --where y", "COLUMN=VALUE"),
        ("--loss p --where y=2", "values are '0', '1'"),
        ("--loss p --where y=1.0", "as the table spells it"),
        ("--loss p --accept z", "no column 'z'"),
        ("--loss p y --item x --model-column x", "one column of losses"),
        ("--loss p --slice x:low", "cut points of 'x' must be numbers"),
        ("--loss p --slice x:1 --slice x:2", "twice"),
    ],
)
def test_mistakes_get_one_message(cli, given, message):
    result = cli("audit", table("y,p,x\n1,1,0\n0,1,1.5\n"), *given.split())
    assert (result.status, result.out) == (2, "")
    assert message in result.err


def long_log(models=3, items=40):
    rows = [(f"m{m}", item, 0.9 - m / 10) for m in range(models) for item in range(items)]
    return pd.DataFrame(rows, columns=["model", "item", "score"])


@pytest.mark.parametrize(
    ("columns", "given", "status", "advice"),
    [
        (["model", "item"], "", 2, "--model-column model --item item."),
        (["Model Name", "x"], "", 2, "--model-column 'Model Name' --item x."),
        (["model", "x"], "--item x", 2, "--model-column model --item x."),
        (["model", "x"], "--group x", 0, "--model-column model --item x."),
        (["x", "patientID"], "", 2, "--group patientID"),
        (["model", "item"], "--model-column model --item item", 0, None),
        (["x", "user_id"], "--group user_id", 0, None),
        (["model", "item"], "--where model=m1", 0, None),
    ],
)
def test_rows_that_repeat_an_item_are_pointed_out(cli, columns, given, status, advice):
    long_log().set_axis([*columns, "score"], axis=1).to_csv("t.csv", index=False)
    result = cli("audit", "t.csv", "--correct", "score", *given.split(), "--out", "run")
    assert result.status == status
    assert advice in result.out + result.err if advice else "WARNING" not in result.out.upper()
    assert status or cli("verify", "run", "--data", "t.csv").status == 0


def test_a_long_table_is_summarised_by_item(cli):
    long_log().to_csv("t.csv", index=False)
    text = cli(
        "audit", "t.csv", "--correct", "score", "--model-column", "model", "--item", "item"
    ).out
    assert "the mean score of 'm0' on new items is at least" in text
    assert "0.900 on 40 items" in text
    assert "the items are independent" in text


def test_one_model_with_distinct_or_blank_ids_needs_no_warning(cli):
    path = table("model,id,loss\nm,1,0\nm,2,1\nm,,0\nm,,0\n")
    assert "WARNING" not in cli("audit", path, "--loss", "loss").out


def test_models_are_noticed_past_the_first_rows_however_they_are_batched(cli):
    log = long_log(models=2, items=25_000)
    for rows in (7_000, 200_000):
        log.to_parquet("t.parquet", row_group_size=rows)
        assert (
            "--model-column model --item item" in cli("audit", "t.parquet", "--loss", "score").err
        )


def test_a_part_of_a_folder_may_lack_a_column_that_is_only_watched(cli):
    Path("log").mkdir()
    long_log().to_parquet("log/1.parquet")
    long_log()[["score"]].to_parquet("log/2.parquet")
    result = cli("audit", "log", "--loss", "score")
    assert "on 240 rows" in result.out


def test_every_claim_can_be_written_as_a_table(cli):
    LOG.assign(good=LOG.good.where(LOG.age < 60, "=1+1")).to_csv("log.csv", index=False)
    command = ("audit", "log.csv", *options("labels", grouped=False), "--table", "run/claims.csv")
    assert "--table claims.csv" in cli(*command, "--out", "run").out
    certificate = Certificate.from_json(Path("run/certificate.json").read_text())
    claims, found = pd.read_csv("run/claims.csv"), findings(certificate)
    assert claims.upper.tolist() == pytest.approx([claim.upper for claim in certificate.claims])
    worse = claims[claims.provably_worse.eq(True)]
    best = worse[worse.model == found.best.model]
    assert set(best.rival.dropna()) == set(found.worse_models) != set()
    assert set(worse.model[(worse.metric == "error") & worse.slice.isna()]) == {*found.worse_models}
    assert "age >= 60" in set(worse.slice[worse.model == "good"])
    assert best.slice.count() == found.slices.provably_worse
    assert "--force" in cli(*command).err
    assert cli(*command, "--force", "--json").json["upper"] == certificate.upper
    assert "the input" in cli(*command[:-1], "log.csv", "--force").err
