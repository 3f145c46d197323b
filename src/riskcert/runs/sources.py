"""The files that a user gives for a replay."""

import os
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Sources:
    """The tables behind a certificate. Name the columns only if it was made in Python.

    ``further`` are the other files or folders of an audit that read several.
    """

    data: str | os.PathLike[str]
    unlabelled: str | os.PathLike[str] | None = None
    target: str | None = None
    group: str | None = None
    further: Sequence[str | os.PathLike[str]] = ()

    @classmethod
    def of(cls, data: "Given") -> "Sources":
        if isinstance(data, Sources):
            return data
        first, *further = [data] if isinstance(data, str | os.PathLike) else data
        return cls(first, further=further)


Given = str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | Sources
