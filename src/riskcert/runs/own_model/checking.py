"""The checks of ``verify --model-file``."""

import os
from collections.abc import Collection
from typing import Any

from msgspec.structs import replace

from riskcert.certificate import Certificate, CertificateError, UndecidedError
from riskcert.runs.own_model.contents import Contents, read_recorded
from riskcert.runs.sources import Sources


def check_model_file(
    certificate: Certificate, path: str | os.PathLike[str] | None
) -> tuple[list[str], list[str], Contents | None]:
    """What was checked and what was not, and the bytes of a file that the audit ran."""
    if (record := certificate.record.model_file) is None:
        if path is not None:
            raise ValueError("This certificate names no model file; leave out --model-file.")
        return [], [], None
    how = "that the audit ran" if record.run_as else "that is named on the user's word"
    subject = f"The model file {how}, {record.name} (SHA-256 {record.sha256}),"
    if path is None:
        return [], [f"{subject} was not compared with its hash; give it with --model-file."], None
    return [f"{subject} matches its hash."], [], read_recorded(record, path)


def replay_with_model(
    certificate: Certificate,
    sources: Sources,
    contents: Contents | None,
    trust: bool | Collection[str],
) -> list[str]:
    """Run the model on the table again. Give the warnings that the certificate lacks."""
    from riskcert.runs.own_model.auditing import run_on_table, without_own_columns
    from riskcert.runs.replay import replay_table

    record = certificate.record.model_file
    assert record is not None
    if contents is None:
        raise ValueError(
            f"The audit ran {record.name}, so a replay needs it too. Give it with --model-file."
        )
    model = contents.open(trust)
    ran: list[Any] = []

    def rerun(path: Any, request: Any, options: Any) -> Certificate:
        request = without_own_columns(request, record.name)
        again = run_on_table(
            path, request, options, contents, model, record.features, record.labels
        )
        ran.append(again.record.model_file)
        return again

    try:
        lacking = replay_table(certificate, sources, rerun)
    except CertificateError as error:
        if ran and model.runtime != record.runtime:
            raise UndecidedError(
                f"{error} The audit used {record.runtime}, and this is {model.runtime}, which may "
                "answer a little differently. Install that version to decide."
            ) from None
        raise
    if replace(ran[0], runtime=record.runtime, saved_under=record.saved_under) != record:
        raise CertificateError(f"The certificate records other inputs of {record.name}.")
    return lacking
