"""A fitted rule model as plain JSON. Reading checks every field and builds nothing but data."""

import json
import math
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from riskcert.certificate import Certificate, FormatError
from riskcert.compression.rules.evidence import check_distinct
from riskcert.compression.rules.model import (
    EQUALS,
    TESTS,
    TESTS_WITH_VALUE,
    Condition,
    DecisionList,
    Rule,
)
from riskcert.tabular.frames import listing

FORMAT = 1
_KEYS = (
    *("format", "learner", "options", "classes", "columns", "names", "ids"),
    *("rules", "default", "counts", "certificate"),
)
# These are written only where they differ.
_USUAL_OPTIONS = {"accept": [], "attempts": 1}
_LABEL_TYPES = ({str}, {bool}, {int}, {float}, {int, float})


class Fitted(NamedTuple):
    model: DecisionList
    classes: np.ndarray
    counts: np.ndarray
    columns: int
    names: list[str] | None
    ids: list[str]
    seed: int


def dumps(learner: str, options: dict[str, Any], fitted: Fitted, certificate: Certificate) -> str:
    if set(map(type, fitted.classes.tolist())) not in _LABEL_TYPES:
        raise ValueError(f"JSON cannot hold the labels {listing(fitted.classes)}; fit on text.")
    rules = [
        {"conditions": list(map(_write_condition, conditions)), "label": label}
        for conditions, label in fitted.model.rules
    ]
    document = {
        "format": FORMAT,
        "learner": learner,
        "options": {
            k: v for k, v in options.items() if k not in _USUAL_OPTIONS or v != _USUAL_OPTIONS[k]
        },
        "classes": fitted.classes,
        "columns": fitted.columns,
        "names": fitted.names,
        "ids": fitted.ids,
        "rules": rules,
        "default": fitted.model.default,
        "counts": fitted.counts,
        "certificate": certificate.to_dict(),
    }
    return json.dumps(document, allow_nan=False, default=lambda array: np.asarray(array).tolist())


def loads(
    text: str | bytes, learner: str, option_names: Collection[str]
) -> tuple[dict[str, Any], Fitted, Certificate]:
    """Give the options, the fitted state and the certificate, or raise FormatError."""
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise FormatError(f"The rule model is not JSON: {error}.") from error
    _expect(isinstance(document, dict) and _is_count(document.get("format")), "a format number")
    if document["format"] != FORMAT:
        raise FormatError(
            f"The rule model has format {document['format']}, and this riskcert reads format "
            f"{FORMAT}. If a newer riskcert wrote it, upgrade."
        )
    _expect_keys(document, _KEYS)
    _expect(document["learner"] == learner, f"a {learner}, not {listing([document['learner']])}")
    options = document["options"]
    if isinstance(options, dict):
        options = _USUAL_OPTIONS | options
    _expect_keys(options, option_names)
    _expect(_is_count(options["random_state"], 2**32), "a seed as random_state")
    fitted = _read_fitted(document, options["random_state"])
    return options, fitted, Certificate.from_json(json.dumps(document["certificate"]))


def _read_fitted(document: dict[str, Any], seed: int) -> Fitted:
    classes, columns, names = document["classes"], document["columns"], document["names"]
    _expect(
        isinstance(classes, list)
        and set(map(type, classes)) in _LABEL_TYPES
        and classes == sorted(set(classes)),
        "sorted, distinct classes of one type",
    )
    _expect(_is_count(columns) and columns > 0, "a count of columns")
    named = _is_texts(names) and len(set(names)) == len(names) == columns
    _expect(names is None or named, "a distinct name for each column, or null")
    _expect(_is_texts(document["ids"]), "a list of names as ids")
    _expect(isinstance(document["rules"], list), "a list of rules")
    rules = tuple(_read_rule(rule, columns, names) for rule in document["rules"])
    model = DecisionList(rules, document["default"])
    _expect(all(_is_count(label, len(classes)) for label in model.labels), "classes as labels")
    check_distinct(model)
    counts = document["counts"]
    _expect(
        _is_list(counts, len(rules) + 1)
        and all(_is_list(leaf, len(classes)) and all(map(_is_count, leaf)) for leaf in counts),
        "a count for each rule and class",
    )
    labels = np.array(classes, dtype=object if isinstance(classes[0], str) else None)
    return Fitted(model, labels, np.array(counts), columns, names, document["ids"], seed)


def _read_rule(rule: Any, columns: int, names: list[str] | None) -> Rule:
    _expect_keys(rule, ("conditions", "label"))
    _expect(isinstance(rule["conditions"], list) and rule["conditions"], "conditions in each rule")
    conditions = (_read_condition(one, columns, names) for one in rule["conditions"])
    return Rule(tuple(conditions), rule["label"])


def _write_condition(condition: Condition) -> dict[str, Any]:
    column, _, test, value, negated = condition
    # JSON has no number for infinity, which a cell may hold.
    written = str(value) if value in (math.inf, -math.inf) else value
    return {"column": column, "test": test, "value": written, "negated": negated}


def _read_condition(entry: Any, columns: int, names: list[str] | None) -> Condition:
    _expect_keys(entry, ("column", "test", "value", "negated"))
    column, test, value = entry["column"], entry["test"], entry["value"]
    _expect(_is_count(column, columns), f"a column below {columns} in each condition")
    _expect(test in TESTS, f"one of the tests {listing(TESTS)}")
    _expect(type(entry["negated"]) is bool, "true or false as negated")
    if test not in TESTS_WITH_VALUE:
        _expect(value is None, f"no value for the test {test!r}")
    elif test == EQUALS:
        _expect(isinstance(value, str), "text as the value of 'equals'")
    else:
        is_number = type(value) is float and math.isfinite(value)
        _expect(is_number or value in ("inf", "-inf"), f"a decimal number as the value of {test!r}")
        value = float(value)
    name = f"x{column}" if names is None else names[column]
    return Condition(column, name, test, value, entry["negated"])


def _is_count(value: Any, below: int = 2**53) -> bool:
    return type(value) is int and 0 <= value < below


def _is_list(value: Any, length: int) -> bool:
    return isinstance(value, list) and len(value) == length


def _is_texts(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(entry, str) for entry in value)


def _expect_keys(entry: Any, keys: Collection[str]) -> None:
    _expect(isinstance(entry, dict) and set(entry) == set(keys), f"the keys {listing(keys, 20)}")


def _expect(holds: Any, what: str) -> None:
    if not holds:
        raise FormatError(f"The stored rule model is damaged: expected {what}.")
