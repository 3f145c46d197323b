"""A fitted model as the bytes of its file, bound to its certificate, and back."""

import copy
import json
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from riskcert._util.refusals import is_refusal
from riskcert.certificate import Certificate
from riskcert.runs.estimators import rule_learner
from riskcert.runs.folder import ARCHIVE_FILE, RULES_FILE, sha256
from riskcert.runs.models.archive import Archive, write_archive
from riskcert.runs.models.damage import DamageError, parsing, trying
from riskcert.runs.models.estimators import Trust, UntrustedError, UserCodeError
from riskcert.runs.models.migration import OldArchive
from riskcert.runs.models.tags import build, fields_of, tag_of

_FITTED_TAGS = ("fitted-classifier/1", "fitted-regressor/1")
_OF_ANOTHER_VERSION = (UserCodeError, AttributeError, TypeError, LookupError)


def model_bytes(model: Any) -> tuple[str, bytes]:
    """The file's name and content. The model holds a digest of its certificate."""
    if hasattr(model, "to_json"):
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
            _whole(Archive(content, trust=False))
        except UntrustedError:
            from riskcert.runs.models.probes import check_probes, make_probes

            content = write_archive(entries | {"probes": make_probes(model)})
            archive = Archive(content, trust=True)
            check_probes(_whole(archive), archive.read("probes"))
    except DamageError as error:
        raise RuntimeError("The model file that was just written does not load.") from error
    except UserCodeError as error:
        raise ValueError(
            f"This model cannot be stored so that it loads again ({error}). "
            "Lambdas and local functions are the usual cause: define them at the top level of a "
            "module."
        ) from error
    return ARCHIVE_FILE, content


class ModelFile:
    """The door for every kind of model file: whatever is wrong with one becomes a message."""

    def __init__(self, name: str, content: bytes, trust: Trust) -> None:
        self._name, self._content = name, content
        self._archive: Archive | OldArchive | None = None
        if name != RULES_FILE:
            with explaining(name):
                self._archive = (Archive if name == ARCHIVE_FILE else OldArchive)(content, trust)
        self.holds_estimator = self._archive is not None and self._archive.holds_estimator

    def read(self, certificate: Certificate, predict_only: bool = False) -> tuple[Any, bool]:
        """The model, and whether it was saved with this very certificate.

        ``predict_only`` leaves out the scikit-learn estimator around the fitted model.
        """
        with explaining(self._name):
            if self._archive is None:
                model = _rules(certificate.method, self._content)
                saved_with = certificate_digest(model.certificate_)
            else:
                model = (_fitted if predict_only else _whole)(self._archive)
                saved_with = self._archive.read("certificate")
        model.certificate_ = certificate
        return model, saved_with == certificate_digest(certificate)

    def check_probes(self, model: Any) -> None:
        if self._archive is not None and self.holds_estimator:
            from riskcert.runs.models.probes import check_probes

            with explaining(self._name):
                probes = self._archive.read("probes")
            check_probes(model, probes)


def _rules(method: str, content: bytes) -> Any:
    with parsing():
        text = content.decode()
    try:
        return rule_learner(method).from_json(text)
    except ValueError as error:
        if is_refusal(error):
            raise DamageError(error) from error
        raise


def _whole(archive: Archive | OldArchive) -> Any:
    fitted, model = _fitted(archive), archive.read("estimator")
    if not hasattr(model, "fit"):
        raise DamageError("it holds no estimator")
    vars(model).update(vars(fitted))
    return model


def _fitted(archive: Archive | OldArchive) -> Any:
    if tag_of(fitted := archive.read("fitted")) not in _FITTED_TAGS:
        raise DamageError("it holds no fitted model")
    # riskcert's own models take any row, so one trial shows if their arrays fit together.
    if not archive.holds_estimator:
        with trying("its model fails on a blank row"):
            blank = pd.DataFrame(np.nan, index=[0], columns=fitted._names)
            predictor = fitted.predictor_
            getattr(predictor, "predict_proba", predictor.predict)(blank)
    return fitted


@contextmanager
def explaining(name: str) -> Iterator[None]:
    """Name the file and the remedy. Any other failure is ours, and passes as it is."""
    try:
        yield
    # A document may nest deeper than it can be walked.
    except (DamageError, UserCodeError, RecursionError) as error:
        raise ValueError(
            f"{name} cannot be loaded: {error}. Get an undamaged copy, or install the "
            "riskcert, and any modules of your own, that it was saved with."
        ) from error


@contextmanager
def blaming_the_version(needed: str | None) -> Iterator[None]:
    """An estimator that ``needed`` another scikit-learn may fail to be built, or to run."""
    try:
        yield
    except (ValueError, *_OF_ANOTHER_VERSION) as error:
        # A failure while reading comes wrapped in a message.
        cause = error.__cause__ or error
        if needed is None or not isinstance(cause, _OF_ANOTHER_VERSION):
            raise
        raise ValueError(
            f"This model's estimator does not run under scikit-learn {version('scikit-learn')} "
            f"({cause}). Install scikit-learn=={needed}."
        ) from error


def certificate_digest(certificate: Certificate) -> str:
    """A hash of all but the cover and the files' hashes, which come later, and the versions."""
    stored = certificate.to_dict()
    for key in ("cover", "files", "software"):
        stored["provenance"].pop(key, None)
    return sha256(json.dumps(stored, sort_keys=True).encode())
