"""JSON format 1, which ``schema.json`` beside this file describes."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import fields
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskcert.certificate.claim import Claim, with_true_observed
from riskcert.certificate.errors import FormatError
from riskcert.certificate.family import Family
from riskcert.certificate.metrics import SIDES, find_metric
from riskcert.certificate.slicing import Slicing
from riskcert.certificate.theorems import find_theorem
from riskcert.certificate.theorems.base import COUNT, NUMBER, Kind, list_of

FORMAT = 1


def _or_null(kind: Kind) -> Kind:
    return Kind(f"{kind.name} or null", lambda value: value is None or kind.accepts(value))


def _mapping_to(kind: Kind) -> Kind:
    return Kind(
        f"an object, each value {kind.name}",
        lambda value: isinstance(value, dict) and all(map(kind.accepts, value.values())),
    )


def _with(**kinds: Kind) -> Kind:
    return Kind(
        f"an object with {', '.join(kinds)}",
        lambda value: (
            isinstance(value, dict)
            and all(kind.accepts(value.get(key)) for key, kind in kinds.items())
        ),
    )


TEXT = Kind("text", lambda value: isinstance(value, str))
OBJECT = Kind("an object", lambda value: isinstance(value, dict))
LIST = Kind("a list", lambda value: isinstance(value, list))
SIDE = Kind(" or ".join(SIDES), lambda value: value in SIDES)
DELTA = Kind("between 0 and 1", lambda value: NUMBER.accepts(value) and 0 < value < 1)
POSITIVE = Kind("a count above 0", lambda value: COUNT.accepts(value) and value > 0)
FRACTION = Kind(
    'a fraction such as "1/2"',
    lambda value: (
        isinstance(value, str)
        and re.fullmatch(r"[0-9]{1,200}(/[1-9][0-9]{0,199})?", value) is not None
    ),
)

_CERTIFICATE = {
    "method": TEXT,
    "delta": DELTA,
    "upper": NUMBER,
    "attempts": POSITIVE,
    "claims": LIST,
    "families": LIST,
    "provenance": OBJECT,
}
_SPENDER = {"metric": TEXT, "theorem": TEXT, "side": SIDE, "share": FRACTION, "delta": NUMBER}
_CLAIM = _SPENDER | {
    "lower": NUMBER,
    "upper": NUMBER,
    "observed": _or_null(NUMBER),
    "n": COUNT,
    "evidence": OBJECT,
    "model": _or_null(TEXT),
    "slice": _mapping_to(TEXT),
}
_FAMILY = _SPENDER | {
    "rule": TEXT,
    "settings": _mapping_to(COUNT),
    "models": list_of(_or_null(TEXT)),
    "model": LIST,
    "slicing": _or_null(OBJECT),
    "evidence": _mapping_to(LIST),
    "lower": LIST,
    "upper": LIST,
}
# Provenance is open to new keys. The ones that readers rely on are checked where present.
_PROVENANCE = {
    "software": _mapping_to(TEXT),
    "files": _mapping_to(TEXT),
    "notes": list_of(TEXT),
    "warnings": list_of(TEXT),
    "accepted": list_of(_with(column=TEXT, assumption=TEXT)),
    "rows": _mapping_to(list_of(COUNT)),
    "request": OBJECT,
    "data": _with(name=TEXT, sha256=TEXT),
    "unlabelled": _with(name=TEXT, sha256=TEXT),
    "sample": _with(rows=COUNT, groups=_or_null(COUNT)),
    "trivial": _with(label=TEXT, errors=COUNT, n=COUNT),
    "model": _with(description=TEXT),
    "operating_point": _with(rate=TEXT, level=NUMBER),
}
_SLICING = {
    "columns": list_of(TEXT),
    "levels": list_of(list_of(TEXT)),
    "partitions": list_of(list_of(COUNT)),
    "weights": list_of(FRACTION),
    "partition": LIST,
    "cell": list_of(LIST),
}


def dumps(certificate: Mapping[str, Any]) -> str:
    """Write a certificate's fields, a claim to a line so that a person can read the file."""
    stored = {**certificate, "claims": certificate["singles"]}
    lines = [f'"format": {FORMAT}']
    for key in _CERTIFICATE:
        value = stored[key]
        if isinstance(value, tuple) and value:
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
        # Transposing stores the cells of a slicing as a few long columns.
        return value.T.tolist()
    stored = {field.name: getattr(value, field.name) for field in fields(value)}
    if (observed := stored.pop("_stored_observed", None)) is not None:
        stored["observed"] = observed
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
    try:
        stored = json.loads(text, object_pairs_hook=_without_repeats, parse_constant=_not_finite)
    except (ValueError, RecursionError) as error:
        raise FormatError(f"This is not a certificate: it is not valid JSON ({error}).") from error
    if not isinstance(stored, dict) or not POSITIVE.accepts(stored.get("format")):
        raise FormatError("This is not a certificate: it has no format number.")
    if (number := stored.pop("format")) > FORMAT:
        raise FormatError(
            f"This certificate has format {number}, and this riskcert reads up to format "
            f"{FORMAT}. Upgrade riskcert."
        )
    read = _record(stored, _CERTIFICATE, "the certificate")
    for key, kind in _PROVENANCE.items():
        if key in read["provenance"] and not kind.accepts(read["provenance"][key]):
            raise FormatError(f"In the provenance, the field {key!r} must be {kind.name}.")
    singles = tuple(_claim(claim, i) for i, claim in enumerate(read.pop("claims"), 1))
    families = tuple(_family(family, i) for i, family in enumerate(read["families"], 1))
    return read | {"singles": singles, "families": families}


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    # A repeated key could show a person one bound and a program another.
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError("an object repeats a key")
    return found


def _not_finite(word: str) -> None:
    raise ValueError(f"{word} is not a number")


def _record(stored: Any, kinds: Mapping[str, Kind], where: str) -> dict[str, Any]:
    if not isinstance(stored, dict):
        raise FormatError(f"In this file, {where} must be an object.")
    for key in stored.keys() - kinds.keys():
        raise FormatError(f"In {where}, the field {key!r} is not part of format {FORMAT}.")
    for key, kind in kinds.items():
        if key not in stored or not kind.accepts(stored[key]):
            raise FormatError(f"In {where}, the field {key!r} must be {kind.name}.")
    return dict(stored)


def _spender(stored: Any, kinds: Mapping[str, Kind], where: str) -> dict[str, Any]:
    read = _record(stored, kinds, where)
    find_metric(read["metric"])
    find_theorem(read["theorem"])
    return read | {"share": Fraction(read["share"])}


def _claim(stored: Any, number: int) -> Claim:
    return with_true_observed(Claim(**_spender(stored, _CLAIM, f"claim {number}")))


def _family(stored: Any, number: int) -> Family:
    where = f"family {number}"
    read = _spender(stored, _FAMILY, where)
    try:
        read["models"] = tuple(read["models"])
        read["model"] = _column(read["model"], "i")
        read["evidence"] = {key: _column(value, "ifU") for key, value in read["evidence"].items()}
        for side in ("lower", "upper"):
            read[side] = _column(read[side], "if").astype(float)
            if read[side].shape != read["model"].shape:
                raise ValueError("The columns of a family must have one length.")
        if read["slicing"] is not None:
            read["slicing"] = _slicing(read["slicing"], len(read["model"]))
        family = Family(**read)
        family.check_shape()
    except ValueError as error:
        raise FormatError(f"In this file, {where} is malformed. {error}") from error
    return family


def _slicing(stored: Any, claims: int) -> Slicing:
    read = _record(stored, _SLICING, "its slicing")
    cell = [_column(column, "i") for column in read["cell"]]
    return Slicing(
        columns=tuple(read["columns"]),
        levels=tuple(map(tuple, read["levels"])),
        partitions=tuple(map(tuple, read["partitions"])),
        weights=tuple(map(Fraction, read["weights"])),
        partition=_column(read["partition"], "i"),
        cell=np.column_stack(cell) if cell else np.empty((claims, 0), dtype=np.int64),
    )


def _column(values: list[Any], kinds: str) -> NDArray[Any]:
    column = np.array(values) if values else np.empty(0, dtype=np.int64)
    if column.ndim != 1 or column.dtype.kind not in kinds:
        raise ValueError("A column holds values of the wrong type.")
    return column
