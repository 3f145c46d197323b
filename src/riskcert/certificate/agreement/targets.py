"""The claims agree with the target of a cut-off, or with a classifier's aim."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from riskcert.certificate.aims import RIVALS, Aim, flag, pilot_size
from riskcert.certificate.metrics import CLASS_ERROR, COVERAGE, CUT_OFF_RATES, METRICS
from riskcert.certificate.theorems import THEOREMS, searches
from riskcert.certificate.theorems.searches import AFTER_SEARCH, LEARN_THEN_TEST

if TYPE_CHECKING:
    from riskcert.certificate.document import Certificate


def cut_off(certificate: "Certificate") -> Iterator[str]:
    record, singles = certificate.record, certificate.singles
    if (point := record.operating_point) is None:
        return
    rates = [claim for claim in singles if claim.metric in CUT_OFF_RATES]
    ranked = [claim for claim in rates if claim.theorem == "threshold-rank/1"]
    if len(rates) != 2 or [claim.metric for claim in ranked] != [point.rate]:
        yield "A cut-off has a claim by rank on its target, and a claim on the other rate."
    if ranked[0].evidence.get("threshold") is None:
        yield "The claim on the target of the cut-off states no threshold."
    yield from _one_threshold(certificate)
    asked = {rate: level for rate in CUT_OFF_RATES if (level := getattr(record.request, rate))}
    if asked and asked != {point.rate: point.level}:
        yield f"The request and the cut-off have different targets for the {point.rate}."
    if not point.shortfall and ranked[0].lower < point.level:
        yield f"The target {point.level} is recorded as met, but {ranked[0].lower} is proved."
    sizes, groups = [claim.n for claim in rates], record.groups
    scored = sum(sizes) if not groups else groups if record.rows.certifying is None else max(sizes)
    if any(claim.evidence.get("candidates", scored) < scored for claim in singles):
        yield "A claim pays for fewer candidates for the cut-off than were scored."
    for band in certificate.families_on(*CUT_OFF_RATES):
        if "threshold" not in band.evidence:
            yield f"The band on {band.metric} lists no thresholds."
        rising = band.observed[np.argsort(band.evidence["threshold"])]
        falls = (band.metric == "sensitivity") != record.request.lower_is_positive
        if np.any(np.diff(rising) * (1 if falls else -1) > 0):
            yield f"The errors in the band on {band.metric} are not nested."


def aims(certificate: "Certificate") -> Iterator[str]:
    record, singles = certificate.record, certificate.singles
    aim = Aim.recorded(record)
    if (record.sets is not None, record.search is not None) != (
        aim is not None and aim.makes_sets,
        aim is not None and not aim.makes_sets,
    ):
        yield "The request and the record disagree on whether the model abstains or gives sets."
    for claim in singles:
        if (THEOREMS[claim.theorem] in searches.THEOREMS) != _rests_on_search(claim.metric, aim):
            yield f"The claim on {claim.name} does not fit how the threshold was found."
    if aim is None:
        return
    if sum(bool(getattr(record.request, name, None)) for name in RIVALS) > 1:
        yield "The request has two targets, which have no proof together."
    if any(not certificate.select(metric) for metric in aim.shares):
        yield f"A claim that belongs to {flag(aim.option)} is missing."
    yield from _set_faults(certificate) if aim.makes_sets else _search_faults(certificate, aim)
    yield from _one_threshold(certificate)


def _one_threshold(certificate: "Certificate") -> Iterator[str]:
    model = certificate.record.model
    stated = {claim.evidence.get("threshold") for claim in certificate.singles}
    if len((stated | {model and model.threshold}) - {None}) > 1:
        yield "The certificate states two different thresholds."


def _rests_on_search(metric: str, aim: Aim | None) -> bool:
    """A threshold for a precision changes the labels. Abstaining leaves them as they are."""
    if aim is None or aim.makes_sets:
        return False
    return metric in aim.shares or not (aim.abstains or METRICS[metric].needs_scores)


def _set_faults(certificate: "Certificate") -> Iterator[str]:
    by_class = CLASS_ERROR.name in certificate.record.asked_metrics
    listed = certificate.select(CLASS_ERROR.name)
    stated = [claim.slice for claim in certificate.select(COVERAGE.name)]
    if stated != ([claim.slice for claim in listed] if by_class else [{}]):
        yield "The claims on coverage are not about the classes that were asked for."
    if any(
        c.share and c.evidence["everything"] for c in certificate.select(COVERAGE.name, slice={})
    ):
        yield "Sets of all the table's labels prove no coverage, since a new row may have another."


def _search_faults(certificate: "Certificate", aim: Aim) -> Iterator[str]:
    record, own = certificate.record, certificate.claim(aim.metric)
    assert record.search is not None
    if own.theorem != LEARN_THEN_TEST.name or own.evidence["most_error"] != aim.most_error:
        yield f"The request and the claim on {own.name} have different targets."
    if not isinstance(own.evidence.get("threshold"), float):
        yield f"The claim on {own.name} states no threshold."
    if (record.search.outlook is None) != bool(own.n):
        yield "The record and the claim disagree on whether the target was met."
    if record.search.pilot != pilot_size(record.search.pilot + record.search.tested):
        yield "The pilot is not the part of the rows that the method sets aside."
    paying = {theorem.name for theorem in AFTER_SEARCH.values()}
    tried = len(own.evidence["sizes_tried"])
    # Taking no row is one more rule, but for the aim's own claims, which then say nothing.
    paid = (c for c in certificate.singles if c.theorem in paying)
    if any(c.evidence["tried"] < tried + (c.metric not in aim.shares) for c in paid):
        yield "A claim pays for fewer thresholds than were tried."
    if max(own.evidence["sizes_tried"], default=0) > record.search.tested:
        yield "A threshold takes more rows than were tested."
