"""Close in on a dimension from both sides, in steps of work that can be cut short."""

import math
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from numbers import Real
from typing import Generic, TypeVar

from numba.core.event import TimingListener, install_listener

from riskcert._util.progress import track

Step = TypeVar("Step")
Witness = TypeVar("Witness")
# Yields between steps of work, and returns a witness, or None if there can be none.
Attempt = Generator[None, None, Witness | None]

STEP_WORK = 2**22
# The search just above the lower end settles the value; the other only improves a timeout.
_STEPS_BELOW = 7


@dataclass(frozen=True)
class Dimension(Generic[Witness]):
    """Proven bounds on a dimension: equal, unless the search was cut short.

    Attributes
    ----------
    witness
        Proves the lower end. It is None for the empty class, whose dimensions are -1, and for an
        infinite class, whose dimensions are known by proof.
    """

    lower: float
    upper: float
    witness: Witness | None

    @property
    def exact(self) -> bool:
        """Whether the two ends meet."""
        return self.lower == self.upper

    @property
    def value(self) -> float:
        """The dimension itself; raises ValueError rather than pass a bound off for it."""
        if not self.exact:
            raise ValueError(
                f"The search was cut short at {self}; use .lower and .upper, or allow more time."
            )
        return self.lower

    def __str__(self) -> str:
        if self.exact:
            return "infinite" if self.lower == math.inf else str(self.lower)
        return f"{self.lower} to {self.upper}"


def deadline_after(time_limit: float | None) -> float:
    """The reading of the monotonic clock at which to stop."""
    if time_limit is None:
        return math.inf
    if not isinstance(time_limit, Real) or not time_limit >= 0:
        raise ValueError(f"The time limit must be 0 or more seconds, got {time_limit!r}.")
    return time.monotonic() + time_limit


@contextmanager
def time_left(deadline: float) -> Iterator[Callable[[], float]]:
    """A function that gives the seconds until the deadline, or 0 once it has passed.

    Compiling a kernel on its first use does not count, or a first run would get no time at all.
    """
    compiling = TimingListener()
    with install_listener("numba:compiler_lock", compiling):
        yield lambda: max(
            0.0, deadline + (compiling.duration if compiling.done else 0) - time.monotonic()
        )


def last_step(steps: Iterator[Step], before: Step, deadline: float, name: str) -> Step:
    """Take steps until they run out, or time or memory does, or Ctrl-C is pressed."""
    latest = before
    with suppress(KeyboardInterrupt, MemoryError), time_left(deadline) as seconds:
        for step in track(steps, f"{name} (Ctrl-C gives bounds)"):
            latest = step
            if not seconds():
                break
    return latest


def improvements(
    known: Dimension[Witness], attempt: Callable[[int], Attempt[Witness]], patience: int = 0
) -> Iterator[Dimension[Witness]]:
    """The bounds before the first step of work, and after each one.

    In a large class even an easy size takes many steps, so the sizes are first bisected, for as
    long as each is settled within ``patience`` steps.
    """
    yield known
    while patience and known.upper - known.lower > 1:
        size = int(known.lower + known.upper + 1) // 2
        before, run = known, attempt(size)
        for _ in range(patience):
            known = _advance(known, size, run)
            yield known
            if known is not before:
                break
        else:
            patience = 0
        del run
    # Most sizes are easy, one way or the other: give each one step, from the top down.
    size = int(known.upper)
    while size > known.lower:
        known = _advance(known, size, attempt(size))
        yield known
        size -= 1
    running: dict[int, Attempt[Witness]] = {}
    turn = 0
    while not known.exact:
        turn += 1
        size = int(known.lower + 1 if turn % (_STEPS_BELOW + 1) else known.upper)
        running = {at: run for at, run in running.items() if known.lower < at <= known.upper}
        if size not in running:
            running[size] = attempt(size)
        known = _advance(known, size, running[size])
        yield known


def _advance(known: Dimension[Witness], size: int, run: Attempt[Witness]) -> Dimension[Witness]:
    try:
        next(run)
    except StopIteration as end:
        if end.value is None:
            return replace(known, upper=size - 1)
        return replace(known, lower=size, witness=end.value)
    return known
