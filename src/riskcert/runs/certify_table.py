"""Train and certify a model on a table file, recording all that a replay needs."""

import os
import warnings
from typing import Any

import pandas as pd
from msgspec.structs import replace

from riskcert.auditing.threshold.point import TargetMissedWarning
from riskcert.certificate.records import TrainingRecord
from riskcert.certificate.requests import TrainingRequest
from riskcert.certificate.shares import delta_per_attempt
from riskcert.runs.estimators import (
    RULE_MODELS,
    asks_for_numbers,
    class_options,
    classifier_for,
    regressor_for,
)
from riskcert.runs.labelled_table import Labelled, labelled_rows
from riskcert.runs.target_kind import check_choice, choice_notes, look_of, undecided
from riskcert.tabular.checks import TableWarning
from riskcert.tabular.files.options import ReadOptions
from riskcert.tabular.frames import match_names
from riskcert.tabular.reading import read_table
from riskcert.tabular.targets import FEWEST_NUMBERS
from riskcert.training.inputs import checked_seed
from riskcert.training.row_counts import row_counts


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
    has_unlabelled = unlabelled is not None
    numeric, for_classes = asks_for_numbers(request), class_options(request, has_unlabelled)
    if numeric and request.regression is False:
        raise ValueError("--no-regression takes no --tolerance, --cap or claim on a number.")
    is_open = not numeric and request.regression is None
    if is_open:
        # The choice and the model must shuffle alike.
        request = replace(request, seed=checked_seed(request.seed))
    # Made before the table is read, so that a mistake in the options costs nothing.
    model = (regressor_for if numeric else classifier_for)(request, has_unlabelled, jobs)
    if encoder is not None and request.model in RULE_MODELS:
        raise ValueError(f"--model {request.model} reads no text, so it takes no --encoder.")
    table = read_table(path, options, unused=request.drop)
    accept = match_names(request.accept, table.frame.columns.tolist(), table.source.name)
    if is_open:
        (target,) = match_names([target], table.frame.columns.tolist(), table.source.name)
        if (look := look_of(table.frame[target])) is None and not for_classes:
            raise undecided(target)
        if numeric := bool(look):
            model = regressor_for(request, has_unlabelled, jobs)
    followed = replace(request, delta=own_delta, accept=accept, regression=numeric)
    rows = labelled_rows(table, followed)
    if is_open and not for_classes and len(pd.unique(rows.y)) >= FEWEST_NUMBERS:
        check_choice(rows, numeric, regressor_for(request, False, jobs), own_delta)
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
    recorded |= _additions(model.certificate_.record, followed, rows, is_open)
    model.certificate_ = model.certificate_.with_record(**recorded)
    return model


def _additions(
    record: TrainingRecord, request: TrainingRequest, rows: Labelled, chose_kind: bool
) -> dict[str, Any]:
    """What the estimator's own record lacks, as it saw neither the options nor the whole table."""
    fitted = record.request
    claims = fitted.claims or request.claims or ["error"]
    request = replace(request, claims=claims, positive=fitted.positive, coverage=fitted.coverage)
    recorded: dict[str, Any] = {"request": request}
    notes = [*(choice_notes(rows) if chose_kind else []), *record.notes]
    if record.counts is None:
        recorded["counts"] = row_counts(rows.X, rows.y)
    if len(rows.skipped):
        recorded["skipped"] = rows.skipped
        notes.append(
            f"Rows left out for lack of a label: {len(rows.skipped):,}. The bound covers rows "
            "like them only if that lack is unrelated to how hard they are."
        )
    return recorded | {"notes": list(dict.fromkeys(notes))}
