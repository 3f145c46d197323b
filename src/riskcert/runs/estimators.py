"""The estimator that the options of ``certify`` ask for, and the options that it cannot take."""

from typing import Any

from riskcert.certificate.aims import AIM_OPTIONS, flag
from riskcert.certificate.metrics import COVERAGE, MAE, NUMERIC_METRICS, WITHIN
from riskcert.certificate.requests import TrainingRequest

RULE_MODELS = ("rules", "scm")


def asks_for_numbers(request: TrainingRequest) -> bool:
    """Whether the options say, before any row is seen, that the target is a number."""
    has_limit = request.tolerance is not None or request.cap is not None
    is_claimed = not {WITHIN.name, MAE.name}.isdisjoint(request.claims)
    return bool(request.regression) or has_limit or is_claimed


def _stated_terms(request: TrainingRequest) -> dict[str, bool]:
    stated = {"--cost": request.cost is not None, "--prevalence": request.prevalence is not None}
    return stated | {"--two-sided": request.two_sided}


def class_options(request: TrainingRequest, has_unlabelled: bool) -> list[str]:
    """The options that were given and that only classes take."""
    options = {
        **{f"--claim {name}": name not in NUMERIC_METRICS for name in request.claims},
        f"--method {request.method}": request.method not in (None, "holdout", "compression"),
        f"--model {request.model}": request.model not in (None, "auto"),
        "--positive": request.positive is not None,
        **_stated_terms(request),
        "--sensitivity": request.sensitivity is not None,
        "--specificity": request.specificity is not None,
        "--max-error": request.max_error is not None,
        "--precision": request.precision is not None,
        "--unlabelled": has_unlabelled,
    }
    return [option for option, given in options.items() if given]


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
        return _rule_learner(request, has_unlabelled)(**shared)
    from riskcert.training.classifier import CertifiedClassifier
    from riskcert.training.learner import DefaultLearner

    family = request.model or "auto"
    return CertifiedClassifier(
        None if family == "auto" else DefaultLearner(family=family, **seeded),
        method=request.method or ("refit" if has_unlabelled else "holdout"),
        claims=tuple(request.claims or ["error"]),
        positive=request.positive,
        sensitivity=request.sensitivity,
        specificity=request.specificity,
        cost=request.cost,
        prevalence=request.prevalence,
        two_sided=request.two_sided,
        max_error=request.max_error,
        precision=request.precision,
        coverage=request.coverage,
        **shared,
    )


def _rule_learner(request: TrainingRequest, has_unlabelled: bool) -> type:
    from riskcert.compression.rules import RuleListClassifier, SetCoveringMachine

    unproved = {
        f"--method {request.method}": request.method not in (None, "compression"),
        "--claim": not set(request.claims) <= {"error"},
        "--group": request.group is not None,
        **_stated_terms(request),
        "--time": request.time is not None,
        **{flag(option): getattr(request, option) is not None for option in AIM_OPTIONS},
        "--sensitivity": request.sensitivity is not None,
        "--specificity": request.specificity is not None,
        "--unlabelled": has_unlabelled,
    }
    for option, given in unproved.items():
        if given:
            method = "refit" if option == "--unlabelled" else "holdout"
            raise ValueError(
                f"--model {request.model} certifies only the overall error of ungrouped rows, by "
                f"compression. For {option}, use another model with --method {method}."
            )
    return RuleListClassifier if request.model == "rules" else SetCoveringMachine
