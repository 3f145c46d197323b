"""How an audit reads its scores, fixed before any row is read."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcert.auditing.threshold.columns import as_scores
from riskcert.certificate.metrics import Answers, Metric
from riskcert.certificate.metrics.calibration import TENTHS
from riskcert.certificate.theorems.calibration import MOST_BINS
from riskcert.tabular.cells import as_numbers, spell
from riskcert.tabular.frames import listing

if TYPE_CHECKING:
    from riskcert.auditing.batch.question import Question


def inner_edges(given: Any) -> list[float]:
    """The rising edges between bins of probabilities. 0 and 1 may be listed, or left out."""
    edges = np.setdiff1d(as_numbers(np.ravel(np.array(given, dtype=object))), [0, 1])
    is_fitting = len(edges) < MOST_BINS and np.all((edges > 0) & (edges < 1))
    if np.size(given) and not (is_fitting and len(edges)):
        raise ValueError(
            f"The bins take from 1 to {MOST_BINS - 1} edges between 0 and 1, as in 0.05,0.1,0.2; "
            f"got {given!r}. Choose them without looking at these rows."
        )
    return list(edges.tolist())


def checked_cutoff(given: Any) -> float:
    number = as_numbers([given])[0] if isinstance(given, str) else given
    if not isinstance(number, Real | Decimal) or not math.isfinite(number):
        raise ValueError(f"The cut-off must be a finite number, got {given!r}.")
    return float(number)


def check_paired(scores: Sequence[str], models: Sequence[str]) -> None:
    """Refuse columns of scores that would be taken for another model's."""
    if len(scores) not in (0, len(models)):
        raise ValueError(
            f"There are {len(models):,} columns of predictions and {len(scores):,} of scores. Give "
            "one of each for every model, in the same order."
        )
    own, theirs = _own_words(scores), _own_words(models)
    if own != theirs and sorted(own) == sorted(theirs):
        raise ValueError(
            f"The scores {listing(scores)} seem to be those of the predictions {listing(models)} "
            "in another order. They pair up by position, so list both in one order."
        )


def _own_words(names: Sequence[str]) -> list[list[str]]:
    """For each name, the words and numbers that not all the others have."""
    words = [set(re.findall(r"\d+|[^\W\d_]+", name.casefold())) for name in names]
    common = set.intersection(*words) if words else set()
    return [sorted(own - common) for own in words]


@dataclass(frozen=True, kw_only=True)
class ScoreRule:
    """``bins`` are the inner edges of the bins of probabilities. ``metrics`` are those claimed."""

    cutoff: float | None
    lower_is_positive: bool
    bins: Sequence[float]
    metrics: Sequence[Metric]
    are_probabilities: bool

    @classmethod
    def of(cls, asked: "Question") -> Self | None:
        metrics, cutoff, lower_is_positive = asked.metrics, asked.cutoff, asked.lower_is_positive
        edges = inner_edges(() if asked.bins is None else asked.bins)
        if not asked.has_scores:
            needing = [f"The claim {each.name}" for each in metrics if each.needs_scores]
            options = {"--cutoff": cutoff is not None, "--lower-is-positive": lower_is_positive}
            needing += [name for name, given in (options | {"--bins": len(edges)}).items() if given]
            if needing:
                raise ValueError(
                    f"{needing[0]} needs true labels and scores: give --truth COLUMN and "
                    "--score COLUMN (y_true and scores= in Python)."
                )
            return None
        if len(edges) and not any(each.joint and each.joint.part_for_bins for each in metrics):
            raise ValueError("--bins (bins= in Python) goes with the claim calibration.")
        return cls(
            cutoff=None if cutoff is None else checked_cutoff(cutoff),
            lower_is_positive=bool(lower_is_positive),
            bins=edges or TENTHS,
            metrics=metrics,
            are_probabilities=any(each.reads == "probabilities" for each in metrics),
        )

    def read(self, frame: pd.DataFrame, place: Callable[[int], str]) -> NDArray[np.float64]:
        """A line of scores for each model, turned so that higher looks positive."""
        lines = [as_scores(column, str(name), place) for name, column in frame.items()]
        scores = np.array(lines, np.float64)
        if self.are_probabilities and (outside := (scores < 0) | (scores > 1)).any():
            row, line = np.argwhere(outside.T)[0]
            name, text = frame.columns[line], spell(frame.iat[row, line])
            raise ValueError(
                f"Column {name!r} has {text} at {place(row)}, "
                "but the Brier score and calibration need probabilities from 0 to 1. Convert the "
                "scores by a rule that was fixed beforehand, or claim the auc, which takes any."
            )
        return -scores if self.lower_is_positive else scores

    def answers(self, known: Answers, scores: NDArray[np.float64], frame: pd.DataFrame) -> Answers:
        """Add the probabilities, and any labels that the cut-off gives, to what is ``known``."""
        if known.is_positive is None:
            # With no positive label named, the audit's last step refuses and lists the labels.
            return Answers(np.zeros(scores.shape, bool))
        known = known._replace(scores=scores)
        if self.are_probabilities:
            # Rounded, so that 1 - 0.9 lies in the same bin as 0.1.
            flipped = self.lower_is_positive
            known = known._replace(probabilities=np.round(1 + scores, 15) if flipped else scores)
        if len(known.wrong):
            return known
        if self.cutoff is None:
            # There are no labels, and so no claim reads this.
            return known._replace(wrong=np.zeros(scores.shape, bool))
        cuts = np.array([[_as_stored(self.cutoff, kind)] for kind in frame.dtypes])
        flagged = scores >= (-cuts if self.lower_is_positive else cuts)
        return known._replace(wrong=flagged != known.is_positive, flagged=flagged, selected=None)

    def misplacement(self, is_positive: Any, frame: pd.DataFrame) -> NDArray[np.float64]:
        """A loss for the checks on a table: how far each row ranks from its own class's end."""
        scores = pd.DataFrame({name: as_numbers(column) for name, column in frame.items()})
        ranks = scores.rank(pct=True, ascending=not self.lower_is_positive).mean(axis=1)
        return np.asarray(
            np.abs(ranks.fillna(0.5).to_numpy() - (0 if is_positive is None else is_positive))
        )


def _as_stored(cutoff: float, kind: Any) -> float:
    """In single precision a score of 0.7 is below the double 0.7, yet it meets the cut-off 0.7.

    A cut-off with more digits than the column keeps stays as it is, or it would move past ties.
    """
    if (kind := getattr(kind, "numpy_dtype", kind)) not in (np.float16, np.float32):
        return cutoff
    with np.errstate(over="ignore"):
        narrow = kind.type(cutoff)
    return float(narrow) if float(str(narrow)) == cutoff else cutoff
