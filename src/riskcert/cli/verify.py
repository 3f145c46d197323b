"""``riskcert verify``"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from riskcert.cli import options
from riskcert.cli.headings import MODEL, REPLAY
from riskcert.cli.terminal import complain, print_json, say_sentences

if TYPE_CHECKING:
    from riskcert.report.text.headline import Headline
    from riskcert.runs import Verification


def verify(
    run: Path | None = None,
    /,
    *,
    data: Annotated[list[str] | None, Parameter(consume_multiple=True), REPLAY] = None,
    unlabelled: Annotated[options.Unlabelled, REPLAY] = None,
    target: Annotated[str | None, REPLAY] = None,
    group: Annotated[str | None, REPLAY] = None,
    encoder: Annotated[options.Encoder, MODEL] = None,
    model_file: Annotated[Path | None, MODEL] = None,
    retrain: Annotated[bool, REPLAY] = False,
    trust: Annotated[options.Trust, MODEL] = False,
    json: options.Json = False,
) -> int:
    """Check a certificate. Without --data, no model is loaded.

    Example: riskcert verify run --data patients.csv

    Parameters
    ----------
    run
        A run folder or a certificate file.
    data
        The table that the run was made from, to replay it on; or an audit's files or folder.
    target
        The table's label column, for a run that was saved from Python.
    group
        The table's group column, for a run that was saved from Python.
    model_file
        The model file that an audit names, to compare with its hash and, with --data, to run again.
    retrain
        With --data: train the model again and compare, to see whether it saw its certifying rows.
    """
    from riskcert.certificate import CertificateError, FormatError, UndecidedError
    from riskcert.report.text.headline import headline
    from riskcert.runs import verify_run
    from riskcert.runs.sources import Sources

    # In "verify --data TABLE RUN", the option has taken the run too.
    if run is None and data and data[1:]:
        run = Path(data.pop())
    if run is None:
        raise ValueError("Name the run folder or the certificate file to verify.")
    options.check_needs_data(data, unlabelled=unlabelled, target=target, group=group)
    sources = Sources(data[0], unlabelled, target, group, data[1:]) if data else None
    try:
        result = verify_run(
            run, sources, trust=trust, encoder=encoder, model_file=model_file, retrain=retrain
        )
    except FormatError:
        raise
    except CertificateError as error:
        undecided = {"undecided": True} if isinstance(error, UndecidedError) else {}
        if json:
            print_json({"verified": False, "reason": str(error)} | undecided)
        complain(f"{'Undecided' if undecided else 'Not verified'}. {error}")
        return 1
    said = headline(result.certificate)
    if json:
        lists = ("warnings", "accepted", "notes", "checked", "skipped", "uncheckable")
        document = {"verified": True, "statement": said.sentence, "alarm": said.alarm}
        document |= {"verdicts": said.verdicts}
        document |= {"upper": result.certificate.upper, "delta": result.certificate.delta}
        print_json(document | {name: getattr(result, name) for name in lists})
    else:
        say_sentences(_sentences(result, said))
    return 0


def _sentences(result: "Verification", said: "Headline") -> list[str]:
    from riskcert.report.text.context import marked

    lines = [
        f"Verified. {said.sentence}",
        *said.verdicts,
        *filter(None, [said.alarm]),
        *map(str, marked(result.warnings, result.accepted)),
        *(f"Note: {note}" for note in result.notes),
    ]
    for heading, sentences in (
        ("Checked:", result.checked),
        ("Not checked:", result.skipped),
        ("Nobody can check these from files:", result.uncheckable),
    ):
        if sentences:
            lines += ["", heading, *(f"  {sentence}" for sentence in sentences)]
    return lines
