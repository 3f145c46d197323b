"""A classifier that comes with a proven bound on its own error."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin, clone
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if

from riskcert.auditing.threshold.point import warn_if_missed
from riskcert.tabular.accepting import accepted_names
from riskcert.training import inputs
from riskcert.training.estimator import CertifiedModel
from riskcert.training.fitted import FittedClassifier
from riskcert.training.goal import Goal
from riskcert.training.learner import DefaultLearner
from riskcert.training.methods import compression, holdout, progressive, refit
from riskcert.training.methods.outcome import Method
from riskcert.training.protocols import Learner
from riskcert.training.wrapping.checks import check_estimator
from riskcert.training.wrapping.own_estimator import OwnEstimator

METHODS: dict[str, Method[Learner, Goal]] = {
    "holdout": holdout,
    "compression": compression,
    "refit": refit,
    "progressive": progressive,
}


def _has_probabilities(model: "CertifiedClassifier") -> bool:
    if hasattr(model, "predictor_"):
        return hasattr(model.predictor_, "predict_proba")
    return model.estimator is None or hasattr(model.estimator, "predict_proba")


@dataclass(eq=False, repr=False)
class CertifiedClassifier(ClassifierMixin, CertifiedModel, FittedClassifier):
    """Train a classifier, and prove how wrong it can be on new rows from the same source.

    The model that predicts is exactly the one that is certified. Nothing that is fitted sees a
    certifying row without paying for it. Too little data gives a weak bound.

    Parameters
    ----------
    estimator : scikit-learn classifier or Pipeline, optional
        It is cloned and fitted afresh. None is the default learner.
    method : {"holdout", "compression", "refit", "progressive"}
        ``"holdout"`` gives the smallest bound and supports every claim.
    delta : float
        The chance that any of the claims fails.
    claims : sequence of str
        Among "error", "sensitivity", "specificity", "precision", "npv", "selection_rate", "f1",
        "balanced_accuracy", "cost", "positive_likelihood_ratio", "negative_likelihood_ratio" and
        "per_class", and for the scores "auc", "brier" and "calibration". The decision rule aims at
        the first of f1, balanced accuracy, cost and the error at a stated prevalence.
    positive : label, optional
        Required by the claims that depend on it, and by a threshold.
    sensitivity, specificity : float, optional
        Set the decision threshold so that this rate is guaranteed.
    max_error : float, optional
        Guarantee this error on the rows that ``answers`` marks, and bound their share.
    precision : float, optional
        Set the decision threshold so that this precision is guaranteed, and bound the sensitivity.
    coverage : float, optional
        Guarantee that ``predict_set`` holds the true label for this share of new rows; with the
        claim "per_class", for this share of each class.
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
    cost : nested mapping, frame, array or path, optional
        The cost of each answer, by true label (rows) and predicted label (columns). An array is in
        the order of the sorted classes. The mean cost is then claimed.
    prevalence : float, optional
        The share of positives among new rows. The error, precision, npv and f1 are those at it.
    two_sided : bool
        Bound the main claims from both sides.

    Attributes
    ----------
    certificate_ : Certificate
    predictor_ : object
        The certified predictor, which takes frames with the training columns.
    classes_ : ndarray
        All labels in ``y``. The predictor may have met only some of them.
    threshold_ : float
        With a target rate: the score from which a row is called positive.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> model = CertifiedClassifier().fit(*load_iris(return_X_y=True))
    >>> model.certificate_.upper < 0.25
    True
    """

    _methods = METHODS

    estimator: Any = None
    method: str = "holdout"
    delta: float = 0.05
    claims: tuple[str, ...] = ("error",)
    positive: Any = None
    sensitivity: float | None = None
    specificity: float | None = None
    random_state: Any = 0
    n_jobs: int | None = None
    accept: Sequence[str] = ()
    attempts: int = 1
    encoder: Any = None
    cost: Any = None
    prevalence: float | None = None
    two_sided: bool = False
    max_error: float | None = None
    precision: float | None = None
    coverage: float | None = None

    def fit(
        self,
        X: Any,
        y: Any,
        groups: Any = None,
        unlabelled: Any = None,
        unused: Any = None,
        time: Any = None,
    ) -> Self:
        """Train and certify. A table that shows related rows, or a leak, raises ValueError.

        Parameters
        ----------
        X : array, sparse matrix, or pandas or polars frame
            Categories, free text, vectors and missing values are welcome.
        y : array of labels
        groups : array, optional
            Rows with one value here (one patient, say) stay together and count once.
        unlabelled : like X, optional
            Further rows from the same source, for ``method="refit"``.
        unused : frame, optional
            Columns that are no features, but may show that rows are related.
        time : array of dates or numbers, optional
            Train on earlier rows, and bound averages over the later ones, not over the future.
            A column of X with the same name is left out.
        """
        sample, screening = self._certify(X, y, groups, unlabelled, unused, time)
        self.classes_ = np.unique(sample.y)
        screening.warn()
        warn_if_missed(self.certificate_)
        return self

    predict_proba = available_if(_has_probabilities)(FittedClassifier.predict_proba)

    def _goal(self, settings: dict[str, Any], y: NDArray[Any]) -> Goal:
        return inputs.checked_goal(settings, np.unique(y))

    def _learner(self, seed: int, framed: bool) -> Learner:
        accept = accepted_names(self.accept)
        if self.estimator is None:
            return DefaultLearner(random_state=seed, n_jobs=self.n_jobs, accept=accept)
        if type(self.estimator) is DefaultLearner:
            return clone(self.estimator).set_params(accept=[*self.estimator.accept, *accept])
        check_estimator(self.estimator)
        return OwnEstimator(self.estimator, random_state=seed, framed=framed, accept=accept)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.non_deterministic = self.method == "progressive"
        return tags
