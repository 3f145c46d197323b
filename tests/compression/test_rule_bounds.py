"""The prior on rule models, and the certificates that rest on it."""

import math
from itertools import combinations, groupby, permutations, product

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support.coverage import assert_covers

from riskcert import Claim, RuleListClassifier, SetCoveringMachine
from riskcert.certificate.theorems.rules import rule_list_cost, set_covering_cost
from riskcert.compression.rules.pilot import plan_routes
from riskcert.compression.rules.table import Table


def every_condition(n, p):
    """As (test, column, sign, row). Tests 3 to 5 take a row."""
    rows = {test: range(n) if test >= 3 else [None] for test in range(6)}
    return [(t, j, s, row) for t in rows for j in range(p) for s in (0, 1) for row in rows[t]]


def counts(conditions, n, p):
    with_row = sum(row is not None for *_, row in conditions)
    tests = len({test for test, *_ in conditions})
    return {"n": n, "columns": p, "with_row": with_row, "tests": tests}


def test_the_set_covering_prior_sums_to_at_most_one():
    n, p = 2, 1
    pool = every_condition(n, p)
    for size in range(6):
        mass = 2 * math.fsum(
            math.exp(-set_covering_cost(conditions=size, **counts(chosen, n, p)))
            for chosen in combinations(pool, size)
        )
        # The allowances of all sizes add up to 1.
        allowance = 1 / ((size + 1) * (size + 2))
        assert mass <= allowance * (1 + 1e-12)
        if size <= 1:
            assert mass >= 0.49 * allowance


@pytest.mark.parametrize(("classes", "declared"), [(2, True), (2, False), (3, False)])
def test_the_rule_list_prior_sums_to_at_most_one(classes, declared):
    n, p = 1, 1
    pool = every_condition(n, p)
    singles = list(combinations(pool, 1))
    pairs = singles + list(combinations(pool, 2))
    for length, bodies in enumerate([[], pairs + list(combinations(pool, 3)), pairs, singles]):
        costs = []
        for rules in permutations(bodies, length):
            shape = counts(sum(rules, ()), n, p) | {"rule_sizes": list(map(len, rules))}
            for labels in product(range(classes), repeat=length):
                runs = [
                    [r for _, r in run]
                    for _, run in groupby(zip(labels, rules, strict=True), lambda x: x[0])
                ]
                if all(run == sorted(run) for run in runs):  # one order of a run stands for all
                    sizes = list(map(len, runs))
                    costs.append(
                        rule_list_cost(runs=sizes, classes=classes, declared=declared, **shape)
                    )
        mass = classes * math.fsum(math.exp(-cost) for cost in costs)
        # The allowances of all lengths and class counts add up to 1.
        allowance = 1 / ((length + 1) * (length + 2)) / (1 if declared else classes * (classes - 1))
        assert 0.01 * allowance < mass <= allowance * (1 + 1e-12)


def covering_claim(**changes):
    evidence = {"n": 600, "k": 2, "errors": 20, "uncarried": 0, "ways": 1}
    evidence |= {"columns": 30, "conditions": 2, "with_row": 2, "tests": 1}
    return Claim.prove("error", "set-covering/1", evidence | changes, delta=0.05)


def test_worked_values():
    cost = set_covering_cost(n=600, columns=30, conditions=2, with_row=2, tests=1)
    assert cost == pytest.approx(25.9524, abs=5e-5)
    assert covering_claim().upper == pytest.approx(0.116233, abs=1e-6)

    cost = set_covering_cost(n=1084, columns=7_600_000, conditions=2, with_row=0, tests=1)
    assert cost == pytest.approx(38.0434, abs=5e-5)
    genomes = {"n": 1084, "k": 0, "with_row": 0, "errors": 44, "uncarried": 2, "columns": 7_600_000}
    assert covering_claim(**genomes).upper == pytest.approx(0.118432, abs=1e-6)
    assert covering_claim(**genomes | {"errors": 500}).upper > 0.46


def test_a_rule_list_costs_what_the_formula_says():
    shape = {"n": 500, "columns": 7, "with_row": 2, "tests": 2, "classes": 3, "declared": False}
    conditions = 2 * 3 * 15 * (2 * 7 * 2) ** 6 * 500**2
    structure = 2**6 / (6 * 1 * 2) * (4 * 5) * 3**4 * (3 * 2) / 2
    cost = rule_list_cost(rule_sizes=[3, 1, 2], runs=[2, 1], **shape)
    assert cost == pytest.approx(math.log(conditions * structure))


@pytest.mark.parametrize(
    "changes",
    [
        {"k": 3},
        {"k": 0},
        {"with_row": 3},
        {"tests": 0},
        {"tests": 3},
        {"ways": 0},
        {"columns": 0},
    ],
)
def test_an_impossible_shape_is_refused(changes):
    with pytest.raises(ValueError, match="No rule model"):
        covering_claim(**changes)


def test_no_conditional_claim_is_proved():
    with pytest.raises(ValueError, match="nothing about"):
        Claim.prove("sensitivity", "set-covering/1", covering_claim().evidence, delta=0.05)


def test_the_certificate_of_a_fit_is_the_formula_on_its_rules():
    rng = np.random.default_rng(0)
    X = rng.random((600, 30))
    y = ((X[:, 3] <= 0.8) & (X[:, 8] <= 0.7)) ^ (rng.random(600) < 0.03)
    model = SetCoveringMachine().fit(X, y)
    kept = model.certificate_.provenance["rows"]["kept"]
    assert sorted(rule.column for rule in model.rules_) == [3, 8]
    assert all(rule.value in X[kept, rule.column] for rule in model.rules_)
    misses = np.delete(model.predict(X) != y, kept).sum() + 2 - len(set(y[kept]))
    expected = stats.beta.isf(0.05 * math.exp(-25.9524), misses + 1, 598 - misses)
    assert model.certificate_.upper == pytest.approx(expected, rel=1e-5)


def test_columns_that_are_left_out_are_still_paid_for():
    y = np.arange(200) % 2
    frame = pd.DataFrame({"id": np.arange(200), "flat": 1.0, "blank": "", "flag": y})
    evidence = SetCoveringMachine(accept=["flag"]).fit(frame, y).certificate_.claims[0].evidence
    assert (evidence["columns"], evidence["uncarried"]) == (4, 2)
    declared = SetCoveringMachine(classes=[0, 1], accept=["flag"]).fit(frame, y)
    assert declared.certificate_.claims[0].evidence["uncarried"] == 0


def test_pilot_lists_ignore_all_other_rows():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"size": rng.random(400), "kind": rng.choice(list("abc"), 400)})
    *routes, plain = plan_routes(Table(frame), "auto", seed=3)
    assert sum(1 / route.ways for route in (*routes, plain)) <= 1
    for place, route in enumerate(routes):
        others = [row for row in range(400) if not route.pilot >> row & 1]
        changed = frame.astype(object)
        changed.loc[others, "size"], changed.loc[others, "kind"] = "text", 5
        assert route.listed
        assert plan_routes(Table(changed), "auto", seed=3)[place] == route


def test_pilot_rows_certify_nothing_and_are_paid_for():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.choice(list("abc"), (900, 5)), columns=list("vwxyz"))
    y = ((frame.v == "a") & (frame.w != "b") | (frame.x == "c")) ^ (rng.random(900) < 0.02)
    model, plain = (RuleListClassifier(pilot_rows=rows).fit(frame, y) for rows in ("auto", 0))
    evidence = model.certificate_.claims[0].evidence
    pilot = model.certificate_.provenance["rows"]["training"]
    assert (evidence["n"], evidence["columns"]) == (900 - len(pilot), 5 + 15)
    assert (evidence["with_row"], evidence["ways"]) == (0, 4)
    assert evidence["errors"] == np.delete(model.predict(frame) != y, pilot).sum()
    assert model.certificate_.upper < 0.85 * plain.certificate_.upper


LEVELS, COLUMNS = 4, 6
POPULATION = np.array(list(product(range(LEVELS), repeat=COLUMNS)), dtype=float) + 2


@pytest.mark.parametrize(
    ("learner", "classes", "n", "trials"),
    [
        (SetCoveringMachine(stop="greedy", penalty=[0.5, 1, 2], delta=0.5), 2, 40, 60),
        (SetCoveringMachine(pilot_rows=15, delta=0.5), 2, 200, 40),
        (RuleListClassifier(max_rules=3, delta=0.5), 3, 200, 20),
    ],
)
@pytest.mark.parametrize("noise", [0.1, 1.0])
def test_coverage_with_a_known_true_error(learner, classes, n, trials, noise):
    """Rows are drawn from a finite population, and labels are redrawn with chance ``noise``."""
    rng = np.random.default_rng(0)
    truth = (POPULATION[:, 0] > 3) * (1 + (classes == 3) * (POPULATION[:, 1] > 3))
    gaps = []
    for _ in range(trials):
        rows = rng.integers(len(POPULATION), size=n)
        y = np.where(rng.random(n) < noise, rng.integers(classes, size=n), truth[rows])
        learner.fit(POPULATION[rows], y)
        wrong = np.mean(learner.predict(POPULATION) != truth)
        gaps.append(learner.certificate_.upper - (1 - noise) * wrong - noise * (1 - 1 / classes))
    # Far below delta: the bound holds for every model at once.
    assert_covers(np.less(gaps, 0).sum(), trials, learner.delta, rate=0.05)
    assert np.mean(gaps) < 3 / math.sqrt(n)


def test_the_pilot_does_not_undo_a_users_shuffle_with_the_same_seed():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(1200, 3))).assign(well=rng.random(1200) > 0.08)
    table = table.sort_values("well").sample(frac=1, random_state=0)
    model = RuleListClassifier(random_state=0).fit(table.drop(columns="well"), table["well"])
    assert 0.08 < model.certificate_.upper < 0.14
