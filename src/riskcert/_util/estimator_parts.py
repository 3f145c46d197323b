"""Everything inside a user's scikit-learn estimator."""

import dis
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from types import FunctionType, MethodType
from typing import Any

import numpy as np


def parts(estimator: Any, kind: type | tuple[type, ...] = object) -> list[Any]:
    """The estimator and its parameters at any depth, a search's candidates included."""
    return [part for part in _walk(estimator, _parameters, {}) if isinstance(part, kind)]


def reachable(estimator: Any) -> list[Any]:
    """As `parts`, with fitted attributes and the objects that its functions refer to."""
    return list(_walk(estimator, _references, {}))


def refers_to(function: Any, value: Any) -> bool:
    """Whether a function reads this very object from outside its arguments."""
    return isinstance(function, FunctionType) and any(one is value for one in _used_by(function))


def _walk(part: Any, inside: Callable[[Any], Iterable[Any]], seen: dict[int, Any]) -> Iterator[Any]:
    if isinstance(part, str | int | float | type) or id(part) in seen:
        return
    seen[id(part)] = part
    yield part
    for inner in inside(part):
        yield from _walk(inner, inside, seen)


def _parameters(part: Any) -> Iterable[Any]:
    if isinstance(part, Mapping):
        return part.values()
    if isinstance(part, list | tuple):
        return part
    if isinstance(part, np.ndarray) and part.dtype == object:
        return part.flat
    return part.get_params(deep=False).values() if hasattr(part, "get_params") else ()


def _references(part: Any) -> Iterable[Any]:
    if isinstance(part, MethodType):
        return [part.__self__]
    if isinstance(part, partial):
        return [part.func, part.args, part.keywords]
    if isinstance(part, FunctionType):
        return [one for one in _used_by(part) if hasattr(one, "get_params")]
    if hasattr(part, "get_params"):
        return getattr(part, "__dict__", {}).values()
    if callable(part):
        return [one for one in getattr(part, "__dict__", {}).values() if hasattr(one, "get_params")]
    return _parameters(part)


def _used_by(function: FunctionType) -> Iterator[Any]:
    yield from function.__defaults__ or ()
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # a variable that has no value yet
            yield cell.cell_contents
    for step in dis.get_instructions(function):
        if step.opname == "LOAD_GLOBAL":
            yield function.__globals__.get(step.argval)
