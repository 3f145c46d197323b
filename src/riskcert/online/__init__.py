"""Online learning: learners with mistake and regret bounds, adversaries, and the game."""

from riskcert.online.adversaries import Adversary, ThresholdAdversary
from riskcert.online.experts import Hedge, WeightedMajority
from riskcert.online.game import Opponent, Round, Transcript, play
from riskcert.online.learner import Guarantee, Learner, OnlineLearner
from riskcert.online.perceptrons import KernelPerceptron, Perceptron
from riskcert.online.realizable import SOA, Halving
from riskcert.online.version_space import NotRealizableError, VersionSpace
from riskcert.online.winnow import Winnow

__all__ = [
    "SOA",
    "Adversary",
    "Guarantee",
    "Halving",
    "Hedge",
    "KernelPerceptron",
    "Learner",
    "NotRealizableError",
    "OnlineLearner",
    "Opponent",
    "Perceptron",
    "Round",
    "ThresholdAdversary",
    "Transcript",
    "VersionSpace",
    "WeightedMajority",
    "Winnow",
    "play",
]
