"""All the claims of a certificate as one sequence, built on demand."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from riskcert.certificate.claim import Claim
from riskcert.certificate.family import Family
from riskcert.certificate.metrics import find_metric, metric_of_claim

if TYPE_CHECKING:
    import pandas as pd

_FRAME_COLUMNS = ("metric", "model", "slice", "lower", "upper", "observed", "n", "delta", "theorem")


class Claims(Sequence[Claim]):
    """The single claims, followed by those of each family."""

    def __init__(self, singles: Sequence[Claim], families: Sequence[Family]) -> None:
        self._singles, self._families = singles, families

    def __len__(self) -> int:
        return len(self._singles) + sum(map(len, self._families))

    @overload
    def __getitem__(self, index: int) -> Claim: ...
    @overload
    def __getitem__(self, index: slice) -> list[Claim]: ...
    def __getitem__(self, index: int | slice) -> Claim | list[Claim]:
        if isinstance(index, slice):
            return [self[position] for position in range(len(self))[index]]
        position = range(len(self))[index]
        if position < len(self._singles):
            return self._singles[position]
        position -= len(self._singles)
        for family in self._families:
            if position < len(family):
                break
            position -= len(family)
        return family.claim_at(position)

    def __iter__(self) -> Iterator[Claim]:
        yield from self._singles
        for family in self._families:
            yield from map(family.claim_at, range(len(family)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"<{len(self):,} claims>" if len(self) > 10 else repr(list(self))

    def select(
        self, metric: str, model: str | None = None, slice: Mapping[str, Any] | None = None
    ) -> list[Claim]:
        """The claims on a metric, whether they are held singly or in a family.

        ``model`` keeps one model's. ``slice`` keeps those on just that slice: ``{}`` is all rows,
        and a level of ``...`` stands for any, as in ``{"site": ...}``.
        """
        metric = find_metric(metric_of_claim(metric)).name
        wanted = {column: str(level) for column, level in (slice or {}).items() if level is not ...}
        found = [
            claim
            for claim in self._singles
            if claim.metric == metric
            and model in (None, claim.model)
            and (slice is None or claim.slice.keys() == slice.keys())
            and wanted.items() <= claim.slice.items()
        ]
        for family in (family for family in self._families if family.metric == metric):
            chosen = np.array([model in (None, name) for name in family.models], bool)[family.model]
            if slice is not None:
                slicing = family.slicing
                chosen &= not slice if slicing is None else slicing.matching(slice.keys(), wanted)
            found += map(family.claim_at, np.flatnonzero(chosen).tolist())
        return found

    def to_frame(self) -> "pd.DataFrame":
        """One row per claim, with a further column for each count or label in the evidence."""
        import pandas as pd

        rows = [_row(claim) for claim in self._singles]
        parts = [pd.DataFrame(rows), *(pd.DataFrame(_columns(f)) for f in self._families)]
        filled = [part for part in parts if len(part)] or [pd.DataFrame(columns=_FRAME_COLUMNS)]
        return pd.concat(filled, ignore_index=True)


def _row(claim: Claim) -> dict[str, Any]:
    row = {name: getattr(claim, name) for name in _FRAME_COLUMNS}
    scalars = {key: value for key, value in claim.evidence.items() if np.isscalar(value)}
    return row | scalars | row | {"observed": np.nan if claim.observed is None else claim.observed}


def _columns(family: Family) -> dict[str, Any]:
    slicing, positions = family.slicing, range(len(family))
    return {
        "metric": family.metric,
        "model": np.array(family.models, dtype=object)[family.model],
        "slice": [{} if slicing is None else slicing.slice_at(index) for index in positions],
        "lower": family.lower,
        "upper": family.upper,
        "observed": family.observed,
        "n": family.n,
        "delta": family.delta * family.parts,
        "theorem": family.theorem,
        **family.evidence,
    }
