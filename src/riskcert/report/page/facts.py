"""What a page says of the data: the tables, their columns, and what the rows were used for."""

from collections.abc import Sequence

from msgspec.structs import asdict

from riskcert.certificate import Certificate
from riskcert.certificate.metrics import CLASS_COLUMN
from riskcert.certificate.records import DecisionRecord, SampleRecord
from riskcert.report.text.model_file import model_file_facts
from riskcert.report.text.numbers import counted
from riskcert.report.text.phrases import first_few
from riskcert.report.withholding import Withholding
from riskcert.tabular.files.source import Source

_MOST_FILES = 100
_LOGS = {"inspect": "Inspect log", "lm-eval": "Harness log"}
_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
_FORMATS = {"csv": "Text", "jsonl": "JSON Lines", "workbook": "Workbook", "parquet": "Parquet"}
_ROLES = {"training": "set apart for training", "certifying": "certifying", "kept": "kept"}
_PILOT = _ROLES | {"training": "pilot"}
_TABLES = {"data": "Table", "unlabelled": "Unlabelled table"}


def column_roles(certificate: Certificate) -> list[tuple[str, str]]:
    """Which columns held the outcome, the answers and the groups."""
    record, request = certificate.record, certificate.record.request
    models = first_few([model for model in certificate.models if model is not None])
    is_scored = record.scores and not request.predictions
    families = [family.slicing for family in certificate.families if family.slicing]
    sliced = [*(record.counts.levels if record.counts else ())]
    sliced += [name for each in families for name in each.columns if name != CLASS_COLUMN]
    roles = {
        "Outcome": request.target or request.truth,
        "Positive label": None if record.positive_label is None else repr(record.positive_label),
        "Models": not is_scored and models,
        "Scores": request.score or (models if is_scored else first_few(list(request.scores))),
        "Judge": request.judge,
        "Grouped by": request.group,
        "Sliced by": first_few(list(dict.fromkeys(sliced))),
        "Ordered in time by": request.time,
    }
    return [(role, text) for role, text in roles.items() if text]


def data_facts(certificate: Certificate) -> list[tuple[str, str]]:
    """Which tables were read, how, and what their rows were used for."""
    record, request = certificate.record, certificate.record.request
    is_counted = not Withholding(certificate).is_on
    tables = record.tables.items()
    facts = [fact for key, table in tables for fact in _table_facts(key, table, is_counted)]
    if record.parts:
        facts = _part_facts(record.parts)
    facts.append(("Dropped", ", ".join(request.drop)))
    if sample := record.sample:
        more = sample.width - len(sample.columns)
        facts.append(
            ("Columns given", ", ".join(sample.columns) + f" and {more:,} more" * (more > 0))
        )
        if is_counted:
            facts.append(_rows_used(certificate, sample))
    facts.append(("Loss", (record.model and record.model.loss) or ""))
    facts += model_file_facts(certificate)
    if encoder := record.encoder:
        facts.append(("Encoder", " at ".join(filter(None, [encoder.name, encoder.revision]))))
        facts += [(f"SHA-256 of its {name}", digest) for name, digest in encoder.files.items()]
    facts.append(("Seed", "" if request.seed is None else str(request.seed)))
    facts.append(("Software", ", ".join(map(" ".join, record.software.items()))))
    return [(title, text) for title, text in facts if text]


def _rows_used(certificate: Certificate, sample: SampleRecord) -> tuple[str, str]:
    noun = certificate.record.noun
    titles = _PILOT if isinstance(certificate.record, DecisionRecord) else _ROLES
    used = counted(sample.rows, noun)
    used += f" in {counted(sample.groups, 'group')}" if sample.groups else ""
    parts = asdict(certificate.record.rows).items()
    roles = ", ".join(f"{len(rows):,} {titles[role]}" for role, rows in parts if rows)
    return f"{noun.title()}s used", f"{used}: {roles}" if roles else used


def _part_facts(parts: Sequence[Source]) -> list[tuple[str, str]]:
    facts = [
        (_LOGS.get(part.format, "Table"), f"{part.name}, SHA-256 {part.sha256}")
        for part in parts[:_MOST_FILES]
    ]
    more = len(parts) - len(facts)
    return facts + [("And", f"{counted(more, 'file')} that the certificate lists")] * bool(more)


def _table_facts(key: str, source: Source, is_counted: bool) -> list[tuple[str, str]]:
    rows = f"{counted(source.rows, 'row')}, " * is_counted
    size = f"{source.name}, {rows}{counted(source.columns, 'column')}"
    reading = [
        _FORMATS.get(source.format, "A table"),
        source.sheet and f"sheet {source.sheet!r}",
        source.encoding and source.encoding.upper(),
        source.sep and f"separated by {_SEPARATORS.get(source.sep, repr(source.sep))}",
        "decimal comma" if source.decimal == "," else None,
        "quotes read as text" if source.quote == "none" else None,
        f"names on line {source.header_line}" if source.header_line else None,
    ]
    read_as = ", ".join(filter(None, reading))
    return [(_TABLES[key], size), ("Read as", read_as), ("SHA-256", source.sha256)]
