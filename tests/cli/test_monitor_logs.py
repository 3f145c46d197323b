"""With a state, no row is counted twice or lost, or the monitor stops."""

import io
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from riskcert import Monitor
from riskcert.auditing.monitor.ends import side_columns
from riskcert.auditing.monitor.table import monitor_table
from riskcert.certificate.requests import MonitorRequest
from riskcert.tabular.files.stream import TableStream

OPTIONS = ("--truth", "y", "--prediction", "p", "--state", "state.json")
RESUME = ("monitor", "log.csv", *OPTIONS)
PIPED = ("monitor", "-", *OPTIONS)
RELEASED = Path(__file__).parents[1] / "fixtures" / "monitor_log_1"


def log(rows, first=5000, seed=0, ids=True, varied=True):
    rng = np.random.default_rng(seed)
    truth = rng.integers(2, size=rows) * varied
    frame = pd.DataFrame({"y": truth, "p": truth ^ ((rng.random(rows) < 0.1) & varied)})
    return frame.assign(id=range(first, first + rows)) if ids else frame


def count(cli, frame, *options):
    frame.to_csv("log.csv", index=False)
    return cli(*RESUME, *options)


def stored():
    return Monitor.from_json(Path("state.json").read_text())


def pipe(monkeypatch, text):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))


def corrected(frame):
    return frame.assign(y=frame.y.where(frame.index != 0, 1 - frame.y))


CHANGES = {
    "a label corrected": corrected,
    "corrected and grown": lambda old: pd.concat([corrected(old), old[:9].assign(y=1)]),
    "cut short": lambda old: old[:150],
    "oldest rows dropped": lambda old: pd.concat([old[70:], old[:9].assign(y=1)]),
    "a row deleted": lambda old: old.drop(index=3),
}
NEED_IDS = {
    "shuffled": lambda old: old.sample(frac=1, random_state=0),
    "newest first": lambda old: old[::-1],
    "one row again": lambda old: pd.concat([old[-1:], log(50, first=9000, seed=1)]),
    "every label changed": lambda old: old.assign(y=1 - old.y),
}


@pytest.mark.parametrize(
    ("change", "ids", "varied"),
    [
        *((change, False, True) for change in CHANGES),
        *((change, True, False) for change in CHANGES | NEED_IDS),
        ("a label corrected", False, False),
    ],
)
def test_counted_rows_do_not_pass_for_new_ones(cli, change, ids, varied):
    count(cli, old := log(201, ids=ids, varied=varied))
    before = Path("state.json").read_text()
    result = count(cli, (CHANGES | NEED_IDS)[change](old), "--new-rows")
    assert (result.status, Path("state.json").read_text()) == (2, before)
    assert "--all-new" in result.err


def test_many_corrections_of_a_regular_log_are_noticed(cli):
    count(cli, old := pd.DataFrame({"y": [0, 1] * 100, "p": [0, 1] * 100}))
    new = old.assign(y=old.y.where(old.index % 20 != 0, 1))
    assert (count(cli, new, "--new-rows").status, stored().n) == (2, 200)


def test_a_correction_is_noticed_although_a_spreadsheet_rewrote_the_times(cli):
    times = pd.date_range("2024-01-13", periods=40, freq="min")
    count(cli, (old := log(40, varied=False)).assign(time=times))
    rewritten = corrected(old).assign(time=times.strftime("%d/%m/%Y %H:%M"))
    assert (count(cli, rewritten, "--new-rows").status, stored().n) == (2, 40)


@pytest.mark.parametrize("row_numbers", [False, True])
def test_a_log_that_starts_alike_needs_the_users_word(cli, row_numbers):
    count(cli, log(40, first=0, ids=row_numbers, varied=False))
    assert cli(*RESUME, "--new-rows").status == 0
    result = count(cli, log(55, first=0, ids=row_numbers, varied=False), "--new-rows")
    assert (result.status, stored().n) == (2, 40)
    assert "leave out --new-rows" in result.err
    assert (cli(*RESUME, "--all-new").status, stored().n) == (0, 95)


def test_ids_tell_apart_logs_that_share_their_first_row(cli):
    count(cli, old := log(40, varied=False))
    new = pd.concat([old[:1], log(54, first=9000, varied=False)])
    assert (count(cli, new).status, stored().n) == (2, 40)


@pytest.mark.parametrize(
    "side",
    [
        lambda day, rng: {},
        lambda day, rng: {"row": range(300)},
        lambda day, rng: {"id": np.arange(300) + 300 * day + 7},
        lambda day, rng: {"day": f"2024-01-0{day + 1}", "site": rng.choice(["a", "b"], 300)},
        lambda day, rng: {"score": rng.random(300).round(3)},
    ],
    ids=["bare", "row numbers", "ids", "dates", "rounded scores"],
)
def test_growing_and_rotating_logs_are_counted_exactly_once(cli, side):
    rng, whole = np.random.default_rng(0), Monitor()
    for day in range(3):
        frame = log(300, seed=day, ids=False).assign(**side(day, rng))
        for rows in (200, 300):
            assert count(cli, frame[:rows], "--new-rows").status == 0
        whole.update(frame.y != frame.p)
    assert stored().to_json() == whole.to_json()


def test_an_earlier_log_is_not_counted_again(cli, monkeypatch):
    for day in range(3):
        count(cli, log(30, first=100 * day + 7, varied=False), "--new-rows")
    again = log(30, first=7, varied=False)
    assert count(cli, again, "--new-rows").status == 2
    pipe(monkeypatch, again.to_csv(index=False))
    assert (cli(*PIPED, "--new-rows").status, stored().n) == (2, 90)


def test_a_note_may_be_added_to_counted_rows(cli):
    count(cli, log(30).assign(note=""))
    assert (count(cli, log(30).assign(note="seen", more=1)).status, stored().n) == (0, 30)


def test_a_header_in_the_middle_is_no_row(cli):
    count(cli, log(30))
    with Path("log.csv").open("a") as file:
        file.write(log(30, first=9000).to_csv(index=False))
    assert (cli(*RESUME).status, stored().n) == (2, 30)


def test_half_a_line_on_a_pipe_is_not_stored(cli, monkeypatch):
    pipe(monkeypatch, "y,p\ncat,cat\ndog,do")
    assert (cli(*PIPED).status, stored().n) == (0, 1)
    pipe(monkeypatch, "y,p\ncat,cat\ndog,dog\n")
    cli(*PIPED)
    assert (stored().n, stored().observed) == (2, 0)
    pipe(monkeypatch, "y,p\ndog,dog\ncat,ca")
    result = cli(*PIPED, "--new-rows")
    assert (result.status, stored().n, stored().observed) == (2, 3, 0)
    assert "no line end" in result.err
    pipe(monkeypatch, "y,p\ncat,cat\ndog,dog")
    assert cli(*PIPED[:-2], "--json").json["provenance"]["monitor"]["n"] == 2


def test_a_rotation_does_not_drop_an_unfinished_line_unasked(cli):
    Path("log.csv").write_text("y,p\n1,1\n0,1")
    cli(*RESUME)
    assert "no line end" in count(cli, log(30, varied=False), "--new-rows").err
    assert "never counted" in cli(*RESUME, "--new-rows", "--skip-unlabelled").out
    assert stored().n == 31


def test_a_new_log_on_a_pipe_cannot_change_the_columns(cli, monkeypatch):
    count(cli, log(30))
    pipe(monkeypatch, "x\n1\n")
    assert "started with" in cli("monitor", "-", "--loss", "x", *OPTIONS[4:], "--new-rows").err


@pytest.mark.parametrize(("waiting", "status"), [("a,a\n", 0), ("a,b\n", 2)])
def test_a_blank_label_cannot_hide_an_alarm_behind_status_0(cli, waiting, status):
    Path("log.csv").write_text("y,p\na,a\nb,b\n,a\n" + waiting * 40)
    result = cli(*RESUME, "--limit", 0.1)
    assert (result.status, stored().n, stored().alarm) == (status, 2, False)
    assert ("line 4 of log.csv would raise the alarm" in result.err) == bool(status)


def test_a_state_of_format_1_resumes_and_becomes_format_2(cli):
    shutil.copytree(RELEASED, ".", dirs_exist_ok=True)
    text = Path("log.csv").read_text()
    Path("log.csv").write_text(text.replace("1001,", "7,"))
    assert cli(*RESUME).status == 2
    Path("log.csv").write_text(text.replace("0.50", "0.5") + "2000,,0.1,no,yes\n")
    expected = stored().update(1).to_json()
    for _ in range(2):
        assert (cli(*RESUME).status, stored().to_json()) == (0, expected)
    assert json.loads(Path("state.json").read_text())["format"] == 2
    Path("log.csv").write_text(text.replace("Yes,no", "no,no", 1))
    assert cli(*RESUME, "--new-rows").status == 2


def test_a_state_reads_no_nested_word_count_and_holds_none_of_its_text(cli, monkeypatch):
    records = (
        {"id": f"doc{i}", "words": {f"w{i}_{k}": 1 for k in range(5)}, "y": 1, "p": 1}
        for i in range(20)
    )
    Path("log.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    asked, read = [], TableStream.batches_and_copies
    monkeypatch.setattr(
        TableStream, "batches_and_copies", lambda t, a, b: asked.extend(a + b) or read(t, a, b)
    )
    assert cli("monitor", "log.jsonl", *OPTIONS).status == 0
    assert sorted(asked) == ["id", "p", "y"]
    assert '"doc' not in Path("state.json").read_text()


def test_a_wide_table_gives_its_first_and_last_columns():
    names = [f"x{number}" for number in range(100)]
    assert list(side_columns(names, ["x0"]).values()) == names[1:13] + names[-4:]


def test_a_second_monitor_stops_and_a_killed_one_is_no_obstacle(cli):
    log(60).to_csv("log.csv", index=False)
    Path("link.json").symlink_to("state.json")
    command = [sys.executable, "-m", "riskcert", *PIPED]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as first:
        try:
            first.stdin.write(log(60)[:50].to_csv(index=False).encode())
            first.stdin.flush()
            assert b"50 rows" in first.stdout.readline()
            second = cli(*RESUME[:-1], "link.json")
            with pytest.raises(ValueError, match="Another riskcert"):
                monitor_table("log.csv", MonitorRequest(loss="y"), state=Path("state.json"))
        finally:
            first.kill()
    assert (second.status, stored().n) == (2, 50)
    assert "Another riskcert is writing link.json" in second.err
    assert (cli(*RESUME).status, stored().n) == (0, 60)
    assert Path("state.json").stat().st_mode & 0o077 == 0
    assert not list(Path().glob(".*"))


def test_a_state_that_a_program_wrote_meanwhile_is_not_erased(cli):
    log(60).to_csv("log.csv", index=False)

    def write_own_state(_):
        Path("state.json").write_text(Monitor().update([1] * 7).to_json())
        return True

    with pytest.raises(ValueError, match="written by something else"):
        monitor_table(
            "log.csv", MonitorRequest(loss="y"), state=Path("state.json"), on_rows=write_own_state
        )
    assert stored().n == 7


def test_na_among_words_needs_the_users_word(cli):
    Path("log.csv").write_text("y,p\nEU,EU\nNA,NA\nEU,NA\n")
    assert cli(*RESUME).status == 2
    assert (cli(*RESUME, "--accept", "y").status, stored().n) == (0, 3)
