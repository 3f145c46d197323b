"""Two ways to a decision and the scenarios that it rests on."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from riskcert.compression.decisions.problem import REPEATED, Problem, Solution
from riskcert.compression.decisions.scenarios import Positions
from riskcert.compression.pick_to_learn import CORRECT, Pace, pick_to_learn

Report = Callable[[str], None]

# A scenario that earlier decisions nearly broke too is likelier to bind in the end, so fewer picks
# are wasted. Its score is the sum of its violations, fading by this factor a round, and this many
# times the present one.
_MEMORY, _PRESENT = 0.8, 2
# The loop rounds small scores to a fixed grid. Magnified, they keep their order in any units.
_MAGNIFIED, _LARGEST = 1e30, 1e200
# How near a numerical solver must come to the optimum of all the scenarios, from their support.
_SAME_OPTIMUM = 1e-6
_NOT_EXACT = "assume_exact=True does not fit this problem: leave it out."


def solve_by_picks(
    problem: Problem,
    pilot: Positions,
    certifying: Positions,
    tolerance: float,
    pace: Pace,
    report: Report,
) -> tuple[Positions, Solution]:
    """Pick-to-Learn: keep adding the worst broken scenario to those that are solved on."""
    remembered = np.zeros(len(certifying))

    def faults(solution: Solution, outside: Positions) -> NDArray[np.float64]:
        violations = solution.violations[certifying[outside]]
        broken = violations > tolerance
        report(f"{len(certifying) - len(outside):,} kept, {broken.sum():,} others broken")
        finite = np.clip(violations, -_LARGEST, _LARGEST)
        remembered[outside] = finite + _MEMORY * remembered[outside]
        return np.where(broken, (_PRESENT * finite + remembered[outside]) * _MAGNIFIED, CORRECT)

    def resolve(picked: Positions) -> Solution:
        return problem.solve(np.concatenate([pilot, certifying[picked]]))

    report(f"solving on {len(pilot):,} pilot scenarios")
    first = problem.solve(pilot)
    problem.check_repeats(first)
    picked, last = pick_to_learn(first, resolve, faults, len(certifying), pace)
    if picked.size:
        # The first once more, to show a solver that remembers scenarios of earlier calls.
        problem.check_repeats(first)
        problem.check_repeats(last)
    if last.matches(first, REPEATED):
        problem.check_reads_argument(last)
    return certifying[picked], last


def solve_with_support(
    problem: Problem, order: Positions, tolerance: float, pace: Pace, report: Report
) -> tuple[Positions, Solution]:
    """Solve on all the scenarios, and find few that alone give the same decision."""
    report(f"solving on all {len(order):,} scenarios")
    whole = problem.solve(order)
    if broken := np.count_nonzero(whole.violations > tolerance):
        raise ValueError(
            f"The decision breaks {broken:,} of the scenarios that it was solved on, so they are "
            f"not hard constraints, or the solver is less exact than the tolerance. {_NOT_EXACT}"
        )
    problem.check_reads_argument(whole)
    # Among equal scores the loop picks the earliest: here, the closest to being broken.
    start, others = np.split(order[np.argsort(-whole.violations[order], kind="stable")], [1])
    slack = np.maximum(whole.violations, 0) + min(tolerance, REPEATED)

    def faults(solution: Solution, outside: Positions) -> NDArray[np.float64]:
        report(f"{len(order) - len(outside):,} support scenarios found")
        return np.where((solution.violations > slack)[others[outside]], 0.0, CORRECT)

    def resolve(picked: Positions) -> Solution:
        return problem.solve(np.concatenate([start, others[picked]]))

    least = pick_to_learn(problem.solve(start), resolve, faults, len(others), pace)[1]
    if not least.matches(whole, _SAME_OPTIMUM):
        raise ValueError(
            f"The {len(least.solved_on):,} scenarios that bind give another decision than all of "
            "them do. The optimum is not unique or not exact, the objective reads the scenarios, "
            f"or rounds is too low. {_NOT_EXACT}"
        )
    for position in least.solved_on:
        report(f"thinning out {len(least.solved_on):,} support scenarios")
        rest = least.solved_on[least.solved_on != position]
        if rest.size and (without := problem.solve(rest)).matches(whole, REPEATED):
            least = without
    problem.check_repeats(whole)
    return least.solved_on, whole
