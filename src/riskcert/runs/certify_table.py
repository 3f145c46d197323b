"""Train and certify a model on a table file, recording all that a replay needs."""

import os
import warnings
from typing import Any

import pandas as pd
from msgspec.structs import replace

from riskcert.auditing.threshold.point import TargetMissedWarning
from riskcert.certificate.aims import AIM_OPTIONS, flag
from riskcert.certificate.metrics import COVERAGE, MAE, NUMERIC_METRICS, WITHIN
from riskcert.certificate.requests import TrainingRequest
from riskcert.certificate.shares import delta_per_attempt
from riskcert.runs.labelled_table import Labelled, labelled_rows
from riskcert.runs.target_kind import check_choice, look_of, undecided
from riskcert.tabular.checks import TableWarning
from riskcert.tabular.files.options import ReadOptions
from riskcert.tabular.frames import match_names
from riskcert.tabular.labels import all_numbers
from riskcert.tabular.reading import read_table
from riskcert.tabular.targets import FEWEST_NUMBERS, MANY_LABELS
from riskcert.training.inputs import checked_seed
from riskcert.training.row_counts import row_counts

RULE_MODELS = ("rules", "scm")


def certify_table(
    path: str | os.PathLike[str],
    request: TrainingRequest,
    options: ReadOptions | None = None,
    unlabelled: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    encoder: Any = None,
    unlabelled_options: ReadOptions | None = None,
) -> Any:
    """Give the fitted model, whose ``certificate_`` says how the table was read."""
    if (target := request.target) is None:
        raise ValueError("Name the column to predict with --target.")
    own_delta = delta_per_attempt(request.delta, request.attempts)
    numeric, for_classes = asks_for_numbers(request), _for_classes(request, unlabelled is not None)
    if numeric and request.regression is False:
        raise ValueError("--no-regression takes no --tolerance, --cap or claim on a number.")
    is_open = not numeric and request.regression is None
    if is_open:
        # The choice and the model must shuffle alike.
        request = replace(request, seed=checked_seed(request.seed))
    # Made before the table is read, so that a mistake in the options costs nothing.
    model = (_regressor if numeric else _classifier)(request, unlabelled is not None, jobs)
    if encoder is not None and request.model in RULE_MODELS:
        raise ValueError(f"--model {request.model} reads no text, so it takes no --encoder.")
    table = read_table(path, options, unused=request.drop)
    accept = match_names(request.accept, table.frame.columns.tolist(), table.source.name)
    if is_open:
        (target,) = match_names([target], table.frame.columns.tolist(), table.source.name)
        if (look := look_of(table.frame[target])) is None and not for_classes:
            raise undecided(target)
        if numeric := bool(look):
            model = _regressor(request, unlabelled is not None, jobs)
    rows = labelled_rows(
        table,
        target,
        request.group,
        request.drop,
        request.skip_unlabelled,
        accept,
        numeric,
        request.time,
    )
    if is_open and not for_classes and len(pd.unique(rows.y)) >= FEWEST_NUMBERS:
        check_choice(rows, numeric, _regressor(request, False, jobs), own_delta)
    recorded: dict[str, Any] = {"data": table.source}
    extras = rows.extras
    if unlabelled is not None:
        further = read_table(unlabelled, unlabelled_options or options)
        match_names(rows.X.columns, further.frame.columns.tolist(), str(unlabelled))
        extras["unlabelled"], recorded["unlabelled"] = further.frame, further.source

    y = pd.Series(rows.y, index=rows.X.index, name=rows.target, dtype=rows.y.dtype)
    # The summary of the certificate says these beside its headline.
    with warnings.catch_warnings():
        for category in (TargetMissedWarning, TableWarning):
            warnings.simplefilter("ignore", category)
        model.set_params(accept=accept, **({} if encoder is None else {"encoder": encoder}))
        model.fit(rows.X, y, unused=rows.dropped, **extras)
    certificate = model.certificate_
    fitted, notes = certificate.record.request, list(certificate.record.notes)
    notes = [*(_on_the_target(rows) if is_open else []), *notes]
    claims = fitted.claims or request.claims or ["error"]
    recorded["request"] = replace(
        request,
        claims=claims,
        positive=fitted.positive,
        delta=own_delta,
        accept=accept,
        regression=numeric,
        coverage=fitted.coverage,
    )
    if certificate.record.counts is None:
        recorded["counts"] = row_counts(rows.X, rows.y)
    if len(rows.skipped):
        recorded["skipped"] = rows.skipped
        notes.append(
            f"Rows left out for lack of a label: {len(rows.skipped):,}. The bound covers rows "
            "like them only if that lack is unrelated to how hard they are."
        )
    recorded["notes"] = list(dict.fromkeys(notes))
    model.certificate_ = certificate.with_record(**recorded)
    return model


def asks_for_numbers(request: TrainingRequest) -> bool:
    """Whether the options say, before any row is seen, that the target is a number."""
    has_limit = request.tolerance is not None or request.cap is not None
    is_claimed = not {WITHIN.name, MAE.name}.isdisjoint(request.claims)
    return bool(request.regression) or has_limit or is_claimed


def _on_the_target(rows: Labelled) -> list[str]:
    """Say what a target of many different numbers was taken for."""
    values = pd.unique(rows.y)
    start = f"The target {rows.target!r} has {len(values):,} different numbers"
    if rows.y.dtype.kind == "f":
        return [f"{start}, so it is predicted as a number. For classes, pass --no-regression."]
    if len(values) > MANY_LABELS and all_numbers(values):
        return [f"{start}, and each is taken for a class. To predict a number, pass --regression."]
    return []


def _stated_terms(request: TrainingRequest) -> dict[str, bool]:
    stated = {"--cost": request.cost is not None, "--prevalence": request.prevalence is not None}
    return stated | {"--two-sided": request.two_sided}


def _for_classes(request: TrainingRequest, has_unlabelled: bool) -> list[str]:
    """The options that were given and that only classes take."""
    options = {
        **{f"--claim {name}": name not in NUMERIC_METRICS for name in request.claims},
        f"--method {request.method}": request.method not in (None, "holdout", "compression"),
        f"--model {request.model}": request.model not in (None, "auto"),
        "--positive": request.positive is not None,
        **_stated_terms(request),
        "--sensitivity": request.sensitivity is not None,
        "--specificity": request.specificity is not None,
        "--max-error": request.max_error is not None,
        "--precision": request.precision is not None,
        "--unlabelled": has_unlabelled,
    }
    return [option for option, given in options.items() if given]


def _regressor(request: TrainingRequest, has_unlabelled: bool, jobs: int | None) -> Any:
    from riskcert.training.regression.goal import DEFAULT_COVERAGE
    from riskcert.training.regressor import CertifiedRegressor

    for option in _for_classes(request, has_unlabelled):
        raise ValueError(
            f"The target {request.target!r} is a number to predict, and {option} is for classes. "
            "Leave it out or, to take each value for a class, pass --no-regression."
        )
    assert request.delta is not None
    is_given = request.coverage is not None
    # A later period has no proof for intervals, so its default claim is on the mean error.
    usual = None if request.time else DEFAULT_COVERAGE
    claims = (*request.claims, *[COVERAGE.name] * is_given)
    if request.time and not claims and request.tolerance is None:
        claims = (MAE.name,)
    return CertifiedRegressor(
        method=request.method or "holdout",
        coverage=request.coverage if is_given else usual,
        tolerance=request.tolerance,
        cap=request.cap,
        delta=request.delta,
        claims=claims,
        random_state=request.seed,
        n_jobs=jobs,
        attempts=request.attempts,
    )


def _classifier(request: TrainingRequest, has_unlabelled: bool, jobs: int | None) -> Any:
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
        claims=tuple(request.claims or ["error"]),
        positive=request.positive,
        sensitivity=request.sensitivity,
        specificity=request.specificity,
        cost=request.cost,
        prevalence=request.prevalence,
        two_sided=request.two_sided,
        max_error=request.max_error,
        precision=request.precision,
        coverage=request.coverage,
        **shared,
    )


def _rule_learner(request: TrainingRequest, has_unlabelled: bool) -> type:
    from riskcert.compression.rules import RuleListClassifier, SetCoveringMachine

    unproved = {
        f"--method {request.method}": request.method not in (None, "compression"),
        "--claim": not set(request.claims) <= {"error"},
        "--group": request.group is not None,
        **_stated_terms(request),
        "--time": request.time is not None,
        **{flag(option): getattr(request, option) is not None for option in AIM_OPTIONS},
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
