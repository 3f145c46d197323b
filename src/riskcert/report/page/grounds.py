"""What a certificate rests on: the theorems with its numbers put in, and the data."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from riskcert.certificate import THEOREMS, Certificate, Claim, Family
from riskcert.certificate.metrics import METRICS
from riskcert.certificate.theorems.base import Theorem
from riskcert.certificate.theorems.held_out import BINOMIAL
from riskcert.report.text.audit import slice_name
from riskcert.report.text.headline import claims_by_class, featured_model, main_claims
from riskcert.report.text.numbers import counted, percent_up
from riskcert.report.text.phrases import guarantee, subject

_MOST_STEPS = 8
_MOST_LISTED = 12
_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
_FORMATS = {"csv": "Text", "jsonl": "JSON Lines", "workbook": "Workbook", "parquet": "Parquet"}
_ROLES = {"training": "set apart for training", "certifying": "certifying", "kept": "kept"}
_COLUMN_ROLES = {"target": "Label column", "group": "Grouped by", "drop": "Dropped"}
_SYMBOLS = {"<=": "≤", ">=": "≥", " * ": " \N{MIDDLE DOT} "}


@dataclass(frozen=True)
class Step:
    """One use of a theorem."""

    about: str
    theorem: Theorem
    text: str


def steps(certificate: Certificate) -> list[Step]:
    """The main claims in full, and one example from each family of claims."""
    worst_class = [c for c in claims_by_class(certificate)[:1] if c in certificate.singles]
    singles = main_claims(certificate) + worst_class
    found = [_step(subject(certificate, claim), claim) for claim in singles[:_MOST_STEPS]]
    families = [family for family in certificate.families if len(family)]
    return found + [_example(certificate, family) for family in families[:_MOST_STEPS]]


def data_facts(certificate: Certificate) -> list[tuple[str, str]]:
    """Which tables were read, how, and what their rows were used for."""
    provenance = certificate.provenance
    facts: list[tuple[str, str]] = []
    for key, title in (("data", "Table"), ("unlabelled", "Unlabelled table")):
        if key in provenance:
            facts += _table_facts(title, provenance[key])
    for key, title in _COLUMN_ROLES.items():
        if named := provenance.get("request", {}).get(key):
            facts.append((title, ", ".join(named) if isinstance(named, list) else str(named)))
    if sample := provenance.get("sample"):
        if columns := sample.get("columns"):
            more = sample["width"] - len(columns)
            facts.append(("Columns given", ", ".join(columns) + f" and {more:,} more" * bool(more)))
        used = counted(sample["rows"], "row")
        used += f" in {counted(sample['groups'], 'group')}" if sample.get("groups") else ""
        rows = provenance.get("rows", {})
        roles = [f"{len(rows[role]):,} {use}" for role, use in _ROLES.items() if rows.get(role)]
        facts.append(("Rows used", ": ".join(filter(None, [used, ", ".join(roles)]))))
    if (seed := provenance.get("request", {}).get("seed")) is not None:
        facts.append(("Seed", str(seed)))
    if software := provenance.get("software"):
        facts.append(("Software", ", ".join(map(" ".join, software.items()))))
    return facts


def _step(about: str, claim: Claim) -> Step:
    theorem = THEOREMS[claim.theorem]
    if not claim.n:
        return Step(about, theorem, "There is no row to apply it to, so it claims nothing.")
    arguments = theorem.arguments(claim.evidence)
    numbers = theorem.mirrored(arguments) if _is_mirrored(claim) else arguments
    spent = claim.delta / 2 if claim.side == "both" else claim.delta
    filled = {name: _figure(value) for name, value in (numbers | {"delta": spent}).items()}
    statement = theorem.statement.format(**filled)
    for typed, symbol in _SYMBOLS.items():
        statement = statement.replace(typed, symbol)
    return Step(about, theorem, f"{statement} {_result(claim)}")


def _is_mirrored(claim: Claim) -> bool:
    """A theorem bounds a loss from above. The other side applies it to one minus the loss."""
    return claim.side not in ("both", METRICS[claim.metric].guarded_side)


def _result(claim: Claim) -> str:
    if claim.metric == "paired" and claim.theorem == BINOMIAL.name:
        return (
            f"Where just one of the two is wrong, it is the first {guarantee(claim)} of the time; "
            "below 50% proves that its error is lower."
        )
    if claim.metric == "paired":
        return (
            "Here a loss is (1 + the first model's loss - its rival's) / 2. Its mean is "
            f"{guarantee(claim)}; below 50% proves that the first model's error is lower."
        )
    title = METRICS[claim.metric].title if METRICS[claim.metric].is_rate else "error"
    result = f"So the {title} is {guarantee(claim)}."
    if claim.side == "both":
        return f"Counting right answers in place of errors gives the other side. {result}"
    if claim.side == "lower":
        share = "right answers" if _is_mirrored(claim) else "mistakes"
        return f"That bounds the share of {share} by {percent_up(1 - claim.lower)}. {result}"
    return result


def _example(certificate: Certificate, family: Family) -> Step:
    """Take the featured model's claim with the most rows, or else the middle cut-off."""
    model = featured_model(certificate)
    is_own = family.model == (family.models.index(model) if model in family.models else 0)
    index = len(family) // 2 if "threshold" in family.evidence else (family.n * is_own).argmax()
    claim = family.claim_at(int(index))
    words = [subject(certificate, claim)]
    if claim.model is not None:
        words.append(f"of {claim.model!r}")
    if claim.slice and claim.metric != "class_error":
        words.append(f"where {slice_name(claim)}")
    for key, word in (("rival", "against"), ("threshold", "at the cut-off")):
        if key in claim.evidence:
            words.append(f"{word} {claim.evidence[key]!r}")
    return _step(f"{' '.join(words)} (one of {len(family):,} such claims)", claim)


def _figure(value: Any) -> str:
    if isinstance(value, list):
        more = ", ..." if len(value) > _MOST_LISTED else ""
        return f"[{', '.join(map(_figure, value[:_MOST_LISTED]))}{more}]"
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def _table_facts(title: str, source: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    size = [counted(source[f"{noun}s"], noun) for noun in ("row", "column") if f"{noun}s" in source]
    yield title, ", ".join([source["name"], *size])
    reading = [_FORMATS.get(source.get("format", ""), "A table")]
    if "sheet" in source:
        reading.append(f"sheet {source['sheet']!r}")
    if "encoding" in source:
        reading.append(str(source["encoding"]).upper())
    if "sep" in source:
        reading.append(f"separated by {_SEPARATORS.get(source['sep'], repr(source['sep']))}")
    if source.get("decimal") == ",":
        reading.append("decimal comma")
    if source.get("quote") == "none":
        reading.append("quotes read as text")
    if source.get("header_line"):
        reading.append(f"names on line {source['header_line']}")
    yield "Read as", ", ".join(reading)
    yield "SHA-256", source["sha256"]
