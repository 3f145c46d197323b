"""An audit of whatever files are given: one table, a table for each model, or logs."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from riskcert.auditing.batch.request import request_of
from riskcert.auditing.batch.table import audit_stream, audit_table
from riskcert.auditing.logs import harness
from riskcert.auditing.logs.finding import Paths, find_files, is_log
from riskcert.auditing.logs.table import ITEM_COLUMNS, SCORE_COLUMN, LogTable
from riskcert.auditing.logs.tables import FILE_COLUMN, JoinedTables
from riskcert.certificate import Certificate
from riskcert.certificate.requests import AuditRequest
from riskcert.tabular.files.options import ReadOptions


def audit_files(paths: Paths, *, reading: ReadOptions | None = None, **options: Any) -> Certificate:
    """Audit evaluation logs or tables, as ``riskcert audit`` does.

    Parameters
    ----------
    paths
        A file or a folder, or several.
    reading
        How to read a table, where the file does not make it plain.
    **options
        The command's options, such as ``correct="acc"``, ``where="filter=strict"``,
        ``item="id"`` or ``baseline="old"``. Those for ``--prediction``, ``--loss``, ``--slice``
        and ``--claim`` are ``predictions``, ``losses``, ``slices`` and ``claims``.
    """
    return audit_found(dict.fromkeys(find_files(paths), reading), request_of(options))


def audit_found(
    files: Mapping[Path, ReadOptions | None], request: AuditRequest, scheduler: str | None = None
) -> Certificate:
    """Audit the files that `find_files` gives, each with its way of reading."""
    logs = list(filter(is_log, files))
    samples = list(filter(harness.is_samples, logs))
    results = set(map(harness.results_beside, samples))
    tables = [file for file in files if file not in results and not harness.is_results(file)]
    # A samples file is also a table in JSON Lines, whose columns the user may give other roles.
    has_items = request.items not in ([], ITEM_COLUMNS)
    has_roles = any([request.truth, request.predictions, request.scores, request.judge, has_items])
    if logs and not (has_roles and samples == logs):
        _check_logs([file for file in tables if file not in logs], has_roles)
        return _audit_logs(list(files), request, scheduler)
    if request.failed_as_wrong:
        raise ValueError("--failed-as-wrong is for logs. In a table, score such rows as wrong.")
    if len(tables) == 1:
        return audit_table(tables[0], request, files[tables[0]], scheduler)
    return _audit_tables({file: files[file] for file in tables}, request, scheduler)


def _check_logs(others: Sequence[Path], has_roles: bool) -> None:
    if others:
        raise ValueError(
            f"{others[0].name} is no log of Inspect or lm-evaluation-harness, but other files "
            "are. Audit logs and tables apart."
        )
    if has_roles:
        raise ValueError(
            "A log names its own items and holds their scores, so it takes no --item, --truth, "
            "--prediction, --score or --judge. Choose a score with --correct NAME or --loss NAME. "
            "To correct a judge's score, first draw items to label, with --draw N --to FILE."
        )


def _audit_logs(files: list[Path], request: AuditRequest, scheduler: str | None) -> Certificate:
    table = LogTable(files, request)
    column: dict[str, Any] = {table.request.given: [SCORE_COLUMN]}
    certificate = audit_stream(table, replace(table.request, **column), scheduler)
    record = certificate.record
    return certificate.with_record(
        request=replace(table.request, accept=record.request.accept),
        # A harness reports the mean score, also where every score is 0 or 1.
        fractional=table.request.given,
        parts=table.parts,
        notes=[*table.notes, *record.notes],
        warnings=[*table.warnings, *record.warnings],
    )


def _audit_tables(
    files: Mapping[Path, ReadOptions | None], request: AuditRequest, scheduler: str | None
) -> Certificate:
    if not request.items:
        raise ValueError(
            f"These {len(files):,} tables are taken for one model each. Pass --item COLUMN, the "
            "column that names the same item in all of them."
        )
    table = JoinedTables(files)
    request = replace(request, model_column=request.model_column or FILE_COLUMN)
    certificate = audit_stream(table, request, scheduler)
    notes = [f"{part.name}: {note}" for part in table.parts for note in part.notes()]
    return certificate.with_record(parts=table.parts, notes=[*notes, *certificate.record.notes])
