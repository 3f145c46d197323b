import io
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from riskcert import Monitor
from riskcert.auditing.monitor.queue import Queue
from riskcert.auditing.monitor.table import monitor_table
from riskcert.certificate.requests import MonitorRequest

LABELS = ("--truth", "y", "--prediction", "p")
RESUME = ("monitor", "log.csv", *LABELS, "--state", "state.json")


def write(*rows, first_id=0):
    lines = (f"{number},{row}\n" for number, row in enumerate(rows, first_id))
    Path("log.csv").write_text("id,y,p\n" + "".join(lines))


def watch(result):
    return result.json["provenance"]["monitor"]


def stored():
    return Monitor.from_json(Path("state.json").read_text())


def pipe(monkeypatch, text):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))


def test_blank_labels_are_pending_and_blank_predictions_wrong(cli):
    write("a,a", "b,", ",a", "a,A", ",a", "b,b", ",b", ",b", "a,a", "b,b")
    result = cli("monitor", "log.csv", *LABELS, "--json")
    assert (watch(result)["n"], watch(result)["pending"]) == (6, 4)
    assert result.json["claims"][0]["evidence"]["total"] == 1
    text = cli("monitor", "log.csv", *LABELS).out
    assert "4 rows pending" in text
    assert "spelled differently: 1" in text


def test_a_label_that_is_only_ever_predicted_is_named(cli):
    write("ill,sick", "well,well", "well,", ",unsure")
    assert "never the true label: 'sick'." in cli("monitor", "log.csv", *LABELS).out


def test_state_stops_at_the_first_blank_and_resumes_there(cli):
    write("1,1", "0,1", ",1", "0,0", ",0")
    first = cli(*RESUME, "--json")
    assert [watch(first)[key] for key in ("n", "pending", "waiting")] == [2, 2, 1]
    replayed = monitor_table("log.csv", MonitorRequest(**first.json["provenance"]["request"]))
    assert replayed.to_dict()["claims"] == first.json["claims"]
    write("1.0,1", "0.0,1", "0.0,1", "0.0,0", "0.0,0", "1.0,1")
    cli(*RESUME)
    cli(*RESUME)
    assert stored().to_json() == Monitor().update([0, 1, 1, 0, 0, 0]).to_json()


def test_a_blank_label_that_holds_up_others_is_the_first_thing_said(cli, monkeypatch):
    write("a,a", ",a", *["a,b"] * 40)
    first, *rest = cli(*RESUME, "--limit", 0.1).out.splitlines()
    assert first.startswith("STOPPED at line 3 of log.csv")
    assert "40 labelled rows" in first
    assert "--skip-unlabelled" in first
    assert "No alarm on the rows counted: the error is not provably above 10%." in rest
    assert "STOPPED" in cli(*RESUME, "--json").err
    pipe(monkeypatch, Path("log.csv").read_text())
    assert "40 waiting\nSTOPPED" in cli("monitor", "-", *RESUME[2:]).out
    alarm = cli(*RESUME, "--skip-unlabelled")
    assert alarm.status == 1
    assert re.match(r"ALARM .* provably above the 10% limit \(\S+ observed\)", alarm.out)


def test_a_skipped_row_stays_out_and_the_newest_blanks_stay_pending(cli):
    write(",a", "a,a", ",a", "b,a", ",b")
    result = cli(*RESUME, "--skip-unlabelled", "--json")
    assert [watch(result)[key] for key in ("n", "skipped", "pending")] == [2, 2, 1]
    write("b,a", "a,a", ",a", "b,a", "b,b", ",a", "a,a")
    result = cli(*RESUME, "--json", "--out", "run")
    assert [watch(result)[key] for key in ("skipped", "pending", "waiting")] == [2, 1, 1]
    assert stored().to_json() == Monitor().update([0, 1, 0]).to_json()
    assert cli("verify", "run", "--data", "log.csv").status == 0


@pytest.mark.parametrize("skip", [False, True])
def test_the_queue_does_not_depend_on_batches(skip):
    labelled = np.array([0, 1, 0, 0, 1, 1, 0, 1, 0], dtype=bool)
    whole, pieces = (Queue(in_order=True, skip=skip, skipped=[2, 3]) for _ in range(2))
    admitted = [pieces.admit(row) for row in labelled[:, None]]
    assert np.array_equal(np.concatenate(admitted), whole.admit(labelled))
    assert (pieces, whole.counted) == (whole, 3 + skip)


@pytest.mark.parametrize("counted", [(), ("a,a",)])
def test_a_rotation_drops_waiting_rows_only_when_told_to(cli, counted):
    write(*counted, ",a", "a,b", "b,b")
    cli(*RESUME)
    write("b,b", first_id=9)
    refusal = cli(*RESUME, "--new-rows")
    assert (refusal.status, stored().n) == (2, len(counted))
    assert "previous log: 2." in refusal.err
    assert "never counted: 2." in cli(*RESUME, "--new-rows", "--skip-unlabelled").out
    assert stored().n == len(counted) + 1


def test_a_half_written_line_waits_for_its_end(cli):
    Path("log.csv").write_text("y,p\ncat,cat\ndog,do")
    cli(*RESUME)
    Path("log.csv").write_text("y,p\ncat,cat\ndog,dog\n")
    cli(*RESUME)
    assert (stored().n, stored().observed) == (2, 0)


@pytest.mark.parametrize(
    ("rows", "first_id"),
    [
        (("a,a", "b,b"), 0),
        (("a,a", "a,a", "a,b", "a,a"), 0),
        (("a,a", ",b", "a,b"), 0),
        (("a,a", "b,b", "a,b", "a,a"), 100),
    ],
    ids=["shorter", "edited", "label removed", "same losses"],
)
def test_a_replaced_log_is_noticed_and_the_state_kept(cli, rows, first_id):
    write("a,a", "b,b", "a,b")
    cli(*RESUME)
    before = Path("state.json").read_text()
    write(*rows, first_id=first_id)
    result = cli(*RESUME)
    assert result.status == 2
    assert "replaced" in result.err
    assert Path("state.json").read_text() == before


def test_a_rotated_log_is_added_once(cli):
    write("a,a", "b,b", "a,b")
    cli(*RESUME)
    write("b,a", "b,b", first_id=3)
    cli(*RESUME, "--new-rows")
    result = cli(*RESUME, "--new-rows", "--json")
    assert stored().to_json() == Monitor().update([0, 0, 1, 1, 0]).to_json()
    with pytest.raises(ValueError, match="earlier logs"):
        monitor_table("log.csv", MonitorRequest(**result.json["provenance"]["request"]))


def test_a_failure_while_saving_leaves_the_old_state_whole(cli, monkeypatch):
    write("a,a", "b,a")
    cli(*RESUME)
    write("a,a", "b,a", "b,b")

    def interrupt(_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", interrupt)
        assert cli(*RESUME).status == 130
    assert stored().n == 2
    cli(*RESUME)
    assert stored().n == 3


def test_a_pipe_is_followed_live_and_resumes_after_a_kill(cli, monkeypatch):
    options = ["monitor", "-", "--loss", "loss", "--limit", "0.1", "--state", "state.json"]
    command = [sys.executable, "-c", "from riskcert.cli.main import run; run()", *options]
    calm, rough = "loss\n" + "0\n" * 100, "1\n" * 30
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            for text, expected in ((calm, b"100 rows"), (rough, b"ALARM")):
                os.write(process.stdin.fileno(), text.encode())
                assert expected in process.stdout.readline()
        finally:
            process.kill()
    pipe(monkeypatch, calm + rough + "0\n")
    assert cli(*options).status == 1
    pipe(monkeypatch, "loss\n0.5\n")
    assert cli(*options).status == 2
    pipe(monkeypatch, "loss\n0.5\n")
    cli(*options, "--new-rows")
    assert (
        stored().to_json() == Monitor(limit=0.1).update([0] * 100 + [1] * 30 + [0, 0.5]).to_json()
    )


def test_a_pipe_may_be_empty_and_may_stop_at_the_alarm(cli, monkeypatch):
    options = ("monitor", "-", "--loss", "loss", "--limit", 0.1, "--stop-on-alarm", "--json")
    pipe(monkeypatch, "loss\n")
    assert cli(*options).json["upper"] == 1
    pipe(monkeypatch, "loss\n" + "1.000000\n" * 500_000)
    result = cli(*options)
    assert "ALARM at row 3" in result.err
    assert watch(result)["n"] < 500_000


def test_a_folder_of_parquet_files_may_gain_parts(cli):
    losses = np.random.default_rng(0).random(600)
    Path("log").mkdir()
    for part, rows in enumerate(np.split(losses, 3)):
        pd.DataFrame({"loss": rows}).to_parquet(f"log/part-{part}.parquet")
        cli("monitor", "log", "--loss", "loss", "--state", "state.json")
    assert stored().to_json() == Monitor().update(losses).to_json()


def test_loss_and_correct_are_opposites_and_the_alarm_sets_the_status(cli):
    Path("log.csv").write_text("x\n" + "\n".join("1" * 95 + "0" * 5))
    as_loss = cli("monitor", "log.csv", "--loss", "x", "--limit", 0.5)
    as_correct = cli("monitor", "log.csv", "--correct", "x", "--limit", 0.5)
    assert (as_loss.status, as_correct.status) == (1, 0)
    assert as_loss.out.startswith("ALARM")
    assert "(5.0% observed)" in as_correct.out


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (("0,0", "1.5,0"), ("--loss", "y"), "'1.5' at line 3"),
        (("NaN,0", "0,0"), ("--correct", "y"), "'NaN' at line 2"),
        (("0,no", "1,yes"), (*LABELS, "--state", "state.json"), "Recode"),
        (("0,0",), ("--loss", "y", "--correct", "p"), "exactly one"),
        (("0,0",), ("--loss", "y", "--limit", 10), "10% is 0.1"),
        (("0,0",), ("--loss", "y", "--new-rows"), "--state"),
        (("0,0",), ("--loss", "y", "--state", "log.csv"), "would replace the input"),
    ],
)
def test_bad_input_gets_one_message_and_no_state(cli, rows, options, message):
    write(*rows)
    result = cli("monitor", "log.csv", *options)
    assert result.status == 2
    assert message in result.err
    assert not Path("state.json").exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (("--delta", 0.1), "--delta 0.05"),
        (("--limit", 0.2), "no --limit"),
        (("--exact",), "--truth y"),
    ],
)
def test_settings_cannot_change_on_resuming(cli, change, message):
    write("a,a")
    cli(*RESUME)
    assert f"was started with {message}" in cli(*RESUME, *change).err
