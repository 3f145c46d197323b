"""All the claims of a certificate as one sequence, built on demand."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from riskcert.certificate.claim import Claim
from riskcert.certificate.family import Family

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
        parts: list[Sequence[Claim] | Family] = [self._singles, *self._families]
        for held in parts:
            if position < len(held):
                break
            position -= len(held)
        return held.claim_at(position) if isinstance(held, Family) else held[position]

    def __iter__(self) -> Iterator[Claim]:
        yield from self._singles
        for family in self._families:
            yield from map(family.claim_at, range(len(family)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"<{len(self):,} claims>" if len(self) > 10 else repr(list(self))


def claims_frame(singles: Sequence[Claim], families: Sequence[Family]) -> "pd.DataFrame":
    import pandas as pd

    parts = [pd.DataFrame(map(_row, singles)), *(pd.DataFrame(_columns(f)) for f in families)]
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
