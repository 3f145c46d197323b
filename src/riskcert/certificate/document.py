"""Claims that hold together, with the record of where they came from."""

import json
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, TypeVar

import msgspec
import numpy as np

from riskcert._version import __version__
from riskcert.certificate import json_format
from riskcert.certificate.agreement import check_agreement
from riskcert.certificate.claim import Claim
from riskcert.certificate.claims import Claims, claims_frame
from riskcert.certificate.errors import CertificateError
from riskcert.certificate.family import Family
from riskcert.certificate.methods import check_plan, check_uses
from riskcert.certificate.metrics import find_metric, metric_of_claim
from riskcert.certificate.plain import checked, plain
from riskcert.certificate.records import RECORD_OF_METHOD, Record, TrainingRecord
from riskcert.certificate.shares import check_delta, delta_for

if TYPE_CHECKING:
    import pandas as pd

_OVERALL_METRICS = ("error", "average_error")

Kind = TypeVar("Kind", bound=Record)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Certificate:
    """Claims that all hold at once, except with probability ``delta``.

    Attributes
    ----------
    method
        How the evidence was gathered, such as ``"holdout"`` or ``"audit"``.
    upper
        The bound on the overall error: the smallest if there are several models, 1 if none.
    attempts
        How many runs the shares pay for, so that the best of them may be kept.
    singles, families
        The claims held one by one and as columns. ``claims`` gives all of them.
    provenance
        The ``record`` as plain JSON, key for key as it is stored.
    """

    method: str
    delta: float
    upper: float
    attempts: int = 1
    singles: tuple[Claim, ...]
    families: tuple[Family, ...]
    provenance: Mapping[str, Any]

    def __post_init__(self) -> None:
        self.record  # noqa: B018  Reading the record checks it.

    @classmethod
    def issue(
        cls,
        method: str,
        delta: float,
        claims: Iterable[Claim],
        families: Iterable[Family] = (),
        record: Record | None = None,
    ) -> Self:
        """Gather claims that were proved for shares of this ``delta``."""
        singles, given = tuple(claims), plain(record or {})
        certificate = cls(
            method=method,
            delta=check_delta(delta),
            upper=_overall_upper(singles),
            singles=singles,
            families=tuple(families),
            provenance={"software": _software_versions(with_learners="model" in given), **given},
        )
        certificate._check_shares()
        return certificate

    @cached_property
    def record(self) -> Record:
        """Where the evidence came from, typed by the kind of run."""
        kind = RECORD_OF_METHOD.get(self.method, TrainingRecord)
        return checked(self.provenance, kind, "certificate's provenance")

    def record_as(self, kind: type[Kind]) -> Kind:
        """The record, for a reader that serves one kind of run."""
        if not isinstance(self.record, kind):
            raise CertificateError(f"A certificate by {self.method!r} has no {kind.__name__}.")
        return self.record

    def with_record(self, **changes: Any) -> Self:
        """A copy with these fields of the record set. All others stay as they were stored."""
        msgspec.structs.replace(self.record, **changes)  # Refuses a name that is no field.
        return replace(self, provenance={**self.provenance, **plain(changes)})

    def with_cover(self, **entries: Any) -> Self:
        """A copy whose reports have these entries. None leaves one as it is.

        They are ``title``, ``author``, ``date``, ``intended_use``, ``model_description``, and
        ``min_count``, the smallest count of rows that a report may show.
        """
        cover = self.record.cover.changed(**entries)
        if cover.min_count > 1 and not self.record.tables_its_counts:
            raise ValueError(
                f"A {self.method}'s report cannot withhold counts; leave out --min-count."
            )
        return self if cover == self.record.cover else self.with_record(cover=cover)

    @property
    def claims(self) -> Claims:
        return Claims(self.singles, self.families)

    @property
    def claims_and_families(self) -> list[Claim | Family]:
        """Each single claim and each family: all that have a share of delta."""
        return [*self.singles, *self.families]

    @property
    def models(self) -> list[str | None]:
        """The models that the claims are about. One that has no name is None."""
        in_families = (model for family in self.families for model in family.models)
        return list(dict.fromkeys([*(claim.model for claim in self.singles), *in_families]))

    @property
    def overall(self) -> Claim | None:
        """The claim behind ``upper``."""
        return _best_overall(self.singles)

    def claim(self, metric: str = "error", model: str | None = None) -> Claim:
        """The claim on all rows for a metric; name the model if there are several."""
        found = [
            claim
            for claim in self.singles
            if claim.metric == metric and not claim.slice and model in (None, claim.model)
        ]
        if len(found) != 1:
            names = ", ".join(claim.name for claim in (found or self.singles)[:10])
            raise ValueError(f"There are {len(found)} claims on {metric}; choose among: {names}.")
        return found[0]

    def select(
        self, metric: str, model: str | None = None, slice: Mapping[str, Any] | None = None
    ) -> list[Claim]:
        """The claims on a metric: all, or one model's, or those on one slice.

        ``slice={}`` is all rows, and a level of ``...`` stands for any, as in ``{"site": ...}``.
        """
        metric = find_metric(metric_of_claim(metric)).name
        wanted = {column: str(level) for column, level in (slice or {}).items() if level is not ...}
        found = [
            claim
            for claim in self.singles
            if claim.metric == metric
            and model in (None, claim.model)
            and (slice is None or claim.slice.keys() == slice.keys())
            and wanted.items() <= claim.slice.items()
        ]
        for family in self.families_on(metric):
            chosen = np.array([model in (None, name) for name in family.models], bool)[family.model]
            if slice is not None:
                slicing = family.slicing
                chosen &= not slice if slicing is None else slicing.matching(slice.keys(), wanted)
            found += map(family.claim_at, np.flatnonzero(chosen).tolist())
        return found

    def families_on(self, *metrics: str) -> list[Family]:
        """The families on these metrics, for a reader that needs their columns."""
        return [family for family in self.families if family.metric in metrics]

    def to_frame(self) -> "pd.DataFrame":
        """One row per claim, with a further column for each count or label in the evidence."""
        return claims_frame(self.singles, self.families)

    def as_one_of(self, attempts: int, delta: float) -> Self:
        """Restate a run as one of several that together spend ``delta``."""
        if (attempts, delta) == (1, self.delta):
            return self
        singles = tuple(claim.proved_at(delta, claim.share / attempts) for claim in self.singles)
        return replace(
            self,
            delta=delta,
            upper=_overall_upper(singles),
            attempts=self.attempts * attempts,
            singles=singles,
            families=tuple(f.proved_at(delta, f.share / attempts) for f in self.families),
        )

    def verify(self) -> None:
        """Recompute every claim, and check it and its share of delta against the method.

        Raises CertificateError, naming the claim. Where the evidence came from is another
        question, which ``riskcert verify --data`` answers as far as files can.
        """
        for proved in self.claims_and_families:
            proved.verify(self.delta)
        self._check_shares()
        if self.upper != (claimed := _overall_upper(self.singles)):
            raise CertificateError(
                f"The certificate states upper = {self.upper}, but its claim on the overall "
                f"error gives {claimed}."
            )
        check_uses(self)
        check_agreement(self)
        check_plan(self)

    def _check_shares(self) -> None:
        proved = self.claims_and_families
        if any(each.delta != delta_for(self.delta, each.share) for each in proved):
            raise CertificateError("A claim was proved for another delta than the certificate's.")
        total = sum(each.share for each in proved)
        if total > (allowed := Fraction(1, self.attempts)):
            raise CertificateError(f"The shares of delta add up to {total}, more than {allowed}.")

    def to_json(self) -> str:
        return json_format.dumps(self.__getstate__())

    def digest(self) -> str:
        """A hash of the whole certificate, whatever its layout in a file."""
        return json_format.digest(self.__getstate__())

    def __getstate__(self) -> dict[str, Any]:
        """The fields alone, since the record follows from the provenance."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def to_dict(self) -> dict[str, Any]:
        return json.loads(self.to_json())

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """Read a stored certificate. This checks its form only: call ``verify`` to check it."""
        return cls(**json_format.loads(text))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Certificate) and self.to_dict() == other.to_dict()

    def __repr__(self) -> str:
        return (
            f"Certificate(method={self.method!r}, upper={self.upper}, delta={self.delta}, "
            f"claims={len(self.claims)})"
        )

    def _repr_html_(self) -> str:
        from riskcert.report.page.notebook import notebook_view

        return notebook_view(self)


def _software_versions(*, with_learners: bool) -> dict[str, str]:
    """The versions behind a certificate; scikit-learn counts only where a model was fitted."""
    loaded = {"numpy": np, "scipy": sys.modules.get("scipy")}
    if with_learners:
        loaded["scikit-learn"] = sys.modules.get("sklearn")
    versions = {name: module.__version__ for name, module in loaded.items() if module}
    return {"riskcert": __version__, **versions}


def _best_overall(claims: Iterable[Claim]) -> Claim | None:
    overall = (claim for claim in claims if claim.metric in _OVERALL_METRICS and not claim.slice)
    return min(overall, key=lambda claim: claim.upper, default=None)


def _overall_upper(claims: Iterable[Claim]) -> float:
    best = _best_overall(claims)
    return 1.0 if best is None else best.upper
