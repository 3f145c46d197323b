"""A member of a class together with its certificate."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from riskcert.certificate import Certificate, Claim
from riskcert.certificate.records import MemberRecord, ModelRecord, SampleRecord
from riskcert.certificate.requests import MemberRequest
from riskcert.classes.hypotheses.members import Member
from riskcert.classes.hypotheses.samples import label_column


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


def screen_sample(X: Any, y: Any, accept: Sequence[str]) -> dict[str, Any]:
    """Stop if a frame shows that its rows are related, and give the findings to record.

    Warnings point at whoever called the caller.
    """
    if not hasattr(X, "columns"):
        return {}
    from riskcert.tabular.accepting import accepted_names
    from riskcert.tabular.checks import named_index, screen
    from riskcert.tabular.losses import is_quantity

    labels = label_column(X, y, len(X))
    known = named_index({"X": X, "y": y}, X)
    screening = screen(known, labels, accept=accepted_names(accept), numeric=is_quantity(labels))
    screening.warn(stacklevel=3)
    return screening.provenance()
