"""The ``riskcert`` command: finds the subcommand and runs it."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from riskcert._version import __version__
from riskcert.cli.failures import report_failure
from riskcert.cli.terminal import escape_what_cannot_be_encoded, progress_display

if TYPE_CHECKING:
    from cyclopts import App

# Each function is imported only if it is asked for, so the list of commands needs a summary of it.
COMMANDS = {
    "riskcert.cli.demo:demo": "Certify a model on a bundled table.",
    "riskcert.cli.certify:certify": "Train a model on a table, and bound its error.",
    "riskcert.cli.predict:predict": "Label new rows with a certified model.",
    "riskcert.cli.audit:audit": "Bound the errors of given predictions, by model, class and slice.",
    "riskcert.cli.threshold:threshold": "Find a cut-off that ensures a sensitivity or specificity.",
    "riskcert.cli.monitor:monitor": "Bound a deployed model's error as labels arrive.",
    "riskcert.cli.verify:verify": "Check a certificate.",
    "riskcert.cli.report:report": "Write a certificate as a web page or a model-card paragraph.",
    "riskcert.cli.plan:plan": "Say how many test rows a guarantee needs.",
    "riskcert.cli.bound:bound": "Evaluate a named bound.",
    "riskcert.cli.analyze:analyze": "Compute the dimensions of a hypothesis class.",
    "riskcert.cli.play:play": "Play the online learning game on a hypothesis class.",
}


def _application(asked: Sequence[str]) -> "App":
    from cyclopts import App, Parameter

    app = App(
        name="riskcert",
        help="Proven, checkable bounds on how wrong a model can be on new data.",
        version=__version__,
        help_format="plaintext",
        default_parameter=Parameter(negative=(), show_default=_shown_default),
        result_action="return_int_as_exit_code_else_zero",
        suppress_keyboard_interrupt=False,
    )
    for place, (path, summary) in enumerate(COMMANDS.items()):
        name = path.partition(":")[2]
        # The docstring of the command that is asked for says more.
        app.command(path, name=name, help=None if name in asked else summary, sort_key=place)
    return app


def _shown_default(value: object) -> str | None:
    return None if value is None or value is False else str(value)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command. The status is 0 for done, 1 for "no", 2 for bad input, 3 for our fault."""
    try:
        escape_what_cannot_be_encoded(sys.stdout, sys.stderr)
        return _dispatch(sys.argv[1:] if arguments is None else list(arguments))
    except SystemExit:
        raise
    except BaseException as error:
        return report_failure(error)


def _dispatch(words: list[str]) -> int:
    # Imported here, so that a broken install is reported like any other fault.
    from cyclopts import CycloptsError

    from riskcert._util.reserving import reservations

    try:
        with reservations(own=True), progress_display():
            status: int = _application(words[:1])(words, print_error=False, exit_on_error=False)
    except CycloptsError as error:
        raise ValueError(str(error)) from error
    sys.stdout.flush()
    return status


def run() -> None:
    escape_what_cannot_be_encoded(sys.stdin)
    sys.exit(main())
