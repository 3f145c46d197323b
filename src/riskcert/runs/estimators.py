"""The estimator that the options of ``certify`` ask for, and the options that it cannot take."""

from typing import Any

from riskcert.certificate.aims import AIM_OPTIONS, flag
from riskcert.certificate.metrics import COVERAGE, CUT_OFF_RATES, MAE, NUMERIC_METRICS
from riskcert.certificate.requests import Request, TrainingRequest

RULE_MODELS = ("rules", "scm")
_TERMS = ("cost", "prevalence", "two_sided")


def asks_for_numbers(request: TrainingRequest) -> bool:
    """Whether the options say, before any row is seen, that the target is a number."""
    has_limit = request.tolerance is not None or request.cap is not None
    # Sets of labels have a coverage too.
    is_claimed = not (NUMERIC_METRICS.keys() - {COVERAGE.name}).isdisjoint(request.claims)
    return bool(request.regression) or has_limit or is_claimed


def class_options(request: TrainingRequest, has_unlabelled: bool) -> list[str]:
    """The options that were given and that only classes take."""
    options = {
        **{f"--claim {name}": name not in NUMERIC_METRICS for name in request.claims},
        f"--method {request.method}": request.method not in (None, "holdout", "compression"),
        f"--model {request.model}": request.model not in (None, "auto"),
        **_are_given(request, "positive", *_TERMS, *CUT_OFF_RATES, "max_error", "precision"),
        "--unlabelled": has_unlabelled,
    }
    return [option for option, given in options.items() if given]


def _are_given(request: TrainingRequest, *options: str) -> dict[str, bool]:
    return {flag(name): getattr(request, name) != getattr(Request, name) for name in options}


def regressor_for(request: TrainingRequest, has_unlabelled: bool, jobs: int | None) -> Any:
    from riskcert.training.regression.goal import DEFAULT_COVERAGE
    from riskcert.training.regressor import CertifiedRegressor

    for option in class_options(request, has_unlabelled):
        raise ValueError(
            f"The target {request.target!r} is a number to predict, and {option} is for classes. "
            "Leave it out or, to take each value for a class, pass --no-regression."
        )
    assert request.delta is not None
    is_given = request.coverage is not None
    # A later period has no proof for intervals, so its default claim is on the mean error.
    usual = None if request.time else DEFAULT_COVERAGE
    claims = (*request.claims, *[COVERAGE.name] * is_given)
    if request.time and not claims and request.tolerance is None:
        claims = (MAE.name,)
    return CertifiedRegressor(
        method=request.method or "holdout",
        coverage=request.coverage if is_given else usual,
        tolerance=request.tolerance,
        cap=request.cap,
        delta=request.delta,
        claims=claims,
        random_state=request.seed,
        n_jobs=jobs,
        attempts=request.attempts,
    )


def classifier_for(request: TrainingRequest, has_unlabelled: bool, jobs: int | None) -> Any:
    seeded: dict[str, Any] = {"random_state": request.seed, "n_jobs": jobs}
    shared: dict[str, Any] = seeded | {"delta": request.delta, "attempts": request.attempts}
    if request.model in RULE_MODELS:
        _check_rule_options(request, has_unlabelled)
        return rule_learner(request.model)(**shared)
    from riskcert.training.classifier import CertifiedClassifier
    from riskcert.training.learner import DefaultLearner

    family, goal = request.model or "auto", ("positive", *CUT_OFF_RATES, *_TERMS, *AIM_OPTIONS)
    return CertifiedClassifier(
        None if family == "auto" else DefaultLearner(family=family, **seeded),
        method=request.method or ("refit" if has_unlabelled else "holdout"),
        claims=tuple(request.claims or ["error"]),
        **{name: getattr(request, name) for name in goal},
        **shared,
    )


def rule_learner(name: str | None) -> Any:
    """The class for one of `RULE_MODELS`, which is also the name of its method."""
    from riskcert.compression.rules import RuleListClassifier, SetCoveringMachine

    return RuleListClassifier if name == "rules" else SetCoveringMachine


def _check_rule_options(request: TrainingRequest, has_unlabelled: bool) -> None:
    unproved = {
        f"--method {request.method}": request.method not in (None, "compression"),
        "--claim": not set(request.claims) <= {"error"},
        **_are_given(request, "group", *_TERMS, "time", *AIM_OPTIONS, *CUT_OFF_RATES),
        "--unlabelled": has_unlabelled,
    }
    for option, given in unproved.items():
        if given:
            method = "refit" if option == "--unlabelled" else "holdout"
            raise ValueError(
                f"--model {request.model} certifies only the overall error of ungrouped rows, by "
                f"compression. For {option}, use another model with --method {method}."
            )
