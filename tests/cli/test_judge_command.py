"""From drawing the rows to label, through an audit with a judge, to its replay."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from riskcert import audit
from riskcert.tabular.files.writing import write_table
from riskcert.tabular.reading import read_table

ROLES = ("--correct", "human", "--judge", "judge")
LOGS = Path(__file__).parents[1] / "fixtures/logs"


@pytest.fixture
def log(cli):
    """Sorted by topic, of which the judge knows nothing. The file has no true values."""
    rng = np.random.default_rng(0)
    topic = np.repeat(["art", "law", "maths"], 300)
    right = rng.random(900) < np.where(topic == "art", 0.95, 0.6)
    ids = [f"{row:05}" for row in range(900)]
    table = pd.DataFrame({"id": ids, "topic": topic, "judge": rng.integers(0, 5, 900) / 4})
    table.to_csv("log.csv", index=False)
    return table.assign(human=right.astype(float))


def draw(cli, to="drawn.csv", *options):
    result = cli("audit", "log.csv", *ROLES, "--draw", 100, "--to", to, *options)
    assert result.status == 0, result.err
    return read_table(to).frame


@pytest.mark.parametrize("to", ["drawn.csv", "drawn.jsonl", "drawn.parquet"])
def test_drawn_rows_go_back_to_the_audit_and_replay(cli, log, to):
    drawn = draw(cli, to)
    is_drawn = (drawn["to_label"] == "yes").to_numpy(bool)
    assert (is_drawn.sum(), drawn["id"].tolist()) == (100, log["id"].tolist())
    assert "No row has a true label" in cli("audit", to, *ROLES).err
    write_table(drawn.assign(human=log["human"].where(is_drawn)), to)
    result = cli("audit", to, *ROLES, "--out", "run", "--json")
    expected = audit(correct=log["human"].where(is_drawn), judge=log["judge"])
    assert result.json["upper"] == expected.upper
    assert cli("verify", "run", "--data", to).status == 0
    assert "observed bias" in Path("run/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("mark", ["yes", ""])
def test_a_skipped_or_an_added_label_stops_the_audit(cli, log, mark):
    drawn = draw(cli)
    is_labelled = (drawn["to_label"] == "yes").to_numpy(bool, copy=True)
    is_labelled[np.argmax(drawn["to_label"] == mark)] ^= True
    write_table(drawn.assign(human=log["human"].where(is_labelled)), "drawn.csv")
    assert "Label every marked row" in cli("audit", "drawn.csv", *ROLES).err


def test_a_replay_sees_another_bias(cli, log):
    log.assign(human=log["human"].where(log.index % 9 == 0)).to_csv("t.csv", index=False)
    stored = cli("audit", "t.csv", *ROLES, "--json").json
    stored["provenance"]["judge"]["judge_mean"] = 0.25
    Path("changed.json").write_text(json.dumps(stored))
    assert "another judge" in cli("verify", "changed.json", "--data", "t.csv").err


def test_the_seed_alone_fixes_the_draw(cli, log):
    first = draw(cli)["to_label"]
    assert not first.equals(draw(cli, "other.csv", "--seed", 1)["to_label"])
    log.drop(columns="human")[::-1].to_csv("log.csv", index=False)
    assert first.equals(draw(cli, "again.csv")["to_label"])


@pytest.mark.parametrize(("name", "message"), [("", "is blank"), ("7.0", "'7' and '7.0'")])
def test_groups_that_the_audit_would_refuse_stop_the_draw(cli, name, message):
    write_table(pd.DataFrame({"user": ["7", "8", name], "judge": 1}), "few.csv")
    result = cli("audit", "few.csv", *ROLES, "--draw", 1, "--to", "drawn.csv", "--group", "user")
    assert result.status == 2
    assert message in result.err


def test_a_draw_takes_whole_groups_of_the_selected_rows(cli, log):
    log.drop(columns="human").assign(user=log.index % 150).to_csv("log.csv", index=False)
    drawn = draw(cli, "drawn.csv", "--group", "User", "--where", "topic=law")
    marked = drawn[drawn["to_label"] == "yes"]
    assert (len(drawn), len(marked), marked["user"].nunique()) == (300, 200, 100)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--correct human --draw 5 --to log.csv --force", "would replace the input"),
        ("--correct human --draw 901 --to new.csv", "Cannot draw 901 rows from 900"),
        ("--correct human --draw 0 --to new.csv", "at least 1"),
        ("--correct judge --draw 5 --to new.csv", "has values already"),
        ("--draw 5 --to new.csv", "name one new column"),
        ("--correct human --draw 5", "--to FILE"),
        ("--correct human --draw 5 --to new.csv --require 0.1", "makes no certificate"),
        ("--correct judge --judge judge", "another role"),
    ],
)
def test_what_is_refused_writes_nothing(cli, log, options, message):
    before = Path("log.csv").read_bytes()
    result = cli("audit", "log.csv", *options.split())
    assert (result.status, message in result.err) == (2, True), result.err
    assert Path("log.csv").read_bytes() == before
    assert not Path("new.csv").exists()


def test_the_first_rows_stop_the_audit_only_if_the_table_is_sorted(cli, log):
    def with_first_labelled(table):
        is_first = np.arange(len(table)) < 100
        table = table.assign(human=table["human"].where(is_first), id=log["id"].to_numpy())
        table.assign(rater=np.where(is_first, "one", "")).to_csv("t.csv", index=False)

    with_first_labelled(log)
    stopped = cli("audit", "t.csv", *ROLES)
    assert (stopped.status, "--accept topic" in stopped.err) == (2, True)
    assert "vouches" in cli("audit", "t.csv", *ROLES, "--accept", "topic").out
    assert cli("audit", "t.csv", *ROLES, "--where", "topic=art").status == 0
    with_first_labelled(log.sample(frac=1, random_state=0))
    assert "stand together" in cli("audit", "t.csv", *ROLES).out


def test_related_rows_are_found_by_the_judges_scores(cli):
    rng = np.random.default_rng(0)
    user = rng.permutation(np.repeat(np.arange(300), 5))
    judge = (rng.random(300) < 0.5)[user].astype(float)
    human = np.where(user < 20, judge, np.nan)
    pd.DataFrame({"user_id": user, "judge": judge, "human": human}).to_csv("t.csv", index=False)
    assert "--group user_id" in cli("audit", "t.csv", *ROLES).err
    assert "20 labelled groups" in cli("audit", "t.csv", *ROLES, "--group", "user_id").out


@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
def test_all_of_a_long_table_is_checked(cli, name):
    rng, rows = np.random.default_rng(0), np.arange(42_000)
    table = pd.DataFrame({"topic": np.where(rows < 21_000, "art", "law"), "judge": rows % 2})
    write_table(table.assign(human=np.where(rows < 200, 1.0, np.nan)), name)
    assert "--accept topic" in cli("audit", name, *ROLES).err
    is_drawn = rng.random(len(rows)) < 0.005
    table = table.assign(to_label=np.where(is_drawn, "yes", ""), human=1.0)
    write_table(table.assign(human=table["human"].where(is_drawn)), name)
    assert cli("audit", name, *ROLES).status == 0
    is_drawn[np.flatnonzero(is_drawn)[-1]] = False
    write_table(table.assign(human=table["human"].where(is_drawn)), name)
    assert "Label every marked row" in cli("audit", name, *ROLES).err


@pytest.mark.parametrize(
    ("kind", "model", "score"),
    [("inspect", "mockllm/baseline", "match"), ("harness", "org/baseline", "acc")],
)
def test_a_score_in_logs_serves_as_the_judge(cli, kind, model, score):
    logs, roles = LOGS / kind / "pair", ("--correct", "human", "--judge", score)
    drawing = ("audit", logs, *roles, "--draw", 4, "--to", "items.csv")
    assert "one model" in cli(*drawing).err
    assert cli(*drawing, "--where", f"model={model}").status == 0
    items = pd.read_csv("items.csv")
    plain = cli("audit", logs, "--where", f"model={model}", "--json").json["claims"][0]
    assert (len(items), 1 - items[score].mean()) == (plain["n"], pytest.approx(plain["observed"]))
    items.assign(human=items[score].where(items["to_label"] == "yes")).to_csv("t.csv", index=False)
    result = cli("audit", "t.csv", *roles, "--markdown")
    assert "mean score" in result.out, result.err
    assert "The estimated " in result.out, result.err
