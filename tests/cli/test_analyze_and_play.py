import io
from pathlib import Path
from xml.etree import ElementTree

import pytest

from riskcert.classes import ShatteredTree, families, shatters, shatters_tree


@pytest.fixture
def typing(monkeypatch):
    return lambda *lines: monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(lines) + "\n"))


def test_analyze_states_dimensions_growth_complexity_and_verdicts(cli):
    result = cli("analyze", "intervals:8", "--rounds", 3)
    assert (result.status, result.err) == (0, "")
    for fact in (
        *("37 hypotheses on 8 points", "VC dimension: 2.", "Littlestone dimension: 4.", "Sauer"),
        *(
            "Rademacher complexity",
            "In 3 rounds an adversary can force 3 mistakes",
            "at most 4 points",
        ),
    ):
        assert fact in result.out


def test_analyze_json_holds_witnesses_that_check(cli):
    document, hypotheses = cli("analyze", "rectangles:5", "--json").json, families.rectangles(5)
    assert (document["hypotheses"], document["vc"]["upper"]) == (226, 4)
    assert shatters(hypotheses, document["vc"]["witness"])
    tree = ShatteredTree(tuple(document["littlestone"]["witness"]))
    assert shatters_tree(hypotheses, tree)
    assert tree.depth == document["littlestone"]["upper"] == document["mistakes"]["upper"]
    assert document["rademacher"]["estimate"] < document["rademacher"]["upper"]


def test_analyze_out_of_time_gives_ranges(cli):
    result = cli("analyze", "intervals:20", "--time-limit", 0)
    assert "Littlestone dimension: 0 to 7." in result.out
    assert "cut short" in result.out


def test_analyze_an_infinite_class(cli):
    assert "Learnable online: no" in cli("analyze", "half-spaces:3").out
    document = cli("analyze", "boxes:2", "--json").json
    assert (document["vc"]["upper"], document["littlestone"]["upper"]) == (4, None)


def test_names_stay_text_in_the_picture_and_the_terminal(cli):
    Path("c.csv").write_text("name,<script>,b\u202e\n&f,0,0\ng,0,1\nh,1,0\ni,1,1\nj,1,1\n", "utf-8")
    result = cli("analyze", "c.csv", "--svg", "tree.svg")
    assert "Merged 1 repeated row: j is the same as i." in result.out
    assert "\u202e" not in result.out
    texts = [node.text for node in ElementTree.parse("tree.svg").findall(".//{*}text")]
    assert {"<script>", "&f", "g", "h", "i"} <= set(texts)
    assert "--force" in cli("analyze", "c.csv", "--svg", "tree.svg").err


@pytest.mark.parametrize(
    ("name", "text"), [("thresholds:255", "a subtree of depth 5"), ("subsets:2:0", "()")]
)
def test_deep_and_empty_trees_are_drawn(cli, name, text):
    assert cli("analyze", name, "--svg", "tree.svg", "--svg-depth", 3).status == 0
    assert text in Path("tree.svg").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("analyze intervals:1000000", "too large"),
        ("analyze missing.csv", "neither a file nor a named class"),
        ("analyze intervals:4 --time-limit -1", "time limit"),
        ("analyze intervals:4 --delta 2", "delta"),
        ("analyze intervals:4 --svg nowhere/tree.svg", "no folder"),
        ("analyze stumps:3 --svg tree.svg", "finite class"),
        ("play stumps:3", "infinite"),
        ("play intervals:4 --rounds -1", "--rounds"),
        ("play intervals:4 --sequence s.csv --adversary human", "not both"),
        ("play - --learner human", "Standard input"),
    ],
)
def test_bad_usage_gets_one_message(cli, arguments, message):
    result = cli(*arguments.split())
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert message in result.err


def test_play_shows_the_version_space_shrinking(cli):
    assert "6 mistakes in 6 rounds" in cli("play", "intervals:16").out
    assert "6 mistakes in 6 rounds" in cli("play", "intervals:16", "--rounds", 10**20).out
    rounds = cli("play", "intervals:16", "--json").json["rounds"]
    assert [played["littlestone"] for played in rounds] == [5, 4, 3, 2, 1, 0]
    assert [part["littlestone"] for part in rounds[0]["parts"]] == [5, 5]
    assert rounds[-1]["hypotheses"] == 1


@pytest.mark.parametrize("header", ["", "point;label\n"])
def test_play_a_sequence_by_the_points_names(cli, header):
    Path("s.csv").write_text(f"{header}(0, 0);1\n(1,1);+1\n(2,2);-1\n")
    result = cli("play", "rectangles:3", "--sequence", "s.csv", "--sep", ";", "--json")
    assert [played["point"] for played in result.json["rounds"]] == ["(0, 0)", "(1, 1)", "(2, 2)"]


@pytest.mark.parametrize(
    ("text", "status", "message"),
    [
        ("x,y\n2,1\n0,0\n3,0\n", 1, "round 3"),
        ("2,1\n9,0\n", 2, "no point '9' (line 2"),
        ("2,x\n1,0\n", 2, "label at line 1"),
        ("2,1,1\n", 2, "two columns"),
    ],
)
def test_play_reports_bad_sequences(cli, text, status, message):
    Path("s.csv").write_text(text)
    result = cli("play", "thresholds:4", "--learner", "halving", "--sequence", "s.csv")
    assert result.status == status
    assert message in result.err


def test_a_person_predicts_and_may_mistype(cli, typing):
    typing("1", "maybe", "0", "1")
    result = cli("play", "thresholds:7", "--learner", "human", "--json")
    assert (result.status, result.json["mistakes"]) == (0, 3)
    assert "'maybe' is not one of the choices" in result.err


def test_a_person_chooses_points_and_labels_and_may_stop(cli, typing):
    typing("3", "0", "99", "5", "1", "q")
    result = cli("play", "thresholds:7", "--adversary", "human")
    assert "1 mistake in 2 rounds" in result.out
    typing("3", "0", "1", "1")
    assert "round 2" in cli("play", "thresholds:7", "--adversary", "human").err


def test_a_person_loses_every_round_on_the_reals_until_the_input_ends(cli, typing):
    typing("1", "0", "0")
    assert "3 mistakes in 3 rounds" in cli("play", "real-thresholds", "--learner", "human").out
