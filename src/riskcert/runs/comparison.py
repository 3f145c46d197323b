"""Whether the claims that a replay makes are those of a certificate."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from riskcert.certificate import Certificate, CertificateError, Claim, Family

# Sums of losses differ this way or that by their rounding, in floats or in fixed point.
_SUMMED = ("total", "variance")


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
        if _subject(old) != _subject(new) or old.evidence.keys() != new.evidence.keys():
            raise CertificateError(f"The {subject} is not the one that a replay makes.")
        for key, value in old.evidence.items():
            if not _same(value, new.evidence[key], key in _SUMMED):
                values = f": {value!s}, not {new.evidence[key]!s}" if np.isscalar(value) else ""
                raise CertificateError(f"The {subject} has other {key} than the table{values}.")
        if old.delta > new.delta and not math.isclose(old.delta, new.delta):
            raise CertificateError(f"The {subject} takes more of delta than a replay gives it.")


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
    old, new = np.asarray(old), np.asarray(new)
    if old.shape == new.shape and old.dtype.kind == new.dtype.kind == "f":
        return bool(np.allclose(old, new, *((1e-6, 1e-8) if is_summed else (1e-9, 0))))
    return bool(np.array_equal(old, new))
