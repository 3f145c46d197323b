"""Writing a run folder, which joins a certificate, its report and its model."""

import os
from pathlib import Path
from typing import Any

from riskcert.certificate import Certificate
from riskcert.report.html import render
from riskcert.runs.folder import CERTIFICATE_FILE, REPORT_FILE, sha256, write_folder


def save(model: Any, folder: str | os.PathLike[str], *, force: bool = False, **cover: Any) -> None:
    """Write the run folder that ``load`` and the command line read.

    ``model`` is a fitted classifier, regressor or rule learner, the result of
    ``certify_scheme`` or ``certify_decision``, or a ``Certificate`` alone.
    The folder appears whole or not at all, and replaces an earlier run only with ``force``.
    Further keywords, such as ``title`` and ``min_count``, are those of ``Certificate.with_cover``.
    """
    certificate = model.certificate if _is_result(model) else getattr(model, "certificate_", model)
    if not isinstance(certificate, Certificate):
        raise ValueError(
            f"Expected a fitted riskcert model or a Certificate, got {type(model).__name__} with "
            "no certificate_. Call fit first, or pass the .certificate of a result."
        )
    stored = None if model is certificate else model
    write_run(certificate.with_cover(**cover), stored, Path(folder), force=force)


def write_run(certificate: Certificate, model: Any, folder: Path, *, force: bool) -> Certificate:
    """Write the folder, and give the certificate as stored: with the hashes of the other files."""
    files: dict[str, bytes] = {}
    if model is not None:
        from riskcert.runs.model_files import model_bytes
        from riskcert.runs.results import result_bytes

        files.update([result_bytes(model) if _is_result(model) else model_bytes(model)])
    files[REPORT_FILE] = render(_with_hashes(certificate, files)).encode()
    certificate = _with_hashes(certificate, files)
    write_folder(folder, {CERTIFICATE_FILE: certificate.to_json().encode(), **files}, force=force)
    return certificate


def _is_result(model: Any) -> bool:
    """Whether it is what ``certify_decision`` or ``certify_scheme`` returned."""
    return hasattr(model, "kept") and hasattr(model, "certificate")


def _with_hashes(certificate: Certificate, files: dict[str, bytes]) -> Certificate:
    return certificate.with_record(files={name: sha256(files[name]) for name in files})
