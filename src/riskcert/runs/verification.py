"""Everything that can be checked about a run, and a list of what cannot."""

import os
from collections.abc import Collection
from dataclasses import dataclass

from riskcert.certificate import Certificate, CertificateError
from riskcert.certificate.assumptions import acceptances, assumptions, warnings
from riskcert.report.html import render
from riskcert.report.page.digest import check_page, cover_of
from riskcert.runs.folder import MODEL_FILES, REPORT_FILE, RESULT_METHODS, Run
from riskcert.runs.own_model.contents import Contents, read_recorded
from riskcert.runs.sources import Given, Sources
from riskcert.training.encoder import files


@dataclass(frozen=True)
class Verification:
    """A run that passed. Each list holds sentences."""

    certificate: Certificate
    checked: list[str]
    skipped: list[str]
    uncheckable: list[str]
    warnings: list[str]
    accepted: list[str]
    notes: list[str]


def verify_run(
    path: str | os.PathLike[str],
    data: Given | None = None,
    *,
    trust: bool | Collection[str] = False,
    encoder: files.EncoderName | None = None,
    model_file: str | os.PathLike[str] | None = None,
    retrain: bool = False,
) -> Verification:
    """Verify a run folder or a certificate file, or raise CertificateError with the reason.

    Without ``data`` no model is loaded. With it, the evidence is gathered again from that table,
    or from the files or folders of an audit that read several. ``encoder`` is the name or folder
    of the run's encoder, whose files are compared with their hashes. ``model_file`` is the one
    that an audit names. ``retrain`` also trains the model again and compares; a difference that
    another machine or version could explain raises UndecidedError, a kind of CertificateError.
    """
    run = Run.open(path)
    certificate = run.certificate
    certificate.verify()
    if retrain:
        _check_can_retrain(run, data)
    found = Verification(
        certificate,
        checked=[
            f"Each claim ({len(certificate.claims):,} in all) follows from its evidence.",
            f"The shares of delta add up to at most {certificate.delta}.",
            f"The theorems and the shares are ones that the method {certificate.method!r} may use.",
        ],
        skipped=[],
        uncheckable=assumptions(certificate),
        warnings=warnings(certificate),
        accepted=acceptances(certificate),
        notes=list(certificate.record.notes),
    )
    page = (run.folder / REPORT_FILE).read_bytes() if run.folder and run.has(REPORT_FILE) else None
    _check_files(run, page, found)
    try:
        _check_encoder(found, encoder, is_replayed=data is not None)
        contents = _check_model_file(found, model_file)
        if data is not None:
            _replay(run, Sources.of(data), trust, encoder, contents, retrain, found)
    except files.OtherEncoderError as error:
        raise CertificateError(str(error)) from None
    if data is None:
        arguments = RESULT_METHODS.get(certificate.method)
        how = f"in Python, call replay({arguments})" if arguments else "give the table with --data"
        found.skipped.append(f"The evidence was not recounted; {how}.")
    # After the replay, which can say what was changed.
    _check_page(found, page, is_replayed=data is not None)
    return found


def _check_can_retrain(run: Run, data: Given | None) -> None:
    if run.model_file is None or run.certificate.method in RESULT_METHODS:
        raise ValueError("--retrain is for a run that holds a model from certify; leave it out.")
    if data is None or os.fspath(Sources.of(data).data) == "-":
        raise ValueError("--retrain needs the table as a file. Give it with --data.")


def _check_files(run: Run, page: bytes | None, found: Verification) -> None:
    for name in (*MODEL_FILES, REPORT_FILE):
        if run.has(name):
            found.checked.append(_check_file(run, name, page))
        elif name in run.hashes:
            found.skipped.append(f"{name} is not here, so it was not compared with its hash.")


def _check_file(run: Run, name: str, page: bytes | None) -> str:
    try:
        run.read(name)
    except CertificateError:
        if name != REPORT_FILE or page is None or not _is_page_of(run.certificate, page):
            raise
        own = ", with a cover (title, author and so on) that the certificate does not hold"
        return f"{name} is the page that this certificate gives{own * bool(cover_of(page))}."
    return f"{name} matches its hash."


def _check_encoder(found: Verification, given: files.EncoderName | None, is_replayed: bool) -> None:
    """A replay compares the files as it loads them."""
    files.refuse_needless(recorded := found.certificate.record.encoder, given)
    if recorded and given is not None:
        files.read_recorded(recorded, given, download=True)
    if recorded and (given is not None or is_replayed):
        found.checked.append(f"The files of the encoder {recorded.name!r} match their hashes.")
    elif recorded:
        found.skipped.append(
            "The encoder was not compared with its hashes; give it with --encoder."
        )


def _check_model_file(found: Verification, path: str | os.PathLike[str] | None) -> Contents | None:
    """Give the bytes of a file that the audit ran."""
    if (record := found.certificate.record.model_file) is None:
        if path is not None:
            raise ValueError("This certificate names no model file; leave out --model-file.")
        return None
    how = "that the audit ran" if record.run_as else "that is named on the user's word"
    subject = f"The model file {how}, {record.name} (SHA-256 {record.sha256}),"
    if path is None:
        found.skipped.append(
            f"{subject} was not compared with its hash; give it with --model-file."
        )
        return None
    found.checked.append(f"{subject} matches its hash.")
    return read_recorded(record, path)


def _check_page(found: Verification, page: bytes | None, is_replayed: bool) -> None:
    if page is None:
        if not is_replayed:
            found.skipped.append(
                "With no page and no table to compare with, a deleted warning is not seen."
            )
        return
    if is_replayed and not _is_page_of(found.certificate, page):
        found.skipped.append(
            f"{REPORT_FILE} differs from the page that this installation makes of the "
            "certificate. Do not rely on it: write your own with riskcert report."
        )
    if check_page(page.decode(errors="replace"), found.certificate):
        found.checked.append(f"The certificate matches the digest of it in {REPORT_FILE}.")
    else:
        found.skipped.append(
            f"{REPORT_FILE} holds no digest of the certificate, so only its first bounds, "
            "its delta, its table and its notes were compared."
        )


def _is_page_of(certificate: Certificate, page: bytes) -> bool:
    return page == render(certificate, **cover_of(page)).encode()


def _replay(
    run: Run,
    sources: Sources,
    trust: bool | Collection[str],
    encoder: files.EncoderName | None,
    contents: Contents | None,
    retrain: bool,
    found: Verification,
) -> None:
    # These need pandas, which checking a certificate alone does not.
    from riskcert.runs.loading import other_learner_version, read_model
    from riskcert.runs.replay import check_table_again, replay_table
    from riskcert.runs.results import refuse_table

    certificate, record, done = run.certificate, run.certificate.record, found.checked
    refuse_table(certificate)
    if sources.unlabelled is not None and record.data and not record.unlabelled:
        raise ValueError("This run had no unlabelled table, so leave out --unlabelled.")
    if parts := record.parts:
        done.append(f"Each file ({len(parts):,} in all) matches its hash.")
    elif sources.further:
        raise ValueError("This run was made from one table, so give --data just that one.")
    elif record.data:
        done.append("The table matches its hash.")
    if (file := record.model_file) and file.run_as:
        from riskcert.runs.own_model.replay import replay_with_model

        lacking = replay_with_model(certificate, file, sources, contents, trust)
        done.append(f"Running {file.name} on the table again gives the same evidence.")
    elif run.model_file is None:
        lacking = replay_table(certificate, sources)
        done.append("Counting again on the table gives the same evidence.")
    else:
        model, rows = read_model(run, trust, sources, encoder)
        lacking = check_table_again(certificate, model, rows)
        if record.rows.kept is not None:
            done.append("The kept rows rebuild the model.")
        done.append("Scoring the model on the recorded rows gives the same evidence.")
        if (recorded := other_learner_version(run)) is not None:
            done.append(f"The model gives the predictions recorded under scikit-learn {recorded}.")
        if retrain:
            from riskcert.runs.retraining import check_by_retraining

            done.append(check_by_retraining(certificate, model, rows, sources))
    found.warnings.extend(f"A replay adds: {text}" for text in lacking)
