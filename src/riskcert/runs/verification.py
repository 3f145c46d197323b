"""Everything that can be checked about a run, and a list of what cannot."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from riskcert.certificate import Certificate, CertificateError
from riskcert.certificate.assumptions import acceptances, assumptions, warnings
from riskcert.report.html import render
from riskcert.report.page.digest import check_page, cover_of
from riskcert.runs.folder import MODEL_FILES, REPORT_FILE, RESULT_METHODS, Run
from riskcert.runs.own_model.checking import check_model_file, replay_with_model
from riskcert.runs.own_model.contents import Contents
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
    checked = [
        f"Each claim ({len(certificate.claims):,} in all) follows from its evidence.",
        f"The shares of delta add up to at most {certificate.delta}.",
        f"The theorems and the shares are ones that the method {certificate.method!r} may use.",
    ]
    skipped: list[str] = []
    lacking: list[str] = []
    page = (run.folder / REPORT_FILE).read_bytes() if run.folder and run.has(REPORT_FILE) else None
    for name in (*MODEL_FILES, REPORT_FILE):
        if run.has(name):
            checked.append(_check_file(run, name, page))
        elif name in run.hashes:
            skipped.append(f"{name} is not here, so it was not compared with its hash.")
    matched, unmatched = _check_encoder(certificate, encoder, is_replayed=data is not None)
    checked, skipped = checked + matched, skipped + unmatched
    matched, unmatched, contents = check_model_file(certificate, model_file)
    checked, skipped = checked + matched, skipped + unmatched
    if data is None and (arguments := RESULT_METHODS.get(certificate.method)):
        skipped.append(f"The evidence was not recounted; in Python, call replay({arguments}).")
    elif data is None:
        skipped.append("The evidence was not recounted; give the table with --data.")
    else:
        with _blaming_the_encoder():
            replayed, lacking = _replay(run, Sources.of(data), trust, encoder, contents, retrain)
        checked += replayed
        if page is not None and not _is_page_of(certificate, page):
            skipped.append(
                f"{REPORT_FILE} differs from the page that this installation makes of the "
                "certificate. Do not rely on it: write your own with riskcert report."
            )
    # After the replay, which can say what was changed.
    if page is not None:
        if check_page(page.decode(errors="replace"), certificate):
            checked.append(f"The certificate matches the digest of it in {REPORT_FILE}.")
        else:
            skipped.append(
                f"{REPORT_FILE} holds no digest of the certificate, so only its first bounds, "
                "its delta, its table and its notes were compared."
            )
    elif data is None:
        skipped.append("With no page and no table to compare with, a deleted warning is not seen.")
    return Verification(
        certificate,
        checked,
        skipped,
        uncheckable=assumptions(certificate),
        warnings=[*warnings(certificate), *(f"A replay adds: {text}" for text in lacking)],
        accepted=acceptances(certificate),
        notes=list(certificate.record.notes),
    )


def _check_can_retrain(run: Run, data: Given | None) -> None:
    if run.model_file is None or run.certificate.method in RESULT_METHODS:
        raise ValueError("--retrain is for a run that holds a model from certify; leave it out.")
    if data is None or os.fspath(Sources.of(data).data) == "-":
        raise ValueError("--retrain needs the table as a file. Give it with --data.")


def _check_encoder(
    certificate: Certificate, encoder: files.EncoderName | None, is_replayed: bool
) -> tuple[list[str], list[str]]:
    """What is checked, and what is not. A replay compares the files as it loads them."""
    with _blaming_the_encoder():
        files.refuse_needless(recorded := certificate.record.encoder, encoder)
        if not recorded:
            return [], []
        if encoder is not None:
            files.read_recorded(recorded, encoder, download=True)
        elif not is_replayed:
            return [], ["The encoder was not compared with its hashes; give it with --encoder."]
    return [f"The files of the encoder {recorded.name!r} match their hashes."], []


@contextmanager
def _blaming_the_encoder() -> Iterator[None]:
    try:
        yield
    except files.OtherEncoderError as error:
        raise CertificateError(str(error)) from None


def _is_page_of(certificate: Certificate, page: bytes) -> bool:
    return page == render(certificate, **cover_of(page)).encode()


def _check_file(run: Run, name: str, page: bytes | None) -> str:
    try:
        run.read(name)
    except CertificateError:
        if name != REPORT_FILE or page is None or not _is_page_of(run.certificate, page):
            raise
        own = ", with a cover (title, author and so on) that the certificate does not hold"
        return f"{name} is the page that this certificate gives{own * bool(cover_of(page))}."
    return f"{name} matches its hash."


def _replay(
    run: Run,
    sources: Sources,
    trust: bool | Collection[str],
    encoder: files.EncoderName | None,
    contents: Contents | None,
    retrain: bool,
) -> tuple[list[str], list[str]]:
    """What was checked, and the warnings that the certificate lacks."""
    # These need pandas, which checking a certificate alone does not.
    from riskcert.runs.loading import other_learner_version, read_model
    from riskcert.runs.replay import check_table_again, replay_table
    from riskcert.runs.results import refuse_table

    refuse_table(run.certificate)
    done = ["The table matches its hash."] if run.certificate.record.data else []
    if parts := getattr(run.certificate.record, "parts", ()):
        done = [f"Each file ({len(parts):,} in all) matches its hash."]
    elif sources.further:
        raise ValueError("This run was made from one table, so give --data just that one.")
    if (file := run.certificate.record.model_file) and file.run_as:
        lacking = replay_with_model(run.certificate, sources, contents, trust)
        return [*done, f"Running {file.name} on the table again gives the same evidence."], lacking
    if run.model_file is None:
        lacking = replay_table(run.certificate, sources)
        return [*done, "Counting again on the table gives the same evidence."], lacking
    model, rows = read_model(run, trust, sources, encoder)
    lacking = check_table_again(run.certificate, model, rows)
    if run.certificate.record.rows.kept is not None:
        done.append("The kept rows rebuild the model.")
    done.append("Scoring the model on the recorded rows gives the same evidence.")
    if (recorded := other_learner_version(run)) is not None:
        done.append(f"The model gives the predictions recorded under scikit-learn {recorded}.")
    if retrain:
        from riskcert.runs.retraining import check_by_retraining

        done.append(check_by_retraining(run.certificate, model, rows, sources))
    return done, lacking
