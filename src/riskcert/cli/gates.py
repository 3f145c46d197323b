"""``--require``, ``--require-any`` and ``--margin``: whether a certificate passes."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, ROUND_FLOOR
from typing import TextIO

from riskcert.certificate import Certificate, Claim
from riskcert.certificate.metrics import ERROR, METRICS
from riskcert.certificate.numeric import in_full
from riskcert.certificate.records import AuditRecord
from riskcert.cli.terminal import complain, say
from riskcert.report.text.comparison import ComparisonText
from riskcert.report.text.phrases import first_few, slice_name
from riskcert.report.units import Units, ratio

# The name by which a gate asks for a mean score, which a certificate holds as an error.
SCORE = "score"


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
        kind = METRICS[self.metric]
        for claim in certificate.singles if kind.scale == "cap" else ():
            if claim.metric == self.metric and self.limit >= (cap := claim.evidence["cap"]):
                reason = (
                    f"errors are capped at {in_full(cap)}, so any model would pass (raise --cap)"
                )
                return dict.fromkeys(certificate.models, reason)
        return (self._gaps_too_large if kind.gap_in else self._limits_missed)(certificate)

    def _limits_missed(self, certificate: Certificate) -> dict[str | None, str]:
        """Of a model's claims, as on each class, the least welcome must meet the limit."""
        kind, units = METRICS[self.metric], self._units(certificate).for_metric(self.metric)
        by_class = kind.per_class or certificate.record.sets
        claims = certificate.select(self.metric, slice=None if by_class else {})
        claims = list(filter(_is_gated, claims))
        written = units.for_claim(claims[-1]) if claims else units
        figure = ratio if kind.is_ratio else written.number
        intervals = defaultdict(list)
        for claim in claims:
            intervals[claim.model].append(units.convert(claim))
        misses = {}
        for model in certificate.models or [None]:
            if units.higher_is_better(self.metric):
                proved = min((each.lower for each in intervals[model]), default=units.limits[0])
                is_met, bound = proved >= self.limit, f"at least {figure(proved, ROUND_FLOOR)}"
            else:
                proved = max((each.upper for each in intervals[model]), default=units.limits[1])
                is_met, bound = proved <= self.limit, f"at most {figure(proved, ROUND_CEILING)}"
            if not is_met:
                owner = "" if model is None else f" of {model!r}"
                misses[model] = f"the {units.title(self.metric)}{owner} is {bound}"
        return misses

    def _units(self, certificate: Certificate) -> Units:
        units = Units.of_limits(certificate)
        if self.named == ERROR.name and units.is_score:
            raise ValueError(
                f"This audit speaks of the {units.measure}, where higher is better, so it has no "
                f"gate error={self.limit:g}. Give the least {units.measure}, as a number alone."
            )
        if self.named != SCORE:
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
        as_score = replace(self, named=SCORE)
        if as_score.misses(certificate).keys() <= self.misses(certificate).keys():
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


def _is_gated(claim: Claim) -> bool:
    """An audit also lists classes that were only predicted, and a threshold has a band."""
    is_only_predicted = not claim.n and claim.slice and claim.model is not None
    is_band = claim.side == "both" and "threshold" in claim.evidence
    return not (is_only_predicted or is_band)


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
    if certificate.record.request.margin is not None:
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
        f"{first_few(list(dict.fromkeys(misses.values())))}, and {gate.limit} was required"
        for gate in gates
        if (misses := gate.misses(certificate))
    ]
