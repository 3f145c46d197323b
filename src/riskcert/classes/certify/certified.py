"""A member of a class together with its certificate."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskcert.certificate import Certificate, Claim
from riskcert.certificate.records import MemberRecord, ModelRecord, SampleRecord
from riskcert.certificate.requests import MemberRequest
from riskcert.classes.hypotheses.members import Member


@dataclass(frozen=True, eq=False)
class CertifiedMember:
    """A classifier, and a bound on its error that needed no held-out rows.

    Attributes
    ----------
    member
        The hypothesis itself; ``str`` describes it.
    labels
        The user's negative and positive labels, or None if the member gives labels itself.
    """

    member: Member
    labels: NDArray | None
    certificate: Certificate

    def predict(self, X: Any) -> NDArray:
        """The label of each row, written as in the sample."""
        answers = self.member.predict(X)
        return answers if self.labels is None else self.labels[answers.astype(int)]

    def __repr__(self) -> str:
        return f"<CertifiedMember: {self.member}>"


def with_certificate(
    member: Member,
    labels: NDArray | None,
    claim: Claim,
    method: str,
    request: MemberRequest,
    loss: str | None = None,
) -> CertifiedMember:
    """Issue the certificate of a claim that spends the whole of its delta."""
    record = MemberRecord(
        request=request,
        sample=SampleRecord(rows=claim.n, groups=None),
        model=ModelRecord(description=str(member), loss=loss),
    )
    certificate = Certificate.issue(method, claim.delta, [claim], record=record)
    return CertifiedMember(member, labels, certificate)


def screened(found: CertifiedMember, X: Any, y: Any, accept: Sequence[str]) -> CertifiedMember:
    """Stop if a frame shows that its rows are related, and record what the user accepted."""
    if not hasattr(X, "columns"):
        return found
    from riskcert.tabular.accepting import accepted_names
    from riskcert.tabular.checks import named_index, screen
    from riskcert.tabular.losses import is_quantity

    known, labels = named_index({"X": X, "y": y}, X), np.asarray(y).ravel()
    screening = screen(known, labels, accept=accepted_names(accept), numeric=is_quantity(labels))
    screening.warn()
    return replace(found, certificate=found.certificate.with_record(**screening.provenance()))
