"""What all kinds of metric share: a claim for each model, or a family over models and slices."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from riskcert.certificate import Claim, Family, Slicing
from riskcert.certificate.metrics import Metric
from riskcert.certificate.theorems.base import Proof


class Levels(NamedTuple):
    """A column's levels in reading order: each one's name, and its number of rows or groups.

    With groups, ``cap`` is a power of 4 such that no group is at more levels than that.
    """

    names: dict[str, str]
    sizes: dict[str, int]
    cap: int | None


def for_each_model(
    metric: Metric,
    models: Sequence[str],
    proofs: Iterable[Proof],
    share: Fraction,
    **settings: Any,
) -> Iterator[Claim]:
    """Claims that divide the share equally. The ``settings`` go to `Claim.prove`."""
    for model, proof in zip(models, proofs, strict=True):
        yield Claim.prove(metric.name, *proof, share=share / len(models), model=model, **settings)


def over_slices(
    metric: Metric,
    models: Sequence[str],
    proof: Proof,
    slicing: Slicing,
    slices: NDArray[np.intp],
    **settings: Any,
) -> Family:
    """A claim for each model in these ``slices``, from evidence with a line for each model."""
    (theorem, evidence), every = proof, np.tile(slices, len(models))
    return Family.prove(
        metric.name,
        theorem,
        {name: column[:, slices].ravel() for name, column in evidence.items()},
        models=models,
        model=np.repeat(np.arange(len(models)), len(slices)),
        slicing=replace(slicing, partition=slicing.partition[every], cell=slicing.cell[every]),
        **settings,
    )
