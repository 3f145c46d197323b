"""A user's solver and measure of violation, with the checks that can refuse them.

No check proves anything by passing.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskcert._util.estimator_parts import refers_to
from riskcert.compression.decisions.scenarios import Positions, Scenarios

Solve = Callable[[Any], Any]
Violation = Callable[[Any, Any], Any]

REPEATED = 1e-9
"""The relative difference up to which two solves count as one."""
# Single precision rounds a sum differently in different batches.
_BATCH_ROUNDING = 1e-4
_PROBED = 8
_NO_OPTIMUM = (
    "If the problem is unbounded on so few scenarios, give every variable bounds. If it is "
    "infeasible, loosen the constraints, or let the solver pay to break them."
)


@dataclass(frozen=True, eq=False)
class Solution:
    """The decision that the scenarios ``solved_on`` give, and its violation of every scenario."""

    solved_on: Positions
    decision: Any
    violations: NDArray[np.float64]

    def matches(self, other: "Solution", precision: float) -> bool:
        return _close(self.violations, other.violations, precision) and _close(
            _numbers(self.decision), _numbers(other.decision), precision
        )


class Problem:
    def __init__(self, solve: Solve, violation: Violation, scenarios: Any) -> None:
        if not (callable(solve) and callable(violation)):
            raise ValueError(
                "Pass two functions and then the scenarios: solve(scenarios) gives a decision, and "
                "violation(decision, scenarios) a number for each scenario."
            )
        self._solve, self._violation = solve, violation
        self._holds_scenarios = refers_to(solve, scenarios)
        self._scenarios = Scenarios(scenarios)
        self.count = self._scenarios.count

    def solve(self, positions: Positions) -> Solution:
        return self.judge(positions, self._decide(positions))

    def judge(self, positions: Positions, decision: Any) -> Solution:
        return Solution(positions, decision, self._violations(decision, np.arange(self.count)))

    def check_repeats(self, solution: Solution) -> None:
        if not self.solve(solution.solved_on).matches(solution, REPEATED):
            raise ValueError(
                f"solve gave two different decisions for the same {len(solution.solved_on):,} "
                "scenarios, and the bound needs a deterministic solver. Fix its seed, use one "
                "thread and no time limit, and carry nothing over from call to call, such as a "
                "warm start or constraints. violation must be deterministic too."
            )

    def check_final(self, solution: Solution) -> None:
        """Refuse an unbounded decision, and violations that depend on other scenarios."""
        if np.isinf(_numbers(solution.decision)).any():
            raise ValueError(f"The decision holds an infinite number. {_NO_OPTIMUM}")
        ranked = np.argsort(solution.violations, kind="stable")
        probed = ranked[np.linspace(0, self.count - 1, _PROBED).astype(np.intp)]
        alone = [self._violations(solution.decision, one) for one in probed[:, None]]
        if not _close(np.concatenate(alone), solution.violations[probed], _BATCH_ROUNDING):
            raise ValueError(
                "A scenario's violation changes with the other scenarios passed along, so no bound "
                "applies. Give each its own number, in the order given, with no mean, quantile or "
                "scale of them all."
            )

    def check_reads_argument(self, solution: Solution) -> None:
        """Refuse a solver that takes all the scenarios from a variable, and so breaks none."""
        if not self._holds_scenarios:
            return
        ignores_them = False
        with suppress(ValueError):
            ignores_them = self.solve(solution.solved_on[:0]).matches(solution, REPEATED)
        if ignores_them:
            raise ValueError(
                "solve refers to the variable that holds all the scenarios, and gives the same "
                "decision when it is handed none. It must use its argument alone."
            )

    def _decide(self, positions: Positions) -> Any:
        on = f"on {len(positions):,} scenarios"
        try:
            decision = self._solve(self._scenarios.take(positions))
        except Exception as error:  # Solvers raise all kinds.
            raise ValueError(f"solve failed {on} with {error!r}. {_NO_OPTIMUM}") from error
        if decision is None or not getattr(decision, "success", True):
            said = getattr(decision, "message", "it returned None")
            raise ValueError(f"solve found no decision {on} ({said}). {_NO_OPTIMUM}")
        if np.isnan(_numbers(decision)).any():
            raise ValueError(f"solve returned a decision with a NaN {on}. {_NO_OPTIMUM}")
        try:
            # A solver may write its next answer into the same object.
            return deepcopy(decision)
        except TypeError as error:
            raise ValueError(
                f"The decision cannot be copied ({error}). Return its values, not the solver."
            ) from error

    def _violations(self, decision: Any, positions: Positions) -> NDArray[np.float64]:
        try:
            answer = self._violation(deepcopy(decision), self._scenarios.take(positions))
            values = np.ma.filled(np.ma.array(answer, dtype=np.float64, copy=True), np.nan)
        except Exception as error:
            raise ValueError(
                f"violation failed on {len(positions):,} scenarios with {error!r}. It gets a "
                "decision and any number of scenarios, and gives a number for each. Check too "
                "that solve returns None or raises if the problem is infeasible or unbounded."
            ) from error
        if values.size != len(positions) or values.squeeze().ndim > 1:
            raise ValueError(
                f"violation must give one number for each of the {len(positions):,} scenarios, "
                f"but gave the shape {values.shape}. Of several constraints, give each scenario's "
                "largest violation."
            )
        if (missing := positions[np.isnan(values.ravel())]).size:
            raise ValueError(
                f"violation gave NaN for the scenario at position {missing[0]} ({missing.size:,} "
                "in all). Fill in what it lacks, or give infinity to count it as broken."
            )
        return np.asarray(values).ravel()


def _numbers(decision: Any) -> NDArray[np.float64]:
    """The numbers in a decision made of arrays and containers. Other objects show none."""
    return np.concatenate([np.empty(0), *_arrays(decision)])


def _arrays(value: Any) -> Iterator[NDArray[np.float64]]:
    if hasattr(value, "success"):
        yield from _arrays(getattr(value, "x", None))
    elif isinstance(value, Mapping | list | tuple):
        for part in value.values() if isinstance(value, Mapping) else value:
            yield from _arrays(part)
    elif isinstance(value, Number) or hasattr(value, "__array__"):
        array = np.asarray(value)
        if array.dtype.kind in "biuf":
            yield array.astype(np.float64).ravel()


def _close(first: NDArray[np.float64], second: NDArray[np.float64], precision: float) -> bool:
    scale = np.abs(first[np.isfinite(first)]).max(initial=0.0)
    return first.shape == second.shape and np.allclose(first, second, precision, precision * scale)
