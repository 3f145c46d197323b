"""An audit in a few plain sentences."""

from collections.abc import Mapping, Sequence
from decimal import Decimal

from riskcert.certificate import Certificate, Claim
from riskcert.report import phrases
from riskcert.report.findings import Findings, SliceFindings, class_claims, findings
from riskcert.report.numbers import counted, percent, percent_down, percent_up
from riskcert.report.summary import assumption, notes

_MOST_NAMED, _MOST_RUNNERS_UP = 10, 5
_MEANS = {"losses": "mean loss", "correct": "mean score"}


def audit_summary(certificate: Certificate) -> list[str]:
    """The best model and its bounds; the models and slices that are worse; the assumptions."""
    found, words = findings(certificate, most_slices=_MOST_NAMED), _Words(certificate)
    model = (found.best or certificate.claims[0]).model
    classes = class_claims(certificate, model)
    return [
        *_bounds(certificate, found, model, classes, words),
        *notes(certificate),
        *_rivals(found, words),
        *(_slices(found.slices, words) if found.slices else []),
        *_where_the_rest_is(found, classes),
        assumption(certificate).replace("rows", f"{words.unit}s"),
        f"No model may have been trained or tuned on these {words.unit}s. All the statements hold "
        "together, so you may choose among them; a further audit of the same rows is not paid for.",
    ]


def slice_name(claim: Claim) -> str:
    return conditions_text(claim.slice)


def conditions_text(levels: Mapping[str, str]) -> str:
    """A slice in words, such as "age >= 60 and site = 'north'"."""
    return " and ".join(_condition(column, level) for column, level in levels.items())


def _condition(column: str, level: str) -> str:
    if level.startswith(("< ", ">= ")):
        return f"{column} {level}"
    is_range = level.startswith("[") and level.endswith(")")
    return f"{column} in {level}" if is_range else f"{column} = {level!r}"


class _Words:
    """Claims in the user's own terms: an error, or the mean of fractional scores or losses."""

    def __init__(self, certificate: Certificate) -> None:
        provenance, unit = certificate.provenance, phrases.unit(certificate)
        self.unit = "item" if unit == "row" and provenance.get("request", {}).get("item") else unit
        self._given = provenance.get("fractional")
        self.measure = _MEANS.get(str(self._given), "error")

    def bound(self, claim: Claim) -> str:
        if self._given is None:
            return phrases.guarantee(claim)
        low, high = self._mean(percent_down(claim.lower)), self._mean(percent_up(claim.upper))
        if claim.side == "both":
            return f"between {min(low, high):f} and {max(low, high):f}"
        return f"at {'least' if self._given == 'correct' else 'most'} {high:f}"

    def observed(self, claim: Claim) -> str:
        loss = percent(claim.observed or 0)
        return f"observed: {loss if self._given is None else format(self._mean(loss), 'f')}"

    def evidence(self, claim: Claim) -> str:
        """The bound, and what was seen on how many rows."""
        return f"{self.bound(claim)} ({self.observed(claim)} on {counted(claim.n, self.unit)})"

    def _mean(self, percentage: str) -> Decimal:
        """Convert a loss that is already rounded, exactly, so that it stays on its safe side."""
        loss = Decimal(percentage.removesuffix("%")).scaleb(-2)
        return 1 - loss if self._given == "correct" else loss


def _bounds(
    certificate: Certificate,
    found: Findings,
    model: str | None,
    classes: list[Claim],
    words: _Words,
) -> list[str]:
    claims = [claim for claim in certificate.singles if claim.model == model]
    opening, about = phrases.opening(certificate), f"{model!r} on new {words.unit}s"
    lines = (
        [f"The best of {len(found.ranking):,} models is {model!r}."] if found.ranking[1:] else []
    )
    if found.best and len(claims) == 1 and not classes:
        return [
            *lines,
            f"{opening}, the {words.measure} of {about} is {words.evidence(found.best)}.",
        ]
    lines.append(f"{opening}, all of these hold for {about}:")
    for claim in claims + classes[:_MOST_NAMED]:
        subject, seen = phrases.subject(certificate, claim), phrases.seen(claim, words.unit)
        lines.append(f"  {subject} is {phrases.guarantee(claim)} ({seen})")
    if len(classes) > _MOST_NAMED:
        lines.append(f"  and {len(classes) - _MOST_NAMED:,} more")
    return lines


def _rivals(found: Findings, words: _Words) -> list[str]:
    others = found.ranking[1:]
    lines = []
    if found.worse_models:
        lines.append(f"Provably worse, by a paired test: {_names(found.worse_models)}.")
    if found.undecided:
        lines.append(f"Not provably worse: {_names(found.undecided)}.")
    if others:
        lines.append(f"The {words.measure} of the {'next best' if others[1:] else 'other model'}:")
        lines += [
            f"  {claim.model!r}: {words.bound(claim)} ({words.observed(claim)})"
            for claim in others[:_MOST_RUNNERS_UP]
        ]
    return lines


def _names(models: Sequence[str]) -> str:
    shown = ", ".join(map(repr, models[:_MOST_NAMED]))
    hidden = len(models) - _MOST_NAMED
    return f"{shown} and {hidden:,} more" if hidden > 0 else shown


def _slices(slices: SliceFindings, words: _Words) -> list[str]:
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
    lines += [f"  {slice_name(c)}: {words.measure} {words.evidence(c)}" for c in slices.worse]
    if slices.too_small:
        verb = "is" if slices.too_small == 1 else "are"
        lines.append(
            f"{counted(slices.too_small, 'slice')} {verb} too small to say anything about, which "
            "is no sign of being fine."
        )
    return lines


def _where_the_rest_is(found: Findings, classes: list[Claim]) -> list[str]:
    is_cut = (
        len(found.ranking) > 1 + _MOST_RUNNERS_UP
        or len(classes) > _MOST_NAMED
        or (found.slices and found.slices.total > len(found.slices.worse))
    )
    return ["For every claim, as a table: riskcert audit ... --table claims.csv"] if is_cut else []
