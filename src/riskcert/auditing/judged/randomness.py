"""Signs that the labelled rows were not drawn at random. They only refuse; no bound reads them."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import rel_entr

from riskcert.tabular.checks import AssumptionError, Screening
from riskcert.tabular.checks.coding import Coding
from riskcert.tabular.checks.findings import remedy_of_accepting
from riskcert.tabular.values import is_accepted

# About how often one column may stop a draw that was random.
_FALSE_STOPS = 1e-5
_MOST_LEVELS = 200
MARK_COLUMN, MARK = "to_label", "yes"


def differ(labelled: NDArray[Any], others: NDArray[Any], *, is_ordered: bool) -> bool:
    """Whether two histograms are much further apart than a random draw would leave them.

    Each level, or each cut between ordered levels, gets a likelihood-ratio test.
    """
    counts = np.stack([labelled, others])[:, labelled + others > 0]
    sizes = counts.sum(axis=1, keepdims=True)
    if not sizes.all():
        return False
    inside = counts.cumsum(axis=1) if is_ordered else counts
    surprise = sum(
        rel_entr(part, sizes * (part.sum(axis=0) / sizes.sum())).sum(axis=0)
        for part in (inside, sizes - inside)
    )
    return bool(np.max(surprise) > np.log(counts.shape[1] / _FALSE_STOPS))


def spread_rows(
    frames: Iterable[pd.DataFrame], labelled: NDArray[Any], rows: int, room: int
) -> pd.DataFrame:
    """Of a table's ``rows``, by position: some labelled ones, some of all, and the marked ones."""
    random = np.random.default_rng([rows, room])
    wanted = np.union1d(random.permutation(labelled)[:room], random.choice(rows, room, False))
    kept, start = [], 0
    for frame in frames:
        placed = frame.set_axis(pd.RangeIndex(start, start := start + len(frame)))
        is_kept = placed.index.isin(wanted)
        if MARK_COLUMN in placed:
            is_kept |= placed[MARK_COLUMN].isin([MARK]).to_numpy()
        kept.append(placed[is_kept])
    return pd.concat(kept)


def uneven_columns(rows: pd.DataFrame, is_labelled: NDArray[np.bool_]) -> Iterator[str]:
    """The columns whose values on the labelled rows differ from those on the others."""
    for name, column in rows.items():
        coding = Coding.of(column)
        if name == MARK_COLUMN:
            if np.isin(coding.codes[is_labelled], coding.codes[~is_labelled]).any():
                yield name
            continue
        # Ids and row numbers say nothing about a row, even if the first ones were labelled.
        is_measure = coding.kind in ("fraction", "date") or 2 * coding.count < len(rows)
        is_ordered = coding.is_ordered and is_measure
        if not is_ordered and not (is_measure and coding.count <= _MOST_LEVELS):
            continue
        labelled, others = (
            np.bincount(coding.codes[side] + 1, minlength=coding.count + 1)
            for side in (is_labelled, ~is_labelled)
        )
        # A mark, a rater's name or a comment has one value on all the rows with no label.
        if np.count_nonzero(others) > 1 and differ(labelled, others, is_ordered=is_ordered):
            yield str(name)


def stop_unless_accepted(column: str, accept: Collection[str], screening: Screening) -> None:
    if not is_accepted(column, accept):
        sign = (
            f"are not just those that column {column!r} marks. Label every marked row, however "
            "hard, and no other"
            if column == MARK_COLUMN
            else f"differ from the others in column {column!r} by far more than chance, as do the "
            "first rows of a sorted table, or the doubtful ones. Draw anew, with --draw N --to FILE"
        )
        raise AssumptionError(
            f"The rows with a true label {sign}. If they were not drawn at random, the bound could "
            f"be too low. If they were, pass {remedy_of_accepting(column)}.",
            column,
        )
    screening.accepted[:] = [
        entry for entry in screening.accepted if not is_accepted(entry["column"], column)
    ]
    screening.accept(
        column,
        "by which the labelled rows seem chosen, and vouches that they were drawn at "
        "random. If they were not, the bound may be too low",
    )
