"""The ``riskcert`` command: finds the subcommand and turns failures into exit statuses."""

import os
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

from riskcert._version import __version__
from riskcert.cli.terminal import complain, progress_display

BAD_INPUT = 2
INTERRUPTED = 130
PIPE_CLOSED = 141

COMMANDS = {
    "demo": "Certify a model on a bundled table.",
    "certify": "Train a model on a table, and bound its error.",
    "predict": "Label new rows with a certified model.",
    "audit": "Bound the errors of given predictions, per model, class and slice.",
    "threshold": "Find the cut-off that guarantees a sensitivity or specificity.",
    "monitor": "Bound a deployed model's error as labels arrive.",
    "verify": "Check a certificate.",
    "report": "Write a certificate as a web page or a model-card paragraph.",
    "plan": "Say how many test rows a guarantee needs.",
    "bound": "Evaluate a named bound.",
    "analyze": "Compute the dimensions of a hypothesis class.",
    "play": "Play the online learning game on a hypothesis class.",
}


def _application(asked: Sequence[str]) -> App:
    app = App(
        name="riskcert",
        help="Proven, checkable bounds on how wrong a classifier can be on new data.",
        version=__version__,
        help_format="plaintext",
        default_parameter=Parameter(negative=(), show_default=_shown_default),
        result_action="return_int_as_exit_code_else_zero",
        suppress_keyboard_interrupt=False,
    )
    for place, (name, summary) in enumerate(COMMANDS.items()):
        # The summary spares the list of commands from importing them; a docstring says more.
        text = None if name in asked else summary
        app.command(f"riskcert.cli.{name}:{name}", name=name, help=text, sort_key=place)
    return app


def _shown_default(value: object) -> str | None:
    return None if value is None or value is False else str(value)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command. The status is 0 for done, 1 for "no", and 2 for bad input or usage."""
    words = sys.argv[1:] if arguments is None else list(arguments)
    try:
        with progress_display():
            status = _application(words[:1])(words, print_error=False, exit_on_error=False)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has left, as `head` does; stop Python from flushing to it again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except KeyboardInterrupt:
        complain("Interrupted.")
        return INTERRUPTED
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}." if error.filename else str(error))
        return BAD_INPUT
    except (CycloptsError, ValueError) as error:
        complain(str(error))
        return BAD_INPUT
    return status


def run() -> None:
    sys.exit(main())
