"""Where a certificate's evidence came from. No bound depends on any of it.

Provenance is plain JSON and never holds users' rows.
The manual's page on file formats lists its keys.
"""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from riskcert._version import __version__
from riskcert.certificate.errors import FormatError
from riskcert.certificate.metrics import metric_of_claim

_PACKAGES = {"numpy": "numpy", "scipy": "scipy", "scikit-learn": "sklearn"}


def software_versions(*, with_learners: bool) -> dict[str, str]:
    """The versions behind a certificate; scikit-learn counts only where a model was fitted."""
    names = [name for name in _PACKAGES if with_learners or name != "scikit-learn"]
    loaded = {name: sys.modules.get(_PACKAGES[name]) for name in names}
    versions = {name: module.__version__ for name, module in loaded.items() if module}
    return {"riskcert": __version__, **versions}


def request_of(provenance: Mapping[str, Any]) -> Mapping[str, Any]:
    return provenance.get("request", {})


def asked_metrics(provenance: Mapping[str, Any]) -> set[str]:
    return set(map(metric_of_claim, request_of(provenance).get("claims", ())))


def groups_of(provenance: Mapping[str, Any]) -> int | None:
    """The number of groups in the sample, if its rows are grouped."""
    return provenance.get("sample", {}).get("groups")


@contextmanager
def following_provenance() -> Iterator[None]:
    """Turn a stumble over garbled provenance into a message. Reading checks only its outline."""
    try:
        yield
    except (LookupError, TypeError, AttributeError, ArithmeticError) as error:
        raise FormatError(
            f"The certificate's provenance is damaged ({error!r}); get an unedited copy."
        ) from error
