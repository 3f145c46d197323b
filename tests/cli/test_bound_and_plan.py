import re
import sys

import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB

from riskcert import CertifiedClassifier, bounds
from riskcert.cli._bound_help import MEANINGS, PURPOSES


def test_printed_bounds_round_to_the_safe_side(cli):
    upper = float(cli("bound", "clopper_pearson", "--errors", 3, "--n", 25).out)
    assert 0 <= upper - bounds.clopper_pearson(3, 25, 0.05) < 1e-7
    lower = float(cli("bound", "clopper-pearson-lower", "--errors", 3, "--n", 25).out)
    assert 0 <= bounds.clopper_pearson_lower(3, 25, 0.05) - lower < 1e-8
    assert (
        cli("bound", "preferent", "--n", 10612, "--k", 237, "--delta", 0.01).out == "0.02797202\n"
    )


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("betting --losses 0,0.5 0 0 0 0 0", bounds.betting([0, 0.5, 0, 0, 0, 0, 0], 0.05)),
        ("gaffke --values 0,0.5 --counts 9,2", bounds.gaffke([0, 0.5], [9, 2], 0.05)),
        ("gaffke_lower --values 0.5 --counts 9", bounds.gaffke_lower([0.5], [9], 0.05)),
        (
            "combined_rates --errors 1 --n 9 --coefficients 2 --weights 1 --steps 4",
            bounds.combined_rates([1], [9], [2], [1], 4, 0.05),
        ),
        ("azuma --c 1,2 --n 2", bounds.azuma([1, 2], 2, 0.05)),
        (
            "martingale_mixture --total 5 --n 1e3",
            bounds.martingale_mixture(5, 1000, bounds.DEFAULT_ETAS, 0.05),
        ),
        (
            "rademacher_mcera --emp 0 --n 900 --mcera -0.01 --draws 3",
            bounds.rademacher_mcera(0, 900, -0.01, 3, 0.05),
        ),
        (
            "empirical_bernstein --emp 0 --n 90 --sample_variance 0.1",
            bounds.empirical_bernstein(0, 90, 0.1, 0.05),
        ),
    ],
)
def test_json_holds_the_exact_value(cli, words, expected):
    assert cli("bound", *words.split(), "--json").json["value"] == expected


def test_every_bound_is_listed_and_explained(cli):
    listed, arguments = cli("bound").out, cli("bound", "--json").json
    assert arguments["massart"] == ["n", "count"]
    assert set(PURPOSES) == set(arguments)
    assert set(MEANINGS) == {key for keys in arguments.values() for key in keys}
    assert re.search(r"\n  hedge +Regret of", listed)
    assert cli("bound", "--help").out == listed
    for words in ((), ("--help",), ("--n", 3, "-h")):
        result = cli("bound", "vc_hypergeometric", *words)
        assert result.status == 0
        assert "vc_hypergeometric --errors --n --d --ghost [--delta]" in result.out
        assert "Leboeuf" in result.out
        assert re.search("--d +The VC dimension", result.out)


def test_a_terminal_is_told_the_delta(cli, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert cli("bound", "hoeffding", "--emp", 0, "--n", 9).out.endswith(" (delta = 0.05)\n")


@pytest.mark.parametrize("command", ["audit", "monitor", "bound", "plan"])
def test_help_has_an_example(cli, command):
    assert f"Example: riskcert {command} " in cli(command, "--help").out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("bound hoefding", "Did you mean hoeffding?"),
        ("bound occam --n 3", "needs --errors, --penalty"),
        ("bound massart --n 3 --count 2 --k 1", "does not take --k"),
        ("bound massart --n three --count 2", "--n takes a finite number"),
        ("bound massart --n 3,4 --count 2", "--n takes one number"),
        ("bound clopper_pearson --errors 1 --n 9 --delta 95", "95% confidence is 0.05"),
        ("plan", "either --bound"),
        ("plan --sensitivity 0.9", "needs --prevalence"),
        ("plan --sensitivity 90 --prevalence 0.15", "90% is 0.9"),
        ("plan --bound 0.1 --expected-error 0.2", "below the bound"),
        ("plan --bound 0.1 --power 80", "power must be"),
    ],
)
def test_mistakes_get_one_message(cli, words, message):
    result = cli(*words.split())
    assert (result.status, result.out) == (2, "")
    assert message in result.err


def test_plans_name_their_rows(cli):
    assert cli("plan", "--bound", 0.05).out.startswith("59 test rows")
    saw_tooth = cli("plan", "--bound", 0.1, "--expected-error", 0.05).out
    assert "203 test rows" in saw_tooth
    assert "Exactly 179" in saw_tooth
    assert "29 positive rows" in cli("plan", "--sensitivity", 0.9, "--prevalence", 0.1).out
    assert cli("plan", "--sensitivity", 0.9, "--prevalence", 0.1, "--json").json["rows"] == 332


@pytest.mark.parametrize(
    ("words", "target"),
    [
        ("--sensitivity 0.9 --prevalence 0.15", {"sensitivity": 0.9, "positive": True}),
        ("--bound 0.05", {}),
    ],
)
def test_certify_needs_the_planned_table_and_not_just_the_test_rows(cli, words, target):
    def succeeds(rows, seed):
        random = np.random.default_rng(seed)
        y = random.random(rows) < 0.15
        X = random.normal(size=(rows, 1)) + (2 if target else 20) * y[:, None]
        found = CertifiedClassifier(GaussianNB(), **target).fit(X, y).certificate_
        return found.claim("sensitivity").lower >= 0.9 if target else found.upper <= 0.05

    plan = cli("plan", *words.split(), "--json").json
    assert f"a table of about {plan['table_rows']}." in cli("plan", *words.split()).out
    assert sum(succeeds(plan["table_rows"], seed) for seed in range(10)) >= 8
    assert sum(succeeds(plan["rows"], seed) for seed in range(10)) <= 5
