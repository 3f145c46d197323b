"""Each model against the baseline, in words."""

from itertools import groupby

from riskcert.certificate import Certificate
from riskcert.certificate.metrics import BRIER, ERROR, METRICS
from riskcert.report.settling import SETTLING_POWER
from riskcert.report.slice_verdicts import SliceChanges, slice_changes
from riskcert.report.text import phrases
from riskcert.report.text.numbers import about, as_given, counted
from riskcert.report.text.phrases import MOST_NAMED, Listing, Words, why_no_difference
from riskcert.report.units import Units
from riskcert.report.verdicts import VERDICTS, Comparison, comparisons

MOST_LISTED = 24
_MOST_IN_HEADLINE = 4
_MOST_SLICES = 5


class ComparisonText:
    """The sentences on an audit with a baseline. ``margin`` replaces the audit's own."""

    def __init__(self, certificate: Certificate, margin: float | None = None) -> None:
        self.certificate, self.found = certificate, comparisons(certificate, margin)
        self.units, self.unit = Units.of(certificate), phrases.unit(certificate)
        self.is_gate = margin is not None or certificate.record.request.margin is not None
        is_on_scores = certificate.record.scores and not certificate.select(ERROR.name)
        units = self.units.for_metric(BRIER.name) if is_on_scores else self.units
        self.margin = units.margin(self.found.margin)
        # Of a model's classes, the least welcome speaks for all.
        self.leading = [
            max(group, key=_concern)
            for _, group in groupby(self.found, lambda each: (each.model, each.metric))
        ]

    @property
    def listed(self) -> list[Comparison]:
        """Where there are too many, the least welcome."""
        if len(self.leading) <= MOST_LISTED:
            return self.leading
        return sorted(self.leading, key=_concern, reverse=True)[:MOST_LISTED]

    @property
    def sentence(self) -> str:
        return phrases.plain(self.headline())

    def headline(self) -> list[Words]:
        opening, baseline = phrases.opening(self.certificate), self.found.baseline
        if len(self.found) == 1:
            return self._only_verdict(self.found[0])
        parts = [Words(f"{opening}, against the baseline {baseline!r} on new {self.unit}s")]
        if len(self.leading) > _MOST_IN_HEADLINE:
            return [*parts, *self._models_by_verdict(), Words(".")]
        for index, each in enumerate(self.leading):
            is_same = index and self.leading[index - 1].model == each.model
            lead = " and " if is_same else f"{';' if index else ','} {each.model!r} is "
            ending = f"{self._by_margin(each.verdict)} in the {self.subject(each, for_all=True)}"
            parts += [Words(lead), Words(each.verdict, True), Words(ending)]
        return [*parts, Words(".")]

    def _models_by_verdict(self) -> list[Words]:
        """Each model under its least welcome verdict."""
        worst = {each.model: each.verdict for each in sorted(self.leading, key=_concern)}
        parts: list[Words] = []
        for verdict in VERDICTS:
            if not (names := [repr(model) for model in worst if worst[model] == verdict]):
                continue
            is_few = len(names) <= _MOST_IN_HEADLINE
            models = phrases.joined(names) if is_few else counted(len(names), "model")
            lead = f"{';' if parts else ','} {models} {'are' if names[1:] else 'is'} "
            claims = "every claim" if verdict in ("better", "no worse") else "some claim"
            if len(self.found) == len(worst):
                claims = f"the {self.subject(self.found[0])}"
            ending = f"{self._by_margin(verdict)} in {claims}"
            parts += [Words(lead), Words(verdict, True), Words(ending)]
        return parts

    def _only_verdict(self, only: Comparison) -> list[Words]:
        opening = phrases.opening(self.certificate)
        baseline = f"the baseline {self.found.baseline!r}"
        reason = f"its {self.subject(only)} on new {self.unit}s is {self.change(only)}."
        if only.verdict == "undecided":
            question = f"{only.model!r} is worse than {baseline}{self._by_margin('worse')}"
            ending = f" whether {question}. {opening}, {reason}"
            return [Words("It is "), Words("undecided", True), Words(ending)]
        ending = f" than {baseline}{self._by_margin(only.verdict)}: {reason}"
        return [Words(f"{opening}, {only.model!r} is "), Words(only.verdict, True), Words(ending)]

    def lines(self) -> list[str]:
        """Each verdict with its interval and what was observed, and what would settle it."""
        if len(self.found) == 1:
            # The headline says the rest.
            only = self.found[0]
            return [f"{phrases.capital(self.seen(only))}.", *self.notes(only)]
        lines = []
        for each in self.listed:
            lines += [f"  {self.line(each)}", *(f"    {note}" for note in self.notes(each))]
        return lines + [f"  {note}" for note in self.left_out()]

    def line(self, each: Comparison) -> str:
        return (
            f"{each.model!r}, {self.subject(each)}: {each.verdict}. It is {self.change(each)} "
            f"({self.seen(each)})."
        )

    def left_out(self) -> list[str]:
        hidden = len(self.leading) - len(self.listed)
        sentence = f"Not shown, and none less welcome: {counted(hidden, 'comparison')}."
        return [sentence] if hidden else []

    def notes(self, each: Comparison) -> list[str]:
        """What a verdict alone would leave out."""
        notes = []
        if each.worse_by[0] > 0 and each.verdict != "worse":
            extent = "though within" if each.passed else "but it is open whether by more than"
            notes.append(f"{each.model!r} is provably behind the baseline, {extent} the margin.")
        if each.verdict != "undecided":
            return notes
        if not each.claim.n:
            return [f"There is no {self.unit} to compare them on."]
        if (rows := each.rows_to_settle()) is None:
            remedy = "" if self.found.margin else "; give a margin above 0 (--margin)"
            target = "the margin" if self.found.margin else "0"
            return [
                *notes,
                f"If the true difference is as near {target} as the observed one, no number of "
                f"{self.unit}s is likely to settle it{remedy}.",
            ]
        kind = METRICS[each.metric]
        such = f" that count in the {kind.title}" if kind.rows else ""
        if kind.per_class:
            such = " of that class"
        return [
            *notes,
            f"A new sample of about {about(rows)} {self.unit}s{such} would likely settle it (an "
            f"estimate, for a chance of {as_given(SETTLING_POWER)} if the true difference is the "
            "observed one).",
        ]

    def remarks(self) -> list[str]:
        """For a view that shows the intervals in a chart or a table."""
        remarks = []
        for each in self.listed:
            if notes := self.notes(each):
                about_it = f"{each.model!r}, {self.subject(each)}: {each.verdict}."
                remarks.append(" ".join([about_it] * (len(self.found) > 1) + notes))
        return remarks + self.uncompared()

    def uncompared(self) -> list[str]:
        return [
            f"The {METRICS[metric].title} is not compared with the baseline's: "
            f"{why_no_difference(METRICS[metric])}."
            for metric in self.found.uncompared
        ]

    def gate(self) -> str | None:
        """Whether the margin is met, if there is one."""
        if not self.is_gate:
            return None
        goal = f"no worse than {self.found.baseline!r}{self._by_margin('no worse')}"
        if self.found.passed:
            titles = phrases.joined(list(map(self.units.title, self.found.asked)))
            return f"The margin is met: every other model is proved {goal}, in the {titles}."
        failing = [c for c in self.leading if c.metric in self.found.asked and not c.passed]
        missed = [f"{c.model!r} in the {self.subject(c)} ({c.verdict})" for c in failing]
        missed += [f"any model in the {METRICS[name].title}" for name in self.found.uncompared]
        return f"The margin is missed. Not proved {goal}: {phrases.first_few(missed)}."

    def slice_listings(self) -> list[Listing]:
        """The slices and classes on which a model is provably worse or better."""
        listings, found = [], slice_changes(self.certificate, _MOST_SLICES)
        for changes in _changed(found)[:MOST_NAMED]:
            items = [
                f"{each.verdict} where {phrases.slice_name(each.slice)}: {self.change(each)} "
                f"({self.seen(each)})"
                for each in changes.worse + changes.better
            ]
            listings.append(Listing(self.slice_counts(changes), items))
        return [*listings, *map(Listing, self._other_slices(found, MOST_NAMED))]

    def slice_remarks(self) -> list[str]:
        """The same in brief, for a view that charts them."""
        remarks, found = [], slice_changes(self.certificate, _MOST_SLICES)
        for changes in [each for each in found if each.worse][:_MOST_IN_HEADLINE]:
            names = "; ".join(phrases.slice_name(each.slice) for each in changes.worse)
            remarks.append(f"{self.slice_counts(changes)} It is worse where {names}.")
        return remarks + self._other_slices(found, len(remarks))

    def slice_counts(self, changes: SliceChanges) -> str:
        title, one, many = self.units.title(changes.metric), "slice", "slices"
        if METRICS[changes.metric].per_class:
            title, one, many = self.units.measure, "class", "classes"
        counts = {"worse": changes.worse_count, "better": changes.better_count}
        proved = " and ".join(f"{word} on {count:,}" for word, count in counts.items() if count)
        return (
            f"In the {title}, {changes.model!r} is provably {proved} of {changes.total:,} "
            f"{one if changes.total == 1 else many}."
        )

    def _other_slices(self, found: list[SliceChanges], named: int) -> list[str]:
        changed, sentences = _changed(found), []
        if len(changed) > named:
            sentences.append("The certificate lists every slice and class.")
        if any(each.worse_count + each.better_count < each.total for each in found):
            sentences.append(
                "Where no difference is proved on a slice or class, there may still be one."
                if changed
                else "No difference is proved on any slice or class, though there may be one."
            )
        if self.is_gate and any(c.worse and not METRICS[c.metric].per_class for c in found):
            sentences.append("The margin does not apply to slices.")
        return [" ".join(sentences)] if sentences else []

    def subject(self, each: Comparison, for_all: bool = False) -> str:
        """What is compared. With ``for_all``, a class that passes stands for the others too."""
        if for_all and each.passed and METRICS[each.metric].per_class:
            return f"{self.units.measure} on every class"
        return phrases.subject(self.certificate, each.claim)

    def change(self, each: Comparison) -> str:
        """The interval without signs, such as "between 1.2 points lower and 0.4 points higher"."""
        units = self.units.for_metric(each.metric)
        low, high = units.sizes(each.lower, each.upper)
        if each.lower > 0:
            return f"higher by {low} to {high}{units.points}"
        if each.upper < 0:
            return f"lower by {high} to {low}{units.points}"
        return f"between {low}{units.points} lower and {high}{units.points} higher"

    def seen(self, each: Comparison) -> str:
        """The observed difference, with the two values behind it."""
        if each.observed is None:
            return phrases.seen(each.claim, self.unit)
        values = " against ".join(self.values(each))
        on_rows = f"on {counted(each.claim.n, self.unit)}"
        return (
            f"observed: {self.units.observed(each.claim)}{f', {values},' * bool(values)} {on_rows}"
        )

    def values(self, each: Comparison) -> list[str]:
        """What was observed of the model and of the baseline, if the certificate says."""
        claims = [
            claim
            for model in (each.model, self.found.baseline)
            for claim in self.certificate.select(each.metric, model, each.slice)
            if claim.observed is not None
        ]
        return list(map(self.units.observed, claims)) if len(claims) == 2 else []

    def _by_margin(self, verdict: str) -> str:
        applies = self.found.margin and verdict in ("no worse", "worse")
        return f" by more than {self.margin}" if applies else ""


def _changed(found: list[SliceChanges]) -> list[SliceChanges]:
    return [each for each in found if each.worse_count or each.better_count]


def _concern(each: Comparison) -> tuple[int, float]:
    return VERDICTS.index(each.verdict), each.worse_by[1]
