"""A certificate's rows: their flow, classes, levels and blanks, and the confusion table."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from riskcert.certificate import Certificate
from riskcert.certificate.records import Confusion, RowCounts
from riskcert.report.text.headline import featured_model
from riskcert.report.text.masking import WITHHELD
from riskcert.report.text.numbers import counted, percent
from riskcert.report.text.phrases import joined
from riskcert.report.withholding import Withholding

_MOST_COLUMNS = 12
_MOST_BLANKS = 60
_MOST_TABLES = 4


class Stage(NamedTuple):
    """A line of the flow. Its ``kind`` is "total", "out" for rows left out, or "part"."""

    kind: str
    label: str
    rows: str


class Table(NamedTuple):
    """Each line starts with its name."""

    title: str
    heads: Sequence[str]
    lines: Sequence[Sequence[str]]
    caption: str = ""


def flow(certificate: Certificate) -> list[Stage]:
    """From the table to the rows that the claims rest on."""
    record, hide = certificate.record, Withholding(certificate)
    if record.sample is None or not record.tables_its_counts:
        return []
    left_out, noun = _left_out(certificate), "Items" if record.request.item else "Rows"
    is_hidden = hide.any_small(record.sample.rows, *left_out.values())
    stages = []
    if record.data:
        stages.append(
            Stage("total", f"Rows in {record.data.name}", _count(record.data.rows, is_hidden))
        )
    stages += [Stage("out", why, _count(count, is_hidden)) for why, count in left_out.items()]
    label = f"{noun} analysed" + ", none left out" * (record.data is not None and not left_out)
    stages.append(
        Stage("total", label, _count(record.sample.rows, hide.any_small(record.sample.rows)))
    )
    parts = _parts(certificate)
    is_hidden = hide.any_small(*parts.values(), *(record.sample.rows - n for n in parts.values()))
    return stages + [Stage("part", role, _count(n, is_hidden)) for role, n in parts.items()]


def _left_out(certificate: Certificate) -> dict[str, int]:
    record = certificate.record
    counts, conditions = record.counts or RowCounts(), record.request.where
    unlabelled = counts.unlabelled or len(record.skipped)
    found = {
        f"Left out by --where {', '.join(conditions)}": counts.unselected,
        "Left out for want of a label": unlabelled,
    }
    if record.data and record.sample and not record.counts and not record.request.item:
        rest = record.data.rows - record.sample.rows - unlabelled
        found["Left out, as the notes above say"] = rest
    return {why: count for why, count in found.items() if count > 0}


def _parts(certificate: Certificate) -> dict[str, int]:
    record = certificate.record
    found = {
        "Set apart for training": len(record.rows.training or ()),
        "Left out: later rows of training groups": record.period.left_out if record.period else 0,
        "Certifying": len(record.rows.certifying or ()),
        "Kept to rebuild the model": len(record.rows.kept or ()),
        "Groups that they form": record.groups or 0,
    }
    if judge := record.judge:
        noun = "Groups" if record.groups else "Rows"
        found[f"{noun} with a true label"] = judge.labelled
        found[f"{noun} with only the judge's verdict"] = judge.judged
    return {role: count for role, count in found.items() if count}


def count_tables(certificate: Certificate) -> list[Table]:
    if (counts := certificate.record.counts) is None:
        return []
    hide, tables = Withholding(certificate), []
    if counts.classes:
        classes = dict.fromkeys(counts.classes) if hide.hides_totals else counts.classes
        tables.append(_shares("Classes of the outcome", "Class", classes, counts.classes))
    for column, levels in list(counts.levels.items())[:_MOST_COLUMNS]:
        tables.append(_shares(f"Levels of {column}", "Level", hide.parts(levels), levels))
    return tables + list(_blanks(certificate, counts, hide))


def _shares(
    title: str, head: str, shown: Mapping[str, int | None], whole: Mapping[str, int]
) -> Table:
    total = sum(whole.values()) or 1
    lines = [_line(name, count, total) for name, count in shown.items()]
    return Table(title, [head, "Rows", "Share"], lines)


def _line(name: str, count: int | None, total: int) -> list[str]:
    return [name, WITHHELD, ""] if count is None else [name, f"{count:,}", percent(count / total)]


def _blanks(certificate: Certificate, counts: RowCounts, hide: Withholding) -> Iterator[Table]:
    # Beside a judge, the true value is blank on purpose, and the flow says how often.
    if (sample := certificate.record.sample) is None or certificate.record.judge:
        return
    lines = []
    for column, count in sorted(counts.blanks.items(), key=lambda each: each[0]):
        # Blanks are also a level of a slice column, and an answer in the confusion table.
        is_linked = None in hide.parts(counts.levels.get(column, {})).values()
        is_linked |= hide.hides_totals and column in certificate.models
        is_hidden = is_linked or hide.any_small(count, sample.rows - count)
        lines.append(_line(column, None if is_hidden else count, sample.rows or 1))
    caption = f"No {'other ' * bool(lines)}column that was used has a blank in the analysed rows."
    if more := max(len(lines) - _MOST_BLANKS, 0):
        caption = f"The certificate lists {counted(more, 'more column')}."
    if counts.unread_columns:
        caption += f" The last {counted(counts.unread_columns, 'column')} went uncounted."
    yield Table("Blanks by column", ["Column", "Blank", "Share"], lines[:_MOST_BLANKS], caption)


def confusion_tables(certificate: Certificate) -> list[Table]:
    """The featured model's table first."""
    counts, first = certificate.record.counts, featured_model(certificate)
    tables = sorted(counts.confusion if counts else (), key=lambda table: table.model != first)
    if tables and Withholding(certificate).hides_totals:
        return [Table("Confusion table", [], [], "It is withheld, as it would give a small count.")]
    return [_confusion(certificate, table) for table in tables[:_MOST_TABLES]]


def _confusion(certificate: Certificate, table: Confusion) -> Table:
    record = certificate.record
    names = _class_names(certificate, table)
    answers = [names.get(answer, "Other or blank") for answer in table.answers]
    columns = [sum(column) for column in zip(*table.counts.values(), strict=True)]
    lines = [
        [names.get(label, label), *(f"{count:,}" for count in [*line, sum(line)])]
        for label, line in [*table.counts.items(), ("Total", columns)]
    ]
    rows = "certifying" if record.rows.certifying else "labelled"
    caveats = ["these rows also set the cut-off"] * bool(record.operating_point)
    caveats += ["rows count here, where the claims count groups"] * bool(record.groups)
    caption = f"Observed on the {rows} rows: a line for each true class, a column for each answer."
    caption += f" Note that {joined(caveats)}." * bool(caveats)
    title = "Confusion table" + f" of {table.model!r}" * (table.model is not None)
    return Table(title, ["True \\ predicted", *answers, "Total"], lines, caption)


def _class_names(certificate: Certificate, table: Confusion) -> dict[str | None, str]:
    """A cut-off knows only the positive label. With two classes, the rest has a name too."""
    classes = certificate.record.counts.classes if certificate.record.counts else {}
    unnamed = [label for label in classes if label not in table.counts]
    is_named = len(classes) == 2 and len(unnamed) == 1
    return {own: unnamed[0] if is_named and own not in classes else own for own in table.counts}


def _count(count: int, is_hidden: bool) -> str:
    return WITHHELD if is_hidden else f"{count:,}"
