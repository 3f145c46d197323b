"""Users' text, made safe to show."""

import shlex


def printable(text: str) -> str:
    """Spell out control characters, which could rewrite a screen or reverse a sentence."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def as_argument(text: str) -> str:
    """Quote a name as it would be typed after an option."""
    return shlex.quote(text) if text.isprintable() else repr(text)
