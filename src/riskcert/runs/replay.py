"""Gather a certificate's evidence again from its table, and compare."""

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from riskcert._version import __version__
from riskcert.certificate import Certificate, CertificateError, Claim, Family
from riskcert.certificate.provenance import following_provenance
from riskcert.runs.folder import Run
from riskcert.tabular.files.source import file_hash

# Sums of losses differ this way or that by their rounding, in floats or in fixed point.
_SUMMED = ("total", "variance")
_SHOWN_TO_READERS = ("operating_point", "monitor", "positive", "sample", "trivial", "fractional")


@dataclass(frozen=True)
class Sources:
    """The tables behind a certificate. Name the columns only if it was made in Python."""

    data: str | os.PathLike[str]
    unlabelled: str | os.PathLike[str] | None = None
    target: str | None = None
    group: str | None = None

    @classmethod
    def of(cls, data: "str | os.PathLike[str] | Sources") -> "Sources":
        return data if isinstance(data, Sources) else cls(data)


def replay_table(certificate: Certificate, sources: Sources) -> list[str]:
    """Replay a certificate that needs no model. Give the warnings that it lacks for its age."""
    from riskcert.auditing.batch.table import audit_table
    from riskcert.auditing.monitor.table import monitor_table
    from riskcert.auditing.threshold.table import threshold_table
    from riskcert.tabular.files.options import ReadOptions

    # These certificates come from a table alone, so a replay is the same work done again.
    reruns = {"audit": audit_table, "threshold": threshold_table, "monitor": monitor_table}
    provenance = certificate.provenance
    if certificate.method not in reruns or "data" not in provenance:
        raise ValueError(
            "This certificate was made in Python and records no table, so --data cannot replay "
            "it. Repeat the call that made it, and compare the certificates."
        )
    rerun = reruns[certificate.method]
    with following_provenance():
        _check_file_first(sources.data, provenance["data"])
        options = ReadOptions.from_source(provenance["data"])
        with _blaming_the_table(certificate, sources):
            again = rerun(sources.data, provenance["request"], options)
        _check_same_file(again.provenance["data"], provenance["data"])
        compare(certificate, again.spenders)
    for key in _SHOWN_TO_READERS:
        if provenance.get(key) != again.provenance.get(key):
            raise CertificateError(f"The certificate records another {key} than a replay gives.")
    return _lacking(certificate, again.provenance)


def replay_model(run: Run, model: Any, sources: Sources) -> Any:
    """Recount a model's errors on the recorded rows, rebuilding it if it is a compression.

    Give the table's labelled rows.
    """
    from riskcert.runs.labelled_table import labelled_rows
    from riskcert.runs.roles import find_roles
    from riskcert.tabular.values import find_value

    certificate = run.certificate
    provenance, request = certificate.provenance, certificate.provenance.get("request", {})
    with following_provenance():
        drop = request.get("drop", ())
        with _blaming_the_table(certificate, sources):
            table = _read_again(sources.data, provenance.get("data"), drop)
        target, group = find_roles(table.frame, model, provenance, sources.target, sources.group)
        roles = {"y": target, "groups": group}
        accept = [roles.get(name) or name for name in request.get("accept", ())]
        with _blaming_the_table(certificate, sources):
            rows = labelled_rows(table, target, group, drop, "skipped" in provenance, accept)
        extras: dict[str, Any] = {} if rows.groups is None else {"groups": rows.groups}
        if sources.unlabelled is not None:
            further = _read_again(sources.unlabelled, provenance.get("unlabelled"))
            extras["unlabelled"] = further.frame
        # A file spells labels as text, while a model fitted in Python may know them as numbers.
        spellings, codes = np.unique(rows.y, return_inverse=True)
        known = [find_value(text, model.classes_.tolist()) for text in spellings]
        if None in known:
            raise CertificateError("The table has labels that the certified sample did not have.")
        y = np.array(known, model.classes_.dtype)[codes]
        labels = _named(y, rows.X.index, request.get("target"))
        compare(certificate, model.replay(rows.X, labels, certificate, **extras))
    return rows


def check_table_again(certificate: Certificate, model: Any, rows: Any) -> list[str]:
    """Refuse a table that breaks an assumption. Give the warnings that the certificate lacks."""
    from riskcert.tabular.checks import AssumptionError

    # A file may have more columns than the model was given in Python.
    names = getattr(model, "feature_names_in_", rows.X.columns)
    features = rows.X.columns.intersection(names, sort=False)
    unused = rows.dropped.join(rows.X.drop(columns=features))
    extras = {} if rows.groups is None else {"groups": rows.groups}
    try:
        found = model.check_table(rows.X[features], rows.y, unused=unused, **extras)
    except AssumptionError as error:
        raise _refusal(error) from error
    return _lacking(certificate, found.provenance())


def _named(y: Any, index: Any, name: str | None) -> Any:
    import pandas as pd

    return pd.Series(y, index=index, name=name, dtype=object if y.dtype.kind in "OU" else None)


def _lacking(certificate: Certificate, fresh: Mapping[str, Any]) -> list[str]:
    """Today's warnings that are not in the certificate, which only another release may lack."""

    def remarks(provenance: Mapping[str, Any]) -> list[str]:
        accepted = [entry["assumption"] for entry in provenance.get("accepted", ())]
        return [*provenance.get("warnings", ()), *accepted, *provenance.get("notes", ())]

    provenance = certificate.provenance
    lacking = [text for text in remarks(fresh) if text not in remarks(provenance)]
    is_same_release = provenance.get("software", {}).get("riskcert") == __version__
    if lacking and is_same_release and "data" in provenance:
        raise CertificateError(f"The certificate lacks what a replay says: {lacking[0]}")
    return lacking


@contextmanager
def _blaming_the_table(certificate: Certificate, sources: Sources) -> Iterator[None]:
    """A file that matches its hash was once accepted, so a refusal now speaks against the run."""
    try:
        yield
    except CertificateError:
        raise
    except ValueError as error:
        if "data" in certificate.provenance and Path(sources.data).is_file():
            raise _refusal(error) from error
        raise


def _refusal(error: ValueError) -> CertificateError:
    return CertificateError(
        f"riskcert {__version__} refuses this run's table, so the certificate may be false and "
        f"should be made again. {error}"
    )


def compare(certificate: Certificate, recounted: Sequence[Claim | Family]) -> None:
    """Raise CertificateError unless the certificate has just these claims, on this evidence."""
    stated = certificate.spenders
    if len(stated) != len(recounted):
        raise CertificateError(
            f"The certificate has {len(stated)} claims and families, but a replay makes "
            f"{len(recounted)}."
        )
    for old, new in zip(stated, recounted, strict=True):
        subject = f"claim on {old.name}" if isinstance(old, Claim) else f"family on {old.metric}"
        if _subject(old) != _subject(new) or old.evidence.keys() != new.evidence.keys():
            raise CertificateError(f"The {subject} is not the one that a replay makes.")
        for key, value in old.evidence.items():
            if not _same(value, new.evidence[key], key in _SUMMED):
                values = f": {value!s}, not {new.evidence[key]!s}" if np.isscalar(value) else ""
                raise CertificateError(f"The {subject} has other {key} than the table{values}.")
        if old.delta > new.delta and not math.isclose(old.delta, new.delta):
            raise CertificateError(f"The {subject} takes more of delta than a replay gives it.")


def _subject(claims: Claim | Family) -> list[Any]:
    common: list[Any] = [claims.metric, claims.theorem, claims.side]
    if isinstance(claims, Claim):
        return [*common, claims.model, claims.slice]
    common += [claims.rule, claims.settings, claims.models, claims.model.tolist()]
    if (slicing := claims.slicing) is None:
        return common
    layout = [slicing.columns, slicing.levels, slicing.partitions, slicing.weights]
    return [*common, *layout, slicing.partition.tolist(), slicing.cell.tolist()]


def _same(old: Any, new: Any, is_summed: bool = False) -> bool:
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(_same, old, new))
    old, new = np.asarray(old), np.asarray(new)
    if old.shape == new.shape and old.dtype.kind == new.dtype.kind == "f":
        return bool(np.allclose(old, new, *((1e-6, 1e-8) if is_summed else (1e-9, 0))))
    return bool(np.array_equal(old, new))


def _read_again(
    path: str | os.PathLike[str], source: Mapping[str, Any] | None, unused: Sequence[str] = ()
) -> Any:
    from riskcert.tabular.files.options import ReadOptions
    from riskcert.tabular.reading import read_table

    if source is not None:
        _check_file_first(path, source)
    table = read_table(
        path, None if source is None else ReadOptions.from_source(source), unused=unused
    )
    if source is not None:
        _check_same_file(table.source.to_dict(), source)
    return table


def _check_file_first(path: str | os.PathLike[str], recorded: Mapping[str, Any]) -> None:
    """Read with the recorded options, another file would only give a puzzling message."""
    if (file := Path(path)).is_file():
        _check_same_file({"name": file.name, "sha256": file_hash(file)}, recorded)


def _check_same_file(found: Mapping[str, Any], recorded: Mapping[str, Any]) -> None:
    if found["sha256"] != recorded["sha256"]:
        raise CertificateError(
            f"The table {found['name']} does not match the hash of {recorded['name']} in the "
            "certificate: it was changed, or is another table."
        )
