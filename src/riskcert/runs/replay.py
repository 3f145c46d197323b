"""Gather a certificate's evidence again from its table, and compare."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace

from riskcert._util.refusals import is_refusal
from riskcert._version import __version__
from riskcert.auditing.batch.table import audit_table
from riskcert.auditing.logs.auditing import audit_found
from riskcert.auditing.logs.finding import find_files
from riskcert.auditing.monitor.table import monitor_table
from riskcert.auditing.threshold.table import threshold_table
from riskcert.certificate import Certificate, CertificateError
from riskcert.certificate.plain import plain
from riskcert.certificate.records import AuditRecord, Record, RowCounts, TrainingRecord
from riskcert.runs.comparison import compare
from riskcert.runs.folder import Run
from riskcert.runs.labelled_table import Labelled, labelled_rows
from riskcert.runs.recorded_files import recorded_files
from riskcert.runs.roles import find_roles, find_time
from riskcert.runs.sources import Sources
from riskcert.tabular.checks import AssumptionError
from riskcert.tabular.files.options import ReadOptions
from riskcert.tabular.files.source import Source, file_hash
from riskcert.tabular.reading import Table, read_table
from riskcert.tabular.values import find_value
from riskcert.training.row_counts import row_counts

_SIZES = ("rows", "columns", "blank_rows", "other_sheets")
_SHOWN_TO_READERS = (
    *("operating_point", "search", "monitor", "positive", "sample", "trivial", "parts"),
    *("fractional", "range", "measures", "baseline", "scores", "judge", "references", "terms"),
)
# These certificates come from a table alone, so a replay is the same work done again.
_RERUNS: Mapping[str, Callable[..., Certificate]] = {
    "audit": audit_table,
    "threshold": threshold_table,
    "monitor": monitor_table,
}


def replay_table(
    certificate: Certificate, sources: Sources, work: Callable[..., Certificate] | None = None
) -> list[str]:
    """Replay a run that stores no model. Give the warnings that it lacks for its age.

    ``work`` stands in for its method's function of a table, a request and a way of reading.
    """
    record = certificate.record
    if certificate.method not in _RERUNS or record.data is None:
        raise ValueError(
            "This certificate was made in Python and records no table, so --data cannot replay "
            "it. Repeat the call that made it, and compare the certificates."
        )
    request: Any = record.request
    if isinstance(record, AuditRecord) and record.references is None:
        request = replace(record.request, error_slices=True)
    if record.parts and work is None:
        files = recorded_files(record.parts, [sources.data, *sources.further])
        rerun = partial(audit_found, files, request)
    else:
        # An audit may have been given the folder in which its one table lies.
        found = find_files(sources.data, False) if record.is_audit else []
        path = next((file for file in found if file.name == record.data.name), sources.data)
        options = _options_for(path, record.data)
        rerun = partial(work or _RERUNS[certificate.method], path, request, options)
    with _blaming_the_table(record, sources):
        again = rerun()
    assert again.record.data is not None
    _check_same_table(again.record.data, record.data, record)
    compare(certificate, again.claims_and_families)
    for key in _SHOWN_TO_READERS:
        if getattr(record, key, None) != getattr(again.record, key, None):
            raise CertificateError(f"The certificate records another {key} than a replay gives.")
    _check_counts(record, again.record.counts)
    if record.mix not in (None, again.record.mix):
        raise CertificateError("The certificate records another mix than a replay gives.")
    return _lacking(record, _remarks(again.record))


def replay_model(run: Run, model: Any, sources: Sources) -> Labelled:
    """Recount a model's errors on the recorded rows, rebuilding it if it is a compression.

    Give the table's labelled rows.
    """
    certificate = run.certificate
    record = certificate.record_as(TrainingRecord)
    request = record.request
    with _blaming_the_table(record, sources):
        table = _read_again(sources.data, record.data, record, request.drop)
    target, group = find_roles(table.frame, model, record, sources.target, sources.group)
    roles = {"y": target, "groups": group}
    accept = [roles.get(name) or name for name in request.accept]
    asked = replace(request, target=target, group=group, time=find_time(table.frame, record))
    asked = replace(asked, accept=accept, skip_unlabelled=bool(record.skipped))
    with _blaming_the_table(record, sources):
        rows = labelled_rows(table, asked)
    extras = rows.extras
    if sources.unlabelled is not None:
        extras["unlabelled"] = _read_again(sources.unlabelled, record.unlabelled, record).frame
    y = as_known(rows, model)
    labels = pd.Series(y, rows.X.index, object if y.dtype.kind in "OU" else None, request.target)
    compare(certificate, model.replay(rows.X, labels, certificate, **extras))
    if record.data and list(record.skipped) != rows.skipped.tolist():
        raise CertificateError("The certificate records other unlabelled rows than the table has.")
    # A frame in Python may have other columns and blanks than its file.
    if record.data and record.counts:
        classes = None if request.regression else rows.y
        _check_counts(record, row_counts(rows.X, classes, record.counts.confusion))
    return rows


def _check_counts(record: Record, fresh: RowCounts | None) -> None:
    if record.counts is not None and plain(record.counts) != plain(fresh):
        raise CertificateError("The certificate records other counts of rows than a replay gives.")


def as_known(rows: Labelled, model: Any) -> Any:
    """A file spells labels as text, while a model fitted in Python may know them as numbers."""
    if rows.y.dtype.kind == "f":
        return rows.y
    spellings, codes = np.unique(rows.y, return_inverse=True)
    known = [find_value(text, model.classes_.tolist()) for text in spellings]
    if None in known:
        raise CertificateError("The table has labels that the certified sample did not have.")
    return np.array(known, model.classes_.dtype)[codes]


def check_table_again(certificate: Certificate, model: Any, rows: Labelled) -> list[str]:
    """Refuse a table that breaks an assumption. Give the warnings that the certificate lacks."""
    # A file may have more columns than the model was given in Python.
    names = getattr(model, "feature_names_in_", rows.X.columns)
    features = rows.X.columns.intersection(names, sort=False)
    unused = rows.dropped.join(rows.X.drop(columns=features))
    extras = {} if rows.groups is None else {"groups": rows.groups}
    try:
        found = model.check_table(rows.X[features], rows.y, unused=unused, **extras)
    except AssumptionError as error:
        raise _refusal(error) from error
    accepted = [entry["assumption"] for entry in found.accepted]
    return _lacking(certificate.record, [*found.warnings, *accepted])


def _remarks(record: Record) -> list[str]:
    return [*record.warnings, *(entry.assumption for entry in record.accepted), *record.notes]


def _is_of_this_release(record: Record) -> bool:
    return record.software.get("riskcert") == __version__


def _lacking(record: Record, fresh: list[str]) -> list[str]:
    """Today's warnings that are not in the certificate, which only another release may lack."""
    lacking = [text for text in fresh if text not in _remarks(record)]
    if lacking and record.data and _is_of_this_release(record):
        raise CertificateError(f"The certificate lacks what a replay says: {lacking[0]}")
    return lacking


@contextmanager
def _blaming_the_table(record: Record, sources: Sources) -> Iterator[None]:
    """A file that matches its hash was once accepted, so a refusal now speaks against the run."""
    try:
        yield
    except ValueError as error:
        is_matched = record.parts or (record.data and Path(sources.data).is_file())
        if is_matched and is_refusal(error) and not isinstance(error, CertificateError):
            raise _refusal(error) from error
        raise


def _refusal(error: ValueError) -> CertificateError:
    return CertificateError(
        f"riskcert {__version__} refuses this run's table, so the certificate may be false and "
        f"should be made again. {error}"
    )


def _read_again(
    path: str | os.PathLike[str], source: Source | None, record: Record, unused: Sequence[str] = ()
) -> Table:
    if source is None:
        return read_table(path, unused=unused)
    table = read_table(path, _options_for(path, source), unused=unused)
    _check_same_table(table.source, source, record)
    return table


def _options_for(path: str | os.PathLike[str], recorded: Source) -> ReadOptions:
    """The recorded options. Another file is refused first, as they would give a puzzling error."""
    if (file := Path(path)).is_file():
        _check_hash(file.name, file_hash(file), recorded)
    return ReadOptions.from_source(recorded)


def _check_same_table(found: Source, recorded: Source, record: Record) -> None:
    _check_hash(found.name, found.sha256, recorded)
    # Another release may have counted the same bytes in another way.
    for size in _SIZES if _is_of_this_release(record) else ():
        if (stated := getattr(recorded, size)) != (counted := getattr(found, size)):
            raise CertificateError(
                f"The certificate records {size} = {stated:,} for {recorded.name}, but a replay "
                f"counts {counted:,}."
            )


def _check_hash(name: str, sha256: str, recorded: Source) -> None:
    if sha256 != recorded.sha256:
        raise CertificateError(
            f"The table {name} does not match the hash of {recorded.name} in the certificate: "
            "it was changed, or is another table."
        )
