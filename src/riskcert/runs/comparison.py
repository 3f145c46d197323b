"""Whether the claims that a replay makes are those of a certificate."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from riskcert.certificate import Certificate, CertificateError, Claim, Family
from riskcert.certificate.theorems.held_out import GAFFKE_AFTER_THRESHOLD, MEANS_AFTER_THRESHOLD
from riskcert.certificate.theorems.means import GAFFKE
from riskcert.certificate.theorems.scores import MOMENTS, SCORES

# Sums of losses differ this way or that by their rounding, in floats or in fixed point.
_SUMMED = ("total", "variance")
_FROM_MOMENTS = {
    GAFFKE.name: (MOMENTS.name, SCORES.name),
    GAFFKE_AFTER_THRESHOLD.name: (MEANS_AFTER_THRESHOLD.name,),
}


def compare(certificate: Certificate, recounted: Sequence[Claim | Family]) -> None:
    """Raise CertificateError unless the certificate has just these claims, on this evidence."""
    stated = certificate.claims_and_families
    if len(stated) != len(recounted):
        raise CertificateError(
            f"The certificate has {len(stated)} claims and families, but a replay makes "
            f"{len(recounted)}."
        )
    for old, new in zip(stated, recounted, strict=True):
        subject = f"claim on {old.name}" if isinstance(old, Claim) else f"family on {old.metric}"
        if isinstance(new, Claim) and old.theorem in _FROM_MOMENTS.get(new.theorem, ()):
            new = _from_moments(new, old.theorem)
        if _subject(old) != _subject(new) or old.evidence.keys() != new.evidence.keys():
            raise CertificateError(f"The {subject} is not the one that a replay makes.")
        for key, value in old.evidence.items():
            if not _same(value, new.evidence[key], key in _SUMMED):
                values = f": {value!s}, not {new.evidence[key]!s}" if np.isscalar(value) else ""
                raise CertificateError(f"The {subject} has other {key} than the table{values}.")
        if old.delta > new.delta and not math.isclose(old.delta, new.delta):
            raise CertificateError(f"The {subject} takes more of delta than a replay gives it.")


def _from_moments(claim: Claim, theorem: str) -> Claim:
    """The evidence that an earlier release kept of the same losses."""
    evidence = dict(claim.evidence)
    grid, steps, counts = (evidence.pop(name) for name in ("grid", "steps", "counts"))
    if theorem == SCORES.name:
        inside = (count for step, count in zip(steps, counts, strict=True) if 0 < step < 2 * grid)
        evidence["fractional"] = sum(inside)
    return replace(claim, theorem=theorem, evidence=evidence)


def _subject(claims: Claim | Family) -> list[Any]:
    common: list[Any] = [claims.metric, claims.theorem, claims.side]
    if isinstance(claims, Claim):
        return [*common, claims.model, claims.slice]
    common += [claims.rule, claims.settings, claims.models, claims.model.tolist()]
    if (slicing := claims.slicing) is None:
        return common
    layout = [slicing.columns, slicing.levels, slicing.partitions, slicing.weights]
    return [*common, *layout, slicing.partition.tolist(), slicing.cell.tolist()]


def _same(old: Any, new: Any, is_summed: bool = False) -> bool:
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(_same, old, new))
    if isinstance(old, dict) and isinstance(new, dict):
        return old.keys() == new.keys() and all(_same(old[k], new[k], k in _SUMMED) for k in old)
    old, new = np.asarray(old), np.asarray(new)
    if old.shape == new.shape and old.dtype.kind == new.dtype.kind == "f":
        return bool(np.allclose(old, new, *((1e-6, 1e-8) if is_summed else (1e-9, 0))))
    return bool(np.array_equal(old, new))
