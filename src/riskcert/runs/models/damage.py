"""Telling what is wrong with a model file from a fault of ours in reading it."""

from collections.abc import Iterator
from contextlib import contextmanager


class DamageError(ValueError):
    """What is wrong with a model file, as a clause."""


@contextmanager
def parsing() -> Iterator[None]:
    """Around a library's reading of the file's bytes, with no logic of ours inside."""
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:  # Readers of zip, JSON and .npy raise all kinds.
        raise DamageError(error) from error


@contextmanager
def trying(failure: str) -> Iterator[None]:
    """Around our code on values of unchecked type and shape, where either side may be wrong."""
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        if type(error).__module__.startswith("riskcert."):
            raise
        raise DamageError(
            f"{failure} ({error!r}), which is a fault in riskcert if the file is as it was saved"
        ) from error
