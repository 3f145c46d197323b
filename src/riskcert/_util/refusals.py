"""Telling a refusal of the input from a fault of ours."""

import dis


def is_refusal(error: ValueError) -> bool:
    """Whether somebody raised this on purpose, to say what is wrong with the input.

    Not so a library's own kind, such as LinAlgError or UnicodeError, nor what an operation in our
    code throws, such as adding arrays of different shapes. A user's estimator may refuse rows.
    """
    if type(error) is not ValueError:
        return type(error).__module__.startswith("riskcert.")
    last = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    if last is None or not last.tb_frame.f_globals.get("__name__", "").startswith("riskcert."):
        return True
    return dis.opname[last.tb_frame.f_code.co_code[last.tb_lasti]] == "RAISE_VARARGS"
