"""``--require``, ``--require-any`` and ``--margin``: whether a certificate passes."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, ROUND_FLOOR
from typing import TextIO

from riskcert.certificate import Certificate, Claim
from riskcert.certificate.metrics import ERROR, MAE, METRICS, asked_metrics, metric_of_claim
from riskcert.certificate.numeric import in_full
from riskcert.certificate.records import AuditRecord
from riskcert.certificate.requests import AuditRequest
from riskcert.cli.terminal import complain, say
from riskcert.report.text.comparison import ComparisonText
from riskcert.report.text.phrases import first_few, slice_name, why_no_difference
from riskcert.report.units import Units, ratio
from riskcert.report.verdicts import check_margin, check_one_unit, recorded_margin

# The name by which a gate asks for a mean score, which a certificate holds as an error.
_SCORE = "score"


@dataclass(frozen=True)
class Gate:
    """Every model's loss must be at most ``limit``, or its rate or score at least that.

    ``named`` is what the user wrote before the limit, if anything.
    """

    metric: str
    limit: float
    named: str = ""

    def misses(self, certificate: Certificate) -> dict[str | None, str]:
        """For each model that does not pass, what is proved of it instead."""
        if METRICS[self.metric].gap_in:
            return self._gaps_too_large(certificate)
        for claim in certificate.select(MAE.name, slice={}) if self.metric == MAE.name else ():
            if self.limit >= (cap := claim.evidence["cap"]):
                reason = (
                    f"errors are capped at {in_full(cap)}, so any model would pass (raise --cap)"
                )
                return dict.fromkeys(certificate.models or [None], reason)
        kind, misses, bounds = METRICS[self.metric], {}, defaultdict(list)
        units = self._units(certificate).for_metric(self.metric)
        written = units
        figure = ratio if kind.is_ratio else None
        rises, (least, most) = units.higher_is_better(self.metric), units.limits
        for claim in certificate.select(self.metric, slice=None if kind.per_class else {}):
            # An audit also lists classes that were only predicted, and a threshold has a band.
            is_band = claim.side == "both" and "threshold" in claim.evidence
            if (claim.n or not claim.slice or claim.model is None) and not is_band:
                proved, written = units.convert(claim), units.for_claim(claim)
                bounds[claim.model].append(proved.lower if rises else proved.upper)
        for model in certificate.models or [None]:
            if rises:
                proven = min(bounds[model], default=least)
                met, shown = (
                    proven >= self.limit,
                    f"at least {(figure or written.number)(proven, ROUND_FLOOR)}",
                )
            else:
                proven = max(bounds[model], default=most)
                met, shown = (
                    proven <= self.limit,
                    f"at most {(figure or written.number)(proven, ROUND_CEILING)}",
                )
            if not met:
                owner = "" if model is None else f" of {model!r}"
                misses[model] = f"the {units.title(self.metric)}{owner} is {shown}"
        return misses

    def _units(self, certificate: Certificate) -> Units:
        units = Units.of_limits(certificate)
        if self.named == ERROR.name and units.is_score:
            raise ValueError(
                f"This audit speaks of the {units.measure}, where higher is better, so it has no "
                f"gate error={self.limit:g}. Give the least {units.measure}, as a number alone."
            )
        if self.named != _SCORE:
            return units
        if not _was_given_scores(certificate):
            raise ValueError(
                f"score={self.limit:g} is for an audit of --correct. Here lower is better, so give "
                f"the greatest {units.measure}, as a number alone."
            )
        return Units("correct", units.range)

    def doubt(self, certificate: Certificate) -> str | None:
        """What to say of a bare limit that is met as an error, but would be missed as a score."""
        if self.named or not _was_given_scores(certificate):
            return None
        if (
            replace(self, named=_SCORE).misses(certificate).keys()
            <= self.misses(certificate).keys()
        ):
            return None
        return (
            f"An error of at most {self.limit:g} is proved, but no mean score of at least "
            f"{self.limit:g}. Say which is required: score={self.limit:g} or error={self.limit:g}."
        )

    def _gaps_too_large(self, certificate: Certificate) -> dict[str | None, str]:
        """Every gap must lie within the limit either way, and a ratio within it and its inverse."""
        kind, units, misses = METRICS[self.metric], Units.of_limits(certificate), {}
        claims = certificate.select(self.metric)
        sliced = (f.slicing for f in certificate.families if not METRICS[f.metric].per_class)
        slicing = next(filter(None, sliced), None)
        columns = zip(slicing.columns, slicing.levels, strict=True) if slicing else ()
        covered = {column for claim in claims for column in claim.slice}
        lacking = [name for name, levels in columns if levels[1:] and name not in covered]
        if lacking or not claims:
            where = f" for {first_few(list(map(repr, lacking)))}" if lacking else ""
            return dict.fromkeys(certificate.models, f"no {kind.title} is bounded{where}")

        def excess(claim: Claim) -> float:
            lower, _, upper, _ = units.convert(claim)
            if kind.is_ratio:
                return self.limit - min(lower, 1 / upper)
            return max(-lower, upper) - self.limit

        for claim in sorted((claim for claim in claims if excess(claim) > 0), key=excess):
            misses[claim.model] = (
                f"the {kind.title} of {claim.model!r} where {slice_name(claim.slice)} is "
                f"{units.bound(claim)}"
            )
        return misses


def _was_given_scores(certificate: Certificate) -> bool:
    return isinstance(record := certificate.record, AuditRecord) and bool(record.request.correct)


def gates_pass(
    certificate: Certificate, gates: Sequence[Gate], any_of: Sequence[Gate], file: TextIO | None
) -> bool:
    """Tell whether every model passes `gates` and one model all of `any_of`, and say why not."""
    for doubt in filter(None, (gate.doubt(certificate) for gate in (*gates, *any_of))):
        # The summary of right and wrong marks speaks of the error, as the gate does.
        if Units.of(certificate).is_score:
            raise ValueError(doubt)
        complain(doubt)
    faults = [f"Requirement missed: {why}." for why in _reasons(certificate, gates)]
    failing = {model for gate in any_of for model in gate.misses(certificate)}
    passing = [repr(model) for model in certificate.models if model not in failing]
    if any_of and not passing:
        reasons = "; ".join(_reasons(certificate, any_of))
        faults.append(f"No model meets all of --require-any: {reasons}.")
    if recorded_margin(certificate) is not None:
        text = ComparisonText(certificate)
        if text.found.passed:
            say(str(text.gate()), file=file)
        else:
            faults.append(str(text.gate()))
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


def check_margin_gate(request: AuditRequest) -> None:
    """Refuse, before any work is done, a ``--margin`` that could decide nothing."""
    if request.margin is None:
        return
    if request.baseline is None:
        raise ValueError("--margin needs --baseline NAME, the model to compare the others with.")
    check_one_unit(request.margin, request.measures)
    check_margin(request.margin, Units(range=(0, request.cap) if request.cap else request.range))
    for metric in () if request.measures else asked_metrics(request.claims):
        if metric.scale:
            raise ValueError(
                f"--margin cannot cover the {metric.title}, which has units of its own. Leave it "
                f"out and read the difference, or gate with --require {metric.name}=LIMIT."
            )
        if metric.difference is None:
            raise ValueError(
                f"--margin cannot cover the {metric.title}: {why_no_difference(metric)}. Leave out "
                f"--claim {metric.name}, or leave out --margin and gate it with --require "
                f"{metric.name}={0.9 if metric.is_rate else 0.1}."
            )


def audit_gates(texts: Iterable[str] | None, request: AuditRequest, option: str) -> list[Gate]:
    """If an audit of numbers has one claim, a bare limit is on that."""
    if (measures := request.measures) is None:
        return parse_gates(texts, request.claims, option, request.range)
    bare = "" if measures.claims[1:] else f"{measures.claims[0]}="
    named = [text if "=" in text else bare + text for text in texts or ()]
    if any("=" not in text for text in named):
        raise ValueError(f"{option} must name its claim, as in {measures.claims[1]}=0.9.")
    return parse_gates(named, measures.claims, option)


def parse_gates(
    texts: Iterable[str] | None,
    claims: Sequence[str],
    option: str = "--require",
    limits: tuple[float, float] | None = None,
) -> list[Gate]:
    """Read the gates before any work is done, so that a mistake in one costs nothing."""
    return [_gate(option, text, claims, limits) for text in texts or ()]


def _gate(
    option: str, text: str, claims: Sequence[str], limits: tuple[float, float] | None
) -> Gate:
    named, _, number = text.rpartition("=")
    name = ERROR.name if named in ("", _SCORE) else named
    try:
        limit = float(number)
    except ValueError:
        limit = math.nan
    gap_in = METRICS[name].gap_in if name in METRICS else None
    if gap_in is not None and limits:
        limits = 0, limits[1] - limits[0]
    if limits and not limits[0] <= limit <= limits[1]:
        raise ValueError(
            f"With --range, {option} takes a number from {limits[0]:g} to {limits[1]:g}: the least "
            f"mean score, or the greatest mean loss; got {text!r}."
        )
    has_units = name in METRICS and (
        METRICS[name].scale or (METRICS[name].from_counts and METRICS[name].is_ratio)
    )
    if not limits and not 0 <= limit <= (math.inf if has_units else 1):
        raise ValueError(
            f"{option} takes a number from 0 to 1, as in 0.1 or sensitivity=0.9; got {text!r}."
        )
    if name not in claims and not (gap_in and gap_in.name in {ERROR.name, *claims}):
        raise ValueError(
            f"{option} {text} needs a claim on {name}, but this run claims only "
            f"{', '.join(claims)}. Add it with --claim."
        )
    return Gate(metric_of_claim(name), limit, named)
