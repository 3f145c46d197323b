"""The ways in which a certificate is turned down."""


class CertificateError(ValueError):
    """A certificate does not follow from its evidence, or does not match its files."""


class FormatError(CertificateError):
    """A certificate cannot be judged: it is malformed, newer, or cites an unknown theorem."""


class UndecidedError(CertificateError):
    """A check did not give the recorded result, and another machine or version may be the cause."""
