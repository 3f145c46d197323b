"""A classifier that comes with a proven bound on its own error."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from msgspec.structs import asdict
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from riskcert.auditing.threshold.point import warn_if_missed
from riskcert.certificate import Certificate, CertificateError, Claim, Family
from riskcert.certificate.records import TrainingRecord
from riskcert.certificate.shares import delta_per_attempt
from riskcert.tabular.accepting import accepted_names, recorded_names
from riskcert.tabular.alignment import check_aligned
from riskcert.tabular.checks import Screening, named_index, screen
from riskcert.tabular.frames import as_frame
from riskcert.training import inputs
from riskcert.training.fitted import FittedClassifier, has_names
from riskcert.training.learner import DefaultLearner
from riskcert.training.methods import compression, holdout, progressive, refit
from riskcert.training.methods.outcome import Method
from riskcert.training.protocols import Learner
from riskcert.training.recording import fingerprint, training_record
from riskcert.training.wrapping.checks import check_estimator, warn_if_fitted
from riskcert.training.wrapping.own_estimator import OwnEstimator

METHODS: dict[str, Method] = {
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
class CertifiedClassifier(ClassifierMixin, BaseEstimator, FittedClassifier):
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
        Among "error", "sensitivity", "specificity", "precision", "npv" and "per_class".
    positive : label, optional
        Required by the claims that depend on it, and by a threshold.
    sensitivity, specificity : float, optional
        Set the decision threshold so that this rate is guaranteed.
    random_state : int
        Fix it beforehand: trying several seeds and keeping the best voids the bound.
    n_jobs : int, optional
        Workers for the default learner. The result does not depend on it.
    accept : sequence of str
        Columns to go on with, although ``fit`` stops at them. The certificate records your word.
    attempts : int
        How many runs you will make in all, if you mean to keep the best.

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

    def fit(
        self, X: Any, y: Any, groups: Any = None, unlabelled: Any = None, unused: Any = None
    ) -> Self:
        """Train and certify. A table that shows related rows, or a leak, raises ValueError.

        Parameters
        ----------
        X : array, or pandas or polars frame
            Text columns and missing values are welcome.
        y : array of labels
        groups : array, optional
            Rows with one value here (one patient, say) stay together and count once.
        unlabelled : like X, optional
            Further rows from the same source, for ``method="refit"``.
        unused : frame, optional
            Columns that are no features, but may show that rows are related.
        """
        if not isinstance(self.method, str) or self.method not in METHODS:
            raise ValueError(f"method must be one of {', '.join(METHODS)}; got {self.method!r}.")
        if unlabelled is not None and self.method != "refit":
            raise ValueError('Unlabelled rows serve only the method "refit".')
        accept = accepted_names(self.accept)
        seed = inputs.checked_seed(self.random_state)
        sample = inputs.checked_sample(X, y, groups, unlabelled, seed, accept)
        classes, delta = np.unique(sample.y), delta_per_attempt(self.delta, self.attempts)
        goal = inputs.checked_goal(self.get_params(deep=False) | {"delta": delta}, classes)
        framed = hasattr(X, "columns")
        learner = self._learner(sample.seed, framed)
        if self.estimator is not None:
            warn_if_fitted(self.estimator)
        screening = self.check_table(X, y, sample.groups, unused)
        outcome = METHODS[self.method].train(learner, sample, goal)

        names = recorded_names(y, groups, accept)
        record = training_record(sample, goal, outcome, screening, names)
        self.certificate_ = Certificate.issue(
            self.method, goal.delta, outcome.claims, outcome.families, record
        ).as_one_of(self.attempts, float(self.delta))
        self.predictor_ = outcome.predictor
        self.classes_ = classes
        self.n_features_in_ = sample.X.shape[1]
        self._names = sample.X.columns.tolist()
        self._named, self._framed = has_names(X), framed
        screening.warn()
        warn_if_missed(self.certificate_)
        return self

    def check_table(self, X: Any, y: Any, groups: Any = None, unused: Any = None) -> Screening:
        """Look for what would make a certificate on this table false, as ``fit`` does."""
        check_aligned({"X": X, "y": y, "unused": unused})
        features, labels, accept = as_frame(X), np.asarray(y).ravel(), accepted_names(self.accept)
        given = X if isinstance(X, dict) else {"X": X}
        columns = named_index(given | {"y": y}, features, unused)
        return screen(columns, labels, groups=groups, features=features.columns, accept=accept)

    predict_proba = available_if(_has_probabilities)(FittedClassifier.predict_proba)

    def replay(
        self, X: Any, y: Any, certificate: Certificate, groups: Any = None, unlabelled: Any = None
    ) -> Sequence[Claim | Family]:
        """Gather the certificate's evidence again from the table that it was made from."""
        record = certificate.record_as(TrainingRecord)
        request, recorded = record.request, record.model
        if (
            None in (request.seed, request.delta)
            or not recorded
            or certificate.method != self.method
        ):
            raise CertificateError("The certificate does not record how this model was made.")
        seed, accept = inputs.checked_seed(request.seed), accepted_names(self.accept)
        sample = inputs.checked_sample(X, y, groups, unlabelled, seed, accept)
        goal = inputs.checked_goal(asdict(request), np.unique(sample.y))
        sample = replace(sample, X=self._as_trained(X))
        if fingerprint(self.predictor_, sample) != recorded.predictions_sha256:
            raise CertificateError(
                "On this table the model does not give the recorded predictions."
            )
        return METHODS[certificate.method].recount(
            self.predictor_, self._learner(sample.seed, self._framed), sample, goal, certificate
        )

    def _learner(self, seed: int, framed: bool) -> Learner:
        accept = accepted_names(self.accept)
        if self.estimator is None:
            return DefaultLearner(random_state=seed, n_jobs=self.n_jobs, accept=accept)
        if type(self.estimator) is DefaultLearner:
            return clone(self.estimator).set_params(accept=[*self.estimator.accept, *accept])
        check_estimator(self.estimator)
        return OwnEstimator(self.estimator, random_state=seed, framed=framed, accept=accept)

    def _as_trained(self, X: Any) -> pd.DataFrame:
        check_is_fitted(self)
        return super()._as_trained(X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.non_deterministic = self.method == "progressive"
        return tags
