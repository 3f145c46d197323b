"""What is kept of independent rows or groups: the labelled ones' losses, the others' histogram."""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from riskcert.auditing.batch.names import tidy_names
from riskcert.auditing.judged.losses import Losses
from riskcert.auditing.totals import Coded, Totals
from riskcert.certificate.evidence import Sums
from riskcert.certificate.histograms import ONE, Histograms


def in_fixed_point(losses: Losses) -> NDArray[np.int64]:
    """As a line of integers, whose sums do not depend on where batches are cut."""
    return np.rint(losses * ONE).astype(np.int64)[None]


class Units:
    """The labelled units wait for the judge's weight, which needs the final counts."""

    def __init__(self) -> None:
        self.judged = self.judged_sum = 0
        self.histogram = Histograms.of(np.empty((1, 0), np.int64))
        self._pairs: list[Losses] = []

    def add(self, true: Losses, judge: Losses) -> None:
        """Take each unit's true loss, or NaN, and the judge's."""
        is_labelled = ~np.isnan(true)
        self._pairs.append(np.stack([true[is_labelled], judge[is_labelled]]))
        fixed = in_fixed_point(judge[~is_labelled])
        self.histogram = Histograms.merged([self.histogram, Histograms.of(fixed)])
        self.judged += fixed.size
        self.judged_sum += int(fixed.sum())

    @property
    def labelled(self) -> tuple[Losses, Losses]:
        """The true losses, and the judge's on the same units."""
        true, judge = np.hstack(self._pairs)
        return true, judge


class Groups:
    """Sums by group, since a group's means are known only after the last batch."""

    def __init__(self, column: str) -> None:
        self._column = column
        self._parts: list[Totals] = []

    def add(self, names: Coded, true: Losses, judge: Losses) -> None:
        sums: Sums = {
            "n": np.ones((1, len(true)), np.uint8),
            "labelled": (~np.isnan(true)).view(np.uint8)[None],
            "true": in_fixed_point(np.nan_to_num(true)),
            "judge": in_fixed_point(judge),
        }
        self._parts.append(Totals({"group": names}, sums).by("group"))
        # Merging only when more is waiting than is held keeps many groups at linear cost.
        if sum(map(len, self._parts[1:])) >= len(self._parts[0]):
            self._parts = [Totals.merged(self._parts)]

    def means(self, accept: Collection[str]) -> tuple[Losses, Losses]:
        """Each group's true mean loss, or NaN, and the judge's."""
        held = Totals.merged(self._parts)
        names = tidy_names(held.keys["group"], self._column, accept)
        groups = Totals({"group": names}, held.sums).by("group")
        n, labelled, true, judge = (
            groups.sums[key][0] for key in ("n", "labelled", "true", "judge")
        )
        for group in np.flatnonzero((labelled > 0) & (labelled < n))[:1]:
            name = str(groups.keys["group"].levels[groups.keys["group"].codes[group]])
            raise ValueError(
                f"Group {name!r} of column {self._column!r} has a true label on "
                f"{labelled[group]:,} of its {n[group]:,} rows. With a judge, label all the rows "
                "of a group or none; --draw with --group draws whole groups."
            )
        return np.where(labelled > 0, true / n / ONE, np.nan), judge / n / ONE
