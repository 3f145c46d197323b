"""The steps from a table to a certified model, which classifiers and regressors share."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from types import NoneType
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from msgspec.structs import asdict
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from riskcert.certificate import Certificate, CertificateError, Claim, Family
from riskcert.certificate.records import TrainingRecord
from riskcert.certificate.shares import delta_per_attempt
from riskcert.tabular.accepting import accepted_names, recorded_names
from riskcert.tabular.alignment import check_aligned
from riskcert.tabular.checks import Screening, named_index, screen
from riskcert.tabular.columns.categories import with_categories
from riskcert.tabular.columns.vectors import as_features, width_of
from riskcert.training import inputs, later
from riskcert.training.encoder.frozen import Encoder
from riskcert.training.fitted import FittedModel, has_names
from riskcert.training.goal import Goal
from riskcert.training.learner import DefaultLearner
from riskcert.training.methods.outcome import Method
from riskcert.training.protocols import LearnerOf, Model
from riskcert.training.recording import fingerprint, training_record
from riskcert.training.split.sample import Sample
from riskcert.training.usable import check_usable
from riskcert.training.wrapping.checks import warn_if_fitted


class CertifiedModel(BaseEstimator, FittedModel):
    """A kind of model gives its methods, its goal and its learner."""

    _methods: ClassVar[Mapping[str, Method[Any, Any]]]
    _predicts_numbers: ClassVar[bool] = False

    estimator: Any
    method: str
    delta: float
    random_state: Any
    accept: Sequence[str]
    attempts: int
    encoder: Any

    def check_table(self, X: Any, y: Any, groups: Any = None, unused: Any = None) -> Screening:
        """Look for what would make a certificate on this table false, as ``fit`` does."""
        # A fitted model learned nothing from the words of a column that it left out.
        ids = self.predictor_.columns_.ids if hasattr(self, "predictor_") else []
        return self._screen(X, y, groups, unused, ids)

    def _screen(self, X: Any, y: Any, groups: Any, unused: Any, ids: Sequence[str]) -> Screening:
        check_aligned({"X": X, "y": y, "unused": unused})
        features, labels = as_features(X), np.asarray(y).ravel()
        given = X if isinstance(X, dict) and not hasattr(X, "shape") else {"X": X}
        return screen(
            named_index(given | {"y": y}, features, unused),
            labels,
            groups=groups,
            features=features.columns,
            accept=accepted_names(self.accept),
            numeric=self._predicts_numbers,
            read_inside=set(features.columns) - set(ids),
        )

    def replay(
        self,
        X: Any,
        y: Any,
        certificate: Certificate,
        groups: Any = None,
        unlabelled: Any = None,
        time: Any = None,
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
        sample = self._sample(X, y, groups, unlabelled, request.seed)
        goal = self._goal(asdict(request) | {"method": self.method}, sample.y)
        sample = replace(sample, X=with_categories(self._as_trained(X), record.categories))
        if record.period is not None:
            sample, goal = later.as_recorded(sample, time, certificate), replace(goal, later=True)
        if fingerprint(self.predictor_, sample) != recorded.predictions_sha256:
            raise CertificateError(
                "On this table the model does not give the recorded predictions."
            )
        learner = self._learner_again(sample.seed)
        return self._methods[certificate.method].recount(
            self.predictor_, learner, sample, goal, certificate
        )

    def _certify(
        self, X: Any, y: Any, groups: Any, unlabelled: Any, unused: Any, time: Any = None
    ) -> tuple[Sample, Screening]:
        """Train, and set the fitted attributes. The caller passes on the screening's warnings."""
        if not isinstance(self.method, str) or self.method not in self._methods:
            known = ", ".join(self._methods)
            raise ValueError(f"method must be one of {known}; got {self.method!r}.")
        if unlabelled is not None and self.method != "refit":
            raise ValueError('Unlabelled rows serve only the method "refit".')
        X = X if time is None else later.without_time(X, y, time)
        sample = self._sample(X, y, groups, unlabelled, self.random_state)
        delta = delta_per_attempt(self.delta, self.attempts)
        goal = self._goal(self.get_params(deep=False) | {"delta": delta}, sample.y)
        if time is not None:
            later.check_provable(self, goal)
            sample, goal = later.in_order_of_time(sample, time), replace(goal, later=True)
        framed = hasattr(X, "columns")
        learner = self._learner(sample.seed, framed)
        if self.estimator is not None:
            warn_if_fitted(self.estimator)
        screening = self._screen(X, y, sample.groups, unused, [])
        if encoder := self._opened_encoder():
            learner.encoder = encoder
        outcome = self._methods[self.method].train(learner, sample, goal)
        check_usable(outcome.predictor.columns_, sample.X, len(outcome.training), bool(encoder))

        names = recorded_names(y, groups, accepted_names(self.accept))
        names["time"] = later.time_name(time)
        record = training_record(sample, goal, outcome, screening, names, encoder, self.estimator)
        self.certificate_ = Certificate.issue(
            self.method, goal.delta, outcome.claims, outcome.families, record
        ).as_one_of(self.attempts, float(self.delta))
        self.predictor_ = outcome.predictor
        self.n_features_in_, self._encoder = width_of(sample.X), encoder
        self._names = sample.X.columns.tolist()
        self._named, self._framed = has_names(X), framed
        return sample, screening

    def _learner_again(self, seed: int) -> LearnerOf[Model]:
        """The learner as ``fit`` had it."""
        learner = self._learner(seed, self._framed)
        learner.encoder = self._encoder or learner.encoder
        return learner

    def _opened_encoder(self) -> Encoder | None:
        if type(self.estimator) is DefaultLearner and self.encoder is None:
            return Encoder.named(self.estimator.encoder)
        if self.encoder is not None and type(self.estimator) not in (NoneType, DefaultLearner):
            raise ValueError("An encoder serves the default learner only. Leave out the estimator.")
        return Encoder.named(self.encoder)

    def _sample(self, X: Any, y: Any, groups: Any, unlabelled: Any, random_state: Any) -> Sample:
        accept, seed = accepted_names(self.accept), inputs.checked_seed(random_state)
        return inputs.checked_sample(X, y, groups, unlabelled, seed, accept, self._predicts_numbers)

    def _goal(self, settings: dict[str, Any], y: NDArray[Any]) -> Goal:
        """The goal that these parameters, or this recorded request, describe."""
        raise NotImplementedError

    def _learner(self, seed: int, framed: bool) -> LearnerOf[Model]:
        raise NotImplementedError

    def _as_trained(self, X: Any) -> pd.DataFrame:
        check_is_fitted(self)
        return super()._as_trained(X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags
