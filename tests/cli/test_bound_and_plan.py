import pytest

from riskcert import bounds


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


def test_bounds_are_listed_with_their_arguments(cli):
    assert "vc_hypergeometric --errors --n --d --ghost [--delta]" in cli("bound").out
    assert cli("bound", "--json").json["massart"] == ["n", "count"]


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
        ("plan --sensitivity 0.9", "--prevalence"),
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
