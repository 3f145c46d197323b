from .estimator import DefaultLearner as DefaultLearner
