"""Options that several commands share."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar

from cyclopts import Parameter
from msgspec import Struct

from riskcert.certificate.cover import Cover
from riskcert.certificate.metrics import askable
from riskcert.cli.headings import CLAIMS, COLUMNS, CONFIDENCE, GATES, OUTPUT, ROWS
from riskcert.tabular.files.options import ReadOptions

Kind = TypeVar("Kind", bound=Struct)

Table = Annotated[
    str,
    Parameter(
        allow_leading_hyphen=True,
        help="A CSV, TSV, JSON Lines, xlsx or Parquet file, or - for standard input.",
    ),
]
Delta = Annotated[
    float, CONFIDENCE, Parameter(help="The chance that a claim may fail; 0.05 is 95% confidence.")
]
Seed = Annotated[int, Parameter(help="The seed of every random choice.")]
Jobs = Annotated[int | None, Parameter(help="How many cores to use; the result stays the same.")]
Json = Annotated[bool, OUTPUT, Parameter(help="Print one JSON document in place of the summary.")]
Force = Annotated[bool, OUTPUT, Parameter(help="Replace the output if it exists.")]
Truth = Annotated[str | None, COLUMNS, Parameter(help="The column of true labels.")]
Exact = Annotated[
    bool, COLUMNS, Parameter(help="Match labels as spelled: 1.0 is not 1, and yes is not Yes.")
]
Positive = Annotated[
    str | None,
    CLAIMS,
    Parameter(allow_leading_hyphen=True, help="The label that counts as positive."),
]
Claims = Annotated[
    list[str] | None,
    CLAIMS,
    Parameter(
        name="--claim",
        help=f"One of {', '.join(askable())}; error by default. "
        "For a number: coverage, within or mae. "
        "Repeat it for claims that hold together.",
    ),
]
Require = Annotated[
    list[str] | None,
    GATES,
    Parameter(
        help="Exit with status 1 unless this is guaranteed: 0.1 for the error, or sensitivity=0.9; "
        "in an audit of logs or --correct, score=0.8."
    ),
]
Cost = Annotated[
    str | None,
    CLAIMS,
    Parameter(
        help="A table of costs, with a row for each true label and a column for each predicted "
        "one. The mean cost is then claimed."
    ),
]
Prevalence = Annotated[
    float | None,
    CLAIMS,
    Parameter(
        help="The share of positives among new rows, if not the table's. The error, precision, "
        "npv and f1 are then bounded at it."
    ),
]
TwoSided = Annotated[bool, CLAIMS, Parameter(help="Bound the main claims from both sides.")]
Accept = Annotated[
    list[str] | None,
    ROWS,
    Parameter(
        help="Go on although this column was stopped on. The certificate records your word as an "
        "assumption. Repeat it for several."
    ),
]
Attempts = Annotated[
    int,
    CONFIDENCE,
    Parameter(help="How many runs you will make in all, if you mean to keep the best."),
]
Data = Annotated[
    str | None, Parameter(help="The table that the run was made from, to replay it on.")
]
Unlabelled = Annotated[
    str | None, Parameter(help="With --data: the unlabelled table of a refit run.")
]
Encoder = Annotated[
    str | None, Parameter(help="The run's encoder, by name or folder, if it is not where it was.")
]
Trust = Annotated[
    bool, Parameter(help="Load a model with types that riskcert does not list. They can run code.")
]
SkipUnlabelled = Annotated[
    bool, ROWS, Parameter(help="Leave out rows whose label is blank, in place of stopping.")
]
Reading = Annotated[ReadOptions, Parameter(name="*", group="Reading the table")]
AS_FOUND = ReadOptions()


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Output:
    """Where a certificate goes."""

    out: Annotated[Path | None, OUTPUT, Parameter(help="The run folder to write.")] = None
    json: Json = False
    force: Force = False


PRINTED = Output()


@Parameter(name="*", group="The report")
@dataclass(frozen=True, kw_only=True)
class Reporting:
    """What the report says in your words, and what it withholds.

    Parameters
    ----------
    title
        The report's title.
    author
        Who answers for it.
    date
        Its date, as you want it written.
    intended_use
        What the model is for, and for whom.
    model_description
        What the model is, in your words.
    min_count
        Withhold counts of fewer rows than this from the report. certificate.json keeps them.
    """

    title: str | None = None
    author: str | None = None
    date: str | None = None
    intended_use: str | None = None
    model_description: str | None = None
    min_count: int | None = None

    def __post_init__(self) -> None:
        # Refuses a bad entry before any table is read.
        Cover().changed(**asdict(self))


NO_COVER = Reporting()


def check_needs_data(data: object, **given: object) -> None:
    """Refuse the options of a replay if there is no table to replay on."""
    for name, value in given.items():
        if value is not None and not data:
            raise ValueError(f"--{name} goes with --data, the table that the run was made from.")


def request_from(kind: type[Kind], given: dict[str, Any]) -> Kind:
    """The request whose fields are a command's arguments of the same names."""
    return kind(**{key: given[key] for key in kind.__struct_fields__ if given.get(key) is not None})
