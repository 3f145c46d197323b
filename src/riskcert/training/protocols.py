"""What the methods need of a learner, and of the models that it makes."""

from collections.abc import Sequence
from typing import Any, Protocol

import pandas as pd
from numpy.typing import NDArray

from riskcert.tabular.columns import ColumnTypes


class Predictor(Protocol):
    """What can be certified. It takes frames with the training columns, and may have
    ``predict_proba``.
    """

    @property
    def classes_(self) -> NDArray[Any]: ...

    @property
    def columns_(self) -> ColumnTypes: ...

    def predict(self, X: pd.DataFrame) -> NDArray[Any]: ...

    def describe(self) -> str: ...


class Model(Predictor, Protocol):
    """What a learner makes of some rows."""

    @property
    def failure_(self) -> str | None:
        """The error that a user's estimator raised, if a constant guess stands in for it."""


class Forwarding:
    """A predictor that answers as its ``model`` does, wherever it has no answer of its own."""

    model: Any

    def __getattr__(self, name: str) -> Any:
        if name not in ("predict", "predict_proba", "describe", "classes_", "columns_"):
            raise AttributeError(name)
        return getattr(self.model, name)


class Trainer(Protocol):
    def train(self, X: pd.DataFrame, y: NDArray[Any], groups: Any = None) -> Model:
        """Give a new model of these rows alone, and keep nothing of them."""


class Learner(Trainer, Protocol):
    """The default learner, or a user's estimator in its wrapping."""

    accept: Sequence[str]

    def pilot(
        self, X: pd.DataFrame, y: NDArray[Any], groups: Any = None
    ) -> tuple[Trainer, pd.DataFrame]:
        """Give a stand-in for measuring the learning curve, and X in the form that it takes."""

    def frozen(self, model: Any) -> Trainer | None:
        """Give a trainer that keeps the choices behind one of its models, if it has any."""

    def check(self, model: Model, X: pd.DataFrame) -> None:
        """Refuse one of its models if the answer for a row depends on the other rows."""
