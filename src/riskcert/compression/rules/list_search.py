"""A search for the decision list with the lowest bound.

Rules are grown greedily and inserted wherever they help most. After each, every condition in
the list is replaced by the best one for its place, given all the others. The bound holds for all
lists at once, so the search may use it as its objective and keep the best list that it meets.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import islice
from typing import NamedTuple

from riskcert._util.progress import track
from riskcert.certificate.theorems.rules import rule_list_cost
from riskcert.compression.rules.evidence import Sample
from riskcert.compression.rules.finder import Finder
from riskcert.compression.rules.model import Condition, DecisionList, Rule
from riskcert.compression.rules.rowsets import RowSet


class Effort(NamedTuple):
    """How wide the search is. It follows from the table's shape, never from the clock."""

    starts: int  # default labels to start from
    labels: int  # labels for which a new rule is grown
    trade_offs: tuple[float, ...]  # powers of bad rows / good rows that serve as the penalty
    finalists: int  # new rules that are tuned before one is chosen
    patience: int  # rules added without gain before giving up
    regrow: bool  # whether each rule is taken out in turn and another grown


THOROUGH = Effort(starts=2, labels=4, trade_offs=(0, 0.5, 1), finalists=3, patience=3, regrow=True)
QUICK = Effort(starts=1, labels=2, trade_offs=(0, 1), finalists=1, patience=2, regrow=False)


@dataclass(eq=False)
class ListSearch:
    """One route's search. Lists are kept with sorted conditions, so that equal ones are seen."""

    sample: Sample
    finder: Finder
    effort: Effort
    max_rules: int
    max_conditions: int
    delta: float

    def __post_init__(self) -> None:
        confidence = math.log(self.sample.route.ways) - math.log(self.delta)
        self.score = cache(partial(_score, self.sample, confidence))

    def run(self) -> DecisionList:
        """Grow a list from each of the commonest labels as the default, and improve the best."""
        defaults = self._commonest(self.sample.rows, self.effort.starts)
        best = min((self.extend(DecisionList((), label)) for label in defaults), key=self.score)
        return self._regrow(best) if self.effort.regrow else best

    def extend(self, model: DecisionList) -> DecisionList:
        """Add rules until several in a row have not paid, and give the best list on the way."""
        best, failures = model, 0
        for _ in track(range(2 * self.max_rules), "Adding rules", None):
            longer = self._with_new_rule(model)
            if longer is None:
                break
            pruned = self.polish(longer)
            if self.score(pruned) < self.score(best):
                best, model, failures = pruned, pruned, 0
                continue
            # A rule that does not pay alone may pay with the next one.
            model, failures = longer, failures + 1
            if failures >= self.effort.patience:
                break
        return best

    def polish(self, model: DecisionList) -> DecisionList:
        """Change, add, drop and move conditions and rules until no single change helps."""
        while True:
            before = model
            for place in range(len(model.rules)):
                model = self._tune(model, place)
            while (better := self._best([model, *self._rearranged(model)])) != model:
                model = better
            if model == before:
                return model

    def _regrow(self, model: DecisionList) -> DecisionList:
        place = 0
        while place < len(model.rules):
            again = self._with_new_rule(_without(model, place))
            if again and again != model:
                again = self.polish(again)
                if self.score(again) < self.score(model):
                    model = self.extend(again)
            place += 1
        return model

    def _with_new_rule(self, model: DecisionList) -> DecisionList | None:
        if len(model.rules) >= self.max_rules:
            return None
        grown = sorted(dict.fromkeys(self._insertions(model)), key=lambda pair: self.score(pair[0]))
        tuned = [self._tune(longer, place) for longer, place in grown[: self.effort.finalists]]
        return self._best(tuned) if tuned else None

    def _insertions(self, model: DecisionList) -> Iterator[tuple[DecisionList, int]]:
        """New rules, with their places: the front, the middle change of label, and the end."""
        rules, labels = model.rules, model.labels
        ends = [place for place in range(1, len(rules)) if labels[place - 1] != labels[place]]
        for place in dict.fromkeys([0, *ends[len(ends) // 2 :][:1], len(rules)]):
            reach = self._reach(model, place)
            right = self.sample.right(DecisionList(rules[place:], model.default))
            for label in self._commonest(reach & ~right, self.effort.labels):
                bad, good = self._stakes(reach, right, label)
                for conditions in self._conjunctions(bad, good):
                    options = [_inserted(model, place, Rule(some, label)) for some in conditions]
                    yield self._best(options), place

    def _conjunctions(self, bad: RowSet, good: RowSet) -> Iterator[list[tuple[Condition, ...]]]:
        """For each trade-off, the prefixes of the greedy conjunction."""
        odds = bad.bit_count() / good.bit_count()
        for power in self.effort.trade_offs:
            grown = self.finder.grow(bad, good, odds**power)
            if found := list(islice(grown, self.max_conditions)):
                yield [tuple(sorted(found[:size])) for size in range(1, len(found) + 1)]

    def _tune(self, model: DecisionList, place: int) -> DecisionList:
        """Improve one rule a condition at a time, with the other rules held fixed."""
        label = model.rules[place].label
        right = self.sample.right(DecisionList(model.rules[place + 1 :], model.default))
        bad, good = self._stakes(self._reach(model, place), right, label)
        rest = _without(model, place)
        while True:
            variants = self._variants(model.rules[place].conditions, bad, good)
            changed = (_inserted(rest, place, Rule(variant, label)) for variant in variants)
            better = self._best([model, *changed])
            if better == model:
                return model
            model = better

    def _variants(
        self, conditions: tuple[Condition, ...], bad: RowSet, good: RowSet
    ) -> Iterator[tuple[Condition, ...]]:
        """The conjunction with a condition dropped, replaced by the best, or added."""
        bases = [conditions[:at] + conditions[at + 1 :] for at in range(len(conditions))]
        yield from filter(None, bases)
        if len(conditions) < self.max_conditions:
            bases.append(conditions)
        for base in bases:
            cover = self.sample.conjunction(base).cover
            for condition in self.finder.search(bad & cover, good & cover, 1.0):
                yield tuple(sorted((*base, condition)))

    def _rearranged(self, model: DecisionList) -> Iterator[DecisionList]:
        """The list with another default, or with one rule dropped or moved to join a run."""
        rules, last = model.rules, len(model.rules)
        yield DecisionList(rules, self.sample.labels.commonest(self._reach(model, last)))
        for place, rule in enumerate(rules):
            rest = _without(model, place)
            yield rest
            labels = rest.labels
            for target in range(last):
                if labels[target] == rule.label != labels[target - 1] or target in (0, last - 1):
                    yield _inserted(rest, target, rule)

    def _reach(self, model: DecisionList, place: int) -> RowSet:
        """The rows that no rule before ``place`` decides."""
        reach = self.sample.rows
        for rule in model.rules[:place]:
            reach ^= reach & self.sample.conjunction(rule.conditions).cover
        return reach

    def _stakes(self, reach: RowSet, right: RowSet, label: int) -> tuple[RowSet, RowSet]:
        """The rows that a rule for ``label`` would spoil and mend, if later rules get ``right``."""
        own = self.sample.labels.rows[label]
        return reach & right & ~own, reach & own & ~right

    def _commonest(self, among: RowSet, most: int) -> list[int]:
        counts = self.sample.labels.counts(among)
        present = [label for label, count in enumerate(counts) if count]
        return sorted(present, key=lambda label: -counts[label])[:most]

    def _best(self, models: Iterable[DecisionList]) -> DecisionList:
        return min(models, key=self.score)


def _score(sample: Sample, confidence: float, model: DecisionList) -> float:
    """A quick stand-in for the bound, which only ranks lists. No certificate rests on it."""
    if len({rule.conditions for rule in model.rules}) < len(model.rules):
        return math.inf
    errors = sample.n - sample.right(model).bit_count()
    cost = rule_list_cost(**sample.list_shape(model))
    return _rough_log_bound(errors / sample.n, (cost + confidence) / sample.n)


def _rough_log_bound(rate: float, budget: float) -> float:
    """``-ln(1 - p)`` for the p with ``kl(rate, p) = budget``, which keeps rising as p nears 1."""
    if rate in (0, 1):
        return math.inf if rate else budget
    target = budget - rate * math.log(rate) - (1 - rate) * math.log1p(-rate)
    # The divergence is convex in this variable, so Newton's method falls to the root.
    t = target / (1 - rate)
    for _ in range(6):
        p = -math.expm1(-t)
        t -= ((1 - rate) * t - rate * math.log(p) - target) / (1 - rate / p)
    return t


def _without(model: DecisionList, place: int) -> DecisionList:
    return DecisionList(model.rules[:place] + model.rules[place + 1 :], model.default)


def _inserted(model: DecisionList, place: int, rule: Rule) -> DecisionList:
    return DecisionList((*model.rules[:place], rule, *model.rules[place:]), model.default)
