"""What can be certified on a later period. Whatever is not listed here is refused."""

import inspect
from typing import Any

import numpy as np
import pandas as pd

from riskcert.certificate import Certificate, CertificateError
from riskcert.certificate.metrics import OVER_A_PERIOD
from riskcert.certificate.theorems.periods import MOST_DELTA
from riskcert.tabular.alignment import check_aligned
from riskcert.tabular.times import read_times
from riskcert.training.goal import Goal
from riskcert.training.methods.holdout import recorded_rest
from riskcert.training.split.sample import Sample
from riskcert.training.split.timed import TimedSample

# Every other parameter must be left at its default.
_FREE_PARAMETERS = {
    *("estimator", "encoder", "delta", "claims", "positive", "tolerance", "cap"),
    *("random_state", "n_jobs", "accept", "attempts"),
}
WHAT_CAN_BE_DONE = (
    "With --time (time= in Python), a hold-out can bound the error, sensitivity, specificity and "
    "per_class, or for a number within (by a tolerance) and mae. For anything else, leave out the "
    "time, which assumes that nothing drifts."
)


def check_provable(model: Any, goal: Goal) -> None:
    """Refuse an estimator's settings unless each has a proof for rows whose law drifts."""
    defaults = inspect.signature(type(model)).parameters
    for name, value in model.get_params(deep=False).items():
        is_unset = value is None or np.array_equal(value, defaults[name].default)
        if name not in _FREE_PARAMETERS and not is_unset:
            shown = f"{name} {value}" if isinstance(value, str | float) else name
            raise ValueError(f"A later period has no proof for {shown}. {WHAT_CAN_BE_DONE}")
    for metric in goal.shares:
        if metric.name not in OVER_A_PERIOD:
            is_default = getattr(defaults.get(metric.name), "default", None) is not None
            hint = f" In Python, pass {metric.name}=None." * is_default
            raise ValueError(
                f"A later period has no proof for the claim {metric.name}. {WHAT_CAN_BE_DONE}{hint}"
            )
    if goal.delta > MOST_DELTA:
        raise ValueError(f"A later period needs a delta of at most {MOST_DELTA}, got {goal.delta}.")


def in_order_of_time(sample: Sample, time: Any) -> TimedSample:
    times = read_times(time, time_name(time) or "time")
    check_aligned({"y": sample.y, "time": times})
    return TimedSample.of(sample, times)


def as_recorded(sample: Sample, time: Any, certificate: Certificate) -> TimedSample:
    """The sample of a replay, whose times must give the recorded period."""
    if time is None:
        raise ValueError("This certificate is about a later period, so a replay needs the times.")
    timed = in_order_of_time(sample, time)
    certifying = recorded_rest(timed, certificate)
    is_cut = timed.cut_near(earlier := timed.units - timed.units_in(certifying)) == earlier > 0
    if not is_cut or timed.period(certifying) != certificate.record.period:
        raise CertificateError("The certificate records another period than the table's times.")
    return timed


def without_time(X: Any, y: Any, time: Any) -> Any:
    """The time is no feature: a model cannot learn what later values of it mean."""
    # As strictly as groups, since no model makes times either.
    try:
        check_aligned({"X": X, "y": y, "groups": time})
    except ValueError as error:
        raise ValueError(str(error).replace("groups", "time")) from None
    if (name := time_name(time)) is None or name not in getattr(X, "columns", ()):
        return X
    return X.drop(columns=name) if isinstance(X, pd.DataFrame) else X.drop(name)


def time_name(time: Any) -> str | None:
    name = getattr(time, "name", None)
    return name if isinstance(name, str) and name else None
