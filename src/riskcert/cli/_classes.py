"""The CLASS argument of ``analyze`` and ``play``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from riskcert.cli.options import Reading

if TYPE_CHECKING:
    from riskcert.classes import FiniteClass, InfiniteClass

Class = Annotated[
    str,
    Parameter(
        name="class",
        allow_leading_hyphen=True,
        help="A table with a row for each hypothesis and a column for each point, or a named "
        "class: thresholds:N, intervals:N, rectangles:SIDE, half-planes:SIDE, singletons:N, "
        "conjunctions:VARIABLES[:LENGTH], parities:VARIABLES, real-thresholds, stumps:FEATURES... "
        "An unknown name lists them all.",
    ),
]


def open_class(text: str, reading: Reading) -> "FiniteClass | InfiniteClass":
    """Read the file of this name if there is one, or else build the named class."""
    from riskcert.classes import FiniteClass, families

    if text == "-" or Path(text).exists():
        return FiniteClass.from_file(text, reading.options())
    if families.known_name(text.split(":")[0]):
        return families.family(text)
    raise ValueError(
        f"{text!r} is neither a file nor a named class. Those are {families.all_usages()}."
    )
