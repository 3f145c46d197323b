"""Whose fault a failure is, what to say of it, and the exit status. That is never 1, the "no"."""

import os
import platform
import sys
import traceback
from contextlib import suppress

from riskcert._util.refusals import is_refusal
from riskcert._version import __version__
from riskcert.cli.terminal import complain, say

BAD_INPUT = 2
OUR_FAULT = 3
INTERRUPTED = 130
PIPE_CLOSED = 141


def report_failure(error: BaseException) -> int:
    """Tell the user what went wrong, and give the exit status."""
    status, message = _explain(error)
    with suppress(OSError):
        if status == OUR_FAULT and not isinstance(error, MemoryError):
            say("".join(traceback.format_exception(error)), file=sys.stderr)
        if message:
            complain(message)
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            # Python would try again at exit, and change the status.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    return status


def _explain(error: BaseException) -> tuple[int, str]:
    versions = f"riskcert {__version__}, Python {platform.python_version()}"
    match error:
        case BrokenPipeError():
            # The reader has left, as `head` does.
            return PIPE_CLOSED, ""
        case KeyboardInterrupt():
            return INTERRUPTED, "Interrupted."
        case OSError() if error.filename:
            return BAD_INPUT, f"{error.filename}: {error.strerror}."
        case OSError():
            return BAD_INPUT, str(error)
        case ValueError() if is_refusal(error):
            return BAD_INPUT, str(error)
        case MemoryError():
            return OUR_FAULT, "Out of memory. Use fewer rows, columns or --jobs, or more memory."
        case ImportError():
            return OUR_FAULT, f"A library cannot be loaded; install riskcert again ({versions})."
    return OUR_FAULT, (
        "This is a fault in riskcert, and says nothing of your model. Please report it, with the "
        f"traceback above ({versions})."
    )
