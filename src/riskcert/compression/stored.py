"""What a run folder keeps of a certified scheme: the model, without the scheme that made it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from riskcert.certificate import Certificate
from riskcert.compression.estimators import predictions_of
from riskcert.compression.scheme import Predictor, as_points
from riskcert.tabular.frames import as_frame, select_columns


@dataclass(frozen=True, eq=False)
class StoredScheme:
    """A certified scheme's model, as ``load`` gives it."""

    model: Predictor
    columns: Sequence[str] | None
    certificate: Certificate

    def predict(self, xs: ArrayLike) -> np.ndarray:
        return predictions_of(self.model, as_certified(xs, self.columns))

    def check_answers(self, xs: np.ndarray, saved: np.ndarray) -> None:
        """Refuse a model whose code, or whose library, has changed its answers."""
        answers = self.predict(xs)
        is_real = answers.dtype.kind == saved.dtype.kind == "f"
        if not (np.isclose(answers, saved, 1e-6, 0, True) if is_real else answers == saved).all():
            raise ValueError("its model answers differently than when it was saved")


def as_certified(xs: ArrayLike, columns: Sequence[str] | None) -> np.ndarray:
    """The rows as an array. A frame is matched by name to the columns of the sample."""
    if columns is not None and hasattr(xs, "columns"):
        xs = select_columns(as_frame(xs), columns)
    return as_points(xs)
