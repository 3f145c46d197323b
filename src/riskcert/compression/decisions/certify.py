"""From a solver and sampled scenarios to a decision with a certificate."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from riskcert._util.arguments import whole_number
from riskcert._util.progress import status_line
from riskcert._util.streams import own_generator
from riskcert.certificate import Certificate, CertificateError, Claim
from riskcert.certificate.records import DecisionRecord, RowRoles, SampleRecord
from riskcert.certificate.requests import DecisionRequest
from riskcert.certificate.shares import delta_per_attempt
from riskcert.certificate.theorems.decisions import ANY_SOLVER, SUPPORT
from riskcert.compression.decisions.planning import PILOT
from riskcert.compression.decisions.problem import REPEATED, Problem, Solution, Solve, Violation
from riskcert.compression.decisions.routes import solve_by_picks, solve_with_support
from riskcert.compression.decisions.scenarios import Positions
from riskcert.compression.pick_to_learn import Pace

_SHUFFLE_STREAM = 0xDEC1DE
# Soft constraints can keep thousands of scenarios, so late rounds add this share of those kept.
_GROWTH = 0.02


@dataclass(frozen=True, eq=False)
class CertifiedDecision:
    """A decision, and a bound on the chance that it breaks a new scenario.

    Attributes
    ----------
    kept
        The positions, among the scenarios as they were given, of those that the bound pays for.
    solved_on
        The positions of all that ``solve`` got for this decision, pilot scenarios included, in
        the order in which it got them.
    """

    decision: Any
    kept: Positions
    solved_on: Positions
    certificate: Certificate

    def replay(self, solve: Solve, violation: Violation, scenarios: Any) -> Claim:
        """Run it all again, and raise CertificateError if the decision or its evidence differs."""
        self.certificate.verify()
        record, stated = self.certificate.record_as(DecisionRecord), self.certificate.claim()
        problem = Problem(solve, violation, scenarios)
        if problem.count != record.sample.rows:
            raise CertificateError(
                f"The certificate is for {record.sample.rows:,} scenarios, not {problem.count:,}."
            )
        solution, roles, evidence = _run(problem, record.request, progress=False)
        if (roles, evidence) != (record.rows, stated.evidence):
            raise CertificateError("A new run keeps or breaks other scenarios than are recorded.")
        if not solution.matches(problem.judge(self.solved_on, self.decision), REPEATED):
            raise CertificateError("A new run gives another decision than the certified one.")
        return stated


def certify_decision(
    solve: Solve,
    violation: Violation,
    scenarios: Any,
    delta: float = 0.05,
    tolerance: float = 1e-6,
    *,
    pilot: float = PILOT,
    rounds: int = 1000,
    picks: int = 1,
    assume_exact: bool = False,
    random_state: int = 0,
    attempts: int = 1,
    progress: bool | None = None,
) -> CertifiedDecision:
    """Solve a problem on sampled scenarios, and bound how often the decision breaks a new one.

    With probability at least ``1 - delta`` over independent scenarios, the chance that a new
    one's violation exceeds ``tolerance`` is at most ``certificate.upper``. That holds for any
    deterministic solver, convex or not, with hard or soft constraints.

    Parameters
    ----------
    solve
        Takes some of the scenarios and returns a decision, or None if there is none.
    violation
        Takes a decision and some scenarios, and gives a number for each: positive if it is broken.
    scenarios
        An array or frame with a row for each scenario, or a list. The functions get the same kind.
    pilot
        The share of the scenarios that join every solve for free, and do not certify.
    rounds, picks
        The cap on solves after the first, and how many scenarios each adds at least. Scenarios
        that are still broken at the cap count against the bound.
    assume_exact
        Take the textbook route: solve on all scenarios, with no pilot, and count those that
        support the optimum. It is true only if the objective reads no scenario, each is a hard
        constraint, and every subset of them has a unique optimum that is found exactly.
    random_state
        Seeds the one shuffle of the scenarios.
    attempts
        How many runs to pay for, so that the best of them may be kept.
    progress
        Whether to show progress on standard error. By default, only on a terminal.

    Examples
    --------
    >>> demand = np.random.default_rng(0).gamma(9, size=1000)
    >>> stock = certify_decision(np.max, lambda level, days: days - level, demand)
    >>> stock.certificate.upper < 0.01
    True
    """
    own_delta = delta_per_attempt(delta, attempts)
    if not (isinstance(tolerance, Real) and 0 <= float(tolerance) < math.inf):
        raise ValueError(f"tolerance must be a finite number of at least 0, got {tolerance!r}.")
    if not (isinstance(pilot, Real) and 0 <= float(pilot) < 1):
        raise ValueError(f"pilot is a share of the scenarios, from 0 to below 1; got {pilot!r}.")
    request = DecisionRequest(
        bound="exact" if assume_exact else "any_solver",
        tolerance=float(tolerance),
        pilot=0.0 if assume_exact else float(pilot),
        rounds=whole_number(rounds, "rounds", 0),
        picks=whole_number(picks, "picks", 1),
        seed=whole_number(random_state, "random_state", 0),
    )
    problem = Problem(solve, violation, scenarios)
    solution, roles, evidence = _run(problem, request, progress)
    theorem = SUPPORT if assume_exact else ANY_SOLVER
    claim = Claim.prove("error", theorem.name, evidence, delta=own_delta)
    sample = SampleRecord(rows=problem.count, groups=None)
    record = DecisionRecord(request=request, sample=sample, rows=roles)
    certificate = Certificate.issue("decision", own_delta, [claim], (), record)
    kept = np.array(roles.kept, dtype=np.intp)
    return CertifiedDecision(
        solution.decision, kept, solution.solved_on, certificate.as_one_of(attempts, delta)
    )


def _run(
    problem: Problem, request: DecisionRequest, progress: bool | None
) -> tuple[Solution, RowRoles, dict[str, int]]:
    order = own_generator(request.seed, _SHUFFLE_STREAM).permutation(problem.count)
    pilot, certifying = np.split(order, [math.ceil(request.pilot * problem.count)])
    pace, tolerance = Pace(request.rounds, request.picks, _GROWTH), request.tolerance
    evidence = {"n": len(certifying)}
    with status_line("Certifying a decision", progress) as report:
        if request.bound == "exact":
            kept, solution = solve_with_support(problem, order, tolerance, pace, report)
        else:
            kept, solution = solve_by_picks(problem, pilot, certifying, tolerance, pace, report)
            others = solution.violations[np.setdiff1d(certifying, kept)]
            evidence["errors"] = int(np.count_nonzero(others > tolerance))
        problem.check_final(solution)
    roles = RowRoles(training=sorted(pilot.tolist()), kept=sorted(kept.tolist()))
    return solution, roles, evidence | {"kept": len(kept)}
