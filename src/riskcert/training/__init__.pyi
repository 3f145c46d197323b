from .classifier import CertifiedClassifier as CertifiedClassifier
from .learner import DefaultLearner as DefaultLearner
from .regressor import CertifiedRegressor as CertifiedRegressor
