"""Models as bytes, without pickle: rule models as JSON, all others through skops.

skops imports every scikit-learn estimator, so it is loaded only for the models that need it.
"""

import copy
import json
import warnings
import zipfile
from collections.abc import Collection
from typing import Any

from sklearn.exceptions import InconsistentVersionWarning
from sklearn.utils.validation import check_is_fitted

from riskcert.certificate import Certificate
from riskcert.runs.folder import RULES_FILE, SKOPS_FILE, sha256
from riskcert.runs.trusted_types import TRUSTED_TYPES

_RULE_MODELS = {"scm": "SetCoveringMachine", "rules": "RuleListClassifier"}


def model_bytes(model: Any) -> tuple[str, bytes]:
    """The file's name and content. The model holds a digest of its certificate."""
    check_is_fitted(model)
    if model.certificate_.method in _RULE_MODELS:
        return RULES_FILE, model.to_json().encode()
    from riskcert.runs.probes import check_probes, make_probes

    bare = copy.copy(model)
    vars(bare).pop("_probes", None)
    bare.certificate_ = _digest(model.certificate_)
    try:
        content = _to_skops(bare)
        if _unlisted_types(content):
            bare._probes = make_probes(model)
            content = _to_skops(bare)
            check_probes(_from_skops(content, trust=True))
    except Exception as error:
        raise ValueError(
            f"This model cannot be stored so that it loads again ({error}). Lambdas and local "
            "functions are the usual cause: define them at the top level of a module."
        ) from error
    return SKOPS_FILE, content


def model_from_bytes(
    name: str, content: bytes, certificate: Certificate, trust: bool | Collection[str]
) -> tuple[Any, bool]:
    """The model, and whether it was saved with this very certificate."""
    try:
        if name == RULES_FILE:
            from riskcert.compression import rules

            model = getattr(rules, _RULE_MODELS[certificate.method]).from_json(content.decode())
        else:
            model = _from_skops(content, trust)
        saved_with, model.certificate_ = model.certificate_, certificate
    except (
        zipfile.BadZipFile,
        json.JSONDecodeError,
        ImportError,
        AttributeError,
        KeyError,
        TypeError,
    ) as error:
        raise ValueError(f"{name} cannot be loaded: {error}") from error
    digest = _digest(saved_with) if isinstance(saved_with, Certificate) else saved_with
    return model, digest == _digest(certificate)


def _digest(certificate: Certificate) -> str:
    """A hash of all but the files' hashes, which come later, and the versions, checked apart."""
    stored = certificate.to_dict()
    for key in ("files", "software"):
        stored["provenance"].pop(key, None)
    return sha256(json.dumps(stored, sort_keys=True).encode())


def _to_skops(model: Any) -> bytes:
    import skops.io

    return skops.io.dumps(model, compression=zipfile.ZIP_DEFLATED, compresslevel=1)


def _unlisted_types(content: bytes) -> list[str]:
    import skops.io

    found = skops.io.get_untrusted_types(data=content)
    return [name for name in found if name not in TRUSTED_TYPES]


def _from_skops(content: bytes, trust: bool | Collection[str]) -> Any:
    import skops.io

    unlisted = _unlisted_types(content)
    allowed = unlisted if trust is True else trust or ()
    if refused := [name for name in unlisted if name not in allowed]:
        raise ValueError(
            f"The model file names types that riskcert does not list: {', '.join(refused)}. "
            "Loading it could run their code. If you trust its author, pass --trust (trust=True "
            "in Python)."
        )
    # The caller deals with another scikit-learn version, and more strictly.
    with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
        return skops.io.loads(content, trusted=[*TRUSTED_TYPES, *unlisted])
