"""Users' text, made safe to show."""


def printable(text: str) -> str:
    """Spell out control characters, which could rewrite a screen or reverse a sentence."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
