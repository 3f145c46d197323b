"""Choose a threshold from a table file, in a way that can be run again to check it."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations
from os import PathLike

import pandas as pd
from msgspec.structs import replace

from riskcert.auditing.threshold.choice import check_target, choose_for_target
from riskcert.auditing.threshold.columns import as_correct, as_scores
from riskcert.certificate import Certificate
from riskcert.certificate.requests import ThresholdRequest
from riskcert.certificate.shares import delta_per_attempt
from riskcert.tabular.checks import Watch
from riskcert.tabular.files.options import ReadOptions
from riskcert.tabular.groups import number_groups
from riskcert.tabular.labels import unlabelled_rows
from riskcert.tabular.reading import TableStream, open_table, read_table


def threshold_table(
    path: str | PathLike[str], request: ThresholdRequest, options: ReadOptions | None = None
) -> Certificate:
    """Certify an operating point for a column of scores."""
    # Refuse these before a long read.
    check_target(request)
    delta_per_attempt(request.delta, request.attempts)
    abstains, roles = request.max_error is not None, _roles(request)
    truth, score, group = next(iter(roles.values())), roles["--score"], request.group
    watch, accept = Watch(kept=roles.values()), list(request.accept)

    def watched(stream: TableStream, columns: Sequence[str]) -> Iterator[pd.DataFrame]:
        found = zip(roles, stream.find([*roles.values()]), strict=True)
        for (option, column), (other, its_column) in combinations(found, 2):
            if column == its_column:
                raise ValueError(f"{option} and {other} both name the column {column!r}.")
        accept[:] = stream.find(accept)
        # A format that knows its length can give a column without reading the others.
        again = None if stream.rows is None else partial(open_table, path, options)
        return watch.read(stream, columns, again)

    table = read_table(path, options, list(roles.values()), batches=watched)
    skip = request.skip_unlabelled
    unlabelled = unlabelled_rows(table.frame[truth], truth, table.where, skip=skip, accept=accept)
    if unlabelled.all():
        raise ValueError(f"Column {truth!r} has no label in any row.")
    frame = table.frame[~unlabelled]

    def where(position: int) -> str:
        return table.where(frame.index[position])

    groups = None if group is None else number_groups(frame[group], group, accept, where)
    scores = as_scores(frame[score], score, where)
    # A blank outcome keeps a row out of the checks, as it is out of the claims.
    marks = table.frame[truth][unlabelled].unique()
    screening = watch.screen(lambda some: some[truth].mask(some[truth].isin(marks)), group, accept)
    labels = as_correct(frame[truth], truth, where) if abstains else frame[truth]
    choice = choose_for_target(labels, scores, groups, screening, request)

    notes = table.source.notes()
    if unlabelled.any():
        notes.append(
            f"Rows left out for want of a label: {unlabelled.sum():,}. The guarantees speak for "
            "such rows only if a label's absence is unrelated to the score."
        )
    assert choice.certificate.record.counts is not None
    counts = replace(choice.certificate.record.counts, unlabelled=int(unlabelled.sum()))
    return choice.certificate.with_record(
        data=table.source, request=request, notes=notes, counts=counts
    )


def _roles(request: ThresholdRequest) -> dict[str, str]:
    """The columns by their options, the outcome first."""
    option, truth, unused = "--truth", request.truth, request.correct
    if request.max_error is not None:
        option, truth, unused = "--correct", unused, truth
    if truth is None or request.score is None or unused is not None:
        raise ValueError(
            "A threshold on a table needs --truth and --score. For --max-error alone, give "
            "--correct in place of --truth: the column that says whether each answer was right."
        )
    grouped = {} if request.group is None else {"--group": request.group}
    return {option: truth, "--score": request.score, **grouped}
