"""What a method is, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from riskcert.certificate import Certificate, Claim, Family
from riskcert.certificate.records import CutOff, ModelRecord
from riskcert.training.goal import Goal
from riskcert.training.protocols import Learner, Predictor
from riskcert.training.split.sample import Positions, Sample


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """The predictor that is certified, its claims, and the positions of the rows in each role."""

    predictor: Predictor
    claims: list[Claim]
    rows: dict[str, Positions]
    model: ModelRecord
    families: Sequence[Family] = ()
    operating_point: CutOff | None = None


class Method(Protocol):
    """A module with these two functions."""

    def train(self, learner: Learner, sample: Sample, goal: Goal) -> Outcome: ...

    def recount(
        self, predictor: Any, learner: Learner, sample: Sample, goal: Goal, certificate: Certificate
    ) -> Sequence[Claim | Family]:
        """Gather the evidence again for a predictor that ``train`` gave.

        Raise CertificateError if the recorded rows are not the ones that the method must use.
        """
