"""Bounds on given predictions that hold together, so that one may choose after looking."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from typing import Any

from riskcert._util.progress import track
from riskcert.auditing.batch import cluster
from riskcert.auditing.batch.arrays import as_batch
from riskcert.auditing.batch.conclusion import conclude
from riskcert.auditing.batch.long_table import entries, widen
from riskcert.auditing.batch.question import Question, checked_range, claims_for, cuts_by_column
from riskcert.auditing.batch.repeats import check_batch
from riskcert.auditing.batch.tally import tally
from riskcert.auditing.judged.correction import JudgedAudit
from riskcert.auditing.own_model.fitted import answers_of, columns_to_check
from riskcert.auditing.own_model.naming import with_named_file
from riskcert.certificate import Certificate
from riskcert.certificate.numeric import Measures
from riskcert.tabular.accepting import accepted_names, with_roles
from riskcert.tabular.checks import Screening, named_index
from riskcert.tabular.costs import read_costs

_ANSWERS = ("predictions", "losses", "correct", "scores", "intervals")


def audit(
    y_true: Any = None,
    predictions: Any = None,
    *,
    model: Any = None,
    X: Any = None,
    model_labels: Sequence[Any] = (),
    model_file: str | PathLike[str] | None = None,
    scores: Any = None,
    cutoff: float | None = None,
    lower_is_positive: bool = False,
    bins: Sequence[float] | None = None,
    losses: Any = None,
    correct: Any = None,
    slices: Any = None,
    depth: int = 1,
    cuts: Mapping[str, Sequence[float]] | None = None,
    reference: Any = None,
    groups: Any = None,
    models: Any = None,
    items: Any = None,
    claims: str | Iterable[str] | None = None,
    positive: Any = None,
    cost: Any = None,
    prevalence: float | None = None,
    two_sided: bool = False,
    compare: bool = True,
    baseline: str | None = None,
    judge: Any = None,
    range: Sequence[float] | None = None,
    tolerance: float | None = None,
    cap: float | None = None,
    intervals: Any = None,
    exact: bool = False,
    skip_unlabelled: bool = False,
    accept: Sequence[str] = (),
    delta: float = 0.05,
    attempts: int = 1,
) -> Certificate:
    """Bound the error of every model, class and slice at once.

    With probability at least ``1 - delta`` all the claims hold, so the best model or the worst
    slice may be picked afterwards. This assumes that the rows (or groups) are independent draws
    from the source of future ones, and that no model was built or tuned on them. Rows are matched
    by position, so pandas inputs whose indexes differ in order are refused. Dask frames and series
    are counted partition by partition, with the same result.

    Parameters
    ----------
    y_true, predictions
        The labels, and one column of predictions or a frame with a column per model.
        A blank prediction is wrong.
    model, X
        In place of ``predictions``: a fitted object with ``predict``, or a dict of them, and the
        rows to run it on. It is never refitted. Claims on scores use its ``predict_proba``.
    model_labels
        The label in ``y_true`` for each of the model's classes, if it names them otherwise.
    model_file
        The file that the model came from. Its hash is recorded on your word.
    scores, lower_is_positive
        A number for each row, or a frame with a column per model, for the claims "auc", "brier" and
        "calibration". Higher looks positive, unless you say that lower does. Beside
        ``predictions``, columns of the same names pair up, and others in order. With scores, "auc"
        is claimed by default.
    cutoff
        Predict the positive label from this score on. Choose it without looking at these rows.
    bins
        The edges between the bins of "calibration", if not the tenths. Choose them beforehand.
    losses, correct
        In place of both: numbers from 0 to 1, on which 1 is wrong or on which 1 is right.
    slices, depth
        A frame. Each level of a column is a slice, as is each combination of up to ``depth`` (at
        most 3) columns' levels.
    cuts
        Cut points for numeric slice columns, chosen without looking at these rows.
    reference
        For slice columns, the level that the others' gaps are taken from, as in
        ``{"site": "north"}``. By default it is the one with the most rows.
    groups
        The patient, user or document of each row. Groups then count once each, whatever their size.
    models, items
        For a long table, with a row per model and item: the model and the item of each row.
        ``items`` may be a frame, whose columns together name the item.
    claims, positive
        Any of "error", "sensitivity", "specificity", "precision", "npv", "selection_rate", "f1",
        "balanced_accuracy", "cost", "positive_likelihood_ratio", "negative_likelihood_ratio" and
        "per_class", and the label that counts as positive. Without one, "f1" is the macro F1.
    cost
        The cost of each answer, by true label (rows) and predicted label (columns): a nested
        mapping, a frame, a file, or an array in the order of the sorted labels.
    prevalence
        The share of positives among new rows, for a sample that was drawn by class. The error,
        precision, npv and f1 are then those at this prevalence.
    two_sided
        Bound the main claims from both sides.
    compare
        Whether to compare the models in pairs, which takes a quarter of ``delta``.
    baseline
        The name of one model. Most of ``delta`` then goes to each other model's difference from it,
        such as the metric ``error_difference``, in place of the comparisons in pairs.
    judge
        A cheap judge's label for every row, or its loss or score. A blank true value then marks a
        row that only the judge scored. The other rows must have been drawn at random.
    range
        The least and the greatest possible loss or score, if not 0 and 1. Claims are about the loss
        scaled to 0 to 1, and reports are in your units.
    tolerance, cap, intervals
        For numbers, any of these. They bring the claims "within", the share of predictions within
        the tolerance; "mae", the mean absolute error up to the cap; and "coverage". Intervals are
        two columns, or a dict of such, in the order of any ``predictions``.
    exact
        Match labels by their exact spelling, so that ``1.0`` is not ``1`` nor ``yes`` ``Yes``.
    skip_unlabelled
        Leave out rows with no label, in place of refusing them.
    accept
        Columns to go on with, although the audit stops at them. The certificate records your word.
    attempts
        How many audits of these rows you will make in all, if you mean to keep the best.

    Examples
    --------
    >>> round(audit(["cat"] * 25, ["cat"] * 25).upper, 4)
    0.1129
    """
    if claims is not None:
        claims = (claims,) if isinstance(claims, str) else tuple(claims)
    has_labels = scores is None or predictions is not None or cutoff is not None
    claims = claims_for(locals(), has_scores=scores is not None, has_labels=has_labels)
    if model is not None or X is not None:
        if any(each is not None for each in (predictions, scores, intervals, losses, correct)):
            raise ValueError("Give either model= and X=, or the model's answers, not both.")
        asked = {"positive": positive, "cutoff": cutoff, "lower_is_positive": lower_is_positive}
        for_numbers = tolerance is not None or cap is not None
        found = answers_of(model, X, y_true, claims, for_numbers, labels=model_labels, **asked)
        predictions, scores, intervals = map(found.get, ("predictions", "scores", "intervals"))
    measures = Measures.asked(intervals is not None, tolerance, cap, claims)
    inputs, accept = _inputs(locals(), measures), accepted_names(accept)
    settings = {
        "given": next(name for name in _ANSWERS if name in inputs),
        "is_long": items is not None,
        "has_scores": scores is not None,
        "range": None if range is None else checked_range(range),
        "cuts": cuts_by_column(cuts),
        "cost": read_costs(cost, None if cluster.is_partitioned(y_true) else y_true),
        "two_sided": bool(two_sided),
        "accept": with_roles(accept, y_true=y_true, groups=groups, models=models, items=items),
    }
    certificate, screening = _audited(inputs, X, Question.of(locals() | settings), accept)
    if model_file is not None:
        certificate = with_named_file(certificate, model_file)
    screening.warn()
    return certificate.as_one_of(attempts, certificate.delta)


def _inputs(options: dict[str, Any], measures: Measures | None) -> dict[str, Any]:
    """The arguments that hold rows."""
    names = (*_ANSWERS, "y_true", "slices", "groups", "models", "items", "judge")
    inputs = {name: options[name] for name in names if options[name] is not None}
    if measures and measures.reads_predictions != ("predictions" in inputs):
        raise ValueError("For numbers, predictions go with tolerance= or cap=; give both.")
    needs_truth = any(name in inputs for name in ("predictions", "scores", "intervals"))
    kinds = needs_truth + ("losses" in inputs) + ("correct" in inputs)
    if kinds != 1 or needs_truth != ("y_true" in inputs):
        raise ValueError(
            "Give y_true with predictions or scores=, or losses= alone, or correct= alone."
        )
    if "models" in inputs and "items" not in inputs:
        raise ValueError("A long table needs items= beside models=.")
    return inputs


def _audited(
    inputs: dict[str, Any], X: Any, question: Question, accept: Sequence[str]
) -> tuple[Certificate, Screening]:
    """Count the inputs, which go by the names of `audit`'s arguments, and check their rows."""
    judged = JudgedAudit(question) if "judge" in inputs else None
    if any(map(cluster.is_partitioned, inputs.values())):
        if judged:
            raise ValueError("With judge=, compute() Dask inputs first, or audit their files.")
        counted = cluster.tally_partitions(inputs, question)
        inputs = cluster.first_partition(inputs) if "slices" in inputs else {}
        batch = as_batch(inputs, question) if inputs else None
    else:
        batch = wide = as_batch(inputs, question)
        if question.is_long and not judged:
            wide = widen([entries(batch, question)], question)
        pieces = track(list(wide.pieces()), "Counting")
        counted = tally(judged.labelled(pieces) if judged else pieces, question)
    screening = Screening()
    if batch is not None:
        shown = named_index(inputs | {"X": X}, batch.slices, columns_to_check(X, batch.slices))
        screening = check_batch(batch, shown, question, accept)
    screening.accept_the_rest(accept)
    certificate = conclude(counted, question)
    if judged:
        certificate = judged.certify(certificate, screening)
    return certificate.with_record(**screening.provenance()), screening
