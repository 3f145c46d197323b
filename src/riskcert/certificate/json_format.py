"""JSON format 1. Its types check what is read, and give the ``schema.json`` beside this file."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import fields
from fractions import Fraction
from types import GenericAlias
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
from msgspec import Meta, Struct, defstruct
from msgspec.structs import asdict
from numpy.typing import NDArray

from riskcert.certificate.claim import Claim, with_true_observed
from riskcert.certificate.errors import FormatError
from riskcert.certificate.family import Family
from riskcert.certificate.metrics import Side, find_metric
from riskcert.certificate.plain import Count, Delta, Number, Probability, checked, read_document
from riskcert.certificate.records import RECORD_OF_METHOD, TrainingRecord
from riskcert.certificate.slicing import Slicing
from riskcert.certificate.theorems import find_theorem

FORMAT = 1

Share = Annotated[str, Meta(pattern="^[0-9]{1,200}(/[1-9][0-9]{0,199})?$")]


class _Proved(Struct, forbid_unknown_fields=True):
    metric: str
    theorem: str
    side: Side
    share: Share
    delta: Number

    def arguments(self) -> dict[str, Any]:
        find_metric(self.metric)
        find_theorem(self.theorem)
        return asdict(self) | {"share": Fraction(self.share)}


class StoredClaim(_Proved):
    """One claim. Its ``delta`` is the certificate's times the ``share``, rounded down.

    A ratio with no upper limit has null as ``upper``.
    """

    lower: Number
    upper: Number | None
    observed: Count | Number | None
    n: Count
    evidence: dict[str, Any]
    model: str | None
    slice: dict[str, str]


# What evidence may hold beside its theorem's arguments, which the theorem checks.
_DESCRIPTIONS: Mapping[str, Any] = {
    "threshold": Number,
    "tolerance": Number,
    "start": Count,
    "most_levels": Count,
    "reference": str,
    "rival": str,
    "low": Probability,
    "high": Probability,
    "predicted": Probability,
}
_OF_CLAIM = defstruct("Description", [(name, kind, None) for name, kind in _DESCRIPTIONS.items()])
_OF_FAMILY = defstruct(
    "Descriptions", [(name, GenericAlias(list, kind), None) for name, kind in _DESCRIPTIONS.items()]
)


class StoredSlicing(Struct, forbid_unknown_fields=True):
    """List d of ``cell`` holds each claim's level in column d of its partition, or -1."""

    columns: tuple[str, ...]
    levels: tuple[tuple[str, ...], ...]
    partitions: tuple[tuple[Count, ...], ...]
    weights: tuple[Share, ...]
    partition: list[Count]
    cell: list[list[Annotated[int, Meta(ge=-1, le=2**53)]]]


class StoredFamily(_Proved):
    """Claims as columns: ``model``, ``lower``, ``upper`` and ``evidence`` have an entry each."""

    rule: str
    settings: dict[str, Count]
    models: tuple[str | None, ...]
    model: list[Count]
    slicing: StoredSlicing | None
    evidence: dict[str, list[int | Number | str]]
    lower: list[Number]
    upper: list[Number]


class StoredCertificate(Struct, forbid_unknown_fields=True):
    """Claims that all hold at once, except with probability ``delta``."""

    format: Literal[1]
    method: str
    delta: Delta
    upper: Number
    attempts: Annotated[int, Meta(ge=1, le=2**53)]
    claims: list[StoredClaim]
    families: list[StoredFamily]
    provenance: dict[str, Any]


def schema() -> str:
    """The text of ``schema.json``, a definition to a line."""
    records = [TrainingRecord, *RECORD_OF_METHOD.values()]
    (root, *references), definitions = msgspec.json.schema_components([StoredCertificate, *records])
    methods = [{"not": {"enum": [*RECORD_OF_METHOD]}}, *({"const": m} for m in RECORD_OF_METHOD)]
    kinds = [
        {"properties": {"method": method, "provenance": record}}
        for method, record in zip(methods, references, strict=True)
    ]
    dialect = "https://json-schema.org/draft/2020-12/schema"
    return _in_lines({"$schema": dialect, **root, "oneOf": kinds, "$defs": definitions})


def dumps(certificate: Mapping[str, Any]) -> str:
    """Write a certificate's fields, a claim to a line so that a person can read the file."""
    stored = {**certificate, "format": FORMAT, "claims": certificate["singles"]}
    return _in_lines({key: stored[key] for key in StoredCertificate.__struct_fields__})


def _in_lines(document: Mapping[str, Any]) -> str:
    lines = []
    for key, value in document.items():
        if isinstance(value, tuple | list) and value:
            text = "[\n  " + ",\n  ".join(map(_compact, value)) + "\n ]"
        elif isinstance(value, Mapping) and value:
            entries = (f"{_compact(name)}: {_compact(entry)}" for name, entry in value.items())
            text = "{\n  " + ",\n  ".join(entries) + "\n }"
        else:
            text = _compact(value)
        lines.append(f'"{key}": {text}')
    return "{\n " + ",\n ".join(lines) + "\n}\n"


def _compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), allow_nan=False, default=_stored_form)


def _stored_form(value: Any) -> Any:
    if isinstance(value, Fraction):
        return str(value)
    if isinstance(value, np.ndarray | np.generic):
        # Transposing stores the levels of a slicing as a few long columns.
        return value.T.tolist()
    stored = {field.name: getattr(value, field.name) for field in fields(value)}
    if (observed := stored.pop("_stored_observed", None)) is not None:
        stored["observed"] = observed
    if isinstance(value, Claim) and value.upper == np.inf:
        stored["upper"] = None
    return stored


def digest(certificate: Mapping[str, Any]) -> str:
    """A hash of a certificate's fields, whatever their layout in a file. Stored pages hold it."""

    def shortened(value: Any) -> Any:
        # Spelling out millions of numbers would take as long as proving them.
        if isinstance(value, np.ndarray) and value.dtype.kind in "iuf" and value.size:
            return hashlib.sha256(value.astype("<f8").tobytes()).hexdigest()
        return _stored_form(value)

    text = json.dumps(certificate, sort_keys=True, default=shortened)
    return hashlib.sha256(text.encode()).hexdigest()


def loads(text: str | bytes) -> dict[str, Any]:
    """Read a certificate's fields, refusing all that is not exactly format 1."""
    stored = checked(read_document(text, "certificate", FORMAT), StoredCertificate, "certificate")
    read = asdict(stored)
    del read["format"], read["claims"]
    singles = tuple(_claim(claim, number) for number, claim in enumerate(stored.claims, 1))
    families = tuple(_family(family, number) for number, family in enumerate(stored.families, 1))
    return read | {"singles": singles, "families": families}


def _claim(stored: StoredClaim, number: int) -> Claim:
    checked(stored.evidence, _OF_CLAIM, f"evidence of claim {number}")
    read = stored.arguments()
    read["upper"] = np.inf if stored.upper is None else stored.upper
    return with_true_observed(Claim(**read))


def _family(stored: StoredFamily, number: int) -> Family:
    checked(stored.evidence, _OF_FAMILY, f"evidence of family {number}")
    read = stored.arguments()
    try:
        if not len(stored.model) == len(stored.lower) == len(stored.upper):
            raise ValueError("The columns of a family must have one length.")
        read["model"] = _column(stored.model)
        read["lower"], read["upper"] = np.array(stored.lower), np.array(stored.upper)
        read["evidence"] = {key: _column(values) for key, values in stored.evidence.items()}
        read["slicing"] = stored.slicing and _slicing(stored.slicing, len(stored.model))
        family = Family(**read)
        family.check_shape()
    except ValueError as error:
        raise FormatError(f"In this file, family {number} is malformed. {error}") from error
    return family


def _slicing(stored: StoredSlicing, claims: int) -> Slicing:
    read, levels = asdict(stored), list(map(_column, stored.cell))
    read["weights"] = tuple(map(Fraction, stored.weights))
    read["partition"] = _column(stored.partition)
    read["cell"] = np.column_stack(levels) if levels else np.empty((claims, 0), dtype=np.int64)
    return Slicing(**read)


def _column(values: list[Any]) -> NDArray[Any]:
    column = np.array(values) if values else np.empty(0, dtype=np.int64)
    if column.dtype.kind not in "ifU":
        raise ValueError("A column holds a number that is too large.")
    return column
