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
        paths = list(data) if isinstance(data, Sequence) and not isinstance(data, str) else [data]
        if not paths or not all(isinstance(path, str | os.PathLike) for path in paths):
            raise ValueError(
                "data takes the path of a table file. Write X and y to one, in the order of rows "
                "that fit had; Parquet keeps their types."
            )
        return cls(paths[0], further=paths[1:])


Given = str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | Sources
