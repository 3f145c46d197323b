"""What ``riskcert plan`` answers, a module for each kind of goal."""

from collections.abc import Iterable
from typing import Any, NamedTuple


class Answer(NamedTuple):
    """A plan as ``--json`` prints it, and in words."""

    document: dict[str, Any]
    sentences: Iterable[str]
