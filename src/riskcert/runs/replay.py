"""Gather a certificate's evidence again from its table, and compare."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from riskcert.certificate import Certificate, CertificateError, Claim, Family
from riskcert.certificate.provenance import following_provenance
from riskcert.runs.folder import Run
from riskcert.tabular.source import file_hash

# Certificates of these kinds come from a table alone, so a replay is the same work done again.
RERUNS = {name: f"{name}_table" for name in ("audit", "threshold", "monitor")}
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


def replay_table(certificate: Certificate, sources: Sources) -> None:
    """Replay a certificate that needs no model."""
    from riskcert.tabular.options import ReadOptions

    provenance = certificate.provenance
    if certificate.method not in RERUNS or "data" not in provenance:
        raise ValueError(
            "This certificate was made in Python and records no table, so --data cannot replay "
            "it. Repeat the call that made it, and compare the certificates."
        )
    name = RERUNS[certificate.method]
    rerun = getattr(import_module(f"riskcert.auditing.{name}"), name)
    with following_provenance():
        _check_file_first(sources.data, provenance["data"])
        options = ReadOptions.from_source(provenance["data"])
        again = rerun(sources.data, provenance["request"], options)
        _check_same_file(again.provenance["data"], provenance["data"])
        compare(certificate, again.spenders)
    for key in _SHOWN_TO_READERS:
        if provenance.get(key) != again.provenance.get(key):
            raise CertificateError(f"The certificate records another {key} than a replay gives.")


def replay_model(run: Run, model: Any, sources: Sources) -> None:
    """Recount a model's errors on the recorded rows, rebuilding it if it is a compression."""
    from riskcert.runs.labelled_table import labelled_rows
    from riskcert.tabular.labels import label_key

    certificate = run.certificate
    provenance, request = certificate.provenance, certificate.provenance.get("request", {})
    target, group = sources.target or request.get("target"), sources.group or request.get("group")
    if target is None:
        raise ValueError(
            "This run was made in Python; name the table's label column with --target."
        )
    if group is None and provenance.get("sample", {}).get("groups"):
        raise ValueError("This run has groups; name the table's group column with --group.")
    with following_provenance():
        table = _read_again(sources.data, provenance.get("data"))
        rows = labelled_rows(table, target, group, request.get("drop", ()), "skipped" in provenance)
        extras: dict[str, Any] = {} if rows.groups is None else {"groups": rows.groups}
        if sources.unlabelled is not None:
            extras["unlabelled"] = _read_again(
                sources.unlabelled, provenance.get("unlabelled")
            ).frame
        # A file spells labels as text, while a model fitted in Python may know them as numbers.
        known = {label_key(label): label for label in model.classes_.tolist()}
        spellings, codes = np.unique(rows.y, return_inverse=True)
        if not {label_key(text) for text in spellings} <= known.keys():
            raise CertificateError("The table has labels that the certified sample did not have.")
        y = np.array([known[label_key(text)] for text in spellings], model.classes_.dtype)[codes]
        compare(certificate, model.replay(rows.X, y, certificate, **extras))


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
            if not _same(value, new.evidence[key]):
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


def _same(old: Any, new: Any) -> bool:
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(_same, old, new))
    old, new = np.asarray(old), np.asarray(new)
    if old.shape == new.shape and old.dtype.kind == new.dtype.kind == "f":
        return bool(np.allclose(old, new, rtol=1e-9, atol=0))
    return bool(np.array_equal(old, new))


def _read_again(path: str | os.PathLike[str], source: Mapping[str, Any] | None) -> Any:
    from riskcert.tabular.options import ReadOptions
    from riskcert.tabular.reading import read_table

    if source is not None:
        _check_file_first(path, source)
    table = read_table(path, None if source is None else ReadOptions.from_source(source))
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
