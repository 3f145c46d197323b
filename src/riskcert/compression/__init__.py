"""Sample compression: models that a few of their rows determine, certified without a test set."""

from importlib import import_module
from typing import Any

# Names load on first use, so that one scheme does not import the others' solvers and kernels.
_HOMES = {
    "Boxes": "schemes.boxes",
    "CertifiedScheme": "certify",
    "CondensedNeighbours": "schemes.neighbours",
    "Cycling": "from_online",
    "Intervals": "schemes.boxes",
    "Kept": "scheme",
    "OnlineCompression": "from_online",
    "RuleListClassifier": "rules",
    "PickToLearn": "schemes.picked",
    "Scheme": "scheme",
    "SetCoveringMachine": "rules",
    "SupportVectors": "schemes.support_vectors",
    "Thresholds": "schemes.boxes",
    "certify_perceptron": "perceptron_tables",
    "certify_scheme": "certify",
    "keep": "scheme",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
