"""From the options of an audit of files, in Python or on the command line, to its request."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from msgspec.structs import fields

from riskcert.auditing.batch.question import checked_range, claims_for
from riskcert.auditing.scores.rule import checked_cutoff, inner_edges
from riskcert.certificate.requests import AuditRequest
from riskcert.tabular.costs import read_costs
from riskcert.tabular.values import value_of

_TYPES = {field.name: field.type for field in fields(AuditRequest)}


def request_of(given: Mapping[str, Any]) -> AuditRequest:
    options = {name: _read(name, value) for name, value in given.items() if value is not None}
    has_scores = bool(options.get("scores"))
    has_labels = not has_scores or bool(options.get("predictions")) or "cutoff" in options
    options["claims"] = claims_for(options, has_scores=has_scores, has_labels=has_labels)
    return AuditRequest(**options)


def _read(name: str, value: Any) -> Any:
    """One value may stand for a list of one, a number for its text, and a mapping for KEY=VALUE."""
    if name in ("range", "bins"):
        read = checked_range if name == "range" else inner_edges
        return read(value.split(",") if isinstance(value, str) else value)
    if name in ("cutoff", "cost"):
        return checked_cutoff(value) if name == "cutoff" else read_costs(value)
    if (kind := _TYPES.get(name)) == Sequence[str]:
        if isinstance(value, Mapping):
            return [f"{key}={_text(each)}" for key, each in value.items()]
        return list(map(_text, [value] if np.isscalar(value) else value))
    return bool(value) if kind is bool else _text(value) if kind == str | None else value


def _text(value: Any) -> str:
    return value if isinstance(value, str) else value_of(value)


def check_roles(request: AuditRequest) -> None:
    if len(request.lower) != len(request.upper):
        raise ValueError("Give one --upper column for each --lower column, in the same order.")
    if (measures := request.measures) and (request.losses or request.correct):
        raise ValueError("An audit of numbers takes --truth, and no --loss or --correct.")
    if measures and measures.reads_predictions != bool(request.predictions):
        raise ValueError("For numbers, --prediction goes with --tolerance or --cap; give both.")
    answers = request.predictions or request.scores
    kinds = sum(map(bool, (answers or request.lower, request.losses, request.correct)))
    if kinds != 1 or (request.truth is None) == bool(answers or request.lower):
        raise ValueError(
            "Say what to audit, in one of three ways: --truth COLUMN with --prediction COLUMN "
            "(or --score, or --lower and --upper); "
            "--loss COLUMN, where 1 is wrong; or --correct COLUMN, where 1 is right."
        )
    if request.model_column is not None and not request.item:
        raise ValueError("A long table needs --item beside --model-column.")
