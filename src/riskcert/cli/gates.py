"""``--require``: turn a certificate into a pass or a failure."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from riskcert.certificate import Certificate
from riskcert.certificate.metrics import METRICS
from riskcert.report.numbers import percent_down, percent_up

_METRIC_OF_CLAIM = {"per_class": "class_error"}


@dataclass(frozen=True)
class Gate:
    """A loss that must be at most ``limit``, or a rate that must be at least ``limit``."""

    metric: str
    limit: float

    def shortfall(self, certificate: Certificate) -> str | None:
        """Say how the gate is missed. Of several models, the best one must pass."""
        kind = METRICS[self.metric]
        best = certificate.overall
        per_class = self.metric == "class_error"
        candidates = list(certificate.singles)
        for family in certificate.families:
            if per_class and family.metric == self.metric:
                # An audit also lists classes that were only predicted. Those have no rows.
                candidates += map(family.claim_at, family.n.nonzero()[0].tolist())
        claims = [
            claim
            for claim in candidates
            if claim.metric == self.metric
            and len(claim.slice) == per_class
            and (best is None or claim.model == best.model)
        ]
        if kind.is_rate:
            proven = min((claim.lower for claim in claims), default=0.0)
            met, shown = proven >= self.limit, f"at least {percent_down(proven)}"
        else:
            proven = max((claim.upper for claim in claims), default=1.0)
            met, shown = proven <= self.limit, f"at most {percent_up(proven)}"
        if met:
            return None
        return f"Requirement missed: the {kind.title} is {shown}, and {self.limit} was required."


def parse_gates(required: Iterable[str] | None, claims: Sequence[str]) -> list[Gate]:
    """Read the gates before any work is done, so that a mistake in one costs nothing."""
    gates = []
    for text in required or ():
        name, _, number = text.rpartition("=")
        name = name or "error"
        try:
            limit = float(number)
        except ValueError:
            limit = -1.0
        if not 0 <= limit <= 1:
            raise ValueError(
                f"--require takes a number from 0 to 1, as in 0.1 or sensitivity=0.9; got {text!r}."
            )
        if name not in claims:
            raise ValueError(
                f"--require {text} needs a claim on {name}, but this run claims only "
                f"{', '.join(claims)}. Add it with --claim."
            )
        gates.append(Gate(_METRIC_OF_CLAIM.get(name, name), limit))
    return gates
