"""A user's estimator in words, for the report."""

import inspect
from typing import Any

_MOST_PARTS = 40


def settings_of(estimator: Any) -> list[str]:
    """Each part of the estimator, with the plain settings that are not its defaults."""
    if not hasattr(estimator, "get_params") or type(estimator).__module__.startswith("riskcert."):
        return []
    inner = [each for each in estimator.get_params().values() if _is_estimator(each)]
    return [_described(part) for part in [estimator, *inner][:_MOST_PARTS]]


def _is_estimator(value: Any) -> bool:
    return hasattr(value, "get_params") and not isinstance(value, type)


def _described(part: Any) -> str:
    # In any other class, text could be a key or a path.
    plain = (int, float, str) if type(part).__module__.startswith("sklearn.") else (int, float)
    defaults = {
        name: each.default for name, each in inspect.signature(type(part)).parameters.items()
    }
    settings = [
        f"{name}={value!r}"
        for name, value in part.get_params(deep=False).items()
        if type(value) in (bool, *plain) and repr(value) != repr(defaults.get(name))
        if name not in ("n_jobs", "verbose", "memory")
    ]
    return f"{type(part).__name__}({', '.join(settings)})"
