"""A fitted model as the bytes of its file, bound to its certificate, and back."""

import copy
import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from riskcert.certificate import Certificate
from riskcert.runs.folder import ARCHIVE_FILE, RULES_FILE, SKOPS_FILE, sha256
from riskcert.runs.models.archive import Archive, write_archive
from riskcert.runs.models.estimators import Trust, UntrustedError
from riskcert.runs.models.migration import OldArchive
from riskcert.runs.models.tags import build, fields_of

_RULE_MODELS = {"scm": "SetCoveringMachine", "rules": "RuleListClassifier"}


def model_bytes(model: Any) -> tuple[str, bytes]:
    """The file's name and content. The model holds a digest of its certificate."""
    if model.certificate_.method in _RULE_MODELS:
        return RULES_FILE, model.to_json().encode()
    tag = "fitted-classifier/1" if hasattr(model, "classes_") else "fitted-regressor/1"
    fitted, unfitted = fields_of(tag, vars(model)), copy.copy(model)
    for name in (*fitted, "certificate_"):
        delattr(unfitted, name)
    if (costs := model.certificate_.record.terms.cost) is not None:
        # As plain state, whatever shape it was given in.
        unfitted.cost = costs
    entries = {
        "certificate": certificate_digest(model.certificate_),
        "estimator": unfitted,
        "fitted": build(tag, fitted),
        "probes": None,
    }
    try:
        content = write_archive(entries)
        try:
            ModelFile(ARCHIVE_FILE, content, trust=False).read(model.certificate_)
        except UntrustedError:
            from riskcert.runs.models.probes import make_probes

            content = write_archive(entries | {"probes": make_probes(model)})
            file = ModelFile(ARCHIVE_FILE, content, trust=True)
            file.check_probes(file.read(model.certificate_)[0])
    except Exception as error:
        raise ValueError(
            f"This model cannot be stored so that it loads again ({error.__cause__ or error}). "
            "Lambdas and local functions are the usual cause: define them at the top level of a "
            "module."
        ) from error
    return ARCHIVE_FILE, content


class ModelFile:
    """The door for every kind of model file: whatever is wrong with one becomes a message."""

    def __init__(self, name: str, content: bytes, trust: Trust) -> None:
        self._name, self._content = name, content
        self._archive: Any = None
        with explaining(self._name):
            if name == ARCHIVE_FILE:
                self._archive = Archive(content, trust)
            elif name == SKOPS_FILE:
                self._archive = OldArchive(content, trust)
        self.holds_estimator = name != RULES_FILE and self._archive.holds_estimator

    def read(self, certificate: Certificate, predict_only: bool = False) -> tuple[Any, bool]:
        """The model, and whether it was saved with this very certificate.

        ``predict_only`` leaves out the scikit-learn estimator around the fitted model.
        """
        with explaining(self._name):
            if self._name == RULES_FILE:
                from riskcert.compression import rules

                learner = getattr(rules, _RULE_MODELS[certificate.method])
                model = learner.from_json(self._content.decode())
                saved_with = certificate_digest(model.certificate_)
            else:
                model, saved_with = self._fitted(), self._archive.read("certificate")
                if not predict_only:
                    fitted, model = model, self._archive.read("estimator")
                    vars(model).update(vars(fitted))
        model.certificate_ = certificate
        return model, saved_with == certificate_digest(certificate)

    def check_probes(self, model: Any) -> None:
        with explaining(self._name):
            probes = self._archive.read("probes") if self.holds_estimator else None
        if probes is not None:
            from riskcert.runs.models.probes import check_probes

            check_probes(model, probes)

    def _fitted(self) -> Any:
        fitted = self._archive.read("fitted")
        # riskcert's own models take any row, so one trial shows if their arrays fit together.
        if not self.holds_estimator:
            blank = pd.DataFrame(np.nan, index=[0], columns=fitted._names)
            predictor = fitted.predictor_
            getattr(predictor, "predict_proba", predictor.predict)(blank)
        return fitted


@contextmanager
def explaining(name: str) -> Iterator[None]:
    try:
        yield
    except UntrustedError:
        raise
    except Exception as error:  # Damaged archives and users' classes raise all kinds.
        raise ValueError(
            f"{name} cannot be loaded: {error}. Get an undamaged copy, or install the "
            "riskcert, and any modules of your own, that it was saved with."
        ) from error


def certificate_digest(certificate: Certificate) -> str:
    """A hash of all but the cover and the files' hashes, which come later, and the versions."""
    stored = certificate.to_dict()
    for key in ("cover", "files", "software"):
        stored["provenance"].pop(key, None)
    return sha256(json.dumps(stored, sort_keys=True).encode())
