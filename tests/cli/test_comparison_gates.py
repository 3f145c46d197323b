import re
from hashlib import sha256
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

from riskcert import audit, bounds
from riskcert.auditing import plan_comparison
from riskcert.bounds.planning import power_of_comparison
from riskcert.report import comparisons

ROWS = np.arange(1000)
ERRORS = "audit log.csv --truth y --prediction old new"
RATINGS = "audit log.csv --correct first second --range 1,5"


@pytest.fixture
def run(cli):
    """The candidate finds 20 more positives, and raises 30 more false alarms."""
    columns = {"y": ROWS < 400, "old": ROWS < 380, "new": ROWS < 430}
    ratings = {"first": 1 + ROWS % 5, "second": 1 + ROWS % 5 - (ROWS % 10 == 4)}
    pd.DataFrame(columns | ratings).sample(frac=1, random_state=0).to_csv("log.csv", index=False)
    return lambda words: cli(*words.split())


@pytest.mark.parametrize(
    ("words", "status"),
    [
        (f"{ERRORS} --baseline old", 0),
        (f"{ERRORS} --baseline old --margin 0.03", 0),
        (f"{ERRORS} --baseline old --margin 0.02", 1),
        (f"{ERRORS} --baseline old --margin 0 --claim sensitivity --positive True", 0),
        (f"{ERRORS} --baseline old --margin 0.04 --claim per_class", 1),
        (f"{RATINGS} --baseline first --margin 0.15", 0),
        (f"{RATINGS} --baseline first --margin 0.1", 1),
        (f"{RATINGS} --baseline second --margin 0", 0),
        (f"{RATINGS} --require 2.7", 0),
        (f"{RATINGS} --require 2.85", 1),
        (f"{RATINGS} --require-any 2.85", 0),
        ("audit log.csv --loss first --range 1,5 --require 3.1", 0),
        ("audit log.csv --loss first --range 1,5 --require 3", 1),
    ],
)
def test_the_status_is_the_gate(run, words, status):
    assert run(words).status == status


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (f"{ERRORS} --margin 0.02", "needs --baseline"),
        (f"{ERRORS} --baseline old --margin 2", "0.02 for 2 points"),
        (f"{ERRORS} --baseline old --margin nan", "margin must be"),
        (f"{ERRORS} --baseline old --margin 0 --claim precision", "cannot cover the precision"),
        (f"{RATINGS} --require 0.2", "from 1 to 5"),
        ("plan --margin 0.02", "either --disagreement"),
        ("plan --margin 0 --disagreement 0.1", "less than the margin"),
        ("plan --margin 0.02 --disagreement 10", "--disagreement must be"),
        ("plan --margin 0.02 --sd 3", "--sd must be"),
        ("plan --margin 1e-9 --sd 0.3", "more modest"),
        ("plan --bound 0.1 --sd 0.3", "goes with --margin"),
    ],
)
def test_mistakes_get_one_message(run, words, message):
    result = run(words)
    assert (result.status, result.out, message in result.err) == (2, "", True)


def test_a_stored_run_repeats_its_verdict(run):
    audited = run(f"{RATINGS} --baseline first --margin 0.05 --out run --markdown")
    assert (audited.status, "| **worse** |" in audited.out) == (1, True)
    assert run("report run --out -").out.strip() == audited.out.strip()
    verified = run("verify run --data log.csv")
    assert (verified.status, "'second' is worse than" in verified.out) == (0, True)
    assert "The margin is missed" in verified.out


def test_a_planned_comparison_of_errors_has_about_its_power(run):
    rows = run("plan --margin 0.05 --disagreement 0.1 --json").json["rows"]
    spent = audit(losses={"a": [0], "b": [0]}, baseline="a").claim("error_difference").delta

    def passes(worse, differ):
        counts = [differ - worse, rows - differ, worse]
        return 2 * bounds.gaffke([0, 0.5, 1], counts, spent / 2) - 1 <= 0.05

    power, worse = 0, 10
    for differ in range(15, 70):
        while worse < differ and passes(worse + 1, differ):
            worse += 1
        power += binom.pmf(differ, rows, 0.1) * binom.cdf(worse, differ, 0.5)
    assert 0.76 < power < 0.84


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        ("--correct grade --require 0.8", 2, "score=0.8 or error=0.8"),
        ("--correct grade --require-any 0.8", 2, "score=0.8 or error=0.8"),
        ("--correct mark --require 0.8", 0, "no mean score of at least 0.8"),
        ("--correct mark --require score=0.8", 1, "the mean score of 'mark' is at least 0.5"),
        ("--correct grade --require score=0.55", 0, ""),
        ("--correct grade --require error=0.8", 0, ""),
        ("--correct grade --require 0.45", 0, ""),
        ("--correct grade --require 0.3", 1, "the error of 'grade' is at most"),
        ("--correct grade --range 0,1 --require error=0.3", 2, "higher is better"),
        ("--correct grade --range 0,2 --require score=0.55", 0, ""),
        ("--loss grade --require score=0.8", 2, "lower is better"),
    ],
)
def test_a_score_is_never_gated_as_an_error_unawares(cli, words, status, said):
    marks = {"mark": ROWS % 5 < 3, "grade": np.where(ROWS % 2, 0.5, 0.7)}
    pd.DataFrame(marks).to_csv("marks.csv", index=False)
    result = cli("audit", "marks.csv", *words.split())
    assert (result.status, said in result.err) == (status, True), result.err


@pytest.mark.parametrize(("margin", "sd"), [(0.05, 0.2), (0.1, 0.3)])
def test_a_planned_spread_may_come_from_rare_large_differences(margin, sd):
    rows, rate = plan_comparison(margin, sd=sd), sd**2 / 2
    assert 0.8 <= power_of_comparison(rows, rate, rate, (1 + margin) / 2, 0.05 * 0.9 / 2) < 0.88


def test_a_planned_comparison_of_ratings_has_about_its_power():
    rows, random = plan_comparison(0.25, sd=0.8, range=(1, 5)), np.random.default_rng(0)

    def passes():
        change = random.choice([-1, 0, 1], rows, p=[0.32, 0.36, 0.32])
        ratings = {"old": np.full(rows, 3), "new": 3 + change}
        return comparisons(audit(correct=ratings, range=(1, 5), baseline="old"), 0.25).passed

    assert 38 <= sum(passes() for _ in range(60)) <= 56


def test_the_page_names_every_file_with_its_hash(cli, tmp_path):
    for name, wrong in (("old", 20), ("new", 10)):
        pd.DataFrame({"id": ROWS[:99], "ok": ROWS[:99] >= wrong}).to_csv(f"{name}.csv", index=False)
    words = "audit old.csv new.csv --item id --correct ok --baseline old --out run"
    cli(*words.split())
    page = (tmp_path / "run/report.html").read_text(encoding="utf-8")
    for name in ("old.csv", "new.csv"):
        assert f"{name}, SHA-256 {sha256((tmp_path / name).read_bytes()).hexdigest()}" in page
    assert sorted(re.search("--data (.*)</pre>", page)[1].split()) == ["new.csv", "old.csv"]


def test_a_log_of_right_and_wrong_marks_is_shown_and_gated_as_a_score(cli):
    log = Path(__file__).parents[1] / "fixtures/logs/harness/pair/org__baseline"
    result = cli("audit", log, "--require", 0.9)
    assert (result.status, "observed: 0.400" in result.out) == (2, True)
