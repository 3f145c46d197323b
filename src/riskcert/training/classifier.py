"""A classifier that comes with a proven bound on its own error."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from riskcert.auditing.threshold.point import warn_if_missed
from riskcert.certificate import Certificate, CertificateError, Claim, Family
from riskcert.certificate.shares import delta_per_attempt
from riskcert.tabular.accepting import accepted_names, recorded_names, with_roles
from riskcert.tabular.alignment import check_aligned
from riskcert.tabular.cells import as_text
from riskcert.tabular.checks import Screening, named_index, screen
from riskcert.tabular.frames import as_frame, select_columns
from riskcert.training import compression, holdout, inputs, progressive, refit, remarks
from riskcert.training.estimator_checks import check_estimator, warn_if_fitted
from riskcert.training.goal import Goal
from riskcert.training.learner import DefaultLearner
from riskcert.training.outcome import Outcome
from riskcert.training.own_estimator import OwnEstimator
from riskcert.training.sample import Sample

METHODS = {
    "holdout": holdout,
    "compression": compression,
    "refit": refit,
    "progressive": progressive,
}

_FINGERPRINTED_ROWS = 2_000
_COLUMNS_NAMED = 60


def _has_probabilities(model: "CertifiedClassifier") -> bool:
    if hasattr(model, "predictor_"):
        return hasattr(model.predictor_, "predict_proba")
    return model.estimator is None or hasattr(model.estimator, "predict_proba")


class CertifiedClassifier(ClassifierMixin, BaseEstimator):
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

    # Models stored before these parameters existed have no such attributes.
    accept: Sequence[str] = ()
    attempts = 1

    def __init__(
        self,
        estimator: Any = None,
        method: str = "holdout",
        delta: float = 0.05,
        claims: tuple[str, ...] = ("error",),
        positive: Any = None,
        sensitivity: float | None = None,
        specificity: float | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        accept: Sequence[str] = (),
        attempts: int = 1,
    ) -> None:
        self.estimator = estimator
        self.method = method
        self.delta = delta
        self.claims = claims
        self.positive = positive
        self.sensitivity = sensitivity
        self.specificity = specificity
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.accept = accept
        self.attempts = attempts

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
        sample = _sample(X, y, groups, unlabelled, inputs.checked_seed(self.random_state), accept)
        classes, delta = np.unique(sample.y), delta_per_attempt(self.delta, self.attempts)
        goal = inputs.checked_goal(self.get_params(deep=False) | {"delta": delta}, classes)
        framed = hasattr(X, "columns")
        learner = self._learner(sample.seed, framed)
        if self.estimator is not None:
            warn_if_fitted(self.estimator)
        screening = self.check_table(X, sample.y, sample.groups, unused)
        outcome = METHODS[self.method].train(learner, sample, goal)

        provenance = _provenance(sample, goal, outcome)
        provenance["request"] |= recorded_names(y, groups, accept)
        self.certificate_ = Certificate.issue(
            self.method,
            goal.delta,
            outcome.claims,
            outcome.families,
            provenance | screening.provenance(),
        ).as_one_of(self.attempts, float(self.delta))
        self.predictor_ = outcome.predictor
        self.classes_ = classes
        self.n_features_in_ = sample.X.shape[1]
        self._names = sample.X.columns.tolist()
        self._named, self._framed = inputs.has_names(X), framed
        screening.warn()
        warn_if_missed(self.certificate_)
        return self

    def check_table(self, X: Any, y: Any, groups: Any = None, unused: Any = None) -> Screening:
        """Look for what would make a certificate on this table false, as ``fit`` does."""
        check_aligned({"X": X, "unused": unused})
        features = as_frame(X)
        columns, accept = named_index(X, features, unused), accepted_names(self.accept)
        return screen(columns, y, groups=groups, features=features.columns, accept=accept)

    def predict(self, X: Any) -> NDArray[Any]:
        """The certified predictions. Named columns are matched by name."""
        frame = self._new_rows(X)
        predicted = self.predictor_.predict(frame) if len(frame) else []
        return np.asarray(predicted, dtype=self.classes_.dtype)

    @available_if(_has_probabilities)
    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Estimated probabilities, a column for each of ``classes_``. They are not certified."""
        frame = self._new_rows(X)
        probabilities = np.zeros((len(frame), len(self.classes_)))
        if len(frame):
            known = np.searchsorted(self.classes_, self.predictor_.classes_)
            probabilities[:, known] = self.predictor_.predict_proba(frame)
        return probabilities

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        if not self._named:
            raise AttributeError("The model was fitted on columns without names.")
        return np.array(self._names, dtype=object)

    @property
    def threshold_(self) -> float:
        return self.predictor_.threshold

    def replay(
        self, X: Any, y: Any, certificate: Certificate, groups: Any = None, unlabelled: Any = None
    ) -> Sequence[Claim | Family]:
        """Gather the certificate's evidence again from the table that it was made from."""
        request = certificate.provenance["request"]
        sample = _sample(
            X,
            y,
            groups,
            unlabelled,
            inputs.checked_seed(request["seed"]),
            accepted_names(self.accept),
        )
        goal = inputs.checked_goal(request, np.unique(sample.y))
        sample = replace(sample, X=self._as_trained(X))
        recorded = certificate.provenance["model"]["predictions_sha256"]
        if _fingerprint(self.predictor_, sample) != recorded:
            raise CertificateError(
                "On this table the model does not give the recorded predictions."
            )
        return METHODS[certificate.method].recount(
            self.predictor_, self._learner(sample.seed, self._framed), sample, goal, certificate
        )

    def _learner(self, seed: int, framed: bool) -> Any:
        accept = accepted_names(self.accept)
        if self.estimator is None:
            return DefaultLearner(random_state=seed, n_jobs=self.n_jobs, accept=accept)
        if isinstance(self.estimator, DefaultLearner):
            return clone(self.estimator).set_params(accept=[*self.estimator.accept, *accept])
        check_estimator(self.estimator)
        return OwnEstimator(self.estimator, random_state=seed, framed=framed, accept=accept)

    def _new_rows(self, X: Any) -> pd.DataFrame:
        frame = self._as_trained(X)
        self.predictor_.columns_.check_same_meaning(frame)
        return frame

    def _as_trained(self, X: Any) -> pd.DataFrame:
        check_is_fitted(self)
        frame = as_frame(X)
        if inputs.has_names(X) and self._named:
            return select_columns(frame, self._names)
        if frame.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {frame.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return frame.set_axis(self._names, axis="columns")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.non_deterministic = self.method == "progressive"
        return tags


def _sample(X: Any, y: Any, groups: Any, unlabelled: Any, seed: int, accept: list[str]) -> Sample:
    frame = inputs.checked_frame(X)
    check_aligned({"X": X, "y": y, "groups": groups})
    accept = with_roles(accept, y=y, groups=groups)
    if unlabelled is not None:
        by_name = inputs.has_names(X) and inputs.has_names(unlabelled)
        unlabelled = inputs.checked_frame(unlabelled)
        if by_name:
            unlabelled = select_columns(unlabelled, frame.columns)
        elif unlabelled.shape[1] != frame.shape[1]:
            raise ValueError(f"The unlabelled rows need {frame.shape[1]} columns, as X has.")
        unlabelled = unlabelled.set_axis(frame.columns, axis="columns")
    labels = inputs.checked_labels(y, len(frame), accept)
    return Sample(
        frame, labels, seed, inputs.checked_groups(groups, len(frame), accept), unlabelled
    )


def _fingerprint(predictor: Any, sample: Sample) -> str:
    """A hash of predictions, by which a model is recognised under another scikit-learn."""
    rows = sample.X.take(sample.positions(0)[-_FINGERPRINTED_ROWS:])
    models = predictor.models if isinstance(predictor, progressive.Lottery) else [predictor]
    predictions = [as_text(model.predict(rows)).tolist() for model in models]
    return hashlib.sha256(json.dumps(predictions).encode()).hexdigest()


def _provenance(sample: Sample, goal: Goal, outcome: Outcome) -> dict[str, Any]:
    rates = {"sensitivity": None, "specificity": None} | dict([goal.target] if goal.target else [])
    return {
        "request": {
            "claims": goal.claims,
            "positive": goal.positive,
            **rates,
            "delta": goal.delta,
            "seed": sample.seed,
        },
        "sample": {
            "rows": len(sample.y),
            "columns": sample.X.columns[:_COLUMNS_NAMED].tolist(),
            "width": sample.X.shape[1],
            "groups": None if sample.groups is None else sample.units,
        },
        "model": {
            "holds_rows": True,
            **outcome.model,
            "predictions_sha256": _fingerprint(outcome.predictor, sample),
        },
        "trivial": remarks.trivial_guess(sample.y),
        "notes": outcome.predictor.columns_.notes(),
        **outcome.provenance,
        "rows": {role: np.sort(positions) for role, positions in outcome.rows.items()},
    }
