"""A user's estimator as a skops file. skops imports all of scikit-learn, so it is imported late.

Any of riskcert's parts inside the estimator is taken out and stored under its tag, and a numbered
mark keeps its place.
"""

import copy
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

from riskcert._util.estimator_parts import reachable
from riskcert.runs.models.tags import tag_of
from riskcert.runs.models.trusted_types import TRUSTED_TYPES

Trust = bool | Collection[str]
MARK = "riskcert part"


class UntrustedError(ValueError):
    """The file names types that the user has not allowed."""


class UserCodeError(ValueError):
    """A user's estimator or class cannot be stored, built again, or run as before."""


def dump(estimator: Any) -> tuple[bytes, list[Any]]:
    """Give the skops file, and the parts that were taken out."""
    import skops.io

    parts = [one for one in reachable(estimator) if tag_of(one)]
    marks = {id(part): {MARK: number} for number, part in enumerate(parts)}
    with in_user_code():
        return skops.io.dumps(copy.deepcopy(estimator, marks) if parts else estimator), parts


def load(content: bytes, parts: list[Any], trust: Trust) -> Any:
    import skops.io
    from sklearn.exceptions import InconsistentVersionWarning

    with in_user_code():
        found = skops.io.get_untrusted_types(data=content)
    allowed = {*TRUSTED_TYPES, *(found if trust is True else trust or ())}
    if refused := [name for name in found if name not in allowed]:
        raise UntrustedError(
            f"The model file names types that riskcert does not list: {', '.join(refused)}. "
            "Loading it could run their code. If you trust its author, pass --trust (trust=True "
            "in Python)."
        )
    # The caller deals with another scikit-learn version, and more strictly.
    quietly = warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning)
    with quietly, in_user_code():
        estimator = skops.io.loads(content, trusted=found)
    if not parts:
        return estimator
    marks = [one for one in reachable(estimator) if isinstance(one, dict) and MARK in one]
    with in_user_code():
        return copy.deepcopy(estimator, {id(mark): parts[mark[MARK]] for mark in marks})


@contextmanager
def in_user_code() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # skops and users' classes raise all kinds.
        raise UserCodeError(str(error)) from error
