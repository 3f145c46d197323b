"""No output costs an input, another output, or the file that was there."""

import errno
import os
import sys
import threading
from pathlib import Path

import pandas as pd
import pytest

from riskcert import Monitor, save
from riskcert._util.atomic import write_file
from riskcert._util.reserving import reservations
from riskcert.cli import output
from riskcert.cli.destinations import check_destination, check_new_file
from riskcert.cli.options import Output
from riskcert.runs.folder import first_free

pytestmark = pytest.mark.skipif(os.name != "posix", reason="links, pipes and file modes")

AUDIT = ("audit", "log.csv", "--loss", "x")
MONITOR = ("monitor", "log.csv", "--loss", "x")
CERTIFICATE = Monitor().update([0, 1]).certificate


def everything():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture(autouse=True)
def inputs(cli):
    Path("log.csv").write_text("x\n0\n1\n0\n")
    Path("parts").mkdir()
    pd.DataFrame({"x": [0, 1]}).to_parquet("parts/a.parquet")
    save(CERTIFICATE, "run")
    Path("soft.csv").symlink_to("log.csv")
    Path("hard.csv").hardlink_to("log.csv")
    Path("part.parquet").hardlink_to("parts/a.parquet")
    Path("card.md").symlink_to("run/certificate.json")
    Path("alone.html").write_text(CERTIFICATE.to_json())


@pytest.mark.parametrize(
    "command",
    [
        *((*AUDIT, "--table", name) for name in ("soft.csv", "hard.csv", "parts/../log.csv")),
        ("predict", "run", "soft.csv", "--out", "log.csv"),
        ("predict", "run", "log.csv", "--out", "run/certificate.json"),
        ("predict", "run/certificate.json", "log.csv", "--out", "run/report.html"),
        ("predict", "run", "parts", "--out", "part.parquet"),
        ("predict", "run", "parts", "--out", "parts/new.parquet"),
        ("analyze", "log.csv", "--svg", "hard.csv"),
        ("report", "run", "--out", "card.md"),
        ("report", "alone.html"),
        ("monitor", "parts", "--loss", "x", "--state", "parts/state.json"),
        ("monitor", "parts", "--loss", "x", "--out", "parts/run"),
        ("monitor", "run/report.html", "--loss", "x", "--out", "run"),
        (*MONITOR, "--state", "new", "--out", "new"),
        (*MONITOR, "--state", "new/state.json", "--out", "new"),
        (*AUDIT, "--out", "new", "--table", "new/report.html"),
        (*AUDIT, "--out", "new.csv", "--table", "new.csv"),
        ("demo", "--table", "new/table.csv", "--out", "new"),
    ],
    ids=" ".join,
)
def test_force_replaces_no_input_and_no_other_output(cli, command):
    before = everything()
    result = cli(*command, "--force")
    assert (result.status, everything()) == (2, before)
    assert "input" in result.err or "Two outputs" in result.err


def test_the_file_on_standard_input_is_an_input(cli, monkeypatch):
    with Path("log.csv").open() as file:
        monkeypatch.setattr(sys, "stdin", file)
        assert "standard input" in cli("predict", "run", "-", "--out", "log.csv", "--force").err


def test_outputs_that_cost_nothing_may_lie_in_a_folder(cli):
    assert cli("report", "run").status == 0
    assert cli("report", "run", "--out", "run/card.md").status == 0
    assert cli("monitor", "parts", "--loss", "x", "--state", "parts/_state.json").status == 0
    assert cli(*AUDIT, "--out", "new", "--table", "new/claims.csv").status == 0
    assert {p.stem for p in Path("new").iterdir()} == {"certificate", "claims", "report"}


@pytest.mark.parametrize(
    ("command", "name"),
    [
        (("report", "run"), "run/report.html"),
        (("analyze", "thresholds:2", "--svg", "alone.html"), "alone.html"),
        ((*AUDIT, "--table", "part.parquet"), "part.parquet"),
        ((*MONITOR, "--out", "run"), "run"),
        ((*MONITOR, "--state", "state.json"), "state.json"),
    ],
)
def test_a_full_disk_leaves_the_old_file_and_no_draft(cli, monkeypatch, command, name):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = everything()
    monkeypatch.setattr(os, "fsync", full)
    result = cli(*command, "--force")
    assert (result.status, everything()) == (2, before)
    assert f"{name}: No space left" in result.err


def test_a_link_stays_and_private_outputs_stay_private():
    Path("log.csv").chmod(0o600)
    Path("run").chmod(0o700)
    write_file(Path("soft.csv"), b"new")
    save(CERTIFICATE, "run", force=True)
    assert (Path("soft.csv").is_symlink(), Path("log.csv").read_text()) == (True, "new")
    assert [Path(name).stat().st_mode & 0o777 for name in ("log.csv", "run")] == [0o600, 0o700]


def test_a_named_pipe_is_written_to_and_needs_no_force(cli):
    os.mkfifo("pipe.md")
    received = []
    reader = threading.Thread(target=lambda: received.append(Path("pipe.md").read_text()))
    reader.daemon = True
    reader.start()
    assert cli("report", "run", "--out", "pipe.md").status == 0
    reader.join()
    assert Path("pipe.md").is_fifo()
    assert "error" in received[0]


def test_the_second_run_on_one_output_stops_at_once(cli):
    before = everything()
    with reservations():
        check_destination(Output(out=Path("run"), force=True))
        check_new_file(Path("claims.csv"), force=False)
        for option, name in (("--out", "run"), ("--table", "claims.csv")):
            assert "Another riskcert is writing" in cli(*AUDIT, option, name, "--force").err
    assert everything() == before


def test_an_output_stays_reserved_once_its_folder_is_made(cli):
    with reservations():
        check_new_file(state := Path("new/state.json"), force=False)
        assert not Path("new").exists()
        write_file(state, b"")
        assert "Another riskcert is writing" in cli(*MONITOR, "--state", state).err


def test_two_runs_without_out_get_two_folders():
    with reservations():
        first = first_free("new")
        with reservations(own=True):
            assert (first, first_free("new")) == (Path("new"), Path("new-2"))


def test_a_run_that_appears_meanwhile_is_not_replaced(cli, monkeypatch):
    deliver = output.deliver

    def deliver_late(*arguments, **options):
        Path("run").rename("new")
        return deliver(*arguments, **options)

    monkeypatch.setattr(output, "deliver", deliver_late)
    theirs = Path("run/certificate.json").read_text()
    assert "written by something else" in cli(*MONITOR, "--out", "new", "--force").err
    assert Path("new/certificate.json").read_text() == theirs


def test_a_draft_left_by_a_kill_does_not_block_a_folder(cli):
    Path("run/.riskcert-0123.new").touch()
    assert cli(*MONITOR, "--out", "run", "--force").status == 0
