"""What the methods need of a learner, and of the models that it makes.

A class that names `Predictor` or `LearnerOf` as its base takes their defaults.
"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

import pandas as pd
from numpy.typing import ArrayLike, NDArray

from riskcert._util.row_by_row import check_row_by_row
from riskcert.tabular.columns import ColumnTypes
from riskcert.training.encoder.files import EncoderName
from riskcert.training.encoder.frozen import Encoder

if TYPE_CHECKING:
    from riskcert.training.wrapping.own_estimator import Wrapping


class Predictor(Protocol):
    """What can be certified, of labels or of a number. It takes frames of the training columns."""

    columns_: ColumnTypes

    def predict(self, X: pd.DataFrame) -> NDArray[Any]: ...

    def describe(self) -> str: ...

    @property
    def base(self) -> Any:
        """The learner's model as it was before any certifying row was read, for a replay."""
        return self

    @property
    def cut_offs(self) -> Mapping[str, ArrayLike]:
        """The limits that the certifying rows set, by what each one limits."""
        return {}

    @property
    def wrapping(self) -> "Wrapping | None":
        """The user's estimator inside, if there is one."""
        return None


class Model(Predictor, Protocol):
    """What a learner makes of some rows."""

    @property
    def failure_(self) -> str | None:
        """The error that a user's estimator raised, if a constant guess stands in for it."""


class Classifier(Model, Protocol):
    """A model of labels. It may lack ``predict_proba``, and may have ``decision_function``."""

    @property
    def classes_(self) -> NDArray[Any]: ...

    def predict_proba(self, X: pd.DataFrame) -> NDArray[Any]: ...


class Forwarding(Predictor):
    """A predictor that answers as its ``model`` does, wherever it has no answer of its own."""

    columns_: ColumnTypes

    def __getattr__(self, name: str) -> Any:
        if name not in ("predict_proba", "decision_function", "classes_", "columns_", "failure_"):
            raise AttributeError(name)
        return getattr(self.model, name)

    def predict(self, X: pd.DataFrame) -> NDArray[Any]:
        return self.model.predict(X)

    def describe(self) -> str:
        return self.model.describe()

    @property
    def base(self) -> Model:
        return self.model

    @property
    def wrapping(self) -> "Wrapping | None":
        return self.model.wrapping


M_co = TypeVar("M_co", bound=Model, covariant=True)


class Trainer(Protocol[M_co]):
    def train(self, X: pd.DataFrame, y: NDArray[Any], groups: Any = None) -> M_co:
        """Give a new model of these rows alone, and keep nothing of them."""


class LearnerOf(Trainer[M_co], Protocol[M_co]):
    """The default learner, or a user's estimator in its wrapping."""

    accept: Sequence[str]
    encoder: EncoderName | Encoder | None = None

    def pilot(
        self, X: pd.DataFrame, y: NDArray[Any], groups: Any = None
    ) -> tuple[Trainer[M_co], pd.DataFrame]:
        """Give a stand-in for measuring the learning curve, and X in the form that it takes."""
        return self, X

    def frozen(self, model: Any) -> Trainer[M_co] | None:
        """Give a trainer that keeps the choices behind one of its own models, if it knows them."""
        return None

    def check(self, model: Model, X: pd.DataFrame) -> None:
        """Refuse one of its models if the answer for a row depends on the other rows."""
        check_row_by_row(model.predict, X)


Learner = LearnerOf[Classifier]
