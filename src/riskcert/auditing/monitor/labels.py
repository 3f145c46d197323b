"""True and predicted labels as the answers that a monitor's rates are made of."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from riskcert.auditing.matching import match, read_labels
from riskcert.certificate.metrics import Answers
from riskcert.tabular.alignment import check_aligned
from riskcert.tabular.frames import as_series, listing
from riskcert.tabular.labels import missing_marks

# The first few rows of a stream may all be wrong by chance, and so share no label with the truth.
ROWS_TO_JUDGE_LABELS = 50


def answers_of(y_true: Any, predictions: Any, positive: Any) -> tuple[Answers, Collection[str]]:
    """Match labels as an audit does. Also give the true labels that occur."""
    y_true, predictions = ([each] if _is_one(each) else each for each in (y_true, predictions))
    check_aligned({"y_true": y_true, "predictions": predictions})
    codes, spelled = read_labels(y_true, exact=False)
    marks, _ = missing_marks(spelled)
    if blank := [code for code, text in enumerate(spelled) if not text.strip() or text in marks]:
        if_label = f" If {listing([min(marks)])} is a label, give it another name." if marks else ""
        raise ValueError(
            f"y_true has no label at position {np.isin(codes, blank).argmax()}. Give a row to the "
            f"monitor once its label has come.{if_label}"
        )
    predicted = pd.DataFrame({"predictions": as_series(predictions)})
    matched = match(codes, spelled, predicted, False, positive)
    matched.spellings.check("y_true", exact=False)
    if len(codes) >= ROWS_TO_JUDGE_LABELS:
        matched.spellings.check_vocabulary()
    answers = Answers._make(part if part is None else part.ravel() for part in matched.answers)
    return answers, spelled


def select(answers: Answers, rows: Any) -> Answers:
    return Answers._make(part if part is None else part[rows] for part in answers)


def refuse_unmet_positive(positive: Any, labels: Collection[str], remedy: str) -> None:
    """A misspelled positive label would keep every rate's alarm silent for ever."""
    if len(labels) > 1:
        raise ValueError(
            f"The positive label {listing([positive])} has not occurred, as a true label or as a "
            f"prediction. The labels are {listing(sorted(labels), 20)}. If it is yet to come, "
            f"{remedy}."
        )


def _is_one(value: Any) -> bool:
    return value is None or np.isscalar(value)
