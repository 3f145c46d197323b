"""Marchand and Shawe-Taylor's greedy set cover, which builds one conjunction."""

from collections.abc import Iterator

from riskcert.compression.rules.finder import Finder
from riskcert.compression.rules.model import Condition
from riskcert.compression.rules.rowsets import RowSet
from riskcert.compression.rules.table import Table


def grow_conjunction(
    table: Table, finder: Finder, bad: RowSet, good: RowSet, penalty: float
) -> Iterator[Condition]:
    """Yield the most useful condition for the rows that are left, while one is of use.

    A condition's utility is the ``bad`` rows that it removes, less ``penalty`` times the ``good``.
    """
    while found := finder.search(bad, good, penalty):
        yield found[0]
        holds = table.rows(found[0])
        bad, good = bad & holds, good & holds
