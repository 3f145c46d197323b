"""Checks of a caller's arguments."""

from numbers import Integral


def whole_number(value: object, name: str, least: int) -> int:
    """Return ``value`` as an ``int``, or refuse it by name."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, got {value!r}.")
    return int(value)
