import csv
import io
from pathlib import Path

import pandas as pd
import pytest
from support.patients import patients

from riskcert import bounds, load

QUICK = ("--target", "diagnosis", "--model", "linear")


@pytest.fixture
def table(cli):
    patients().to_csv("patients.csv", index=False)
    return "patients.csv"


def test_the_demo_says_what_it_proved_and_its_table_replays(cli):
    result = cli("demo", "--table", "tumours.csv")
    assert result.status == 0
    for words in ("95% confidence", "sensitivity for 'malignant'", "'benign'", "37.3%", "voids"):
        assert words in result.out
    assert "independent draws" in result.out
    assert load("riskcert-demo", data="tumours.csv").certificate_.upper < 0.09


def test_json_is_the_stored_certificate_and_records_the_table(cli, table):
    result = cli("certify", table, *QUICK, "--json")
    assert result.out == Path("riskcert-run/certificate.json").read_text()
    provenance = result.json["provenance"]
    assert sorted(provenance["rows"]["training"] + provenance["rows"]["certifying"]) == [
        *range(240)
    ]
    assert provenance["data"]["name"] == table
    assert 0.1 < result.json["upper"] < 0.3


def test_a_second_run_gets_its_own_folder_and_the_same_claims(cli, table):
    first, second = (cli("certify", table, *QUICK, "--json").json for _ in range(2))
    assert first["claims"] == second["claims"]
    assert Path("riskcert-run-2/model.zip").exists()
    assert cli("certify", table, *QUICK, "--out", "riskcert-run").status == 2


def test_a_spreadsheet_export_gives_the_result_of_the_clean_file(cli, table):
    text = patients().to_csv(sep=";", decimal=",", index=False, lineterminator="\r\n")
    Path("export.csv").write_bytes(f"Ward census;;;;\r\n\r\n{text}".encode("utf-16"))
    patients().to_excel("export.xlsx", index=False)
    patients().to_parquet("export.parquet")
    names = (table, "export.csv", "export.xlsx", "export.parquet")
    results = [cli("certify", name, *QUICK, "--json").json for name in names]
    prints = {result["provenance"]["model"]["predictions_sha256"] for result in results}
    assert len(prints) == len({result["upper"] for result in results}) == 1


@pytest.mark.parametrize(
    ("gates", "status"),
    [(["0.4"], 0), (["0.05"], 1), (["0.4", "sensitivity=0.5"], 0), (["sensitivity=0.99"], 1)],
)
def test_require_gates_on_the_bound(cli, table, gates, status):
    claims = ["--claim", "error", "--claim", "sensitivity", "--positive", "ill"]
    result = cli("certify", table, *QUICK, *claims, *(f"--require={gate}" for gate in gates))
    assert (result.status, "Requirement missed" in result.err) == (status, bool(status))


def test_a_missed_target_comes_first_and_is_a_no(cli, table):
    result = cli("certify", table, *QUICK, "--sensitivity", 0.99, "--positive", "ill")
    assert result.status == 1
    assert "more positive rows" in result.out.splitlines()[0]
    assert "sensitivity" in cli("verify", "riskcert-run").out


def test_attempts_are_paid_for(cli, table):
    result = cli("certify", table, *QUICK, "--attempts", 5, "--json").json
    assert (result["delta"], result["attempts"]) == (0.05, 5)
    counts = result["claims"][0]["evidence"]
    assert result["upper"] == pytest.approx(bounds.clopper_pearson(**counts, delta=0.01))


def test_a_useless_certificate_says_so(cli):
    patients().assign(diagnosis=patients(seed=1)["diagnosis"]).to_csv("noise.csv", index=False)
    assert "no better than that guess" in cli("certify", "noise.csv", *QUICK).out


def test_rows_without_a_label_stop_the_run_until_told_to_skip(cli):
    rows = patients()
    rows.loc[[3, 7], "diagnosis"] = None
    rows.to_csv("gaps.csv", index=False)
    stopped = cli("certify", "gaps.csv", *QUICK)
    assert stopped.status == 2
    assert all(words in stopped.err for words in ("line 5", "line 9", "--skip-unlabelled"))
    assert "lack of a label: 2" in cli("certify", "gaps.csv", *QUICK, "--skip-unlabelled").out
    assert cli("verify", "riskcert-run", "--data", "gaps.csv").status == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--target", "diagnoses"], "Did you mean 'diagnosis'"),
        (["--target", "size", "--positive", "ill"], "is a number to predict"),
        ([], "--target"),
        ([*QUICK, "--claim", "sensitivity"], "'ill', 'well'"),
        ([*QUICK, "--require", "10%"], "from 0 to 1"),
        ([*QUICK, "--require", "npv=0.9"], "--claim"),
        ([*QUICK, "--group", "age"], "'age' is blank at line"),
        ([*QUICK, "--attempts", "0"], "at least 1"),
        (["--target", "diagnosis", "--model", "scm", "--group", "ward"], "--method holdout"),
    ],
)
def test_bad_usage_gets_one_message_and_writes_nothing(cli, table, arguments, message):
    result = cli("certify", table, *arguments)
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert message in result.err
    assert [path.name for path in Path().iterdir()] == [table]


def test_predict_matches_columns_by_name_and_loses_no_file(cli, table):
    cli("certify", table, *QUICK, "--out", "run")
    fresh = patients(50, seed=1)
    fresh[fresh.columns[::-1]].to_csv("new.csv", index=False)
    assert cli("predict", "run", "new.csv", "--keep", "record", "--out", "out.csv").status == 0
    written = pd.read_csv("out.csv")
    assert written["record"].tolist() == fresh["record"].tolist()
    assert written["prediction"].tolist() == load("run").predict(fresh).tolist()
    chances = cli("predict", "run", "new.csv", "--probabilities", "--json").json[0]
    assert chances["probability of ill"] + chances["probability of well"] == pytest.approx(1)
    assert "--force" in cli("predict", "run", "new.csv", "--out", "out.csv").err
    assert (
        "would replace the input"
        in cli("predict", "run", "new.csv", "--out", "new.csv", "--force").err
    )
    fresh.assign(ward="annex").to_csv("moved.csv", index=False)
    assert "of 'ward' are unlike" in cli("predict", "run", "moved.csv").err
    fresh.drop(columns="size").to_csv("short.csv", index=False)
    assert "short.csv has no column 'size'" in cli("predict", "run", "short.csv").err


@pytest.mark.parametrize("model", ["linear", "rules"])
def test_hostile_names_stay_text_in_every_output(cli, model):
    labels = {"ill": "=1+1", "well": "<script>\x1b[2J[red]"}
    rows = patients().replace({"diagnosis": labels}).rename(columns={"size": "<b>\x1b[0m"})
    rows.to_parquet("hostile.parquet")
    shown = cli(
        "certify", "hostile.parquet", "--target", "diagnosis", "--model", model, "--out", "run"
    )
    assert "<script>\\x1b[2J[red]" in shown.out
    assert "\x1b" not in shown.out
    assert "<script>" not in Path("run/report.html").read_text()
    cells = {
        row[0] for row in csv.reader(io.StringIO(cli("predict", "run", "hostile.parquet").out))
    }
    assert not any(cell.startswith("=") for cell in cells)
    assert any(cell.endswith("=1+1") for cell in cells)
