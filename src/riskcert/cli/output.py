"""How a command hands over its result."""

import shlex
import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from riskcert.certificate import Certificate
from riskcert.cli.gates import Gate, gates_pass
from riskcert.cli.options import NO_COVER, PRINTED, Output, Reporting
from riskcert.cli.terminal import say, say_sentences
from riskcert.report.pull_request import markdown
from riskcert.report.summary import summary
from riskcert.runs.folder import ARCHIVE_FILE


def deliver(
    certificate: Certificate,
    output: Output = PRINTED,
    reporting: Reporting = NO_COVER,
    gates: Sequence[Gate] = (),
    *,
    any_of: Sequence[Gate] = (),
    as_markdown: bool = False,
    model: Any = None,
) -> int:
    """Write the run folder if there is one, print the result, and give the exit status."""
    certificate = certificate.with_cover(**asdict(reporting))
    if output.out is not None:
        from riskcert.runs.saving import write_run

        certificate = write_run(certificate, model, output.out, force=output.force)
    if output.json:
        print(certificate.to_json(), end="")
    elif as_markdown:
        say(markdown(certificate))
    else:
        say_sentences([*summary(certificate), *_saved(certificate, output.out)])
    verdicts_to = sys.stderr if output.json or as_markdown else None
    return int(not gates_pass(certificate, gates, any_of, verdicts_to))


def _saved(certificate: Certificate, out: Path | None) -> list[str]:
    least = certificate.record.cover.min_count
    if out is None:
        note = "This summary holds every count: --min-count applies to --out and --markdown."
        return [note] * (least > 1)
    sentence = f"Saved in {out}: certificate.json and report.html hold no rows and may be shared"
    if least > 1:
        sentence = (
            f"Saved in {out}: report.html withholds counts below {least:,}, but certificate.json "
            "still holds them, as does the summary above"
        )
    if ARCHIVE_FILE in certificate.record.files:
        sentence += f"; {ARCHIVE_FILE} can hold training rows, so only you may read it"
    if (model := certificate.record.model) and model.rules:
        sentence += ", though the rules in them quote single cells"
    return ["", f"{sentence}.", f"Check it with: riskcert verify {shlex.quote(str(out))}"]
