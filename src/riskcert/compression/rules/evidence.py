"""What the theorem table needs to know about a model: its shape, kept rows and errors."""

from functools import lru_cache, partial
from itertools import groupby
from typing import Any, NamedTuple, Self

from riskcert.certificate import CertificateError
from riskcert.compression.rules import rowsets
from riskcert.compression.rules.labels import Labels
from riskcert.compression.rules.model import TESTS_WITH_VALUE, ZERO, Condition, DecisionList
from riskcert.compression.rules.pilot import Route
from riskcert.compression.rules.rowsets import RowSet
from riskcert.compression.rules.table import Table


class Conjunction(NamedTuple):
    """Where some conditions all hold, the tests that they use, and how many of them take a row."""

    cover: RowSet
    tests: frozenset[str]
    with_row: int

    @classmethod
    def of(cls, table: Table, listed: set[Condition], conditions: tuple[Condition, ...]) -> Self:
        # A listed condition is a 0/1 column of its own, and its test is "x = 0".
        tests = [ZERO if one in listed else one.test for one in conditions]
        with_row = sum(test in TESTS_WITH_VALUE for test in tests)
        return cls(table.cover(conditions), frozenset(tests), with_row)


class Sample:
    """A labelled table as one route sees it. ``rows`` are the rows that certify."""

    def __init__(self, table: Table, labels: Labels, route: Route) -> None:
        self.table, self.labels, self.route = table, labels, route
        self.rows = table.all_rows & ~route.pilot
        self.n = self.rows.bit_count()
        self._listed = {*route.listed, *(~condition for condition in route.listed)}
        remembered = lru_cache(rowsets.REMEMBERED_BITS // max(1, self.n))
        self.conjunction = remembered(partial(Conjunction.of, table, self._listed))

    def right(self, model: DecisionList) -> RowSet:
        """The certifying rows that the model gets right."""
        right = self.labels.rows[model.default]
        for conditions, label in reversed(model.rules):
            right ^= (right ^ self.labels.rows[label]) & self.conjunction(conditions).cover
        return right & self.rows

    def takes_row(self, condition: Condition) -> bool:
        return condition.test in TESTS_WITH_VALUE and condition not in self._listed

    def condition_counts(self, model: DecisionList) -> dict[str, Any]:
        tests, with_row = frozenset[str](), 0
        for rule in model.rules:
            _, more_tests, more_rows = self.conjunction(rule.conditions)
            tests, with_row = tests | more_tests, with_row + more_rows
        columns = self.table.p + len(self.route.listed)
        return {"n": self.n, "columns": columns, "with_row": with_row, "tests": len(tests)}

    def list_shape(self, model: DecisionList) -> dict[str, Any]:
        """The arguments of `rule_list_cost`."""
        labels = [rule.label for rule in model.rules]
        return {
            **self.condition_counts(model),
            "rule_sizes": [len(rule.conditions) for rule in model.rules],
            "runs": [len(list(run)) for _, run in groupby(labels)],
            "classes": max(2, len(self.labels.classes)),
            "declared": self.labels.declared,
        }

    def counts(self, model: DecisionList, among: RowSet) -> tuple[dict[str, int], RowSet]:
        """The evidence beyond the shape, and the kept rows, which are chosen ``among`` these."""
        check_distinct(model)
        wrong = self.rows & ~self.right(model)
        kept = 0
        for condition in filter(self.takes_row, model.conditions()):
            holders = self.table.rows_with_value(condition) & among & self.rows
            if not holders:
                raise CertificateError(f"No kept row holds the value in the condition {condition}.")
            # Any holder rebuilds the condition. Keeping an error or a new label saves a count.
            new_labels = sum(self._uncarried(model, kept))
            for wanted in (wrong & new_labels, wrong & ~kept, new_labels, kept, holders):
                if holders & wanted:
                    kept |= 1 << rowsets.first(holders & wanted)
                    break
        evidence = {
            "k": kept.bit_count(),
            "errors": (wrong & ~kept).bit_count(),
            "uncarried": len(self._uncarried(model, kept)),
            "ways": self.route.ways,
        }
        return evidence, kept

    def _uncarried(self, model: DecisionList, kept: RowSet) -> list[RowSet]:
        """The rows of each class that the model names, but can only name by order of appearance."""
        if self.labels.declared:
            return []
        named = (self.labels.rows[label] for label in set(model.labels))
        return [rows for rows in named if not rows & (kept | self.route.pilot)]


def check_distinct(model: DecisionList) -> None:
    """The cost is reduced for every order of the conditions and rules, so none may repeat."""
    rules = {frozenset(rule.conditions) for rule in model.rules}
    if len(rules) < len(model.rules) or sum(map(len, rules)) < len(list(model.conditions())):
        raise CertificateError("The model repeats a rule, or a condition within a rule.")
