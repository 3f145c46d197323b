"""A certified decision or scheme as the bytes of its model file, and back."""

from typing import Any

import numpy as np
import pandas as pd

from riskcert.certificate import Certificate, CertificateError
from riskcert.runs.folder import ARCHIVE_FILE, RESULT_METHODS, Run
from riskcert.runs.model_files import certificate_digest, explaining
from riskcert.runs.models.archive import Archive, write_archive
from riskcert.runs.models.damage import parsing
from riskcert.runs.models.estimators import Trust, in_user_code


def result_bytes(result: Any) -> tuple[str, bytes]:
    entries_of, read = _FORMS[result.certificate.method]
    entries = {"certificate": certificate_digest(result.certificate), **entries_of(result)}
    try:
        content = write_archive(entries)
        again = Archive(content, trust=True)
        if (kind := type(entries["fitted"])) is not type(again.read("fitted")):
            raise TypeError(f"its {kind.__name__} would come back as another type")
        read(again, result.certificate)
    except Exception as error:  # Users' classes raise all kinds.
        raise ValueError(
            f"This result cannot be stored so that it loads again ({error}). Build it of arrays, "
            "numbers, lists, dicts and classes at the top level of a module, or save its "
            ".certificate alone."
        ) from error
    return ARCHIVE_FILE, content


def read_result(run: Run, trust: Trust) -> Any:
    content, (_, read) = run.read(ARCHIVE_FILE), _FORMS[run.certificate.method]
    with explaining(ARCHIVE_FILE):
        archive = Archive(content, trust)
        result, saved_with = read(archive, run.certificate), archive.read("certificate")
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


def _decision_entries(result: Any) -> dict[str, Any]:
    """A series or frame is stored as its values and the labels of its axes."""
    decision, axes = result.decision, []
    if isinstance(decision, pd.Series | pd.DataFrame):
        decision, axes = decision.to_numpy().tolist(), list(map(list, decision.axes))
    return {"fitted": decision, "axes": axes, "solved_on": result.solved_on}


def _read_decision(archive: Archive, certificate: Certificate) -> Any:
    from riskcert.compression.decisions.certify import CertifiedDecision

    decision = archive.read("fitted")
    if axes := archive.read("axes"):
        with parsing():
            decision = (pd.Series if len(axes) == 1 else pd.DataFrame)(decision, *axes)
    kept = np.array(certificate.record.rows.kept, dtype=np.intp)
    return CertifiedDecision(decision, kept, archive.read("solved_on"), certificate)


def _scheme_entries(result: Any) -> dict[str, Any]:
    rows = result.probes
    probes = [list(rows) if rows.dtype == object else rows, result.predict(rows)]
    return {"fitted": result.model, "columns": result.columns, "probes": probes}


def _read_scheme(archive: Archive, certificate: Certificate) -> Any:
    from riskcert.compression.stored import StoredScheme

    stored = StoredScheme(archive.read("fitted"), archive.read("columns"), certificate)
    probes = archive.read("probes")
    # The model may be a user's, whose code has changed.
    with in_user_code():
        rows, answers = probes
        stored.check_answers(np.array(rows, object) if isinstance(rows, list) else rows, answers)
    return stored


# For each of RESULT_METHODS, how its result is written and read.
_FORMS = {
    "decision": (_decision_entries, _read_decision),
    "scheme": (_scheme_entries, _read_scheme),
}
