"""What a method gives back.

Each method is a module with two functions::

    train(learner, sample, goal) -> Outcome
    recount(predictor, learner, sample, goal, certificate) -> list[Claim | Family]

``learner`` is unfitted, and has ``fit(X, y, groups=None)`` on frames. ``recount`` gathers the
evidence again for ``verify --data``, and raises CertificateError if the recorded rows are not
the ones that the method must use.
"""

from dataclasses import dataclass, field
from typing import Any

from riskcert.certificate import Claim, Family
from riskcert.training.sample import Positions


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """The predictor that is certified, its claims, and the provenance of both.

    ``predictor`` has ``predict(frame)``, ``classes_`` and perhaps ``predict_proba``. ``rows``
    maps a role to positions, ``model`` has at least ``description``, and ``provenance`` has any
    entries that are the method's own.
    """

    predictor: Any
    claims: list[Claim]
    rows: dict[str, Positions]
    model: dict[str, Any]
    families: list[Family] = field(default_factory=list)
    provenance: dict[str, Any] = field(default_factory=dict)
