"""Train and certify a model on a table file, recording all that a replay needs."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from riskcert.auditing.threshold.point import TargetMissedWarning
from riskcert.certificate.shares import delta_per_attempt
from riskcert.runs.labelled_table import labelled_rows
from riskcert.tabular.checks import TableWarning
from riskcert.tabular.files.options import ReadOptions
from riskcert.tabular.frames import match_names
from riskcert.tabular.reading import read_table

RULE_MODELS = ("rules", "scm")


@dataclass(frozen=True, kw_only=True)
class Request:
    """The options of ``riskcert certify``."""

    target: str
    group: str | None = None
    drop: Sequence[str] = ()
    skip_unlabelled: bool = False
    model: str = "auto"
    method: str | None = None
    claims: Sequence[str] = ("error",)
    positive: str | None = None
    sensitivity: float | None = None
    specificity: float | None = None
    delta: float = 0.05
    accept: Sequence[str] = ()
    attempts: int = 1
    seed: int = 0
    jobs: int | None = None


def certify_table(
    path: str | os.PathLike[str],
    request: Request,
    options: ReadOptions | None = None,
    unlabelled: str | os.PathLike[str] | None = None,
) -> Any:
    """Give the fitted model, whose ``certificate_`` says how the table was read."""
    delta_per_attempt(request.delta, request.attempts)
    model = _estimator(request, unlabelled is not None)
    table = read_table(path, options, unused=request.drop)
    accept = match_names(request.accept, table.frame.columns.tolist(), table.source.name)
    rows = labelled_rows(
        table, request.target, request.group, request.drop, request.skip_unlabelled, accept
    )
    recorded: dict[str, Any] = {"data": table.source.to_dict()}
    extras: dict[str, Any] = {} if rows.groups is None else {"groups": rows.groups}
    if unlabelled is not None:
        further = read_table(unlabelled, options)
        match_names(rows.X.columns, further.frame.columns.tolist(), str(unlabelled))
        extras["unlabelled"], recorded["unlabelled"] = further.frame, further.source.to_dict()

    y = pd.Series(rows.y, index=rows.X.index, name=rows.target, dtype=object)
    # The summary of the certificate says these beside its headline.
    with warnings.catch_warnings():
        for category in (TargetMissedWarning, TableWarning):
            warnings.simplefilter("ignore", category)
        model.set_params(accept=accept).fit(rows.X, y, unused=rows.dropped, **extras)
    certificate = model.certificate_
    columns = {name: getattr(request, name) for name in ("target", "group", "drop")}
    recorded["request"] = certificate.provenance.get("request", {}) | columns
    notes = list(certificate.provenance.get("notes", []))
    if len(rows.skipped):
        recorded["skipped"] = rows.skipped
        notes.append(
            f"Rows left out for lack of a label: {len(rows.skipped):,}. The bound covers rows "
            "like them only if that lack is unrelated to how hard they are."
        )
    recorded["notes"] = list(dict.fromkeys(notes))
    model.certificate_ = certificate.with_provenance(**recorded)
    return model


def _estimator(request: Request, has_unlabelled: bool) -> Any:
    if request.model in RULE_MODELS:
        return _rule_learner(request, has_unlabelled)
    from riskcert.training.classifier import CertifiedClassifier
    from riskcert.training.learner import DefaultLearner

    seeded: dict[str, Any] = {"random_state": request.seed, "n_jobs": request.jobs}
    return CertifiedClassifier(
        None if request.model == "auto" else DefaultLearner(family=request.model, **seeded),
        method=request.method or ("refit" if has_unlabelled else "holdout"),
        delta=request.delta,
        attempts=request.attempts,
        claims=tuple(request.claims),
        positive=request.positive,
        sensitivity=request.sensitivity,
        specificity=request.specificity,
        **seeded,
    )


def _rule_learner(request: Request, has_unlabelled: bool) -> Any:
    from riskcert.compression.rules import RuleListClassifier, SetCoveringMachine

    unproved = {
        f"--method {request.method}": request.method not in (None, "compression"),
        "--claim": set(request.claims) != {"error"},
        "--group": request.group is not None,
        "--sensitivity": request.sensitivity is not None,
        "--specificity": request.specificity is not None,
        "--unlabelled": has_unlabelled,
    }
    for option, given in unproved.items():
        if given:
            method = "refit" if option == "--unlabelled" else "holdout"
            raise ValueError(
                f"--model {request.model} certifies only the overall error of ungrouped rows, by "
                f"compression. For {option}, use another model with --method {method}."
            )
    learner = RuleListClassifier if request.model == "rules" else SetCoveringMachine
    return learner(
        delta=request.delta,
        attempts=request.attempts,
        random_state=request.seed,
        n_jobs=request.jobs,
    )
