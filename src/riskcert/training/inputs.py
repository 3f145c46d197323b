"""Checking what a certified model is given. A look at all rows only ever refuses."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from riskcert.auditing.threshold.plan import Target
from riskcert.certificate.aims import AIM_OPTIONS, Aim
from riskcert.certificate.metrics import CUT_OFF_RATES, Metric, asked_metrics
from riskcert.certificate.metrics.labels import check_class_count, check_two_classes
from riskcert.certificate.shares import check_delta
from riskcert.certificate.terms import NO_TERMS, Terms, with_cost
from riskcert.tabular.accepting import with_roles
from riskcert.tabular.alignment import check_aligned
from riskcert.tabular.columns.vectors import as_features, width_of
from riskcert.tabular.costs import check_covered, read_costs
from riskcert.tabular.frames import select_columns
from riskcert.tabular.groups import number_groups
from riskcert.tabular.labels import check_classes, describe_missing, find_positive
from riskcert.tabular.targets import MOST_CLASSES, read_numbers
from riskcert.training.fitted import has_names
from riskcert.training.goal import Goal
from riskcert.training.split.sample import Sample


def checked_sample(
    X: Any, y: Any, groups: Any, unlabelled: Any, seed: int, accept: list[str], numeric: bool
) -> Sample:
    frame = checked_frame(X)
    check_aligned({"X": X, "y": y, "groups": groups})
    accept = with_roles(accept, y=y, groups=groups)
    if unlabelled is not None:
        by_name = has_names(X) and has_names(unlabelled)
        unlabelled = checked_frame(unlabelled)
        if by_name:
            unlabelled = select_columns(unlabelled, frame.columns)
        elif (width_of(unlabelled), unlabelled.shape[1]) != (width_of(frame), frame.shape[1]):
            raise ValueError(f"The unlabelled rows need {width_of(frame)} columns, as X has.")
        unlabelled = unlabelled.set_axis(frame.columns, axis="columns")
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    labels = checked_numbers(y) if numeric else checked_labels(y, accept)
    codes = None if groups is None else number_groups(groups, "groups", accept)
    # Some array-likes show their length only once they are converted.
    check_aligned({"X": frame, "y": labels, "groups": codes})
    return Sample(frame, labels, seed, codes, unlabelled)


def checked_frame(X: Any) -> pd.DataFrame:
    frame = as_features(X)
    if not len(frame):
        raise ValueError("The table has no rows.")
    if not width_of(frame):
        raise ValueError(
            f"The table has 0 feature(s) (shape={frame.shape}) while a minimum of 1 is required."
        )
    return frame


def checked_labels(y: Any, accept: list[str]) -> NDArray[Any]:
    labels = column_or_1d(np.asarray(y), warn=True)
    # As given, since NumPy would drop a mask, and turn a NaN among words into the word "nan".
    check_classes(y, accept=accept)
    if labels.dtype == object and pd.api.types.infer_dtype(labels) != "string":
        if any(isinstance(label, str) for label in labels):
            raise ValueError("The labels mix text with other values; give them all one type.")
        labels = np.array(labels.tolist())
    if (classes := len(pd.unique(labels))) > MOST_CLASSES:
        raise ValueError(
            f"The target has {classes:,} different values, and the limit is {MOST_CLASSES:,} "
            "classes. Is it an id? If it is continuous, use CertifiedRegressor."
        )
    check_classification_targets(labels)
    return labels


def checked_numbers(y: Any) -> NDArray[np.float64]:
    values = column_or_1d(np.asarray(y), warn=True)
    if values.dtype.kind in "mM":
        raise ValueError("The target holds times. Give it as a number, such as a count of days.")
    is_masked = np.ma.getmaskarray(y).ravel() if np.ma.isMaskedArray(y) else False
    if len(missing := np.flatnonzero(pd.isna(values) | is_masked)):
        raise ValueError(
            f"{describe_missing(missing, 'y', 'position {}'.format)} Fill them in, or leave such "
            "rows out if their absence is unrelated to how hard they are."
        )
    return read_numbers(values, "y")


def checked_seed(random_state: Any) -> int:
    """One whole number behind every random choice, so that the certificate can record it."""
    if not isinstance(random_state, Integral):
        return int(check_random_state(random_state).randint(2**31))
    if not 0 <= int(random_state) < 2**32:
        raise ValueError(f"The seed must be from 0 to 4294967295, got {random_state}.")
    return int(random_state)


def _checked_terms(settings: dict[str, Any], metrics: list[Metric], classes: NDArray[Any]) -> Terms:
    terms = Terms(
        cost=read_costs(settings["cost"], classes),
        prevalence=settings["prevalence"],
        two_sided=bool(settings["two_sided"]),
    )
    terms.check(metrics)
    from_counts = any(metric.from_counts for metric in metrics)
    if terms.cost is not None:
        check_covered(terms.cost, classes.tolist())
    if terms.prevalence is not None:
        check_two_classes(len(classes))
    if from_counts:
        check_class_count(len(classes))
    for rule in (*CUT_OFF_RATES, *AIM_OPTIONS):
        if settings[rule] is not None and (from_counts or terms != NO_TERMS):
            raise ValueError(
                f"With a guaranteed {rule}, nothing is proved of F1, balanced accuracy, likelihood "
                "ratios, a cost, a stated prevalence or a second side. Leave out the one or the "
                "other, or audit the finished model on fresh rows."
            )
    return Terms.of(terms)


def checked_goal(settings: dict[str, Any], classes: NDArray[Any]) -> Goal:
    """The goal that these parameters of ``CertifiedClassifier`` describe."""
    metrics = asked_metrics(with_cost(settings["claims"], settings["cost"]))
    aim, rates = Aim.asked(settings), [settings[rate] for rate in CUT_OFF_RATES]
    target = None if all(level is None for level in rates) else Target.of(*rates)
    positive = settings["positive"]
    is_needed = any(each.needs_positive and not each.positive_is_optional for each in metrics)
    is_needed |= settings["precision"] is not None
    terms = _checked_terms(settings, metrics, classes)
    is_needed |= terms.prevalence is not None
    if target or positive is not None or is_needed:
        positive = find_positive(classes.tolist(), positive)
    return Goal(
        aim=aim,
        delta=check_delta(settings["delta"]),
        claims=tuple(metric.asked_as or metric.name for metric in metrics),
        positive=positive,
        terms=terms,
        target=target,
    )
