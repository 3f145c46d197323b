"""From the options of an audit of files, in Python or on the command line, to its request."""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import fields, replace

from riskcert.auditing.batch.question import checked_range, claims_for
from riskcert.auditing.scores.rule import inner_edges
from riskcert.certificate.requests import AuditRequest
from riskcert.certificate.terms import with_cost
from riskcert.tabular.costs import read_costs

_DEFAULTS = {field.name: field.default for field in fields(AuditRequest)}


def request_of(given: Mapping[str, Any]) -> AuditRequest:
    """One text may stand for a list of one, and numbers may be written as in 1,5."""
    options = {name: value for name, value in given.items() if value is not None}
    if isinstance(levels := options.get("reference"), Mapping):
        options["reference"] = [f"{column}={level}" for column, level in levels.items()]
    for name, value in options.items():
        if name in ("range", "bins"):
            read = checked_range if name == "range" else inner_edges
            options[name] = read(value.split(",") if isinstance(value, str) else value)
        elif isinstance(default := _DEFAULTS.get(name), tuple):
            options[name] = [value] if isinstance(value, str | int | float) else list(value)
        elif isinstance(default, bool):
            options[name] = bool(value)
    has_scores = bool(options.get("scores"))
    has_labels = not has_scores or bool(options.get("predictions")) or "cutoff" in options
    options["claims"] = claims_for(options, has_scores=has_scores, has_labels=has_labels)
    options["cost"] = read_costs(options.get("cost"))
    return AuditRequest(**options)


def settled(request: AuditRequest) -> AuditRequest:
    """The request as it is recorded: with the claims and comparisons that its options imply."""
    _check_roles(request)
    request = replace(request, claims=with_cost(request.claims, request.cost))
    if request.measures:
        request = replace(request, claims=request.measures.claims)
    has_error = request.given != "scores" or request.cutoff is not None
    return request if has_error and not request.prevalence else replace(request, compare=False)


def _check_roles(request: AuditRequest) -> None:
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
