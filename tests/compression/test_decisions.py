import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.optimize import linprog
from scipy.stats import binom
from support.coverage import assert_covers, assert_misses_too_often

import riskcert
from riskcert import Certificate, bounds
from riskcert.certificate import CertificateError
from riskcert.compression import certify_decision, plan_decision
from riskcert.compression.decisions.problem import Problem
from riskcert.compression.decisions.routes import solve_by_picks
from riskcert.compression.pick_to_learn import Pace
from riskcert.report.summary import summary

DEMAND = np.random.default_rng(0).random((300, 3))


def largest(scenarios):
    return scenarios.max(axis=0, initial=0)


def excess(levels, scenarios):
    return (scenarios - levels).max(axis=1)


def erratic(scenarios):
    """Depends on the order and on every scenario, and optimises nothing."""
    return largest(scenarios) * (0.9 + 0.2 * (scenarios[-1:].sum() * 1000 % 1))


def soft(scenarios):
    return np.sort(scenarios, axis=0)[-min(3, len(scenarios))]


def program(scenarios):
    rows, variables = scenarios.shape
    return linprog(-np.ones(variables), scenarios, np.ones(rows), bounds=(-5, 5)).x


@pytest.mark.parametrize(
    ("solve", "options"),
    [(erratic, {"pilot": 0}), (soft, {}), (largest, {"assume_exact": True})],
    ids=["erratic", "soft", "exact"],
)
def test_the_bound_covers_the_true_violation_rate(solve, options):
    misses, gaps = 0, []
    for seed in range(100):
        scenarios = np.random.default_rng(seed).random((60, 3))
        result = certify_decision(solve, excess, scenarios, 0.4, 0, **options)
        truth = 1 - np.minimum(result.decision, 1).prod()
        misses += truth > result.certificate.upper
        gaps.append(result.certificate.upper - truth)
    assert_covers(misses, 100, 0.4)
    assert np.mean(gaps) < 0.2


def test_the_cap_on_rounds_counts_what_is_still_broken():
    misses = careless = 0
    for seed in range(100):
        scenarios = np.random.default_rng(seed).random((60, 3))
        result = certify_decision(largest, excess, scenarios, 0.4, pilot=0, rounds=1)
        truth = 1 - result.decision.prod()
        misses += truth > result.certificate.upper
        careless += truth > bounds.preferent(60, len(result.kept), 0.4)
    assert_covers(misses, 100, 0.4)
    assert_misses_too_often(careless, 100, 0.4)
    assert "at the cap of 1 round" in " ".join(summary(result.certificate))


@pytest.mark.parametrize("pace", [Pace(100, 1), Pace(2, 2)])
@pytest.mark.parametrize("solve", [erratic, soft])
def test_dropping_scenarios_that_were_not_kept_changes_nothing_even_with_ties(solve, pace):
    problem, rng = Problem(solve, excess, DEMAND.round(1)), np.random.default_rng(1)
    pilot, certifying = np.split(np.arange(60), [3])
    kept, whole = solve_by_picks(problem, pilot, certifying, 0, pace, lambda _: None)
    assert len(kept) > 1
    for _ in range(10):
        fewer = certifying[np.isin(certifying, kept) | (rng.random(57) < 0.5)]
        again = solve_by_picks(problem, pilot, fewer, 0, pace, lambda _: None)[1]
        assert np.array_equal(again.solved_on, whole.solved_on)


@pytest.mark.parametrize(("variables", "ratio"), [(4, 1.35), (20, 1.30)])
def test_the_bound_is_near_the_textbook_one(variables, ratio):
    samples = np.random.default_rng(0).normal(1, 0.3, (4, 2000, variables))
    uppers = [
        certify_decision(program, lambda x, a: a @ x - 1, a).certificate.upper for a in samples
    ]
    textbook = certify_decision(program, lambda x, a: a @ x - 1, samples[0], assume_exact=True)
    assert textbook.certificate.upper == bounds.preferent(2000, variables, 0.05)
    assert np.mean(uppers) < ratio * textbook.certificate.upper
    assert "unique global optimum" in summary(textbook.certificate)[1]


@pytest.mark.parametrize(
    ("scenarios", "to_array"),
    [
        (DEMAND.tolist(), np.array),
        ([{"a": row} for row in DEMAND], lambda some: np.array([one["a"] for one in some])),
        (pd.DataFrame(DEMAND, index=np.arange(300)[::-1]), np.array),
        (pd.DataFrame({"a": list(DEMAND)}), lambda some: np.stack(some["a"])),
        (pd.Series(list(DEMAND)), lambda some: np.stack([some[i] for i in range(len(some))])),
        (sparse.coo_array(DEMAND), lambda some: some.toarray()),
    ],
)
def test_every_container_gives_the_same_result(scenarios, to_array):
    result = certify_decision(
        lambda some: largest(to_array(some)), lambda x, some: excess(x, to_array(some)), scenarios
    )
    assert result.certificate == certify_decision(largest, excess, DEMAND).certificate
    assert np.array_equal(largest(DEMAND[result.solved_on]), result.decision)


def test_units_do_not_change_the_picks():
    tiny = certify_decision(largest, excess, DEMAND * 1e-9, tolerance=0, pilot=0.01)
    assert np.array_equal(tiny.kept, certify_decision(largest, excess, DEMAND, pilot=0.01).kept)


def test_functions_that_overwrite_their_arguments_change_nothing():
    buffer, scenarios = np.zeros(3), list(DEMAND.copy())

    def solve(some):
        buffer[:] = largest(np.array(some))
        some[0][:] = 9
        return buffer

    def violation(levels, some):
        answer = excess(levels, np.array(some))
        levels[:] = some[0][:] = -9
        return answer

    result, plain = (
        certify_decision(solve, violation, scenarios),
        certify_decision(largest, excess, DEMAND),
    )
    assert result.certificate == plain.certificate
    assert np.array_equal(result.decision, plain.decision)
    assert np.array_equal(scenarios, DEMAND)


def remembering():
    seen = np.zeros(3)
    return lambda some: np.maximum(seen, largest(some), out=seen)


def noisy():
    rng = np.random.default_rng(0)
    return lambda some: largest(some) + 1e-6 * rng.random()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"solve": lambda some: None}, "no decision on 75 scenarios.*unbounded.*infeasible"),
        ({"solve": lambda some: linprog([1], [[1]], [-1])}, "no decision.*problem is infeasible"),
        ({"solve": lambda some: 1 / 0}, "solve failed.*ZeroDivisionError"),
        ({"solve": lambda some: np.full(3, np.nan)}, "NaN"),
        ({"solve": lambda some: np.full(3, np.inf)}, "infinite"),
        ({"solve": noisy()}, "deterministic"),
        ({"solve": remembering()}, "deterministic"),
        ({"solve": lambda some: largest(DEMAND)}, "its argument alone"),
        (
            {"violation": lambda x, some: np.where(some[:, 0] == DEMAND[7, 0], np.nan, 0)},
            "position 7",
        ),
        ({"violation": lambda x, some: some - x}, "shape"),
        ({"violation": lambda x, some: excess(x, some).max()}, "shape"),
        ({"violation": lambda x, some: np.sort(excess(x, some))}, "other scenarios"),
        ({"violation": lambda x, some: excess(x, some) + some.mean() - 1}, "other scenarios"),
        ({"solve": soft, "assume_exact": True}, "not hard constraints"),
        ({"solve": lambda some: largest(some) + some.mean(), "assume_exact": True}, "objective"),
        ({"scenarios": (DEMAND, DEMAND[:, 0])}, "zip"),
        ({"scenarios": {"a": DEMAND}}, "frame"),
        ({"scenarios": []}, "no scenarios"),
        ({"tolerance": np.nan}, "tolerance"),
        ({"pilot": 1}, "pilot"),
    ],
)
def test_what_voids_the_bound_stops_the_run(changes, message):
    with pytest.raises(ValueError, match=message):
        certify_decision(**{"solve": largest, "violation": excess, "scenarios": DEMAND} | changes)


def test_one_scenario_gives_a_weak_bound_and_attempts_a_larger_one():
    assert certify_decision(largest, excess, DEMAND[:1]).certificate.upper == 1
    thrice = certify_decision(largest, excess, DEMAND, attempts=3)
    assert thrice.certificate.upper == pytest.approx(
        bounds.preferent(225, len(thrice.kept), 0.05 / 3)
    )
    thrice.replay(largest, excess, DEMAND)


def test_progress_is_shown_when_asked_for(capsys):
    certify_decision(largest, excess, DEMAND)
    assert capsys.readouterr() == ("", "")
    certify_decision(largest, excess, DEMAND, progress=True)
    assert "0 others broken" in capsys.readouterr().err


def test_a_saved_decision_loads_verifies_and_replays(cli, tmp_path):
    frame = pd.DataFrame(DEMAND, columns=list("abc"))
    result = certify_decision(pd.DataFrame.max, excess, frame)
    riskcert.save(result, tmp_path / "run")
    stored = riskcert.load(tmp_path / "run")
    assert stored.decision.equals(result.decision)
    assert stored.replay(pd.DataFrame.max, excess, frame) == result.certificate.claim()
    with pytest.raises(CertificateError):
        stored.replay(pd.DataFrame.max, excess, frame * 1.01)
    said = cli("verify", tmp_path / "run")
    assert (said.status, "this decision breaks a new scenario" in said.out) == (0, True)
    page = (tmp_path / "run" / "report.html").read_text().partition("<body>")[2]
    assert not re.search(r"\b(error|rows?|model|misclassified)\b", re.sub("<[^>]*>", " ", page))


@pytest.mark.parametrize("changes", [{"bound": "exact"}, {"pilot": 0.0}])
def test_an_edited_request_does_not_verify(changes):
    document = certify_decision(largest, excess, DEMAND).certificate.to_dict()
    document["provenance"]["request"] |= changes
    with pytest.raises(CertificateError):
        Certificate.from_json(json.dumps(document)).verify()


def test_the_plan_is_the_fewest_scenarios_that_do(cli):
    plan = plan_decision(0.01, 20)
    assert binom.cdf(19, plan.scenarios, 0.01) <= 0.05 < binom.cdf(19, plan.scenarios - 1, 0.01)
    enough, fewer = (bounds.preferent(plan.assume_exact - less, 20, 0.05) for less in (0, 1))
    assert enough <= 0.01 < fewer
    assert (
        f"{plan.scenarios:,} scenarios" in cli("plan", "--bound", "0.01", "--variables", "20").out
    )
    assert cli("plan", "--variables", "20").status == 2
