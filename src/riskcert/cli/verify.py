"""``riskcert verify``"""

from pathlib import Path

from riskcert.certificate import CertificateError, FormatError
from riskcert.cli import options
from riskcert.cli.output import print_json
from riskcert.cli.terminal import complain, say_sentences
from riskcert.report.text.context import marked
from riskcert.report.text.headline import Headline, headline
from riskcert.runs import Verification, verify_run
from riskcert.runs.sources import Sources


def verify(
    run: Path,
    /,
    *,
    data: options.Data = None,
    unlabelled: options.Unlabelled = None,
    target: str | None = None,
    group: str | None = None,
    trust: options.Trust = False,
    json: options.Json = False,
) -> int:
    """Check a certificate. Without --data, no model is loaded.

    Example: riskcert verify run --data patients.csv

    Parameters
    ----------
    run
        A run folder or a certificate file.
    target
        The table's label column, for a run that was saved from Python.
    group
        The table's group column, for a run that was saved from Python.
    """
    sources = None if data is None else Sources(data, unlabelled, target, group)
    try:
        result = verify_run(run, sources, trust=trust)
    except FormatError:
        raise
    except CertificateError as error:
        if json:
            print_json({"verified": False, "reason": str(error)})
        complain(f"Not verified. {error}")
        return 1
    said = headline(result.certificate)
    if json:
        lists = ("warnings", "accepted", "notes", "checked", "skipped", "uncheckable")
        document = {"verified": True, "statement": said.sentence, "alarm": said.alarm}
        document |= {"upper": result.certificate.upper, "delta": result.certificate.delta}
        print_json(document | {name: getattr(result, name) for name in lists})
    else:
        say_sentences(_sentences(result, said))
    return 0


def _sentences(result: Verification, said: Headline) -> list[str]:
    lines = [
        f"Verified. {said.sentence}",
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
