"""A fitted rule model as plain JSON. Reading checks every field and builds nothing but data."""

import json
import math
from collections.abc import Collection
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from msgspec import Meta, Struct

from riskcert.certificate import Certificate, FormatError
from riskcert.certificate.plain import Count, Number, checked, plain, read_document
from riskcert.compression.rules.evidence import check_distinct
from riskcert.compression.rules.model import (
    EQUALS,
    TESTS,
    TESTS_WITH_VALUE,
    Condition,
    DecisionList,
    Rule,
)
from riskcert.tabular.accepting import accepted_names
from riskcert.tabular.frames import listing

FORMAT = 1
# These are written only where they differ.
_USUAL_OPTIONS: tuple[tuple[str, Any], ...] = (("accept", []), ("attempts", 1))
_LABEL_TYPES = ({str}, {bool}, {int}, {float}, {int, float})


class Fitted(NamedTuple):
    model: DecisionList
    classes: np.ndarray
    counts: np.ndarray
    columns: int
    names: list[str] | None
    ids: list[str]
    seed: int


class _StoredCondition(Struct, forbid_unknown_fields=True):
    column: Count
    test: str
    value: Number | str | None
    negated: bool


class _StoredRule(Struct, forbid_unknown_fields=True):
    conditions: Annotated[list[_StoredCondition], Meta(min_length=1)]
    label: Count


class _StoredModel(Struct, forbid_unknown_fields=True):
    format: Literal[1]
    learner: str
    options: dict[str, Any]
    classes: list[str | bool | int | float]
    columns: Annotated[int, Meta(ge=1, le=2**53)]
    names: list[str] | None
    ids: list[str]
    rules: list[_StoredRule]
    default: Count
    counts: list[list[Count]]
    certificate: dict[str, Any]


def dumps(learner: Any) -> str:
    """Write a fitted `RuleLearner`."""
    classes = learner.classes_
    # As Python values, dates may turn into numbers.
    if classes.dtype.kind in "mM" or set(map(type, classes.tolist())) not in _LABEL_TYPES:
        raise ValueError(f"JSON cannot hold the labels {listing(classes)}; fit on text.")
    settled = {"random_state": learner.seed_, "accept": accepted_names(learner.accept)}
    options = {k: np.asarray(v).tolist() for k, v in (learner.get_params() | settled).items()}
    stored = _StoredModel(
        format=1,
        learner=type(learner).__name__,
        options={k: v for k, v in options.items() if (k, v) not in _USUAL_OPTIONS},
        classes=classes.tolist(),
        columns=learner.n_features_in_,
        names=list(learner.feature_names_in_) if hasattr(learner, "feature_names_in_") else None,
        ids=learner.ids_,
        rules=[_StoredRule([*map(_stored, r.conditions)], r.label) for r in learner.model_.rules],
        default=learner.model_.default,
        counts=learner.counts_.tolist(),
        certificate=learner.certificate_.to_dict(),
    )
    return json.dumps(plain(stored))


def loads(
    text: str | bytes, learner: str, option_names: Collection[str]
) -> tuple[dict[str, Any], Fitted, Certificate]:
    """Give the options, the fitted state and the certificate, or raise FormatError."""
    stored = checked(read_document(text, "rule model", FORMAT), _StoredModel, "stored rule model")
    _expect(stored.learner == learner, f"a {learner}, not {listing([stored.learner])}")
    options = dict(_USUAL_OPTIONS) | stored.options
    _expect(set(options) == set(option_names), f"the options {listing(option_names, 20)}")
    seed = options["random_state"]
    _expect(type(seed) is int and 0 <= seed < 2**32, "a seed as random_state")
    return options, _fitted(stored, seed), Certificate.from_json(json.dumps(stored.certificate))


def _fitted(stored: _StoredModel, seed: int) -> Fitted:
    classes, names, counts = stored.classes, stored.names, stored.counts
    is_in_order = set(map(type, classes)) in _LABEL_TYPES and classes == sorted(set(classes))
    _expect(is_in_order, "sorted, distinct classes of one type")
    is_named = names is None or len(set(names)) == len(names) == stored.columns
    _expect(is_named, "a distinct name for each column, or null")
    rules = tuple(
        Rule(tuple(_condition(entry, stored) for entry in rule.conditions), rule.label)
        for rule in stored.rules
    )
    model = DecisionList(rules, stored.default)
    _expect(max(model.labels) < len(classes), "classes as labels")
    check_distinct(model)
    is_full = list(map(len, counts)) == [len(classes)] * len(model.labels)
    _expect(is_full, "a count for each rule and class")
    labels = np.array(classes, dtype=object if isinstance(classes[0], str) else None)
    return Fitted(model, labels, np.array(counts), stored.columns, names, stored.ids, seed)


def _stored(condition: Condition) -> _StoredCondition:
    column, _, test, value, negated = condition
    # JSON has no number for infinity, which a cell may hold.
    written = str(value) if value in (math.inf, -math.inf) else value
    return _StoredCondition(column, test, written, negated)


def _condition(entry: _StoredCondition, stored: _StoredModel) -> Condition:
    column, test, value = entry.column, entry.test, entry.value
    _expect(column < stored.columns, f"a column below {stored.columns} in each condition")
    _expect(test in TESTS, f"one of the tests {listing(TESTS)}")
    if test != EQUALS and value in ("inf", "-inf"):
        value = float(value)
    kind = str if test == EQUALS else float if test in TESTS_WITH_VALUE else type(None)
    _expect(type(value) is kind, f"a value that fits the test {test!r}")
    name = f"x{column}" if stored.names is None else stored.names[column]
    return Condition(column, name, test, value, entry.negated)


def _expect(holds: bool, what: str) -> None:
    if not holds:
        raise FormatError(f"The stored rule model is damaged: expected {what}.")
