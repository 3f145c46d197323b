"""The default learner: a blend of several kinds of model, weighted by cross-validation."""

from riskcert.training.learner.estimator import DefaultLearner, FrozenLearner
from riskcert.training.learner.roster import FAMILIES

__all__ = ["FAMILIES", "DefaultLearner", "FrozenLearner"]
