"""``accept=`` in Python, where an input goes by its own name or by that of its parameter."""

from collections.abc import Iterable
from typing import Any


def accepted_names(accept: str | Iterable[str] | None) -> list[str]:
    names = [accept] if isinstance(accept, str) else accept or ()
    if not isinstance(names, Iterable) or not all(isinstance(name, str) for name in names):
        raise ValueError(f"accept takes the names of columns, got {accept!r}.")
    return list(names)


def with_roles(accept: list[str], **inputs: Any) -> list[str]:
    """Add the name of each parameter whose input is a Series with an accepted name."""
    return [*accept, *(role for role, values in inputs.items() if _name(values) in accept)]


def recorded_names(y: Any, groups: Any, accept: list[str]) -> dict[str, Any]:
    """What a replay needs in order to find these inputs in a file."""
    names = {"target": _name(y), "group": _name(groups), "accept": accept}
    return {key: name for key, name in names.items() if name}


def _name(values: Any) -> str | None:
    name = getattr(values, "name", None)
    return name if isinstance(name, str) else None
