"""All that an audit keeps of its rows: integer sums that merge exactly, in any order."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskcert.auditing.batch.names import tidy_names
from riskcert.auditing.batch.slices import Partitions, check_claims
from riskcert.auditing.labels.counts import PairCounts, merged_pairs
from riskcert.auditing.matching import MOST_LABELS, Spellings
from riskcert.auditing.scores.counts import ScoreCounts
from riskcert.auditing.totals import Totals
from riskcert.certificate.evidence import affords_histograms
from riskcert.certificate.histograms import Histograms


@dataclass(frozen=True, slots=True, kw_only=True)
class Counts:
    """The sums over some labelled rows.

    Attributes
    ----------
    totals
        Keyed by "class" if a claim needs it. With groups, also by "group" and each slice column,
        since a group's mean is known only after the last batch.
    sliced, crossed
        Without groups: the buckets of all partitions, and the `products` of the models' losses.
    histograms
        Without groups: of each metric whose losses may be fractions, unless they cost too much.
        For gaps there is also one for each (metric, column, level).
    """

    models: tuple[str, ...]
    truth: str | None
    group: str | None
    partitions: Partitions
    totals: Totals
    sliced: Totals | None
    crossed: NDArray[np.int64] | None
    histograms: Mapping[Any, Histograms]
    spellings: Spellings
    scores: ScoreCounts | None
    pairs: PairCounts

    def __post_init__(self) -> None:
        if "class" in self.totals.keys and len(self.totals.keys["class"].levels) > MOST_LABELS:
            raise ValueError(
                f"Claims on classes take at most {MOST_LABELS:,} true labels. Ask for the error "
                "alone."
            )
        check_claims(len(self.sliced or ()) * len(self.models))

    @property
    def rows(self) -> int:
        return int(self.totals.sums["n"].sum())

    @property
    def is_grouped(self) -> bool:
        return self.group is not None

    def tidied(self, accept: Collection[str]) -> "Counts":
        """After the last batch: the same counts, with one spelling of each group's name."""
        if self.group is None:
            return self
        names = tidy_names(self.totals.keys["group"], self.group, accept)
        return replace(self, totals=Totals({**self.totals.keys, "group": names}, self.totals.sums))

    @staticmethod
    def merged(parts: Sequence["Counts"]) -> "Counts":
        first = parts[0]
        if len(parts) == 1:
            return first
        tables = [part.sliced for part in parts if part.sliced is not None]
        crossed = [part.crossed for part in parts if part.crossed is not None]
        return replace(
            first,
            totals=Totals.merged([part.totals for part in parts]),
            sliced=Totals.merged(tables) if tables else None,
            crossed=np.sum(crossed, axis=0) if crossed else None,
            histograms={
                key: Histograms.merged([p.histograms[key] for p in parts if key in p.histograms])
                for key in {key for part in parts for key in part.histograms}
                if affords_histograms(len(first.models), sum(part.rows for part in parts))
            },
            pairs=merged_pairs([part.pairs for part in parts]),
            spellings=Spellings.merged([part.spellings for part in parts]),
            scores=first.scores and ScoreCounts.merged([p.scores for p in parts if p.scores]),
        )
