"""A regressor that comes with intervals of proven coverage, and bounds on its errors."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from numpy.typing import NDArray
from sklearn.base import RegressorMixin

from riskcert.auditing.threshold.point import TargetMissedWarning
from riskcert.certificate.coverage import why_unbounded
from riskcert.tabular.accepting import accepted_names
from riskcert.training.estimator import CertifiedModel
from riskcert.training.fitted import FittedRegressor
from riskcert.training.methods.outcome import Method
from riskcert.training.regression import compression, holdout
from riskcert.training.regression.goal import DEFAULT_COVERAGE, RegressionGoal
from riskcert.training.regression.learner.estimator import NumberLearner
from riskcert.training.wrapping.checks import check_estimator
from riskcert.training.wrapping.own_regressor import OwnRegressor

METHODS: dict[str, Method[NumberLearner, RegressionGoal]] = {
    "holdout": holdout,
    "compression": compression,
}


@dataclass(eq=False, repr=False)
class CertifiedRegressor(RegressorMixin, CertifiedModel, FittedRegressor):
    """Train a model of a number, and prove how far off it can be on new rows from the same source.

    Its intervals are narrow where a row is easy. Their coverage is proved for the model in hand,
    over all new rows together. Too few rows for that give infinite intervals, and a warning.

    Parameters
    ----------
    estimator : scikit-learn regressor or Pipeline, optional
        It is cloned and fitted afresh. None is the default learner.
    method : {"holdout", "compression"}
        ``"compression"`` may learn from any row, and bounds only the share within ``tolerance``.
    coverage : float or None
        The share of new values that the intervals must hold. None makes no such claim.
    tolerance : float, optional
        Also bound the share of predictions that are off by no more than this.
    cap : float, optional
        Also bound the mean absolute error, where no error counts for more than this.
    delta : float
        The chance that any of the claims fails.
    claims : sequence of str
        Among "coverage", "within" and "mae". Without a cap, "mae" takes one from training rows.
    random_state : int
        Fix it beforehand: trying several seeds and keeping the best voids the bound.
    n_jobs : int, optional
        Workers for the default learner. The result does not depend on it.
    accept : sequence of str
        Columns to go on with, although ``fit`` stops at them. The certificate records your word.
    attempts : int
        How many runs you will make in all, if you mean to keep the best.
    encoder : str or path, optional
        A frozen sentence encoder for free text: a name on the Hugging Face Hub, or a folder.

    Attributes
    ----------
    certificate_ : Certificate
    predictor_ : object
        The certified predictor, which takes frames with the training columns.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True)
    >>> model = CertifiedRegressor().fit(X, y)
    >>> model.certificate_.claim("coverage").lower, model.predict_interval(X[:5]).shape
    (0.9, (5, 2))
    """

    _methods = METHODS
    _predicts_numbers = True

    estimator: Any = None
    method: str = "holdout"
    coverage: float | None = DEFAULT_COVERAGE
    tolerance: float | None = None
    cap: float | None = None
    delta: float = 0.05
    claims: Sequence[str] = ()
    random_state: Any = 0
    n_jobs: int | None = None
    accept: Sequence[str] = ()
    attempts: int = 1
    encoder: Any = None

    def fit(self, X: Any, y: Any, groups: Any = None, unused: Any = None, time: Any = None) -> Self:
        """Train and certify. A table that shows related rows, or a leak, raises ValueError.

        Parameters
        ----------
        X : array, sparse matrix, or pandas or polars frame
            Categories, free text, vectors and missing values are welcome.
        y : array of finite numbers
        groups : array, optional
            Rows with one value here (one patient, say) stay together and count once.
        unused : frame, optional
            Columns that are no features, but may show that rows are related.
        time : array of dates or numbers, optional
            Train on earlier rows, and bound averages over the later ones, not over the future.
            A column of X with the same name is left out. It needs ``coverage=None``.
        """
        self._certify(X, y, groups, None, unused, time)[1].warn()
        for sentence in why_unbounded(self.certificate_):
            warnings.warn(sentence, TargetMissedWarning, stacklevel=2)
        return self

    def _goal(self, settings: dict[str, Any], y: NDArray[Any]) -> RegressionGoal:
        return RegressionGoal.checked(settings)

    def _learner(self, seed: int, framed: bool) -> NumberLearner:
        accept, own = accepted_names(self.accept), None
        if self.estimator is not None:
            check_estimator(self.estimator, "regressor")
            own = OwnRegressor(self.estimator, random_state=seed, framed=framed, accept=accept)
        return NumberLearner(own, random_state=seed, n_jobs=self.n_jobs, accept=accept)
