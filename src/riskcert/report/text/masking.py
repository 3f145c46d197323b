"""Text that a run stored, such as a note, without the counts that it may quote."""

import re

WITHHELD = "withheld"
# A quoted name, which stays; or a number that is no part of a word or a date.
_FIGURE = re.compile(
    r"""(?<!\w)('.*?'|".*?")(?!\w)|(?<![\w.:/-])\d+(?:,\d{3})*(?:\.\d+)?%?(?![\w/]|[.:-]\d)"""
)


def quoted(stored: str, with_counts: bool) -> str:
    """A certificate does not say which numbers in its text are counts, so all of them go."""
    return stored if with_counts else _FIGURE.sub(lambda found: found[1] or f"[{WITHHELD}]", stored)
