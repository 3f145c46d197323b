"""Conditions, rules and decision lists, and how they read."""

from collections.abc import Iterator
from typing import Any, NamedTuple

ZERO, ONE, NO_NUMBER, AT_MOST, ABOVE, EQUALS = TESTS = (
    "zero",
    "one",
    "no_number",
    "at_most",
    "above",
    "equals",
)
TESTS_WITH_VALUE = frozenset({AT_MOST, ABOVE, EQUALS})

# Each test, then its negation. A comparison is false on a missing cell, so its negation is true.
_WORDING = {
    ZERO: ("= 0", "!= 0"),
    ONE: ("= 1", "!= 1"),
    NO_NUMBER: ("is missing (or text)", "is a number"),
    AT_MOST: ("<= {}", "> {} (or missing)"),
    ABOVE: ("> {}", "<= {} (or missing)"),
    EQUALS: ("= {}", "!= {}"),
}


class Condition(NamedTuple):
    """A test on one column, or its negation.

    Attributes
    ----------
    column, name
        The column's position in the training table, and its name.
    test
        ``"zero"``, ``"one"``, ``"no_number"``, ``"at_most"`` or ``"above"``, which read the cell
        as a number, or ``"equals"``, which compares text.
    value
        The exact cell that the last three tests compare with, or None.
    """

    column: int
    name: str
    test: str
    value: float | str | None = None
    negated: bool = False

    def with_sign(self, negated: bool) -> "Condition":
        return Condition(self.column, self.name, self.test, self.value, negated)

    def __invert__(self) -> "Condition":
        return self.with_sign(not self.negated)

    def __str__(self) -> str:
        value = repr(self.value).removesuffix(".0")
        return f"{printable(self.name)} {_WORDING[self.test][self.negated].format(value)}"


class Rule(NamedTuple):
    """Give ``label`` to a row on which all the conditions hold."""

    conditions: tuple[Condition, ...]
    label: Any

    def __str__(self) -> str:
        return f"if {' and '.join(map(str, self.conditions))} then {printable(self.label)}"


class DecisionList(NamedTuple):
    """The first rule that holds decides, or else the default. Labels are class positions."""

    rules: tuple[Rule, ...]
    default: int

    @property
    def labels(self) -> list[int]:
        """The label of each rule, then the default."""
        return [*(rule.label for rule in self.rules), self.default]

    def conditions(self) -> Iterator[Condition]:
        return (condition for rule in self.rules for condition in rule.conditions)


def printable(value: Any) -> str:
    """Write a name or a label on one line, quoted if it holds control characters."""
    text = str(value)
    return text if text.isprintable() and text else repr(text)
