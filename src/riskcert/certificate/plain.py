"""Values as JSON holds them, and the one way from stored JSON to checked types."""

import json
import sys
from fractions import Fraction
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta

from riskcert.certificate.errors import FormatError

Count = Annotated[int, Meta(ge=0, le=2**53)]
Number = Annotated[float, Meta(ge=-sys.float_info.max, le=sys.float_info.max)]
Probability = Annotated[float, Meta(ge=0, le=1)]
Delta = Annotated[float, Meta(gt=0, lt=1)]

T = TypeVar("T")


def plain(value: Any) -> Any:
    """A deep copy in JSON's own types, so that a certificate equals its stored form."""
    return json.loads(json.dumps(value, allow_nan=False, default=_as_builtin))


def _as_builtin(value: Any) -> Any:
    if isinstance(value, msgspec.Struct):
        return msgspec.to_builtins(value, enc_hook=_as_builtin)
    if isinstance(value, Fraction):
        return float(value)
    # Arrays and NumPy's numbers have tolist; the record of a table has to_dict.
    return value.tolist() if hasattr(value, "tolist") else value.to_dict()


def read_document(text: str | bytes, noun: str, newest: int) -> dict[str, Any]:
    """Parse a JSON object whose format number is at most ``newest``."""
    try:
        # msgspec's own parser would let a repeated key pass.
        stored = json.loads(text, object_pairs_hook=_without_repeats, parse_constant=_not_finite)
    except (ValueError, RecursionError) as error:
        raise FormatError(f"This is not a {noun}: it is not valid JSON ({error}).") from error
    number = stored.get("format") if isinstance(stored, dict) else None
    if type(number) is not int or number < 1:
        raise FormatError(f"This is not a {noun}: it has no format number.")
    if number > newest:
        raise FormatError(
            f"This {noun} has format {number}, and this riskcert reads up to format {newest}. "
            "Upgrade riskcert."
        )
    return stored


def checked(stored: Any, kind: type[T], noun: str) -> T:
    """Give plain JSON as this type, or raise FormatError with the field that does not fit."""
    try:
        return msgspec.convert(stored, kind)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise FormatError(f"The {noun} is damaged. {error}.") from error


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    # A repeated key could show a person one bound and a program another.
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError("an object repeats a key")
    return found


def _not_finite(word: str) -> None:
    raise ValueError(f"{word} is not a number")
