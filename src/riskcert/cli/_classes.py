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
        help="A table with a row for each hypothesis and a column for each point, a graph's edge "
        "list, or a named class: thresholds:N, intervals:N, rectangles:SIDE, half-planes:SIDE, "
        "singletons:N, conjunctions:VARIABLES[:LENGTH], parities:VARIABLES, real-thresholds, "
        "finite-sets:SIZE, affine-subspaces:FEATURES... An unknown name lists them all.",
    ),
]
Edges = Annotated[
    bool,
    Parameter(
        help="The file is an edge list, and the class is its graph's closed neighbourhoods. Needed "
        "only where that is not plain, as with weights or on standard input."
    ),
]


def open_class(text: str, reading: Reading, edges: bool) -> "FiniteClass | InfiniteClass":
    """Read the file of this name if there is one, or else build the named class."""
    from riskcert.classes import FiniteClass, families

    if edges or text == "-" or Path(text).exists():
        from riskcert.classes.hypotheses.edge_lists import looks_like_edges

        if edges or looks_like_edges(text, reading):
            return FiniteClass.from_graph(text, options=reading)
        try:
            return FiniteClass.from_file(text, reading)
        except ValueError as error:
            raise ValueError(f"{error} If this is a graph's edge list, pass --edges.") from None
    if families.known_name(text.split(":")[0]):
        return families.family(text)
    raise ValueError(
        f"{text!r} is neither a file nor a named class. Those are {families.all_usages()}."
    )
