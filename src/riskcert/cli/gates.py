"""``--require`` and ``--require-any``: turn a certificate into a pass or a failure."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from riskcert.certificate import Certificate
from riskcert.certificate.metrics import METRICS, metric_of_claim
from riskcert.report.text.numbers import percent_down, percent_up
from riskcert.report.text.phrases import first_few


class Verdict(NamedTuple):
    """Whether a gate is passed, and what the user must be told about it."""

    passed: bool
    message: str | None = None


@dataclass(frozen=True)
class Gate:
    """Every model's loss must be at most ``limit``, or its rate at least ``limit``."""

    metric: str
    limit: float

    def judge(self, certificate: Certificate) -> Verdict:
        if misses := list(self.misses(certificate).values()):
            required = f"{self.limit} was required"
            return Verdict(False, f"Requirement missed: {first_few(misses)}, and {required}.")
        return Verdict(True)

    def misses(self, certificate: Certificate) -> dict[str | None, str]:
        """For each model that does not pass, what is proved of it instead."""
        kind, misses = METRICS[self.metric], {}
        bounds = self._bounds(certificate)
        for model in certificate.models or [None]:
            if kind.is_rate:
                proven = min(bounds[model], default=0.0)
                met, shown = proven >= self.limit, f"at least {percent_down(proven)}"
            else:
                proven = max(bounds[model], default=1.0)
                met, shown = proven <= self.limit, f"at most {percent_up(proven)}"
            if not met:
                owner = "" if model is None else f" of {model!r}"
                misses[model] = f"the {kind.title}{owner} is {shown}"
        return misses

    def _bounds(self, certificate: Certificate) -> defaultdict[str | None, list[float]]:
        metric, bounds = METRICS[self.metric], defaultdict(list)
        for claim in certificate.claims.select(self.metric, slice=None if metric.per_class else {}):
            # An audit also lists classes that were only predicted, and a threshold has a band.
            if (claim.n or not claim.slice or claim.model is None) and claim.side != "both":
                bounds[claim.model].append(getattr(claim, metric.guarded_side))
        return bounds


@dataclass(frozen=True)
class AnyModel:
    """One and the same model must pass all of these gates."""

    gates: Sequence[Gate]

    def judge(self, certificate: Certificate) -> Verdict:
        misses = [(gate, gate.misses(certificate)) for gate in self.gates]
        models = certificate.models
        if passed := [m for m in models if not any(m in missed for _, missed in misses)]:
            return Verdict(True, f"--require-any is met by {first_few(list(map(repr, passed)))}.")
        reasons = [
            f"{first_few(list(missed.values()))}, and {gate.limit} was required"
            for gate, missed in misses
            if missed
        ]
        return Verdict(False, f"No model meets all of --require-any: {'; '.join(reasons)}.")


def parse_gates(
    required: Iterable[str] | None, claims: Sequence[str], any_of: Iterable[str] | None = ()
) -> list[Gate | AnyModel]:
    """Read the gates before any work is done, so that a mistake in one costs nothing."""
    gates: list[Gate | AnyModel] = [_gate("--require", text, claims) for text in required or ()]
    if together := [_gate("--require-any", text, claims) for text in any_of or ()]:
        gates.append(AnyModel(together))
    return gates


def _gate(option: str, text: str, claims: Sequence[str]) -> Gate:
    name, _, number = text.rpartition("=")
    name = name or "error"
    try:
        limit = float(number)
    except ValueError:
        limit = -1.0
    if not 0 <= limit <= 1:
        raise ValueError(
            f"{option} takes a number from 0 to 1, as in 0.1 or sensitivity=0.9; got {text!r}."
        )
    if name not in claims:
        raise ValueError(
            f"{option} {text} needs a claim on {name}, but this run claims only "
            f"{', '.join(claims)}. Add it with --claim."
        )
    return Gate(metric_of_claim(name), limit)
