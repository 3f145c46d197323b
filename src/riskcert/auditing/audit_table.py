"""An audit of a table file, read once in batches. Its request is recorded, so it can be rerun."""

from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from fnmatch import fnmatchcase
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from riskcert._util.progress import track
from riskcert.auditing import cluster
from riskcert.auditing.batch import Batch
from riskcert.auditing.conclusion import conclude
from riskcert.auditing.long_table import entries, widen
from riskcert.auditing.question import Question, cut_points
from riskcert.auditing.repeats import Repeats
from riskcert.auditing.tally import tally
from riskcert.certificate import Certificate
from riskcert.tabular.options import ReadOptions
from riskcert.tabular.reading import TableStream, open_table


@dataclass(frozen=True, kw_only=True)
class Request:
    """The options of ``riskcert audit``. Columns of models may be patterns such as ``pred_*``."""

    truth: str | None = None
    predictions: Sequence[str] = ()
    losses: Sequence[str] = ()
    correct: Sequence[str] = ()
    slices: Sequence[str] = ()
    depth: int = 1
    group: str | None = None
    model_column: str | None = None
    item: str | None = None
    claims: Sequence[str] = ("error",)
    positive: str | None = None
    compare: bool = True
    exact: bool = False
    skip_unlabelled: bool = False
    delta: float = 0.05

    def __post_init__(self) -> None:
        kinds = sum(map(bool, (self.predictions, self.losses, self.correct)))
        if kinds != 1 or (self.truth is None) == bool(self.predictions):
            raise ValueError(
                "Say what to audit, in one of three ways: --truth COLUMN with --prediction COLUMN; "
                "--loss COLUMN, where 1 is wrong; or --correct COLUMN, where 1 is right."
            )
        if (self.model_column is None) != (self.item is None):
            raise ValueError("A long table needs both --model-column and --item.")

    @property
    def given(self) -> str:
        return "predictions" if self.predictions else "losses" if self.losses else "correct"

    def question(self, cuts: Mapping[str, Sequence[float]]) -> Question:
        shared = ("claims", "positive", "depth", "compare", "exact", "skip_unlabelled", "delta")
        settings = {name: getattr(self, name) for name in shared}
        return Question(given=self.given, cuts=cuts, **settings)


def audit_table(
    path: str | PathLike[str],
    request: Mapping[str, Any],
    options: ReadOptions | None = None,
    scheduler: str | None = None,
) -> Certificate:
    """Audit a file, a folder of Parquet files or ``-``, as the fields of `Request` say.

    With the address of a Dask ``scheduler``, its workers do the counting.
    """
    try:
        asked = Request(**request)
    except TypeError as error:
        raise ValueError(f"This is not a request for an audit: {error}") from error
    with open_table(path, options) as table:
        slices = _slice_columns(asked.slices, table)
        question = asked.question({name: cuts for name, cuts in slices.items() if cuts})
        roles = _roles(asked, list(slices), table)
        used = [name for names in roles.values() for name in names]
        unused = set(table.columns).difference(table.find(used))
        is_long = asked.item is not None
        repeats = Repeats(sorted(unused), asked.group or asked.item, is_long)
        if Path(path).is_dir() and repeats.columns:
            # A part may lack a column that is only watched, which must not stop the audit.
            with suppress(ValueError), open_table(path, options) as again:
                deque(repeats.watch(again.batches(repeats.columns)), maxlen=0)
            frames = table.batches(used)
        else:
            frames = repeats.watch(table.batches(used + repeats.columns))
        batches = (_batch(frame, roles, table) for frame in track(frames, "Counting"))
        if is_long:
            batches = (piece for piece in widen(entries(b, question) for b in batches).pieces())
        if scheduler is None:
            counted = tally(batches, question)
        else:
            counted = cluster.tally_remotely(batches, question, scheduler)
        source = table.source.to_dict()
    certificate = conclude(counted, question)
    notes = [*repeats.notes(), *certificate.provenance["notes"]]
    return certificate.with_provenance(data=source, request=asdict(asked), notes=notes)


def _slice_columns(specifications: Sequence[str], table: TableStream) -> dict[str, list[float]]:
    """Read each COLUMN or COLUMN:CUT,CUT. A column's own name may hold a colon."""
    columns: dict[str, list[float]] = {}
    for text in specifications:
        name, colon, points = (text, "", "") if text in table.columns else text.rpartition(":")
        name, cuts = (name, cut_points(name, points.split(","))) if colon else (text, [])
        if columns.setdefault(name, cuts) != cuts:
            raise ValueError(f"--slice names {name!r} twice; give all its cut points at once.")
    return columns


def _roles(asked: Request, slices: list[str], table: TableStream) -> dict[str, list[str]]:
    def named(*names: str | None) -> list[str]:
        return [name for name in names if name is not None]

    roles = {
        "truth": named(asked.truth),
        "slices": slices,
        "group": named(asked.group),
        "pairing": named(asked.model_column, asked.item),
    }
    taken = set(table.find([name for names in roles.values() for name in names]))
    free = [name for name in table.columns if name not in taken]
    models: list[str] = []
    for pattern in getattr(asked, asked.given):
        matches = [] if pattern in table.columns else [n for n in free if fnmatchcase(n, pattern)]
        models += matches or table.find([pattern])
    if set(table.find(roles["truth"])) & set(models):
        raise ValueError(f"Column {asked.truth!r} is given as both the truth and a prediction.")
    return roles | {"models": list(dict.fromkeys(models))}


def _batch(frame: pd.DataFrame, roles: Mapping[str, list[str]], table: TableStream) -> Batch:
    return Batch(**{role: frame[names] for role, names in roles.items()}, where=table.where)
