"""``--require`` and ``--require-any``: turn a certificate into a pass or a failure."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TextIO

from riskcert.certificate import Certificate
from riskcert.certificate.metrics import METRICS, metric_of_claim
from riskcert.cli.terminal import complain, say
from riskcert.report.text.numbers import percent_down, percent_up
from riskcert.report.text.phrases import first_few


@dataclass(frozen=True)
class Gate:
    """Every model's loss must be at most ``limit``, or its rate at least ``limit``."""

    metric: str
    limit: float

    def misses(self, certificate: Certificate) -> dict[str | None, str]:
        """For each model that does not pass, what is proved of it instead."""
        kind, misses, bounds = METRICS[self.metric], {}, defaultdict(list)
        for claim in certificate.select(self.metric, slice=None if kind.per_class else {}):
            # An audit also lists classes that were only predicted, and a threshold has a band.
            if (claim.n or not claim.slice or claim.model is None) and claim.side != "both":
                bounds[claim.model].append(getattr(claim, kind.guarded_side))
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


def gates_pass(
    certificate: Certificate, gates: Iterable[Gate], any_of: Sequence[Gate], file: TextIO | None
) -> bool:
    """Tell whether every model passes `gates` and one model all of `any_of`, and say why not."""
    faults = [f"Requirement missed: {why}." for why in _reasons(certificate, gates)]
    failing = {model for gate in any_of for model in gate.misses(certificate)}
    passing = [repr(model) for model in certificate.models if model not in failing]
    if any_of and not passing:
        reasons = "; ".join(_reasons(certificate, any_of))
        faults.append(f"No model meets all of --require-any: {reasons}.")
    for fault in faults:
        complain(fault)
    if any_of and passing:
        say(f"--require-any is met by {first_few(passing)}.", file=file)
    return not faults


def _reasons(certificate: Certificate, gates: Iterable[Gate]) -> list[str]:
    return [
        f"{first_few(list(misses.values()))}, and {gate.limit} was required"
        for gate in gates
        if (misses := gate.misses(certificate))
    ]


def parse_gates(
    texts: Iterable[str] | None, claims: Sequence[str], option: str = "--require"
) -> list[Gate]:
    """Read the gates before any work is done, so that a mistake in one costs nothing."""
    return [_gate(option, text, claims) for text in texts or ()]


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
