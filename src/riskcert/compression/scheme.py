"""The protocol of a sample compression scheme: keep a few rows, rebuild a model from them."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike

from riskcert.tabular.losses import Loss

Pair = tuple[Any, Any]
Prior = Mapping[Any, Fraction | float] | int

UNSEEN_START = "Whatever the learner had learned when it was handed over came from other rows."


class Predictor(Protocol):
    """Anything that labels rows, each by itself and the same way every time."""

    def predict(self, xs: Any) -> Any: ...


@dataclass(frozen=True)
class Constant:
    """Gives every row one label. With ``None`` it is always wrong."""

    label: Any

    def predict(self, xs: Any) -> np.ndarray:
        return np.full(len(xs), self.label)


class Kept(list[Pair]):
    """The ``(x, y)`` pairs that a scheme keeps, in sample order, and its message.

    ``positions`` says where the pairs came from. It is empty in the copy that
    ``reconstruct`` gets during certification, since a model may not depend on it.
    """

    def __init__(
        self, pairs: Iterable[Pair] = (), message: Hashable = None, positions: Iterable[int] = ()
    ) -> None:
        super().__init__(pairs)
        self.message: Any = message
        self.positions = tuple(positions)

    @classmethod
    def of(cls, pairs: Iterable[Pair]) -> "Kept":
        """Accept a plain list of pairs where a `Kept` is expected."""
        return pairs if isinstance(pairs, Kept) else cls(pairs)

    @property
    def xs(self) -> np.ndarray:
        return np.array([x for x, _ in self])

    @property
    def ys(self) -> np.ndarray:
        return np.array([y for _, y in self])


def keep(xs: ArrayLike, ys: ArrayLike, positions: Iterable[int], message: Hashable = None) -> Kept:
    """Keep the rows at these positions: each once, and in sample order.

    An order chosen from the data would be information that no bound has paid for.
    """
    xs, ys = as_sample(xs, ys)
    chosen = np.unique(list(positions))
    if chosen.size and (chosen.dtype.kind not in "iu" or chosen[0] < 0 or chosen[-1] >= len(ys)):
        raise ValueError(
            f"Positions must be whole numbers from 0 to {len(ys) - 1}, got values from "
            f"{chosen[0]} to {chosen[-1]}. Turn a mask into positions with numpy.flatnonzero."
        )
    chosen = chosen.astype(np.intp)
    rows = xs[chosen]
    pairs = zip(rows.tolist() if rows.ndim == 1 else rows, ys[chosen].tolist(), strict=True)
    return Kept(pairs, message, chosen.tolist())


def as_points(xs: ArrayLike) -> np.ndarray:
    """The inputs as an array: of objects, if one type for all would change any, as in [1, "a"]."""
    try:
        array = np.asarray(xs)
    except ValueError:  # Tuples of several lengths are points too.
        return np.fromiter(xs, object)  # type: ignore[arg-type]
    # A frame's whole numbers beside floats change only past 2**53.
    if (
        isinstance(xs, np.ndarray)
        or array.dtype.kind not in "fUS"
        or (array.dtype.kind == "f" and not (np.abs(array) >= 2**53).any())
    ):
        return array
    exact = np.asarray(xs.astype(object) if hasattr(xs, "astype") else xs, dtype=object)
    return array if ((exact == array.astype(object)) | (array != array)).all() else exact


def as_sample(xs: ArrayLike, ys: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Return the inputs and labels as arrays with one entry per row."""
    xs, ys = as_points(xs), np.asarray(ys)
    if xs.ndim == 0 or ys.ndim != 1 or len(xs) != len(ys):
        raise ValueError(
            f"Give one label per row: the inputs have shape {xs.shape} and the labels {ys.shape}."
        )
    return xs, ys


class Scheme(ABC):
    """A learner whose model is a fixed function of a few of its rows and a message.

    Subclass it and pass an instance to `certify_scheme`. Every setting of the instance must be
    chosen without looking at the rows that are certified.

    Attributes
    ----------
    stable : bool
        Declare this only if it follows from the construction that dropping any rows that are
        not kept leaves the rebuilt model the same. The bound then pays nothing for which rows
        were kept, nor for the message.
    max_size : int or None
        A cap on the number of kept rows, if there is one. It makes their number cheaper to state.
    pretraining : float
        The share of the rows that `prepare` gets. They are free, and do not certify.
    note : str or None
        A sentence for the certificate, on anything that the scheme takes on trust.
    """

    stable: bool = False
    max_size: int | None = None
    pretraining: float = 0.0
    note: str | None = None

    def prepare(self, xs: np.ndarray, ys: np.ndarray, loss: Loss | None) -> Self:
        """Settle anything from the pretraining rows and the loss, and return the scheme to run."""
        return self

    @abstractmethod
    def compress(self, xs: Any, ys: Any) -> Kept:
        """Choose rows and a message in any way, and return ``keep(xs, ys, positions, message)``."""

    @abstractmethod
    def reconstruct(self, kept: Kept) -> Predictor:
        """Build the model from the kept pairs and ``kept.message`` alone, deterministically."""

    def prior(self, kept: list[Pair]) -> Prior:
        """List the messages that may go with these pairs.

        Return a mapping from message to weight, with a sum of at most 1, or a count ``m`` for
        equal weights on the messages ``0`` to ``m - 1``. By default there is no message.
        """
        return {None: 1}


def message_weight(scheme: Scheme, kept: Kept) -> Fraction:
    """Look up the weight of the message, after checking that the prior is one."""
    # The prior gets bare pairs: one that saw the message could give it all the weight.
    prior, message = scheme.prior(list(kept)), kept.message
    name = type(scheme).__name__
    if isinstance(prior, Mapping):
        weights = {key: Fraction(weight) for key, weight in prior.items()}
        total = sum(weights.values(), Fraction(0))
        if total > 1 + Fraction(1, 10**12) or any(weight < 0 for weight in weights.values()):
            raise ValueError(
                f"The weights of {name}.prior must not be negative and must sum to at most 1, "
                f"but they sum to {float(total):.6g}."
            )
        # Floats such as ten times 0.1 exceed 1 by a rounding error, which is scaled away.
        weight = weights.get(message, Fraction(0)) / max(total, Fraction(1))
    else:
        listed = isinstance(message, int | np.integer) and 0 <= message < prior
        weight = Fraction(1, int(prior)) if listed else Fraction(0)
    if weight == 0:
        raise ValueError(
            f"{name}.compress sent the message {message!r}, which {name}.prior gives no weight. "
            "List every message that can be sent."
        )
    return weight
