"""An audit in a few plain sentences."""

from collections.abc import Sequence

from riskcert.certificate import Certificate, Claim
from riskcert.report import phrases
from riskcert.report.findings import Findings, SliceFindings, class_claims, findings
from riskcert.report.numbers import counted, percent
from riskcert.report.phrases import guarantee, opening, seen, subject
from riskcert.report.summary import assumption, notes

_MOST_NAMED = 10


def audit_summary(certificate: Certificate) -> list[str]:
    """The best model and its bounds; the models and slices that are worse; the assumptions."""
    found = findings(certificate, most_slices=_MOST_NAMED)
    unit = phrases.unit(certificate)
    return [
        *_bounds(certificate, found, unit),
        *_rivals(found),
        *(_slices(found.slices, unit) if found.slices else []),
        *notes(certificate),
        assumption(certificate),
        f"No model may have been trained or tuned on these {unit}s. All the statements hold "
        "together, so you may choose among them; a further audit of the same rows is not paid for.",
    ]


def slice_name(claim: Claim) -> str:
    """A slice in words, such as "age >= 60 and site = 'north'"."""
    return " and ".join(_condition(column, level) for column, level in claim.slice.items())


def _condition(column: str, level: str) -> str:
    if level.startswith(("< ", ">= ")):
        return f"{column} {level}"
    is_range = level.startswith("[") and level.endswith(")")
    return f"{column} in {level}" if is_range else f"{column} = {level!r}"


def _bounds(certificate: Certificate, found: Findings, unit: str) -> list[str]:
    named = [found.best] if found.best else certificate.claims[:1]
    model = named[0].model if named else None
    claims = [claim for claim in certificate.singles if claim.model == model]
    classes = class_claims(certificate, model)
    lines = []
    if len(found.ranking) > 1:
        lines.append(f"The best of {len(found.ranking):,} models is {model!r}.")
    if found.best and len(claims) == 1 and not classes:
        claim = found.best
        bound = f"the error of {model!r} on new {unit}s is {guarantee(claim)}"
        return [*lines, f"{opening(certificate)}, {bound} ({seen(claim, unit)})."]
    lines.append(f"{opening(certificate)}, all of these hold for {model!r} on new {unit}s:")
    for claim in claims + classes[:_MOST_NAMED]:
        lines.append(f"  {subject(certificate, claim)} is {guarantee(claim)} ({seen(claim, unit)})")
    if len(classes) > _MOST_NAMED:
        lines.append(f"  and the certificate lists {len(classes) - _MOST_NAMED:,} more")
    return lines


def _rivals(found: Findings) -> list[str]:
    others = found.ranking[1:]
    lines = []
    if found.worse_models:
        lines.append(f"Provably worse, by a paired test: {_names(found.worse_models)}.")
    if found.undecided:
        lines.append(f"Not provably worse: {_names(found.undecided)}.")
    if others:
        lines.append("The error of the next best:" if others[1:] else "The other model's error:")
        lines += [
            f"  {claim.model!r}: {guarantee(claim)} (observed: {percent(claim.observed or 0)})"
            for claim in others[: _MOST_NAMED // 2]
        ]
    return lines


def _names(models: Sequence[str]) -> str:
    shown = ", ".join(map(repr, models[:_MOST_NAMED]))
    hidden = len(models) - _MOST_NAMED
    return f"{shown} and {hidden:,} more" if hidden > 0 else shown


def _slices(slices: SliceFindings, unit: str) -> list[str]:
    total = counted(slices.total, "slice")
    if not slices.worse:
        lines = [f"Of {total}, none is provably worse than overall."]
    else:
        verb = "is" if slices.provably_worse == 1 else "are"
        repeats = len(slices.worse) < slices.provably_worse
        ending = ". The worst, without near-duplicates:" if repeats else ":"
        lines = [
            f"Of {total}, {slices.provably_worse:,} {verb} provably worse than overall for "
            f"{slices.worse[0].model!r}{ending}"
        ]
    lines += [
        f"  {slice_name(claim)}: error {guarantee(claim)} ({seen(claim, unit)})"
        for claim in slices.worse
    ]
    if slices.too_small:
        verb = "is" if slices.too_small == 1 else "are"
        lines.append(
            f"{counted(slices.too_small, 'slice')} {verb} too small to say anything about, which "
            "is no sign of being fine. The certificate lists every slice."
        )
    return lines
