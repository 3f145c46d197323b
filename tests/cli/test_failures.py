import io
import json
import sys
from pathlib import Path

import numpy as np
import pytest

from riskcert import Monitor
from riskcert.cli.main import COMMANDS, main

MONITOR = ("monitor", "log.csv", "--loss", "x")


@pytest.mark.parametrize(
    "error",
    [
        KeyError("n"),
        AssertionError(),
        RecursionError(),
        np.linalg.LinAlgError("not positive definite"),
        UnicodeEncodeError("ascii", "é", 0, 1, "no"),
        ImportError("no numba"),
    ],
    ids=lambda error: type(error).__name__,
)
def test_our_fault_has_status_3_and_a_traceback(cli, monkeypatch, error):
    Path("log.csv").write_text("x\n0\n")
    monkeypatch.setattr(Monitor, "absorb", lambda *_: (_ for _ in ()).throw(error))
    result = cli(*MONITOR, "--json")
    assert (result.status, result.out) == (3, "")
    assert "Traceback" in result.err
    assert result.err.splitlines()[-1].startswith("riskcert: ")


def test_a_value_error_that_nobody_raised_is_our_fault(cli, monkeypatch):
    Path("log.csv").write_text("x\n0\n1\n")
    monkeypatch.setattr("riskcert.auditing.monitor.track.STEPS_PER_LOSS", np.ones(3))
    result = cli(*MONITOR)
    assert result.status == 3
    assert "could not be broadcast" in result.err


def test_no_memory_is_said_in_one_line(cli, monkeypatch):
    Path("log.csv").write_text("x\n0\n")
    monkeypatch.setattr(Monitor, "absorb", lambda *_: np.zeros(2**55))
    result = cli(*MONITOR)
    assert (result.status, result.err.count("\n")) == (3, 1)
    assert "Out of memory" in result.err


def test_a_broken_install_is_not_the_answer_no(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "cyclopts", None)
    assert cli("--help").status == 3


@pytest.mark.parametrize("words", [("nonsense",), ("monitor",), MONITOR, ("plan", "--delta", "x")])
def test_bad_input_has_status_2_and_no_traceback(cli, words):
    result = cli(*words)
    assert (result.status, result.err.count("riskcert: ")) == (2, 1)
    assert "Traceback" not in result.err


@pytest.fixture
def in_ascii(tmp_path, monkeypatch):
    """Run a command whose streams take ASCII only, and give its status and standard output."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        with monkeypatch.context() as patch:
            for name in ("stderr", "stdout"):
                patch.setattr(sys, name, stream := io.TextIOWrapper(io.BytesIO(), "ascii"))
            return main(words), stream.buffer.getvalue()

    return run


def test_help_fits_an_ascii_terminal(in_ascii):
    for words in ((), *((path.partition(":")[2],) for path in COMMANDS)):
        status, out = in_ascii(*words, "--help")
        assert (status, b"Usage" in out) == (0, True)


def test_accents_survive_an_ascii_terminal(in_ascii):
    rows = "".join(f"{row % 2},{'bénin' if row % 2 else 'sévère'}\n" for row in range(80))
    Path("é.csv").write_text("é,vérité\n" + rows, encoding="utf-8")
    status, out = in_ascii(
        "certify", "é.csv", "--target", "vérité", "--model", "linear", "--out", "é", "--accept", "é"
    )
    assert (status, rb"Saved in \xe9" in out) == (0, True)
    assert in_ascii("predict", "é", "é.csv")[1].decode().split()[1:3] == ["sévère", "bénin"]
    assert json.loads(in_ascii("predict", "é", "é.csv", "--json")[1])[0]["prediction"] == "sévère"
    assert in_ascii("report", "é", "--out", "-")[0] == in_ascii("verify", "é")[0] == 0
    assert in_ascii("audit", "é.csv", "--loss", "è")[0] == 2


@pytest.mark.parametrize(
    "line",
    ["verify run --target y", "verify run --group g", "predict run t.csv --unlabelled u.csv"],
)
def test_an_option_of_a_replay_needs_its_table(cli, line):
    result = cli(*line.split())
    assert (result.status, "goes with --data" in result.err) == (2, True)
