"""Hypothesis classes, their dimensions, their Rademacher complexity and their certificates."""

from riskcert.classes import certify, complexity, dimensions, families, hypotheses
from riskcert.classes.certify import *  # noqa: F403
from riskcert.classes.complexity import *  # noqa: F403
from riskcert.classes.dimensions import *  # noqa: F403
from riskcert.classes.families import family
from riskcert.classes.hypotheses import *  # noqa: F403

__all__ = ["families", "family"]
__all__ += hypotheses.__all__
__all__ += dimensions.__all__
__all__ += complexity.__all__
__all__ += certify.__all__
