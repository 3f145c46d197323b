"""What the checks of a table found, in words: a stop, warnings, and the user's acceptances."""

import warnings
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcert._util.text import as_argument
from riskcert.tabular.cells import factorize
from riskcert.tabular.checks.agreement import indicators
from riskcert.tabular.checks.copies import copied_column
from riskcert.tabular.checks.subjects import Rows, Suspect, suspects
from riskcert.tabular.frames import listing
from riskcert.tabular.names import is_subject_name


class AssumptionError(ValueError):
    """The table shows that a certificate made from it would be false.

    ``splitters`` has the columns that tell a repeated subject's rows apart, if that is the cause.
    """

    def __init__(self, message: str, column: str = "", splitters: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.column, self.splitters = column, splitters


class TableWarning(UserWarning):
    """Something in the table may make its certificate mislead."""


@dataclass
class Screening:
    """A table that passed. ``accepted`` pairs a ``column`` with the user's ``assumption``."""

    warnings: list[str] = field(default_factory=list)
    accepted: list[dict[str, str]] = field(default_factory=list)

    def accept(self, column: str, claim: str) -> None:
        sentence = f"The user accepted column {column!r}, {claim}."
        self.accepted.append({"column": column, "assumption": sentence})

    def accept_the_rest(self, accept: Collection[str]) -> None:
        """Record the user's word on the columns that nothing was found in, too."""
        said = {entry["column"] for entry in self.accepted}
        for column in dict.fromkeys(accept):
            if column not in said:
                self.accept(
                    column,
                    "and vouches that its cells mean what they spell and mark no related rows",
                )

    def provenance(self) -> dict[str, Any]:
        return {key: entries for key, entries in vars(self).items() if entries}

    def warn(self, stacklevel: int = 2) -> None:
        """Tell the user, who may read nothing of the certificate but its bound.

        ``stacklevel`` counts from the caller, as in ``warnings.warn``.
        """
        for sentence in self.warnings:
            warnings.warn(sentence, TableWarning, stacklevel=stacklevel + 1)


class Excerpt(NamedTuple):
    """Some rows of a table, with labels, losses or both. ``only`` limits the columns to judge."""

    columns: pd.DataFrame
    labels: Any
    groups: Any = None
    only: Collection[str] | None = None
    losses: NDArray[np.float64] | None = None


def check_subjects(excerpts: Iterable[Excerpt], accept: Collection[str]) -> Screening:
    """Stop at a column that names repeated subjects, unless it is accepted."""
    found = Screening()
    named: dict[str, None] = {}
    accepted: dict[str, None] = {}
    for excerpt in excerpts:
        if not excerpt.columns.size or not len((rows := _rows(excerpt)).frame):
            continue
        tried = [each for each in suspects(rows) if each.name in (excerpt.only or [each.name])]
        vouched = [Suspect(name, rows) for name in accept if name in rows.frame]
        flagged = sorted((each for each in tried if each.signs), key=lambda each: each.rank)
        has_id = any(each.is_surely_id for each in flagged)
        if excerpt.only is None and not has_id and (shown_by := copied_column(rows)):
            if shown_by not in accept:
                raise AssumptionError(_stop_at_copies(shown_by), shown_by)
            found.accept(
                shown_by,
                "which shows that many rows are copies of each other, and vouches that each "
                "was drawn independently. If not, the bound is too low",
            )
            continue
        for suspect in flagged:
            covering = [each for each in vouched if each.repeats and each.explains(suspect)]
            if not covering:
                raise AssumptionError(_stop(suspect), suspect.name, suspect.splitters)
            accepted[suspect.name if suspect.name in accept else covering[0].name] = None
        by_name = filter(is_subject_name, excerpt.only or rows.frame)
        for each in [*(Suspect(name, rows) for name in by_name), *tried]:
            if each.name not in accept and each.looks_like_id:
                named[each.name] = None
    for name in accepted:
        found.accept(
            name,
            "which seems to name repeated subjects, and vouches that rows with one value there are "
            "independent. If they are not, the bound is too low",
        )
    if named:
        found.warnings.append(
            f"Possibly related rows: values of {listing(named)} repeat, though nothing else "
            "shows that such rows belong together. If they do, the bound does not hold until you "
            f"pass --group {as_argument(next(iter(named)))} (groups= in Python)."
        )
    return found


def remedy_of_accepting(column: str) -> str:
    return f"--accept {as_argument(column)} (accept= in Python), which the certificate records"


def _rows(excerpt: Excerpt) -> Rows:
    """The rows whose outcome is known."""
    outcomes, classes = {}, 0
    if excerpt.labels is not None:
        codes, texts = factorize(excerpt.labels)
        blank = np.array([not text for text in texts])[codes]
        outcomes["labels"], classes = (
            np.where(blank[:, None], np.nan, indicators(codes)),
            len(texts),
        )
    if excerpt.losses is not None:
        outcomes["losses"] = excerpt.losses[:, None]
    known = np.all([np.isfinite(values[:, 0]) for values in outcomes.values()], axis=0)
    groups = None if excerpt.groups is None else factorize(excerpt.groups)[0][known]
    frame = excerpt.columns if known.all() else excerpt.columns[known]
    return Rows(frame, {name: values[known] for name, values in outcomes.items()}, groups, classes)


def _stop_at_copies(name: str) -> str:
    return (
        f"Many rows are copies of each other, in column {name!r} and all the others. Copies are "
        "not independent, so the bound would be too low. If they come from oversampling or a join, "
        f"pass the original rows, or --group with a column that names them. "
        "If each was drawn independently, pass "
        f"{remedy_of_accepting(name)}."
    )


def _stop(suspect: Suspect) -> str:
    name, signs = suspect.name, "; ".join(suspect.signs)
    draws = "rows" if suspect.rows.groups is None else "groups"
    return (
        f"Column {name!r} seems to name subjects with several rows each ({signs}). "
        f"Such {draws} are not independent, so the bound would be too low, and dropping "
        f"the column would not help. Pass --group {as_argument(name)} (groups= in Python), so "
        f"that each counts once, or keep one random row of each. If you know the {draws} to be "
        f"independent, pass {remedy_of_accepting(name)}."
    )
