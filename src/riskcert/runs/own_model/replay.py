"""The replay of an audit that ran a model file."""

from typing import Any

from msgspec.structs import replace

from riskcert.certificate import Certificate, CertificateError, UndecidedError
from riskcert.certificate.records import ModelFileRecord
from riskcert.runs.models.estimators import Trust
from riskcert.runs.own_model.auditing import run_on_table, without_own_columns
from riskcert.runs.own_model.contents import Contents
from riskcert.runs.replay import replay_table
from riskcert.runs.sources import Sources


def replay_with_model(
    certificate: Certificate,
    record: ModelFileRecord,
    sources: Sources,
    contents: Contents | None,
    trust: Trust,
) -> list[str]:
    """Run the model on the table again. Give the warnings that the certificate lacks."""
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
