"""An audit of a table by a model file, which riskcert runs from the very bytes that it hashed."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from msgspec.structs import replace

from riskcert.auditing.batch.request import request_of
from riskcert.auditing.batch.selection import Selection
from riskcert.auditing.batch.table import audit_stream, reopener, slice_columns
from riskcert.auditing.logs.auditing import audit_found
from riskcert.auditing.logs.finding import Paths, find_files, is_log
from riskcert.auditing.own_model.answering import Answering
from riskcert.auditing.own_model.fitted import check_truth_unseen
from riskcert.auditing.own_model.naming import existing_file, with_named_file
from riskcert.certificate import Certificate
from riskcert.certificate.records import ModelFileRecord
from riskcert.certificate.requests import AuditRequest
from riskcert.runs.models.estimators import Trust
from riskcert.runs.own_model.answered_table import AnsweredTable
from riskcert.runs.own_model.contents import Contents
from riskcert.runs.own_model.features import assign, by_name
from riskcert.tabular.files.options import ReadOptions
from riskcert.tabular.files.stream import TableStream
from riskcert.tabular.frames import fold_name, listing
from riskcert.tabular.reading import open_table

_FORMATS: dict[str, Literal["onnx", "skops"]] = {".onnx": "onnx", ".skops": "skops"}
_SCORE = " (score)"


def audit_model_file(
    table: Paths,
    model_file: str | os.PathLike[str],
    *,
    features: Sequence[str] = (),
    model_labels: Sequence[Any] = (),
    trust: Trust = False,
    reading: ReadOptions | None = None,
    **options: Any,
) -> Certificate:
    """Audit an ONNX or skops file on a table, as ``riskcert audit --model-file`` does.

    Parameters
    ----------
    features
        The columns that the model takes, in its order, if their names and number do not tell.
    model_labels
        The table's label for each of the model's classes, in the model's order.
    trust
        Allow types in a skops file that riskcert does not list. Loading them can run their code.
    **options
        As for `audit_files`, such as ``truth="y"``. If they give the model's predictions, the
        file may be of any kind: it is not run, and its hash is recorded on your word.
    """
    files = dict.fromkeys(find_files(table), reading)
    features = [features] if isinstance(features, str) else features
    labels = list(map(str, model_labels))
    return audit_with_file(files, request_of(options), model_file, features, labels, trust)


def audit_with_file(
    files: Mapping[Path, ReadOptions | None],
    request: AuditRequest,
    model_file: str | os.PathLike[str],
    features: Sequence[str],
    labels: Sequence[str],
    trust: Trust,
    scheduler: str | None = None,
) -> Certificate:
    """Run the file, unless the table gives answers other than a baseline's."""
    file = existing_file(model_file)
    if _gives_answers(request) or any(map(is_log, files)):
        if features or labels:
            raise ValueError(
                f"The table gives the answers of {file.name}, so it is not run. Leave out either "
                "those columns, or --feature and --model-labels."
            )
        return with_named_file(audit_found(files, request, scheduler), file)
    if (format := _FORMATS.get(file.suffix.lower())) is None:
        raise ValueError(
            f"Only .onnx and .skops files are run, since loading a pickle can run any code. "
            f"Export {file.name} as one of those. Or give its predictions with --prediction "
            "COLUMN, and its hash is recorded on your word."
        )
    if len(files) > 1:
        raise ValueError(f"To run {file.name}, give one table.")
    ((path, options),) = files.items()
    contents = Contents.read(file, file.name, format)
    model = contents.open(trust)
    return run_on_table(path, request, options, contents, model, features, labels, scheduler)


def run_on_table(
    path: str | os.PathLike[str],
    request: AuditRequest,
    options: ReadOptions | None,
    contents: Contents,
    model: Any,
    features: Sequence[str],
    labels: Sequence[str],
    scheduler: str | None = None,
) -> Certificate:
    """Audit the ``model`` that was opened from these ``contents``."""
    name = contents.name
    if request.truth is None or request.model_column is not None or _gives_answers(request):
        raise ValueError(
            f"To run {name}, give --truth COLUMN, and no --model-column nor any answers but a "
            "baseline's."
        )
    asked = request.claims, request.positive, request.cutoff, request.lower_is_positive
    answering = Answering(model, name, *asked, labels, bool(request.measures))
    added = dict(zip(answering.roles, (name, name + _SCORE), strict=False))
    columns: dict[str, Any] = {role: [*getattr(request, role), added[role]] for role in added}
    again = reopener(path, options)
    with open_table(path, options) as table:
        selection = Selection(request.where, table)
        inputs = _inputs(model, name, table, request, features, selection)
        answered = AnsweredTable(table, answering, inputs, added, selection, request.truth)
        certificate = audit_stream(answered, replace(request, **columns), scheduler, again)
        flat = [column for each in inputs for column in each]
        is_by_name = [[column] for column in by_name(model.names, table)] == inputs
    record = ModelFileRecord(
        name=name,
        sha256=contents.sha256,
        model=name,
        run_as=contents.format,
        weights=contents.hashes_of_weights,
        features=flat,
        by_position=len(flat) > 1 and not is_by_name,
        labels=list(labels),
        runtime=model.runtime,
        saved_under=model.saved_under,
    )
    notes, warnings = list(certificate.record.notes), list(certificate.record.warnings)
    if blank := sorted(answered.cells.blank_columns):
        notes.append(f"{name} was given blank cells of {listing(blank)}, as missing values.")
    if odd := answered.cells.unfamiliar_columns:
        warnings.append(
            f"No cell of {listing(odd)} is among the categories that {name} was trained on. The "
            "claims are about the model on columns that are spelled in this way."
        )
    return certificate.with_record(model_file=record, notes=notes, warnings=warnings)


def without_own_columns(request: AuditRequest, name: str) -> AuditRequest:
    """A recorded request as it was before the model's answers were added to it."""
    own = (name, name + _SCORE)
    return replace(
        request,
        predictions=[column for column in request.predictions if column not in own],
        scores=[column for column in request.scores if column not in own],
    )


def _gives_answers(request: AuditRequest) -> bool:
    """Whether the request names columns of answers, beside those of a baseline."""
    named = request.predictions or request.scores
    others = set(map(fold_name, named)) - {fold_name(request.baseline or "")}
    return bool(others or request.losses or request.correct or request.lower)


def _inputs(
    model: Any,
    name: str,
    table: TableStream,
    request: AuditRequest,
    features: Sequence[str],
    selection: Selection,
) -> list[list[str]]:
    roles = [request.truth, request.group, request.judge, *request.items]
    never = table.find([*filter(None, roles), *request.predictions, *request.scores])
    slices = table.find(list(slice_columns(request.slices, table)))
    inputs = assign(
        name, model.names, model.widths, table, features, never, [*slices, *selection.columns]
    )
    check_truth_unseen(never[0], [column for each in inputs for column in each], name)
    return inputs
