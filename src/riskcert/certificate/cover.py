"""What the user says about a report. Nothing in it is checked, and no claim depends on it."""

from numbers import Integral
from typing import Annotated, Any

from msgspec import Meta, Struct
from msgspec.structs import replace

from riskcert._util.text import printable

LONGEST_ENTRY = 5_000
_LARGEST_MIN_COUNT = 10**9


class Cover(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The user's own words, and the smallest count of rows that a report may show."""

    title: str = ""
    author: str = ""
    date: str = ""
    intended_use: str = ""
    model_description: str = ""
    min_count: Annotated[int, Meta(ge=1, le=_LARGEST_MIN_COUNT)] = 1

    def changed(self, **entries: Any) -> "Cover":
        """A copy with these entries, but for those that are None."""
        given = {name: value for name, value in entries.items() if value is not None}
        return replace(self, **{name: _checked(name, value) for name, value in given.items()})


def _checked(name: str, value: Any) -> str | int:
    option = f"--{name.replace('_', '-')} ({name}= in Python)"
    if name not in Cover.__struct_fields__:
        raise TypeError(f"A report takes {', '.join(Cover.__struct_fields__)}; got {name!r}.")
    if name == "min_count":
        is_whole = isinstance(value, Integral) and not isinstance(value, bool)
        if not is_whole or not 1 <= value <= _LARGEST_MIN_COUNT:
            raise ValueError(f"{option} takes a whole number from 1 to a billion, got {value!r}.")
        return int(value)
    if len(text := printable(" ".join(str(value).split()))) > LONGEST_ENTRY:
        raise ValueError(f"{option} takes at most {LONGEST_ENTRY:,} characters, got {len(text):,}.")
    return text
