"""What a report says of an audit's rows. It is read off the sums, with no further pass."""

from collections.abc import Iterator, Mapping

from riskcert.auditing import confusion
from riskcert.auditing.batch.counts import Counts
from riskcert.auditing.batch.question import Question
from riskcert.auditing.batch.slices import MISSING_LEVEL, MOST_GAP_LEVELS
from riskcert.auditing.matching import key_reader
from riskcert.certificate.records import Confusion, RowCounts
from riskcert.tabular.values import short_names

_MOST_COLUMNS = 60


def row_counts(counts: Counts, question: Question, skipped: int, positive: str | None) -> RowCounts:
    seen = counts.spellings
    sizes = seen.class_sizes(question.exact)
    names = {}
    if sizes and confusion.are_classes(len(sizes), counts.rows):
        names = {k: name for k, name in seen.classes(question.exact).items() if k in sizes}
    levels = dict(_levels(counts, question))
    blanks = seen.blanks() | {name: each.get(MISSING_LEVEL, 0) for name, each in levels.items()}
    return RowCounts(
        unlabelled=skipped,
        classes=dict(sorted((name, sizes[k]) for k, name in names.items())),
        levels={name: each for name, each in levels.items() if len(each) <= MOST_GAP_LEVELS},
        blanks={name: count for name, count in blanks.items() if count},
        unread_columns=max(len(counts.partitions.columns) - _MOST_COLUMNS, 0),
        confusion=list(_tables(counts, question, names, positive)),
    )


def _tables(
    counts: Counts, question: Question, names: Mapping[str, str], positive: str | None
) -> Iterator[Confusion]:
    for model, pairs in counts.spellings.pairs.items():
        if question.given == "predictions":
            yield from confusion.tabled(model, pairs, names, key_reader(question.exact))
        elif pairs and positive is not None:
            cells = [[pairs.get((true, said), 0) for said in "10"] for true in "10"]
            yield confusion.two_by_two(model, positive, cells)


def _levels(counts: Counts, question: Question) -> Iterator[tuple[str, dict[str, int]]]:
    """The rows at each level of each slice column."""
    for position, name in enumerate(counts.partitions.columns[:_MOST_COLUMNS]):
        if counts.sliced is None:
            table, key = counts.totals.by(position), position
        else:
            table, key = counts.sliced.at("partition", position), 0
        level, rows = table.keys[key], table.sums["n"][0]
        sizes = dict(zip(level.levels[level.codes].tolist(), rows.tolist(), strict=True))
        order = counts.partitions.ordered(name, list(sizes), question.accept)
        yield name, dict(zip(short_names(order), map(sizes.__getitem__, order), strict=True))
