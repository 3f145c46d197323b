"""The files that a user gives for a replay."""

import os
from dataclasses import dataclass


@dataclass(frozen=True)
class Sources:
    """The tables behind a certificate. Name the columns only if it was made in Python."""

    data: str | os.PathLike[str]
    unlabelled: str | os.PathLike[str] | None = None
    target: str | None = None
    group: str | None = None

    @classmethod
    def of(cls, data: "str | os.PathLike[str] | Sources") -> "Sources":
        return data if isinstance(data, Sources) else cls(data)
