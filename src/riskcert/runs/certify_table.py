"""Train and certify a model on a table file, recording all that a replay needs."""

import os
import warnings
from typing import Any

import pandas as pd
from msgspec.structs import replace

from riskcert.auditing.threshold.point import TargetMissedWarning
from riskcert.certificate.requests import TrainingRequest
from riskcert.certificate.shares import delta_per_attempt
from riskcert.runs.labelled_table import labelled_rows
from riskcert.tabular.checks import TableWarning
from riskcert.tabular.files.options import ReadOptions
from riskcert.tabular.frames import match_names
from riskcert.tabular.reading import read_table

RULE_MODELS = ("rules", "scm")


def certify_table(
    path: str | os.PathLike[str],
    request: TrainingRequest,
    options: ReadOptions | None = None,
    unlabelled: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
) -> Any:
    """Give the fitted model, whose ``certificate_`` says how the table was read."""
    if request.target is None:
        raise ValueError("Name the column to predict with --target.")
    own_delta = delta_per_attempt(request.delta, request.attempts)
    model = _estimator(request, unlabelled is not None, jobs)
    table = read_table(path, options, unused=request.drop)
    accept = match_names(request.accept, table.frame.columns.tolist(), table.source.name)
    rows = labelled_rows(
        table, request.target, request.group, request.drop, request.skip_unlabelled, accept
    )
    recorded: dict[str, Any] = {"data": table.source}
    extras: dict[str, Any] = {} if rows.groups is None else {"groups": rows.groups}
    if unlabelled is not None:
        further = read_table(unlabelled, options)
        match_names(rows.X.columns, further.frame.columns.tolist(), str(unlabelled))
        extras["unlabelled"], recorded["unlabelled"] = further.frame, further.source

    y = pd.Series(rows.y, index=rows.X.index, name=rows.target, dtype=object)
    # The summary of the certificate says these beside its headline.
    with warnings.catch_warnings():
        for category in (TargetMissedWarning, TableWarning):
            warnings.simplefilter("ignore", category)
        model.set_params(accept=accept).fit(rows.X, y, unused=rows.dropped, **extras)
    certificate = model.certificate_
    fitted, notes = certificate.record.request, list(certificate.record.notes)
    claims = fitted.claims or request.claims
    recorded["request"] = replace(
        request, claims=claims, positive=fitted.positive, delta=own_delta, accept=accept
    )
    if len(rows.skipped):
        recorded["skipped"] = rows.skipped
        notes.append(
            f"Rows left out for lack of a label: {len(rows.skipped):,}. The bound covers rows "
            "like them only if that lack is unrelated to how hard they are."
        )
    recorded["notes"] = list(dict.fromkeys(notes))
    model.certificate_ = certificate.with_record(**recorded)
    return model


def _estimator(request: TrainingRequest, has_unlabelled: bool, jobs: int | None) -> Any:
    seeded: dict[str, Any] = {"random_state": request.seed, "n_jobs": jobs}
    shared: dict[str, Any] = seeded | {"delta": request.delta, "attempts": request.attempts}
    if request.model in RULE_MODELS:
        return _rule_learner(request, has_unlabelled)(**shared)
    from riskcert.training.classifier import CertifiedClassifier
    from riskcert.training.learner import DefaultLearner

    family = request.model or "auto"
    return CertifiedClassifier(
        None if family == "auto" else DefaultLearner(family=family, **seeded),
        method=request.method or ("refit" if has_unlabelled else "holdout"),
        claims=tuple(request.claims),
        positive=request.positive,
        sensitivity=request.sensitivity,
        specificity=request.specificity,
        **shared,
    )


def _rule_learner(request: TrainingRequest, has_unlabelled: bool) -> type:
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
    return RuleListClassifier if request.model == "rules" else SetCoveringMachine
