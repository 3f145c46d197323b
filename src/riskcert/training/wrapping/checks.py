"""Refusing a user's estimator that could bring along what it learned from certifying rows."""

import warnings
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.utils import get_tags

from riskcert._util.estimator_parts import parts
from riskcert._util.kept_fits import is_fitted, refuse_kept_fit


def check_estimator(estimator: Any, kind: str = "classifier") -> None:
    """Refuse an estimator that cannot be fitted afresh on chosen rows."""
    if not (isinstance(estimator, BaseEstimator) and get_tags(estimator).estimator_type == kind):
        raise ValueError(f"estimator must be a scikit-learn {kind} or Pipeline, got {estimator!r}.")
    refuse_kept_fit(estimator, "certify the model's predictions on new rows with riskcert.audit")
    if get_tags(estimator).input_tags.pairwise:
        raise ValueError(
            "A precomputed kernel has a column for each certifying row. Pass the features, and "
            "let the estimator compute its kernel."
        )


def warn_if_fitted(estimator: Any) -> None:
    if any(map(is_fitted, parts(estimator))):
        warnings.warn(
            "This estimator is already fitted. Its fit is discarded: a copy is trained afresh, "
            "and the certificate is about that copy. To certify the fitted model, call "
            "riskcert.audit(y, model=fitted, X=X) on rows that it has never seen.",
            stacklevel=4,
        )
