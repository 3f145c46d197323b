"""What a method is, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import numpy as np

from riskcert.certificate import Certificate, Claim, Family
from riskcert.certificate.records import (
    Confusion,
    CutOff,
    RegressionRecord,
    ScoreRecord,
    Search,
    SetSizes,
)
from riskcert.training.goal import Goal
from riskcert.training.protocols import LearnerOf, Predictor
from riskcert.training.split.sample import Positions, Sample


@dataclass(frozen=True)
class Outcome:
    """The predictor that is certified, its claims, and the positions of the rows in each role."""

    predictor: Predictor
    claims: list[Claim]
    training: Positions
    certifying: Positions
    kept: Positions | None = None
    blocks: Sequence[int] = ()
    families: Sequence[Family] = ()
    operating_point: CutOff | None = None
    regression: RegressionRecord | None = None
    scores: ScoreRecord | None = None
    search: Search | None = None
    sets: SetSizes | None = None
    confusion: Sequence[Confusion] = ()

    @property
    def rows(self) -> dict[str, Any]:
        roles = {"training": self.training, "certifying": self.certifying, "kept": self.kept}
        return {role: np.sort(rows) for role, rows in roles.items() if rows is not None}


L = TypeVar("L", bound=LearnerOf[Any], contravariant=True)
G = TypeVar("G", bound=Goal, contravariant=True)


class Method(Protocol[L, G]):
    """A module with these two functions."""

    def train(self, learner: L, sample: Sample, goal: G) -> Outcome: ...

    def recount(
        self, predictor: Any, learner: L, sample: Sample, goal: G, certificate: Certificate
    ) -> Sequence[Claim | Family]:
        """Gather the evidence again for a predictor of the kind that ``train`` gives.

        Raise CertificateError if the recorded rows are not the ones that the method must use.
        """
