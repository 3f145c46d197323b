"""An audit of a table file, read once in batches. Its request is recorded, so it can be rerun."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import partial
from os import PathLike
from pathlib import Path

import pandas as pd
from msgspec.structs import asdict, replace

from riskcert._util.progress import track
from riskcert.auditing.batch import cluster
from riskcert.auditing.batch.conclusion import conclude
from riskcert.auditing.batch.long_table import entries, widen
from riskcert.auditing.batch.numbers import scored
from riskcert.auditing.batch.question import Question, cut_points
from riskcert.auditing.batch.repeats import RepeatCheck
from riskcert.auditing.batch.request import check_roles
from riskcert.auditing.batch.rows import Batch
from riskcert.auditing.batch.selection import Selection
from riskcert.auditing.batch.tally import tally
from riskcert.auditing.judged.correction import JudgedAudit
from riskcert.auditing.scores.rule import check_paired
from riskcert.certificate import Certificate
from riskcert.certificate.requests import AuditRequest
from riskcert.tabular.files.options import ReadOptions
from riskcert.tabular.reading import TableStream, open_table


def audit_table(
    path: str | PathLike[str],
    request: AuditRequest,
    options: ReadOptions | None = None,
    scheduler: str | None = None,
) -> Certificate:
    """Audit a file, a folder of Parquet files or ``-``.

    With the address of a Dask ``scheduler``, its workers do the counting.
    """
    with open_table(path, options) as table:
        return audit_stream(table, request, scheduler, reopener(path, options))


def reopener(
    path: str | PathLike[str], options: ReadOptions | None
) -> Callable[[], TableStream] | None:
    """What opens the table a second time, unless it is a pipe."""
    is_stored = str(path) != "-" and (Path(path).is_file() or Path(path).is_dir())
    return partial(open_table, path, options) if is_stored else None


def audit_stream(
    table: TableStream,
    request: AuditRequest,
    scheduler: str | None = None,
    again: Callable[[], TableStream] | None = None,
) -> Certificate:
    """Audit an open table, which ``again`` may open a second time."""
    check_roles(request)
    asked = replace(request, accept=table.find(request.accept))
    slices = slice_columns(asked.slices, table)
    settings = {
        "given": asked.given,
        "is_long": bool(asked.items),
        "measures": asked.measures,
        "has_scores": bool(asked.scores),
        "cuts": {name: cuts for name, cuts in slices.items() if cuts},
    }
    question = Question.of(asdict(asked) | settings)
    selection = Selection(asked.where, table)
    roles = _roles(asked, list(slices), selection.columns, table)
    check = RepeatCheck(roles, question, asked.accept)
    # A format that knows its length can give a column without reading the others.
    frames = check.read(table, selection, None if table.rows is None else again)
    batches: Iterable[Batch] = (
        scored(Batch(**{role: frame[roles[role]] for role in roles}, where=table.where), question)
        for frame in track(frames, "Counting")
    )
    if judged := asked.judge is not None and JudgedAudit(question):
        batches = judged.labelled(batches)
    if question.is_long:
        parts = [entries(batch, question) for batch in batches]
        # First, as its message says more about a table that cannot be widened.
        check.check_items()
        batches = widen(parts, question).pieces()
    if scheduler is None:
        counted = tally(batches, question)
    else:
        counted = cluster.tally_remotely(batches, question, scheduler)
    source = table.source
    if source.blank_rows and not asked.skip_unlabelled and table.columns == roles["models"]:
        raise ValueError(
            f"{source.name} holds only scores, so its {source.blank_rows:,} empty rows may be "
            "answers that failed. Score those as wrong, or pass --skip-unlabelled."
        )
    certificate, screening = conclude(counted, question), check.screening()
    if judged:
        rows = check.first_rows()
        if again is not None:
            rows = judged.rows_to_check(rows, partial(_as_written, again, asked.where))
        certificate = judged.certify(certificate, screening, rows)
    assert certificate.record.counts is not None
    return certificate.as_one_of(asked.attempts, certificate.delta).with_record(
        data=source,
        request=replace(asked, claims=question.claims, compare=question.compares),
        counts=replace(certificate.record.counts, unselected=selection.left_out),
        notes=[*selection.notes(), *certificate.record.notes],
        **screening.provenance(),
    )


def _as_written(
    again: Callable[[], TableStream], where: Sequence[str], columns: list[str]
) -> Iterator[pd.DataFrame]:
    with again() as table:
        selection = Selection(where, table)
        for frame in selection.apply(table.batches(selection.columns, as_written=columns)):
            yield frame[columns]


def slice_columns(specifications: Sequence[str], table: TableStream) -> dict[str, list[float]]:
    """Read each COLUMN or COLUMN:CUT,CUT. A column's own name may hold a colon."""
    columns: dict[str, list[float]] = {}
    for text in specifications:
        name, colon, points = (text, "", "") if text in table.columns else text.rpartition(":")
        name, cuts = (name, cut_points(name, points.split(","))) if colon else (text, [])
        if columns.setdefault(name, cuts) != cuts:
            raise ValueError(f"--slice names {name!r} twice; give all its cut points at once.")
    return columns


def _roles(
    asked: AuditRequest, slices: list[str], selecting: list[str], table: TableStream
) -> dict[str, list[str]]:
    def named(*names: str | None) -> list[str]:
        return [name for name in names if name is not None]

    roles = {
        "truth": named(asked.truth),
        "slices": slices,
        "group": named(asked.group),
        "judge": named(asked.judge),
        "model": named(asked.model_column),
        "items": list(dict.fromkeys(asked.items)),
    }
    taken = set(table.find([name for names in roles.values() for name in names])) | set(selecting)
    free = [name for name in table.columns if name not in taken]

    def matching(patterns: Sequence[str]) -> list[str]:
        found: list[str] = []
        for text in patterns:
            matches = [] if text in table.columns else [n for n in free if fnmatchcase(n, text)]
            found += matches or table.find([text])
        return list(dict.fromkeys(found))

    models, scores = matching(getattr(asked, asked.given)), matching(asked.scores)
    check_paired(scores, models)
    ends = [
        table.find([end])[0] for pair in zip(asked.lower, asked.upper, strict=True) for end in pair
    ]
    if len(set(ends)) < len(ends):
        raise ValueError("Each end of each interval needs a column of its own.")
    if set(table.find(roles["truth"])) & {*models, *scores, *ends}:
        raise ValueError(f"Column {asked.truth!r} is given as both the truth and a prediction.")
    if set(table.find(roles["judge"])) & {*table.find(roles["truth"]), *models}:
        raise ValueError(f"Column {asked.judge!r} cannot be the judge's and have another role too.")
    if models and ends:
        if len(ends) != 2 * len(models) or set(ends) & set(models):
            raise ValueError("Give each --prediction a --lower and an --upper column, in order.")
        ends = [name for own in zip(models, ends[::2], ends[1::2], strict=True) for name in own]
    return roles | {"models": ends or models, "ranks_by": scores}
