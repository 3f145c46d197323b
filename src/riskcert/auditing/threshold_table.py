"""Choose a threshold from a table file, in a way that can be run again to check it."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

import numpy as np

from riskcert.auditing.threshold import as_scores, choose_for_target
from riskcert.auditing.threshold_point import Target
from riskcert.certificate import Certificate
from riskcert.certificate.shares import check_delta
from riskcert.tabular.labels import check_labels, describe_missing, missing_labels
from riskcert.tabular.options import ReadOptions
from riskcert.tabular.reading import read_table
from riskcert.tabular.source import reading_notes


def threshold_table(
    path: str | PathLike[str], request: Mapping[str, Any], options: ReadOptions | None = None
) -> Certificate:
    """Certify an operating point for a column of scores.

    ``request`` holds ``truth``, ``score``, ``positive``, ``delta``, one of ``sensitivity`` and
    ``specificity``, and optionally ``skip_unlabelled``.
    """
    target = Target.of(request.get("sensitivity"), request.get("specificity"))
    truth, score, delta = request["truth"], request["score"], check_delta(request["delta"])
    if truth == score:
        raise ValueError(f"--truth and --score both name the column {truth!r}.")
    table = read_table(path, options, [truth, score])
    unlabelled = missing_labels(table.frame[truth])
    if unlabelled.any() and not request.get("skip_unlabelled"):
        raise ValueError(
            f"{describe_missing(np.flatnonzero(unlabelled), truth, table.where)} Fill them in, or "
            "pass --skip-unlabelled if a label's absence is unrelated to the score."
        )
    frame = table.frame[~unlabelled]
    check_labels(frame[truth], truth)
    scores = as_scores(frame[score], score, lambda position: table.where(frame.index[position]))
    choice = choose_for_target(frame[truth], scores, request.get("positive"), target, delta)

    data = table.source.to_dict()
    notes = reading_notes(data)
    if unlabelled.any():
        notes.append(
            f"Rows left out for want of a label: {unlabelled.sum():,}. The guarantees speak for "
            "such rows only if a label's absence is unrelated to the score."
        )
    return choice.certificate.with_provenance(data=data, request=dict(request), notes=notes)
