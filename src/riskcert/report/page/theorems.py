"""The theorems that a certificate rests on, with its numbers put in."""

from itertools import islice
from typing import Any

from riskcert.certificate import THEOREMS, Certificate, Claim, Family
from riskcert.certificate.metrics import METRICS
from riskcert.certificate.monitoring import watched_by
from riskcert.certificate.theorems.base import Theorem
from riskcert.certificate.theorems.held_out import BINOMIAL
from riskcert.certificate.theorems.means import GAFFKE, rounded_up
from riskcert.report.gaps import gap_claims, ratio_beside
from riskcert.report.text.headline import claims_by_class, featured_model, main_claims
from riskcert.report.text.numbers import percent_up
from riskcert.report.text.phrases import guarantee, joined, slice_name, subject
from riskcert.report.units import Units
from riskcert.report.verdicts import differences
from riskcert.report.withholding import Withholding

_MOST_STEPS = 8
_MOST_LISTED = 12
_MOST_VALUES = 5
_SYMBOLS = {"<=": "≤", ">=": "≥", " * ": " \N{MIDDLE DOT} "}


# One use of a theorem: what it is about, the theorem, and its words with the numbers put in.
Step = tuple[str, Theorem, str]


def steps(certificate: Certificate) -> list[Step]:
    """The main claims in full, and one example from each family of claims."""
    worst_class = [c for c in claims_by_class(certificate)[:1] if c in certificate.singles]
    singles = differences(certificate)[: _MOST_STEPS // 2] + main_claims(certificate) + worst_class
    found = [_step(certificate, _about(certificate, c), c) for c in singles[:_MOST_STEPS]]
    families = [family for family in certificate.families if len(family)]
    found += [_step(certificate, _about_gap(certificate, gap), gap) for gap in _gaps(certificate)]
    found += [_example(certificate, family) for family in families[:_MOST_STEPS]]
    if not Withholding(certificate).is_on:
        return found
    # A step is made of counts, so only the theorems are named.
    uses = {(proved.theorem, proved.metric) for proved in certificate.claims_and_families}
    return [
        (joined(sorted(METRICS[m].title for t, m in uses if t == name)), THEOREMS[name], "")
        for name in dict.fromkeys(proved.theorem for proved in certificate.claims_and_families)
    ]


def _gaps(certificate: Certificate) -> list[Claim]:
    """One gap and one ratio stand for all."""
    gaps = gap_claims(certificate)
    ratios = (ratio for gap in gaps if (ratio := ratio_beside(certificate, gap)))
    return [*gaps[:1], *islice(ratios, 1)]


def _about_gap(certificate: Certificate, gap: Claim) -> str:
    kind = "ratio" if METRICS[gap.metric].is_ratio else "gap"
    return (
        f"{kind} in the {subject(certificate, gap)} of {gap.model!r} where "
        f"{slice_name(gap.slice)}, against {gap.evidence['reference']!r}"
    )


def _about(certificate: Certificate, claim: Claim) -> str:
    if METRICS[claim.metric].base is None:
        return subject(certificate, claim)
    return f"difference from the baseline in the {subject(certificate, claim)} of {claim.model!r}"


def _step(certificate: Certificate, about: str, claim: Claim) -> Step:
    theorem = THEOREMS[claim.theorem]
    if not claim.n:
        return about, theorem, "There is no row to apply it to, so it claims nothing."
    arguments = theorem.arguments(claim.evidence)
    numbers = theorem.mirrored(arguments) if _is_mirrored(claim) else arguments
    spent = claim.delta / 2 if claim.side == "both" else claim.delta
    filled = {name: _figure(value) for name, value in (numbers | {"delta": spent}).items()}
    statement = theorem.statement.format(**filled)
    for typed, symbol in _SYMBOLS.items():
        statement = statement.replace(typed, symbol)
    histogram = _histogram(**numbers) if theorem is GAFFKE else ""
    sentences = [_scaling(certificate, claim), statement, histogram, _result(certificate, claim)]
    return about, theorem, " ".join(filter(None, sentences))


def _histogram(grid: int, steps: list[int], counts: list[int], variance: float, **_: Any) -> str:
    values, times = rounded_up(grid, steps, counts)
    if len(values) <= _MOST_VALUES:
        parts = [f"{count:,} at {value:.4g}" for value, count in zip(values, times, strict=True)]
        return f"The rounded losses are {joined(parts)}."
    return (
        f"The rounded losses take {len(values):,} values from {values[0]:.4g} to {values[-1]:.4g}, "
        f"with a standard deviation of about {variance**0.5:.2g}."
    )


def _scaling(certificate: Certificate, claim: Claim) -> str:
    """How the user's values became the losses from 0 to 1 that a theorem takes."""
    units, sentences = Units.of_page(certificate).for_metric(claim.metric), []
    low, high = (f"{limit:.12g}" for limit in units.limits)
    kind = METRICS[claim.metric].compared
    if kind.is_auxiliary and units.measures:
        kind = METRICS[certificate.record.main_metric]
    if kind.loss_in_words:
        sentences.append(kind.loss_in_words.format(highest=high))
    elif kind.is_error and units.range:
        worst, best = (low, high) if units.is_score else (high, low)
        sentences.append(f"On the scale of losses, {best} counts as 0 and {worst} as 1.")
    elif units.is_score:
        sentences.append("A loss is one minus the score.")
    if METRICS[claim.metric].base:
        sentences.append("The theorem is applied to (1 + the model's loss - the baseline's) / 2.")
    return " ".join(sentences)


def _is_mirrored(claim: Claim) -> bool:
    """A theorem bounds a loss from above. The other side applies it to one minus the loss."""
    return claim.side not in ("both", METRICS[claim.metric].guarded_side)


def _result(certificate: Certificate, claim: Claim) -> str:
    """How the claim follows from the theorem's bound on a loss."""
    kind, units = METRICS[claim.metric], Units.of_page(certificate).for_metric(claim.metric)
    about, bound = subject(certificate, claim), units.bound(claim)
    is_two_sided = claim.side == "both"
    likewise = "The other side is bounded likewise. " * is_two_sided
    if kind.gap_in:
        return (
            f"Swapping the levels gives the other side. So the level's {about} "
            f"{'over' if kind.is_ratio else 'minus'} the reference level's is {bound}."
        )
    if kind.base:
        return (
            f"One minus those values gives the other side. So the model's {about} minus the "
            f"baseline's is {bound}."
        )
    if "rival" in claim.evidence:
        return _paired_result(claim)
    if certificate.record.is_live:
        return _counted_result(claim, METRICS[watched_by(claim)].title)
    if certificate.record.terms.from_counts(kind):
        return f"{likewise}So the {about} is {bound}."
    if not kind.loss or kind.loss_in_words:
        return f"{likewise}So the {kind.title} is {bound}."
    if units.given:
        other_side = "One minus the losses gives the other side. " * is_two_sided
        return f"{other_side}So the {units.measure} is {bound}."
    return _counted_result(claim, kind.title if kind.needs_positive else units.measure)


def _paired_result(claim: Claim) -> str:
    if claim.theorem == BINOMIAL.name:
        return (
            f"Where just one of the two is wrong, it is the first {guarantee(claim)} of the time; "
            "below 50% proves that its error is lower."
        )
    return (
        "Here a loss is (1 + the first model's loss - its rival's) / 2. Its mean is "
        f"{guarantee(claim)}; below 50% proves that the first model's error is lower."
    )


def _counted_result(claim: Claim, title: str) -> str:
    result = f"So the {title} is {guarantee(claim)}."
    if claim.side == "both":
        return f"Counting right answers in place of errors gives the other side. {result}"
    if claim.side == "lower":
        share = "right answers" if _is_mirrored(claim) else "mistakes"
        return f"That bounds the share of {share} by {percent_up(1 - claim.lower)}. {result}"
    return result


def _example(certificate: Certificate, family: Family) -> Step:
    """Take the featured model's claim with the most rows, or else the middle cut-off."""
    model = featured_model(certificate)
    is_own = family.model == (family.models.index(model) if model in family.models else 0)
    index = len(family) // 2 if "threshold" in family.evidence else (family.n * is_own).argmax()
    claim = family.claim_at(int(index))
    kind, words = METRICS[claim.metric], [_about(certificate, claim)]
    if claim.model is not None and not kind.base:
        words.append(f"of {claim.model!r}")
    if claim.slice and not (kind.base or kind).per_class:
        words.append(f"where {slice_name(claim.slice)}")
    if "low" in claim.evidence:
        words.append("in the bin from {low:g} to {high:g}".format(**claim.evidence))
    for key, word in (("rival", "against"), ("threshold", "at the cut-off")):
        if key in claim.evidence:
            words.append(f"{word} {claim.evidence[key]!r}")
    return _step(certificate, f"{' '.join(words)} (one of {len(family):,} such claims)", claim)


def _figure(value: Any) -> str:
    if isinstance(value, list):
        more = ", ..." if len(value) > _MOST_LISTED else ""
        return f"[{', '.join(map(_figure, value[:_MOST_LISTED]))}{more}]"
    return f"{value:.6g}" if isinstance(value, float) else str(value)
