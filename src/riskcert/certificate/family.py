"""Many claims of one kind, held as columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from riskcert.certificate.claim import Claim, observed_metric
from riskcert.certificate.errors import CertificateError, FormatError
from riskcert.certificate.interval import agrees, interval
from riskcert.certificate.metrics import Side, find_metric
from riskcert.certificate.share_rules import Layout, parts_by_rule
from riskcert.certificate.shares import check_delta, check_share, delta_for
from riskcert.certificate.slicing import Slicing
from riskcert.certificate.theorems import find_theorem
from riskcert.certificate.theorems.base import COUNT

Column = NDArray[np.float64]

# Bounds are rounded outward to nine decimals, which halves the stored size.
_GRID = 1e9


@dataclass(frozen=True, kw_only=True, eq=False)
class Family:
    """Claims that have one metric and one theorem, and divide one share of delta by one rule.

    ``evidence`` holds a column for each field of the theorem. It may hold further columns that
    describe the claims, such as ``threshold`` or ``rival``. ``model`` holds positions in
    ``models``, and ``settings`` the constants of the share rule.
    """

    metric: str
    theorem: str
    side: Side
    share: Fraction
    delta: float
    rule: str
    settings: Mapping[str, int]
    models: tuple[str | None, ...]
    model: NDArray[np.int64]
    slicing: Slicing | None
    evidence: Mapping[str, NDArray[Any]]
    lower: Column
    upper: Column

    @classmethod
    def prove(
        cls,
        metric: str,
        theorem: str,
        evidence: Mapping[str, ArrayLike],
        *,
        delta: float,
        share: Fraction,
        rule: str,
        settings: Mapping[str, int] | None = None,
        side: Side | None = None,
        models: Sequence[str | None] = (None,),
        model: ArrayLike = 0,
        slicing: Slicing | None = None,
    ) -> Self:
        """Turn columns of evidence into claims that together spend ``share`` of ``delta``."""
        check_share(share)
        columns = {name: np.asarray(column) for name, column in evidence.items()}
        family = cls(
            metric=metric,
            theorem=theorem,
            side=side or find_metric(metric).guarded_side,
            share=share,
            delta=check_delta(delta),
            rule=rule,
            settings=dict(settings or {}),
            models=tuple(models),
            model=np.broadcast_to(np.asarray(model, dtype=np.int64), columns["n"].shape),
            slicing=slicing,
            evidence=columns,
            lower=np.empty(0),
            upper=np.empty(0),
        )
        return family.proved_at(family.delta, share)

    def __len__(self) -> int:
        return len(self.model)

    @property
    def n(self) -> NDArray[np.int64]:
        return self.evidence["n"]

    @property
    def losses(self) -> NDArray[Any]:
        """Each claim's summed loss."""
        return self.evidence["errors" if "errors" in find_theorem(self.theorem).fields else "total"]

    @cached_property
    def scale(self) -> float:
        """How many of the user's units a loss of 1 stands for."""
        first = {name: column.item(0) for name, column in self.evidence.items() if column.size}
        return find_metric(self.metric).scale_in(first)

    @property
    def name(self) -> str:
        """The claims' subject in a few words, for messages."""
        return f"{self.metric.replace('_', ' ')} (a family of {len(self):,})"

    @property
    def is_on_slices(self) -> bool:
        """Whether its claims are about the user's slices, and not about classes."""
        return self.slicing is not None and not find_metric(self.metric).per_class

    @cached_property
    def parts(self) -> Column:
        """Each claim's part of the family's share."""
        layout = Layout(self.n, self.model, len(self.models), self.slicing, self.settings)
        return parts_by_rule(self.rule, layout)

    @cached_property
    def observed(self) -> Column:
        """The observed metric of each claim; NaN where it has no rows."""
        with np.errstate(invalid="ignore", divide="ignore"):
            loss = self.losses / self.n
        return find_metric(self.metric).value(loss) * self.scale

    def claim_at(self, index: int) -> Claim:
        evidence = {name: column.item(index) for name, column in self.evidence.items()}
        entry = find_theorem(self.theorem)
        part = float(self.parts[index])
        observed = observed_metric(self.metric, entry.observed(**entry.arguments(evidence)))
        return Claim(
            metric=self.metric,
            lower=float(self.lower[index]),
            upper=float(self.upper[index]),
            observed=observed and observed * self.scale,
            n=evidence["n"],
            delta=self.delta * part,
            share=self.share * Fraction(part),
            side=self.side,
            theorem=self.theorem,
            evidence=evidence,
            model=self.models[self.model[index]],
            slice={} if self.slicing is None else self.slicing.slice_at(index),
        )

    def proved_at(self, delta: float, share: Fraction) -> Self:
        """The claims that the same evidence gives for this share of this delta."""
        family = replace(self, share=share, delta=delta_for(delta, share))
        lower, upper = family._proven()
        lower, upper = 0.0 - _round_up(-lower), _round_up(upper)
        return replace(family, lower=lower * self.scale, upper=upper * self.scale)

    def verify(self, delta: float) -> None:
        """Recompute every claim, given the certificate's delta."""
        subject = f"The family of {len(self):,} claims on {self.metric}"
        if self.delta != delta_for(delta, self.share):
            raise CertificateError(f"{subject} states a delta that is not its share {self.share}.")
        try:
            lower, upper = self._proven()
            stated = self.lower / self.scale, self.upper / self.scale
        except FormatError:
            raise
        except (ValueError, ArithmeticError) as error:
            raise CertificateError(f"{subject} has bad evidence. {error}") from error
        wrong = np.flatnonzero(~agrees(self.metric, stated, (lower, upper), 2 / _GRID))
        if len(wrong):
            first = int(wrong[0])
            claim = self.claim_at(first)
            raise CertificateError(
                f"The claim on {claim.name} states [{claim.lower}, {claim.upper}], but "
                f"{self.theorem} gives [{lower[first]}, {upper[first]}] on its evidence."
            )

    def check_shape(self) -> None:
        """Raise ValueError unless the columns fit each other and the theorem."""
        entry = find_theorem(self.theorem)
        if entry.upper_columns is None:
            raise ValueError(f"{self.theorem} does not serve families of claims.")
        if any(column.shape != (len(self),) for column in self.evidence.values()):
            raise ValueError("The columns of a family must have one length.")
        for name, column in entry.arguments(self.evidence).items():
            kinds = "iu" if entry.fields[name] is COUNT else "iuf"
            if len(column) and column.dtype.kind not in kinds:
                raise ValueError(f"Each entry of {name} must be {entry.fields[name].name}.")
        if np.any((self.model < 0) | (self.model >= len(self.models))):
            raise ValueError("A claim names a model that is not listed.")
        if len(set(self.models)) < len(self.models):
            raise ValueError("A model is listed twice.")
        if self.slicing is not None:
            self.slicing.check(len(self))

    def _proven(self) -> tuple[Column, Column]:
        self.check_shape()
        entry = find_theorem(self.theorem)
        assert entry.upper_columns is not None
        if np.any(self.n < 0):
            raise ValueError("A count of rows is negative.")
        spent = self.delta * self.parts
        live = (self.n > 0) & (spent > 0)
        arguments = {name: column[live] for name, column in entry.arguments(self.evidence).items()}
        lower, upper = (np.full(len(self), end) for end in find_metric(self.metric).range)
        if live.any():
            lower[live], upper[live] = interval(
                self.metric, self.side, entry, arguments, spent[live], entry.upper_columns
            )
        return lower, upper


def _round_up(values: Column) -> Column:
    steps = np.ceil(values * _GRID)
    return np.where(steps / _GRID < values, steps + 1, steps) / _GRID
