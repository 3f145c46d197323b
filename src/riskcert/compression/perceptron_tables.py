"""A certificate for a perceptron on an everyday table: text, gaps, any scale, any labels."""

import math
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from riskcert._util.arguments import whole_number
from riskcert.certificate import Certificate, CertificateError, Claim
from riskcert.certificate.records import ModelRecord, RowRoles, SampleRecord
from riskcert.certificate.shares import check_delta
from riskcert.compression.certify import CertifiedScheme, certify_scheme
from riskcert.compression.from_online import Cycling, refuse_played
from riskcert.online.perceptrons import KernelPerceptron, MarginLearner, Perceptron
from riskcert.tabular.accepting import accepted_names
from riskcert.tabular.alignment import check_aligned
from riskcert.tabular.checks import named_index, screen
from riskcert.tabular.columns import ColumnTypes
from riskcert.tabular.frames import as_frame, as_series
from riskcert.tabular.labels import check_classes
from riskcert.tabular.targets import has_too_many_classes

# Without a stream of its own, the split could undo a shuffle that the user made with the same seed.
_PILOT_STREAM = 0x9E2CE9
# Beyond this many standard deviations, one outlier would swamp the weights.
_REACH = 4.0
_GAMMAS = (0.25, 1.0, 4.0)


@dataclass(frozen=True, eq=False)
class Features:
    """Standardised numbers and one-hot levels, as the pilot rows define them."""

    types: ColumnTypes
    centre: NDArray[np.float64]
    scale: NDArray[np.float64]

    @classmethod
    def fit(cls, pilot: pd.DataFrame, accept: Sequence[str]) -> Self:
        types = ColumnTypes.infer(pilot, accept=accept)
        columns, is_number = _spread(types, pilot)
        centre = np.nanmean(columns, axis=0)
        deviation = np.nanstd(columns, axis=0)
        scale = np.where(is_number & (deviation > 0), deviation, 1.0)
        return cls(types, centre, scale)

    def encode(self, frame: pd.DataFrame) -> NDArray[np.float64]:
        standard = (_spread(self.types, frame)[0] - self.centre) / self.scale
        return np.nan_to_num(standard).clip(-_REACH, _REACH)


class OneAgainstRest:
    """A perceptron for each class, or one for two classes; the highest score wins."""

    def __init__(self, learner: MarginLearner, classes: int) -> None:
        owners = [1] if classes <= 2 else range(classes)
        self.learners = {owner: deepcopy(learner) for owner in owners}
        self.classes = classes

    def predict_one(self, x: Any) -> int:
        if self.classes <= 2:
            return min(self.learners[1].predict_one(x), self.classes - 1)
        return max(self.learners, key=lambda owner: self.learners[owner].score_one(x))

    def learn_one(self, x: Any, y: int) -> None:
        for owner, learner in self.learners.items():
            learner.learn_one(x, int(owner == y))


@dataclass(frozen=True, eq=False)
class CertifiedPerceptron:
    """A perceptron with its encoding and its certificate. It holds rows if it has a kernel."""

    features: Features
    classes: np.ndarray
    certifying: NDArray[np.intp]
    inner: CertifiedScheme
    certificate: Certificate

    def predict(self, X: Any) -> np.ndarray:
        frame = as_frame(X)
        self.features.types.check_same_meaning(frame)
        return self.classes[self.inner.predict(self.features.encode(frame))]

    def replay(self, X: Any, y: ArrayLike) -> Claim:
        """Rebuild the model from the kept rows and count again; raises CertificateError."""
        # The labels were judged when the model was certified.
        frame, labels = _sample(X, y, ["y"])
        if (sample := self.certificate.record.sample) and len(labels) != sample.rows:
            raise CertificateError(f"The certificate is for {sample.rows} rows, not {len(labels)}.")
        xs = self.features.encode(frame.iloc[self.certifying])
        return self.inner.replay(xs, _codes(labels[self.certifying], self.classes))


def certify_perceptron(
    X: Any,
    y: ArrayLike,
    learner: MarginLearner | None = None,
    *,
    pilot: float = 0.5,
    passes: int = 2,
    delta: float = 0.05,
    random_state: int = 0,
    accept: Sequence[str] = (),
    attempts: int = 1,
) -> CertifiedPerceptron:
    """Train a perceptron on all the rows of a table, and bound its error by `Cycling`.

    With probability at least ``1 - delta`` over independent rows, the true error is at most
    ``certificate.upper``. A random share ``pilot`` of the rows sets the column types, the
    scaling, the list of labels and the starting weights; only the other rows certify. With no
    ``learner``, the pilot rows also choose between the plain perceptron and three RBF kernels.
    ``accept`` and ``attempts`` are as for `CertifiedClassifier`.
    """
    delta, accept = check_delta(delta), accepted_names(accept)
    seed = whole_number(random_state, "random_state", 0)
    frame, labels = _sample(X, y, accept)
    if not 0 < pilot < 1:
        raise ValueError(f"pilot is a share of the rows, strictly between 0 and 1; got {pilot!r}.")
    if learner is not None and not isinstance(learner, MarginLearner):
        raise ValueError(f"learner must be a Perceptron or a KernelPerceptron, got {learner!r}.")
    if learner is not None:
        refuse_played(learner, "leave it out")
    known = named_index({"X": X, "y": y}, frame)
    screening = screen(known, labels, features=frame.columns, accept=accept)
    order = np.random.RandomState([_PILOT_STREAM, seed]).permutation(len(labels))
    first, certifying = np.split(order, [math.ceil(pilot * len(labels))])
    features, classes = Features.fit(frame.iloc[first], accept), pd.unique(labels[first])
    xs, codes = features.encode(frame), _codes(labels, classes)
    width = len(features.types.names) or 1
    kernels = (KernelPerceptron(gamma=gamma / width, intercept=False) for gamma in _GAMMAS)
    candidates = [Perceptron(), *kernels]
    starts = [
        _pretrain(candidate, xs[first], codes[first], len(classes), passes)
        for candidate in (candidates if learner is None else [learner])
    ]
    _, name, scheme = min(starts, key=lambda start: start[0])
    inner = certify_scheme(
        scheme, xs[certifying], codes[certifying], delta=delta, random_state=seed, attempts=attempts
    )
    kept = certifying[list(inner.kept.positions)]
    certificate = inner.certificate.with_record(
        model=ModelRecord(description=name),
        sample=SampleRecord(rows=len(labels), groups=None),
        notes=features.types.notes(),
        rows=RowRoles(training=sorted(first.tolist()), kept=sorted(kept.tolist())),
        **screening.provenance(),
    )
    screening.warn()
    return CertifiedPerceptron(features, classes, certifying, inner, certificate)


def _pretrain(
    learner: MarginLearner, xs: np.ndarray, codes: np.ndarray, classes: int, passes: int
) -> tuple[int, str, Cycling]:
    """How many pilot rows the learner needs, its name, and a scheme that starts where it ends."""
    labels = range(classes + 1)
    fresh = Cycling(OneAgainstRest(learner, classes), passes, labels)
    kept = fresh.compress(xs, codes)
    warm = Cycling(fresh.reconstruct(kept).learner, passes, labels)
    return len(kept), type(learner).__name__, warm


def _sample(X: Any, y: ArrayLike, accept: Sequence[str]) -> tuple[pd.DataFrame, np.ndarray]:
    check_aligned({"X": X, "y": y})
    frame, labels = as_frame(X), as_series(y)
    if not len(labels):
        raise ValueError("The table has no rows.")
    check_classes(labels, accept)
    if has_too_many_classes(distinct := labels.nunique(), len(labels)):
        raise ValueError(
            f"y has {distinct:,} different values in {len(labels):,} rows, too many for classes. "
            "For a number, use CertifiedRegressor."
        )
    return frame, labels.to_numpy()


def _codes(labels: np.ndarray, classes: Sequence[Any] | np.ndarray) -> NDArray[np.intp]:
    """A label that the pilot rows lack gets a code that is never predicted."""
    return pd.Index(classes).get_indexer(labels) % (len(classes) + 1)


def _spread(
    types: ColumnTypes, frame: pd.DataFrame
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """The numeric columns, then a 0/1 column for each level; and which are the numeric ones."""
    matrix = types.encode(frame)
    levels = [
        matrix[:, [column]] == np.arange(len(types.levels[name]))
        for column, name in enumerate(types.names)
        if name in types.levels
    ]
    columns = np.hstack([matrix[:, ~types.categorical], *levels])
    return columns, np.arange(columns.shape[1]) < np.count_nonzero(~types.categorical)
