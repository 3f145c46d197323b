"""The stretches of a stream that a monitor bounds, and the share of delta that each one has.

A bound starts afresh every `SPACING` rows, and restart j has the share 1 / ((j + 1)(j + 2)); the
one at row 0 bounds the whole stream. Old restarts are thinned, so that their number grows with
the logarithm of the rows. Stored states rely on this schedule: a change needs a new format.
"""

from fractions import Fraction
from typing import Any

from msgspec import Struct

from riskcert import bounds
from riskcert.certificate import Claim
from riskcert.certificate.metrics import Side

SPACING = 32
_LIFE_IN_GAPS = 8

# Losses are summed in whole steps, rounded up. Such sums are exact, so they do not depend on how
# the rows were batched, and a difference of two loses no digits.
STEPS_PER_LOSS = 2**46


class Window(Struct, frozen=True, rename={"steps": "units"}):
    """Rows ``start + 1`` to ``end``, whose losses sum to ``steps / STEPS_PER_LOSS``."""

    start: int
    end: int
    steps: int

    @property
    def rows(self) -> int:
        return self.end - self.start

    def claim(self, metric: str, delta: float, part: Fraction, side: Side) -> Claim:
        """Bound the mean risk of these rows. Each side has half the restart's share of ``part``."""
        restart = self.start // SPACING
        share = part / ((restart + 1) * (restart + 2) * (1 if side == "both" else 2))
        evidence = {
            "total": self.steps / STEPS_PER_LOSS,
            "n": self.rows,
            "etas": bounds.DEFAULT_ETAS,
            "start": self.start,
        }
        return Claim.prove(
            metric, "martingale-mixture/1", evidence, delta=delta, share=share, side=side
        )


def expiry(start: Any) -> Any:
    """The last row of the restart at ``start`` > 0: the rounder its number, the longer it lives."""
    return start + _LIFE_IN_GAPS * (start & -start)


def live_starts(n: int) -> list[int]:
    """The restarts that go on after n rows, oldest first."""
    starts = {0}
    gap = SPACING
    while gap <= n:
        latest = n - n % gap
        starts.update(range(latest, max(n - _LIFE_IN_GAPS * gap, 0), -gap))
        gap *= 2
    return sorted(starts)
