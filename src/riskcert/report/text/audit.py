"""An audit in a few plain sentences."""

from collections.abc import Iterable

from riskcert.certificate import Certificate, Claim
from riskcert.certificate.assumptions import within_range
from riskcert.certificate.metrics import METRICS
from riskcert.report.findings import (
    Findings,
    SliceFindings,
    class_claims,
    findings,
    own_claims,
    worst_case,
)
from riskcert.report.text import context, phrases
from riskcert.report.text.comparison import ComparisonText
from riskcert.report.text.gaps import GapText
from riskcert.report.text.judged import judge_sentences
from riskcert.report.text.numbers import counted, percent
from riskcert.report.text.phrases import MOST_NAMED, Listing, indented, slice_name
from riskcert.report.units import Units

_MOST_OTHERS = 5


def audit_summary(certificate: Certificate) -> list[str]:
    """Any baseline's verdicts; the model with the smallest bound; the others; its slices."""
    found, noun = findings(certificate, most_slices=MOST_NAMED), phrases.unit(certificate)
    model = (found.best or certificate.claims[0]).model
    classes = class_claims(certificate, model)
    bounds = _bounds(certificate, found, model, classes)
    beside = [*map(str, context.cautions(certificate)), *context.notes(certificate)]
    if certificate.record.baseline is None:
        ranking = ranking_sentences(certificate, found)
        leading = [*ranking[:1], *bounds, *beside, *judge_sentences(certificate), *ranking[1:]]
    else:
        text = ComparisonText(certificate)
        verdicts = [text.sentence, *text.lines(), *text.uncompared()]
        leading = [*verdicts, *beside, *indented(text.slice_listings()), *bounds]
    gaps = GapText(certificate)
    first, later = ([], gaps.proved()) if certificate.record.baseline else (gaps.proved(), [])
    return [
        *indented(first),
        *leading,
        *indented(other_models(certificate, found)),
        *_paired_tests(found, Units.of(certificate)),
        *indented(later + gaps.others()),
        *(_slices(certificate, found.slices, model) if found.slices else []),
        *error_alone(certificate, found),
        *_where_the_rest_is(certificate, found, classes),
        context.assumption(certificate),
        *within_range(certificate),
        f"No model may have been trained or tuned on these {noun}s. All the statements hold "
        "together, so you may choose among them.",
        context.attempts(certificate),
    ]


def ranking_sentences(certificate: Certificate, found: Findings) -> list[str]:
    """Which model has the smallest bound, and which scored highest. Neither is proved the best."""
    if len(found.ranking) < 2:
        return []
    (first, *others), top = found.ranking, found.top_scorers
    tied = [claim.model for claim in others if worst_case(claim) == worst_case(first)]
    units, on_page = Units.of(certificate), Units.of_page(certificate)
    score = f"highest observed score, {percent(1 - (top[0].observed or 0))} right"
    if units.given:
        best = "highest" if units.is_score else "lowest"
        score = f"{best} observed {units.measure}, {units.observed(top[0])}"
    return [
        f"Of {len(found.ranking):,} models, {first.model!r} has the {on_page.best} bound on its "
        + on_page.measure
        + (f", tied with {_names(tied)}." if tied else "."),
        f"The {score}, is that of {_names(claim.model for claim in top)}.",
    ]


def other_models(certificate: Certificate, found: Findings) -> list[Listing]:
    """Every claim on the models with the next smallest bounds, and on the highest scorer."""
    if not found.ranking:
        return _unranked_models(certificate)
    others, units = list(found.ranking[1 : 1 + _MOST_OTHERS]), Units.of(certificate)
    others += [claim for claim in found.top_scorers[:1] if claim not in [found.best, *others]]
    if not others:
        return []
    hidden = len(found.ranking) - 1 - len(others)
    opening, items = f"The other model{'s' * (len(others) > 1)}:", []
    if hidden:
        opening = f"{len(others)} of the {len(others) + hidden:,} other models:"
    for error in others:
        rates = [claim for claim in own_claims(certificate, error.model) if claim is not error]
        parts = [f"{units.measure} {units.bound(error)} (observed: {units.observed(error)})"]
        parts += [_rate(certificate, claim) for claim in rates]
        for claim in class_claims(certificate, error.model)[:1]:
            parts.append(
                f"{Units.of_page(certificate).worst} bound on a class: {_rate(certificate, claim)}"
            )
        items.append(f"{error.model!r}: {'; '.join(parts)}")
    return [Listing(opening, items)]


def _unranked_models(certificate: Certificate) -> list[Listing]:
    """Scores with no cut-off have no error to be ranked by, so they keep the order given."""
    _, *others = certificate.models or [None]
    items = [
        f"{model!r}: {'; '.join(_rate(certificate, c) for c in own_claims(certificate, model))}"
        for model in others[:MOST_NAMED]
    ]
    if len(others) > MOST_NAMED:
        items.append(f"and {len(others) - MOST_NAMED:,} more")
    doubt = ["Neither a higher bound nor a better observed value proves one model the better."]
    doubt *= certificate.record.baseline is None
    opening = f"The other model{'s' * (len(others) > 1)}:"
    return [Listing(opening, items), *map(Listing, doubt)] if others else []


def error_alone(certificate: Certificate, found: Findings) -> list[str]:
    """Say which claims the verdicts on models and slices leave out."""
    verdicts = ["The order of the models"] * (len(found.ranking) > 1)
    verdicts += ["the paired tests"] * bool(found.worse_models or found.undecided)
    claims = certificate.claims_and_families
    metrics = dict.fromkeys(METRICS[proved.metric].compared for proved in claims)
    main = METRICS[certificate.record.main_metric]
    others = [metric for metric in metrics if metric != main and not metric.is_auxiliary]
    sentences = []
    if verdicts and others and certificate.record.baseline is None:
        sentences.append(
            f"{phrases.capital(phrases.joined(verdicts))} {'are' if verdicts[1:] else 'is'} about "
            f"the {main.title} alone, and not about the {' or the '.join(m.title for m in others)}."
        )
    sliced = {c.metric for c in claims if (c.slice if isinstance(c, Claim) else c.slicing)}
    unsliced = [metric.title for metric in others if metric.per_class or metric.name not in sliced]
    if found.slices and unsliced:
        sentences.append(f"The slices say nothing about the {' or the '.join(unsliced)}.")
    return sentences


def _bounds(
    certificate: Certificate, found: Findings, model: str | None, classes: list[Claim]
) -> list[str]:
    claims, noun = own_claims(certificate, model), phrases.unit(certificate)
    opening, about = phrases.opening(certificate), f"{model!r} on new {noun}s"
    if found.best and len(claims) == 1 and not classes:
        bound = phrases.bound_and_seen(found.best, noun, units := Units.of(certificate))
        return [f"{opening}, the {units.measure} of {about} is {bound}."]
    lines = [f"{opening}, all of these hold for {about}:"]
    lines += [phrases.statement(certificate, claim) for claim in claims + classes[:MOST_NAMED]]
    if len(classes) > MOST_NAMED:
        lines.append(f"  and {len(classes) - MOST_NAMED:,} more")
    return lines


def _rate(certificate: Certificate, claim: Claim) -> str:
    units = Units.of_page(certificate)
    seen = "no rows" if claim.observed is None else f"observed: {units.observed(claim)}"
    return f"{phrases.subject(certificate, claim)} {units.bound(claim)} ({seen})"


def _paired_tests(found: Findings, units: Units) -> list[str]:
    if found.best is None:
        return []
    verdict = f"to have a {units.worse} than {found.best.model!r}"
    openings = {
        f"Proved by a paired test {verdict}": found.worse_models,
        f"Not proved {verdict}, nor to be as good": found.undecided,
    }
    return [f"{opening}: {_names(models)}." for opening, models in openings.items() if models]


def _names(models: Iterable[str | None]) -> str:
    return phrases.first_few(list(map(repr, models)))


def _slices(certificate: Certificate, slices: SliceFindings, model: str | None) -> list[str]:
    units, noun = Units.of(certificate), phrases.unit(certificate)
    total = f"For {model!r}, of {counted(slices.total, 'slice')}"
    verdict = f"a provably {units.worse} than overall"
    if not slices.worse:
        lines = [f"{total}, none has {verdict}."]
    else:
        verb = "has" if slices.provably_worse == 1 else "have"
        repeats = len(slices.worse) < slices.provably_worse
        ending = ". The clearest, without near-duplicates:" if repeats else ":"
        lines = [f"{total}, {slices.provably_worse:,} {verb} {verdict}{ending}"]
    for claim in slices.worse:
        bound = phrases.bound_and_seen(claim, noun, units)
        lines.append(f"  {slice_name(claim.slice)}: {units.measure} {bound}")
    if slices.too_small:
        verb = "is" if slices.too_small == 1 else "are"
        lines.append(
            f"{counted(slices.too_small, 'slice')} {verb} too small to say anything about, which "
            "is no sign of being fine."
        )
    return lines


def _where_the_rest_is(
    certificate: Certificate, found: Findings, classes: list[Claim]
) -> list[str]:
    is_cut = (
        len(found.ranking) > 1 + _MOST_OTHERS
        or len(classes) > MOST_NAMED
        or (certificate.record.scores and certificate.families)
        or len(certificate.models) > 1 + MOST_NAMED
        or (len(found.ranking) > 1 and (classes or found.slices))
        or (found.slices and found.slices.total > len(found.slices.worse))
    )
    return ["For every claim, as a table: riskcert audit ... --table claims.csv"] if is_cut else []
