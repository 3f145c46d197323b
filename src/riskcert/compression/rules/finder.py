"""The search for the most useful condition, over all of a table's indexes at once."""

from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache, partial

from riskcert.compression.rules.indexes import Index, PackedIndex, Proposal, Query
from riskcert.compression.rules.layout import Mapper
from riskcert.compression.rules.model import TESTS, Condition
from riskcert.compression.rules.pilot import Route
from riskcert.compression.rules.rowsets import REMEMBERED_BITS, RowSet
from riskcert.compression.rules.table import Table


class Finder:
    """Its answers do not depend on how the columns were shared among indexes and threads."""

    def __init__(
        self, table: Table, indexes: Sequence[Index], skipped: Collection[int], mapper: Mapper
    ) -> None:
        self._table, self._indexes, self._skipped, self._mapper = table, indexes, skipped, mapper
        # A search by small changes asks many questions twice.
        remembered = lru_cache(REMEMBERED_BITS // table.n)
        self.search = remembered(partial(_search, indexes, mapper, table.n))

    def for_route(self, route: Route, *, cheap: bool) -> "Finder":
        """Add the route's listed conditions; if ``cheap``, drop those that take a row."""
        indexes = [index for index in self._indexes if not (cheap and index.takes_row)]
        if listed := [one for one in route.listed if one.column not in self._skipped]:
            indexes.append(PackedIndex.of(self._table, listed, takes_row=False))
        return Finder(self._table, indexes, self._skipped, self._mapper)

    def grow(self, bad: RowSet, good: RowSet, penalty: float) -> Iterator[Condition]:
        """Marchand and Shawe-Taylor's greedy cover: the most useful condition for the rows left.

        Its utility is the ``bad`` rows that it removes, less ``penalty`` times the ``good``.
        """
        while found := self.search(bad, good, penalty):
            yield found[0]
            holds = self._table.rows(found[0])
            bad, good = bad & holds, good & holds


def _search(
    indexes: Sequence[Index], mapper: Mapper, n: int, bad: RowSet, good: RowSet, penalty: float
) -> list[Condition]:
    """The most useful condition of each test and price, best first; ties go to the cheaper."""
    if not bad:
        return []
    query = Query(bad, good, penalty, n)
    found = mapper(lambda index: list(index.search(query)), indexes)
    best: dict[tuple[str, bool], Condition] = {}
    for _, condition, takes_row in sorted((one for some in found for one in some), key=_rank):
        best.setdefault((condition.test, takes_row), condition)
    return list(best.values())


def _rank(proposal: Proposal) -> tuple[float, bool, int, Condition]:
    utility, condition, takes_row = proposal
    return -utility, takes_row, TESTS.index(condition.test), condition
