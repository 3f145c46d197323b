"""A certified decision or scheme as the bytes of its model file, and back."""

from typing import Any

import numpy as np
import pandas as pd

from riskcert.certificate import Certificate, CertificateError
from riskcert.runs.folder import ARCHIVE_FILE, RESULT_METHODS, Run
from riskcert.runs.model_files import certificate_digest, explaining
from riskcert.runs.models.archive import Archive, write_archive
from riskcert.runs.models.estimators import Trust


def result_bytes(result: Any) -> tuple[str, bytes]:
    entries: dict[str, Any] = {"certificate": certificate_digest(result.certificate)}
    if result.certificate.method == "decision":
        entries |= _decision_entries(result.decision) | {"solved_on": result.solved_on}
    else:
        rows = result.probes
        entries |= {"fitted": result.model, "columns": result.columns}
        entries["probes"] = [list(rows) if rows.dtype == object else rows, result.predict(rows)]
    try:
        content = write_archive(entries)
        again = Archive(content, trust=True)
        if (kind := type(entries["fitted"])) is not type(again.read("fitted")):
            raise TypeError(f"its {kind.__name__} would come back as another type")
        _result(again, result.certificate)
    except Exception as error:  # Users' classes raise all kinds.
        raise ValueError(
            f"This result cannot be stored so that it loads again ({error}). Build it of arrays, "
            "numbers, lists, dicts and classes at the top level of a module, or save its "
            ".certificate alone."
        ) from error
    return ARCHIVE_FILE, content


def read_result(run: Run, trust: Trust) -> Any:
    content = run.read(ARCHIVE_FILE)
    with explaining(ARCHIVE_FILE):
        archive = Archive(content, trust)
        result, saved_with = _result(archive, run.certificate), archive.read("certificate")
    if saved_with != certificate_digest(run.certificate):
        raise CertificateError(
            f"The certificate was changed after {ARCHIVE_FILE} was saved with it."
        )
    return result


def refuse_table(certificate: Certificate) -> None:
    """Only the user's own code can run these again, and the folder does not hold it."""
    if arguments := RESULT_METHODS.get(certificate.method):
        raise ValueError(
            f"A certified {certificate.method} is used and replayed from Python, and takes no "
            f"table here. riskcert.load opens its folder, and the result of "
            f"certify_{certificate.method} has replay({arguments})."
        )


def _decision_entries(decision: Any) -> dict[str, Any]:
    """A series or frame is stored as its values and the labels of its axes."""
    if isinstance(decision, pd.Series | pd.DataFrame):
        return {"fitted": decision.to_numpy().tolist(), "axes": list(map(list, decision.axes))}
    return {"fitted": decision, "axes": []}


def _result(archive: Archive, certificate: Certificate) -> Any:
    fitted = archive.read("fitted")
    if certificate.method == "decision":
        from riskcert.compression.decisions.certify import CertifiedDecision

        if axes := archive.read("axes"):
            fitted = (pd.Series if len(axes) == 1 else pd.DataFrame)(fitted, *axes)
        kept = np.array(certificate.record.rows.kept, dtype=np.intp)
        return CertifiedDecision(fitted, kept, archive.read("solved_on"), certificate)
    from riskcert.compression.stored import StoredScheme

    stored = StoredScheme(fitted, archive.read("columns"), certificate)
    rows, answers = archive.read("probes")
    stored.check_answers(np.array(rows, dtype=object) if isinstance(rows, list) else rows, answers)
    return stored
