"""The gaps between levels, in sentences."""

from dataclasses import replace
from decimal import ROUND_CEILING

from riskcert.certificate import Certificate, Claim
from riskcert.certificate.metrics import METRICS
from riskcert.report.gaps import gap_claims, greatest_size, least_size, observed_at, ratio_beside
from riskcert.report.text import phrases
from riskcert.report.text.numbers import counted
from riskcert.report.text.phrases import MOST_NAMED, Listing, slice_name
from riskcert.report.units import Units

_MOST_UNPROVED = 5


class GapText:
    """Which gaps are proved, and how large the others could be."""

    def __init__(self, certificate: Certificate, gaps: list[Claim] | None = None) -> None:
        self._certificate, self._units = certificate, Units.of(certificate)
        gaps = gap_claims(certificate) if gaps is None else gaps
        self._proved = [gap for gap in gaps if least_size(gap)]
        self._others = gaps[len(self._proved) :]

    def proved(self) -> list[Listing]:
        if not self._proved:
            return []
        count = counted(len(self._proved), "gap")
        verb = "is" if len(self._proved) == 1 else "are"
        opening = f"{phrases.opening(self._certificate)}, {count} between levels {verb} proved:"
        items = [f"{self._finding(gap)} ({self.seen(gap)})" for gap in self._proved[:MOST_NAMED]]
        return [Listing(opening, items + _more(len(self._proved) - MOST_NAMED, "smaller"))]

    def others(self) -> list[Listing]:
        items = [
            f"{self._subject(gap)} where {slice_name(gap.slice)}, against "
            f"{self.reference(gap)}: {self._units.span(gap)}{self._ratio(gap)}"
            for gap in self._others[:_MOST_UNPROVED]
        ]
        items += _more(len(self._others) - _MOST_UNPROVED, "narrower")
        return [Listing(f"{self._unproved} They could be as large as this:", items)] * bool(items)

    def remarks(self) -> list[str]:
        """For a headline: the largest gap that is proved, and the size of any that is not."""
        remarks = []
        if self._proved:
            rest = len(self._proved) - 1
            more = f" {counted(rest, 'other gap')} {'is' if rest == 1 else 'are'} proved too."
            remarks.append(f"The {self._finding(self._proved[0])}.{more * bool(rest)}")
        if self._others:
            widest = self._others[0]
            units = self._units.for_metric(widest.metric)
            size = units.gap(
                greatest_size(widest) * (1 if METRICS[widest.metric].scale else units.width),
                ROUND_CEILING,
                sign="",
            )
            remarks.append(
                f"{self._unproved} One could be as large as {size}{units.points}: that in the "
                f"{self._subject(widest)} where {slice_name(widest.slice)}."
            )
        return remarks

    @property
    def _unproved(self) -> str:
        which = "other gap" if self._proved else "gap between levels"
        return f"No {which} is proved, which is no sign that the levels fare alike."

    def _subject(self, gap: Claim) -> str:
        metric = METRICS[gap.metric].compared
        name = self._units.title(metric.name)
        name = phrases.subject(self._certificate, gap) if metric.needs_positive else name
        return name + f" of {gap.model!r}" * (len(self._certificate.models) > 1)

    def reference(self, gap: Claim) -> str:
        return slice_name(dict.fromkeys(gap.slice, gap.evidence["reference"]))

    def _finding(self, gap: Claim) -> str:
        shown, units = self._units.convert(gap), self._units.for_metric(gap.metric)
        least, most = units.sizes(*sorted([abs(shown.lower), abs(shown.upper)]))
        return (
            f"{self._subject(gap)} is {'higher' if shown.lower + shown.upper > 0 else 'lower'} "
            f"where {slice_name(gap.slice)} than where {self.reference(gap)}, by "
            f"{least} to {most}{units.points}{self._ratio(gap)}"
        )

    def _ratio(self, gap: Claim) -> str:
        ratio = ratio_beside(self._certificate, gap)
        return "" if ratio is None else f", a ratio of {self._units.span(ratio)}"

    def seen(self, gap: Claim) -> str:
        (own, n), (other, m) = observed_at(gap, "own"), observed_at(gap, "other")
        metric = METRICS[gap.metric].compared.name
        first, second = (
            self._units.observed(replace(gap, metric=metric, observed=value))
            for value in (own, other)
        )
        rows = counted(n, phrases.unit(self._certificate))
        return f"observed: {first} on {rows} against {second} on {m:,}"


def _more(hidden: int, word: str) -> list[str]:
    return [f"and {counted(hidden, f'{word} one')}"] if hidden > 0 else []
