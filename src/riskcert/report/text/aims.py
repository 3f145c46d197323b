"""A model that abstains, keeps a precision or gives sets of labels, in plain sentences."""

import math

from riskcert.certificate import Certificate, Claim
from riskcert.certificate.aims import Aim, is_out_of_reach
from riskcert.certificate.coverage import fewest_units, level_in_reach
from riskcert.certificate.metrics import CLASS_COLUMN
from riskcert.certificate.records import Search
from riskcert.report.text.numbers import about, as_given, counted, percent, percent_down, percent_up
from riskcert.report.text.phrases import first_few, unit

# A threshold beyond this takes every row, or none.
_FAR = 1e299


def missed_aim(certificate: Certificate, with_counts: bool = True) -> list[str]:
    """If the level is out of reach, say what the model does instead, and what it would take."""
    aim, search = Aim.recorded(certificate.record), certificate.record.search
    if aim is None or not is_out_of_reach(certificate):
        return []
    if search is None:
        return [_missed_coverage(certificate, aim, with_counts)]
    asked = "An error of at most" if aim.abstains else "A precision of"
    start = f"{asked} {as_given(aim.level)} cannot be guaranteed"
    if not with_counts:
        return [f"{start}, so {aim.last_resort}."]
    start += f" from {counted(search.tested, f'test {unit(certificate)}')}, so {aim.last_resort}."
    return [f"{start} {_outlook(certificate, aim, search)}"]


def aim_sentences(certificate: Certificate, with_counts: bool) -> list[str]:
    """The rule, and what its claims are about."""
    if (aim := Aim.recorded(certificate.record)) is None:
        return []
    return (_on_sets if aim.makes_sets else _on_threshold)(certificate, aim, with_counts)


def _outlook(certificate: Certificate, aim: Aim, search: Search) -> str:
    noun, outlook = unit(certificate), search.outlook
    sample = certificate.record.sample
    in_table = (sample.groups or sample.rows) if sample else search.tested
    if outlook is None or outlook.error is None:
        fewest = fewest_units(1 - aim.most_error, certificate.claim(aim.metric).delta)
        return f"Even with no error, it takes {fewest:,} test {noun}s that are taken."
    could = f"an error of about {percent_up(outlook.error)}"
    if not aim.abstains:
        could = f"a precision of about {percent_down(1 - outlook.error)}"
    takes = f"more {noun}s are unlikely to help, as even the surest were wrong too often"
    if outlook.growth is not None:
        needed = about(math.ceil(in_table * outlook.growth))
        takes = f"the target would take about {needed} {noun}s in all, or more"
    return (
        f"An estimate, not a guarantee: a table of this size could prove {could}, and {takes}. "
        f"A target that you pick after reading this needs new {noun}s."
    )


def _on_threshold(certificate: Certificate, aim: Aim, with_counts: bool) -> list[str]:
    record, claim, noun = certificate.record, certificate.claim(aim.metric), unit(certificate)
    assert record.search is not None
    threshold, sentences = claim.evidence["threshold"], []
    limit = "at most" if record.request.lower_is_positive else "at least"
    score = "model's confidence" if record.model and aim.abstains else "score"
    act = "Answer" if aim.abstains else f"Predict {record.positive_label!r} for"
    if abs(threshold) < _FAR:
        rest = ", and leave the others to a person" * aim.abstains
        sentences.append(
            f"{act} the rows on which the {score} is {limit} {threshold + 0.0!r}{rest}. Do not "
            "round this threshold."
        )
    elif claim.n:
        sentences.append(f"{act} every row.")
    if aim.abstains and len(certificate.singles) > len(aim.shares):
        sentences.append(
            "Only the first two claims allow for abstaining; the rest are about a model that "
            "answers every row."
        )
    if noun == "group" and claim.n:
        taken = "an answered" if aim.abstains else "a flagged"
        sentences.append(
            f"The target is for the mean over groups with {taken} row, and was tested on one such "
            "row of each."
        )
    pilot = counted(record.search.pilot, f"pilot {noun}") if with_counts else f"pilot {noun}s"
    return [*sentences, f"The thresholds to try came from {pilot}, which their tests left out."]


def _missed_coverage(certificate: Certificate, aim: Aim, with_counts: bool) -> str:
    claims = [c for c in certificate.select(aim.metric) if not c.n or c.evidence["everything"]]
    start, worst = f"A coverage of {as_given(aim.level)}", min(claims, key=lambda claim: claim.n)
    if worst.slice:
        names = first_few([repr(claim.slice[CLASS_COLUMN]) for claim in claims])
        start += f" is out of reach for some classes, which every set therefore holds: {names}."
    else:
        start += (
            " is out of reach. Every set holds all the table's labels, but a new row may have "
            "another, so no coverage is claimed."
        )
        worst = worst.proved_at(certificate.delta, aim.shares[aim.metric] / certificate.attempts)
    return f"{start} {_what_it_takes(certificate, aim, worst)}" if with_counts else start


def _what_it_takes(certificate: Certificate, aim: Aim, claim: Claim) -> str:
    if not claim.delta or claim.n >= (needed := fewest_units(aim.level, claim.delta)):
        return "Some labels did not occur in the training rows."
    kind = f" of {claim.slice[CLASS_COLUMN]!r}" if claim.slice else ""
    sentence = (
        f"It takes {needed:,} certifying {unit(certificate)}s{kind}, so about {about(2 * needed)} "
        f"in the table; there were {claim.n:,}"
    )
    reach = level_in_reach(claim)
    return f"{sentence}, with which {reach}% can be guaranteed." if reach else f"{sentence}."


def _on_sets(certificate: Certificate, aim: Aim, with_counts: bool) -> list[str]:
    assert certificate.record.sets is not None
    sizes, noun = certificate.record.sets.rows_by_size, unit(certificate)
    scope = f"all new {noun}s together, and can be lower for one class or kind of row"
    if certificate.select(aim.metric)[0].slice:
        scope = "each listed class, and can be lower for one kind of row"
    sentences = [
        f"Coverage is the share of rows whose set of labels holds the true one. It is of {scope}."
    ]
    if with_counts and (rows := sum(sizes)):
        mean = sum(size * count for size, count in enumerate(sizes)) / rows
        sentences.append(
            f"Observed, not guaranteed: a set holds {mean:.2f} labels on average; "
            f"{percent(sum(sizes[1:2]) / rows)} hold just one, and {percent(sizes[0] / rows)} none."
        )
    return sentences
