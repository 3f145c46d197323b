"""``audit(y, model=fitted, X=X)``: the answers of objects in memory, which are never refitted."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import pandas as pd

from riskcert._util.row_by_row import check_row_by_row
from riskcert.auditing.batch import cluster
from riskcert.auditing.own_model.answering import Answering, rows_between
from riskcert.auditing.own_model.outputs import estimator_outputs
from riskcert.certificate.metrics import COVERAGE
from riskcert.tabular.alignment import check_aligned
from riskcert.tabular.frames import as_frame, fold_name, match_names
from riskcert.tabular.values import read_values


def answers_of(
    model: Any, X: Any, y_true: Any, claims: Sequence[str], for_numbers: bool, **asked: Any
) -> dict[str, dict[str, Any]]:
    """The "predictions", "scores" or "intervals" of each model. ``asked`` is for `Answering`."""
    if model is None or X is None or y_true is None:
        raise ValueError("Give y_true, model= and X= together: the model is run on the rows of X.")
    if cluster.is_partitioned(X) or cluster.is_partitioned(y_true):
        raise ValueError("With model=, compute() Dask inputs first, or audit their predictions.")
    check_aligned({"y_true": y_true, "X": X})
    X = X.tocsr() if hasattr(X, "tocsr") else X
    models = model if isinstance(model, Mapping) else {"model": model}
    if not (rows := len(y_true)) or not models:
        raise ValueError("An audit needs at least one row and one model.")
    found: dict[str, dict[str, Any]] = {}
    for name, each in models.items():
        method = "predict_interval" if COVERAGE.name in claims else "predict"
        if isinstance(each, type) or not hasattr(each, method):
            raise ValueError(
                f"model= takes a fitted object with {method}, or a dict of them; got "
                f"{type(each).__name__}. For a file, use riskcert.runs.audit_model_file."
            )
        features = _features(each, X, getattr(y_true, "name", None))
        answers: dict[str, Any] = {}
        if method == "predict_interval":
            answers["intervals"] = _intervals(each, features, rows)
        if method == "predict" or for_numbers:
            answering = Answering(
                partial(estimator_outputs, each),
                repr(name),
                claims,
                for_numbers=for_numbers,
                **asked,
            )
            answers |= answering.answer(features, rows)
            answering.check_labels(read_values(y_true)[1])
        for role, column in answers.items():
            found.setdefault(role, {})[name] = column
    return found


def columns_to_check(X: Any, slices: pd.DataFrame) -> pd.DataFrame | None:
    """The named columns of X, which may show that rows are related, as a file's would."""
    if not hasattr(X, "columns"):
        return None
    return as_frame(X).drop(columns=slices.columns, errors="ignore")


def check_truth_unseen(truth: Any, features: Sequence[Any], model: str) -> None:
    if isinstance(truth, str) and fold_name(truth) in map(fold_name, features):
        raise ValueError(
            f"Column {truth!r} holds the true values and is also an input of {model}, which would "
            "be told the answers. Leave it out of the features; if the model was trained with it, "
            "train it again."
        )


def used_names(estimator: Any) -> list[str] | None:
    """The columns that an estimator was fitted on, but for any that it drops first thing."""
    names = list(getattr(estimator, "feature_names_in_", ()))
    # LightGBM makes up such names for unnamed columns.
    if names == [f"Column_{place}" for place in range(len(names))]:
        return None
    first = getattr(estimator, "best_estimator_", estimator)
    while hasattr(first, "steps"):
        first = first.steps[0][1]
    if not hasattr(first, "transformers_"):
        return names
    used = {name for step, columns in routes(first) if step != "drop" for name in columns}
    return [name for name in names if name in used]


def routes(transformer: Any) -> list[tuple[Any, list[Any]]]:
    """Each step of a fitted ColumnTransformer with its columns, by name or else by position."""
    names = getattr(transformer, "feature_names_in_", range(transformer.n_features_in_))
    places = transformer._transformer_to_input_indices
    return [(step, [names[i] for i in places[key]]) for key, step, _ in transformer.transformers_]


def _intervals(model: Any, X: Any, rows: int) -> Any:
    def of_rows(some: range) -> Any:
        return model.predict_interval(rows_between(X, some.start, some.stop))

    check_row_by_row(of_rows, range(rows))
    return model.predict_interval(X)


def _features(model: Any, X: Any, truth: Any) -> Any:
    """Named columns go to the model's inputs of the same names, whatever their order."""
    present, names = list(getattr(X, "columns", ())), used_names(model)
    if names and present and all(isinstance(name, str) for name in present):
        # LightGBM writes _ for a space.
        spelled = {name.replace(" ", "_"): name for name in present} | {n: n for n in present}
        present = match_names([spelled.get(name, name) for name in names], present, "X")
        X = X[present]
    check_truth_unseen(truth, present, "the model")
    return X
