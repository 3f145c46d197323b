"""What a report leaves out so that it shows no count of fewer rows than the user allows.

Counts stand in a few tables, where they can be withheld together. Sentences are written without
them, and a new remark is left out until it is listed here.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from riskcert.certificate import Certificate, Claim
from riskcert.certificate.assumptions import acceptances, assumptions
from riskcert.certificate.metrics import METRICS
from riskcert.report.gaps import gap_claims
from riskcert.report.text.gaps import GapText
from riskcert.report.text.headline import Headline, headline
from riskcert.report.text.masking import quoted
from riskcert.report.text.threshold import rule_sentences

_SOME_GAPS = (
    "The gaps of the smallest levels are withheld, proved or not, so what is said of gaps leaves "
    "those levels out."
)


@dataclass(frozen=True)
class Withholding:
    """With no ``min_count`` on the certificate's cover, it lets everything through."""

    certificate: Certificate

    @property
    def least(self) -> int:
        return self.certificate.record.cover.min_count

    @property
    def is_on(self) -> bool:
        return self.least > 1

    def any_small(self, *counts: int) -> bool:
        return any(0 < count < self.least for count in counts)

    @cached_property
    def hides_totals(self) -> bool:
        """Whether the confusion table, the classes and all observed values go. They are linked."""
        return self.is_on and self.any_small(*self._totals())

    def _totals(self) -> Iterator[int]:
        record = self.certificate.record
        for claim in (claim for claim in self.certificate.singles if not claim.slice):
            # A mean loss counts rows too, if the losses add up to a whole number.
            total = claim.evidence.get("total", 0) if METRICS[claim.metric].loss else 0
            errors = claim.evidence.get("errors", 0 if total % 1 else int(total))
            yield from (claim.n, errors, claim.n - errors)
        if record.scores:
            yield from (record.scores.positives or 0, record.scores.negatives or 0)
        if record.trivial:
            yield from (record.trivial.errors, record.trivial.n - record.trivial.errors)
        if record.sample:
            roles = (record.rows.training, record.rows.certifying, record.rows.kept)
            sizes = [len(rows or ()) for rows in roles]
            yield from (*sizes, *(record.sample.rows - size for size in sizes), record.groups or 0)
            yield record.period.left_out if record.period else 0
        if judge := record.judge:
            yield from (judge.labelled, judge.judged)
        if counts := record.counts:
            yield from counts.classes.values()
            for table in counts.confusion:
                for label, line in table.counts.items():
                    yield from (*line, counts.classes.get(label, 0) - sum(line))

    def parts(self, counts: Mapping[str, int]) -> dict[str, int | None]:
        """Parts of a known total. The next smallest go too, until subtraction tells nothing."""
        hidden = [name for name, count in counts.items() if self.any_small(count)]
        for name in sorted(counts.keys() - set(hidden), key=lambda name: (counts[name], name)):
            total = sum(map(counts.__getitem__, hidden))
            if hidden and (len(hidden) < 2 or total < self.least):
                hidden.append(name)
        return {name: None if name in hidden else count for name, count in counts.items()}

    def allows(self, claim: Claim) -> bool:
        """Even the bounds on a slice of a few rows say too much of them."""
        other = claim.evidence["other"]["n"] if METRICS[claim.metric].gap_in else 0
        return not claim.slice or not self.any_small(claim.n, other)

    def shows_observed(self, claim: Claim) -> bool:
        """A part's rate times its size is a count, and the overall one less it is another."""
        is_part = bool(claim.slice) or METRICS[claim.metric].base is not None
        return not (self.hides_totals or (self.is_on and is_part))

    def headline(self) -> Headline:
        certificate = self.certificate
        head = headline(certificate, with_counts=not self.is_on)
        if not self.is_on:
            return head
        gaps = gap_claims(certificate)
        allowed = list(filter(self.allows, gaps))
        remarks = rule_sentences(certificate, with_counts=False)
        remarks += [_SOME_GAPS] * (len(allowed) < len(gaps))
        remarks += GapText(certificate, allowed).remarks()
        return replace(head, remarks=remarks, notes=[*head.notes, self._notice()], verdicts=[])

    def assumptions(self) -> list[str]:
        """What the user accepted may quote the counts that a check stopped on."""
        accepted = acceptances(self.certificate) if self.is_on else []
        return [quoted(s, with_counts=s not in accepted) for s in assumptions(self.certificate)]

    def _notice(self) -> str:
        observed = "all observed values" if self.hides_totals else "what was observed on slices"
        return (
            f"Counts below {self.least:,} are withheld here, along with the counts that would give "
            f"them away, {observed}, and slices that small. The bounds are computed from all "
            "counts, and certificate.json still holds them."
        )
