"""One route from any compression scheme to a certificate."""

import math
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from riskcert import bounds
from riskcert._util.row_by_row import check_row_by_row
from riskcert.certificate import Certificate, CertificateError, Claim
from riskcert.certificate.records import ModelRecord, RowRoles, SampleRecord, TrainingRecord
from riskcert.certificate.shares import delta_per_attempt
from riskcert.compression.scheme import Kept, Predictor, Scheme, as_sample, keep, message_weight
from riskcert.tabular.accepting import accepted_names
from riskcert.tabular.alignment import check_aligned
from riskcert.tabular.checks import Screening, named_index, screen
from riskcert.tabular.frames import as_frame, select_columns
from riskcert.tabular.labels import check_classes

# Without a stream of its own, the shuffle could undo one that the user made with the same seed.
_SHUFFLE_STREAM = 0x5C4E3E


@dataclass(frozen=True, eq=False)
class CertifiedScheme:
    """The model that a scheme rebuilt from its kept rows, and the certificate of that model.

    ``kept.positions`` refer to the rows as they were given, listed in the shuffled order in which
    the scheme saw them. If the sample was a frame, ``columns`` has its names, and later frames are
    matched to them.
    """

    scheme: Scheme
    kept: Kept
    model: Predictor
    certificate: Certificate
    columns: list[str] | None = None

    def predict(self, xs: ArrayLike) -> np.ndarray:
        return _predictions(self.model, self._as_certified(xs))

    def classical(self) -> dict[str, float]:
        """What the textbook theorems give for the same counts, for comparison only.

        They take the number of kept rows as fixed and know of no message, so they are not
        certificates. Those for the noise-free case are listed only if no other row errs.
        """
        claim = self.certificate.claim()
        n, k, errors = (claim.evidence[name] for name in ("n", "kept", "errors"))
        delta = self.certificate.delta
        values = {
            "compression_agnostic": bounds.compression_agnostic(errors, n, k, delta),
            "compression_as_stated": bounds.compression_as_stated(errors, n, k, delta),
        }
        if errors == 0:
            values["compression_classical"] = bounds.compression_classical(n, k, delta)
        if errors == 0 and self.scheme.stable:
            values["stable_classical"] = bounds.stable_classical(n, k, 0.0, delta)
        return values

    def replay(self, xs: ArrayLike, ys: ArrayLike) -> Claim:
        """Rebuild the model from the recorded rows of this sample, and count its errors again.

        Raises CertificateError if the model or the counts differ from the certified ones.
        """
        check_aligned({"xs": xs, "ys": ys})
        xs, ys = as_sample(self._as_certified(xs), ys)
        stated = self.certificate.claim()
        if len(ys) != stated.n:
            raise CertificateError(f"The certificate is for {stated.n} rows, not {len(ys)}.")
        rebuilt = _rebuild(self.scheme, xs, ys, self.kept.positions, self.kept.message)
        if not np.array_equal(rebuilt.predictions, self.predict(xs)):
            raise CertificateError("The recorded rows rebuild another model than the certified.")
        claim = rebuilt.prove(self.certificate.delta, stated.share)
        if claim != stated:
            raise CertificateError(
                f"The claim on error rests on {dict(stated.evidence)}, "
                f"but these rows give {dict(claim.evidence)}."
            )
        return claim

    def _as_certified(self, xs: ArrayLike) -> np.ndarray:
        if self.columns is not None and hasattr(xs, "columns"):
            xs = select_columns(as_frame(xs), self.columns)
        return np.asarray(xs)


def certify_scheme(
    scheme: Scheme | Sequence[Scheme],
    xs: ArrayLike,
    ys: ArrayLike,
    *,
    delta: float = 0.05,
    random_state: int = 0,
    accept: Sequence[str] = (),
    attempts: int = 1,
) -> CertifiedScheme:
    """Compress a sample, rebuild the model from the kept rows alone, and bound its error.

    With probability at least ``1 - delta`` over independent rows, the rebuilt model's true error
    is at most ``certificate.upper``. The labels may be noisy: errors outside the kept rows are
    counted. A scheme that declares itself stable gets the bound of Campi and Garatti; any other
    gets an exact binomial bound with a union over the kept rows and the message.

    Parameters
    ----------
    scheme : Scheme or sequence of Scheme
        Several schemes share ``delta`` equally, and the one with the best bound is returned.
    random_state : int
        Seeds the one shuffle of the rows, which keeps a sorted table from biasing the scheme.
    accept, attempts
        As for `CertifiedClassifier`. A frame is checked like its table; bare points are not.
    """
    own_delta, accept = delta_per_attempt(delta, attempts), accepted_names(accept)
    schemes = list(scheme) if isinstance(scheme, Sequence) else [scheme]
    if not schemes or not all(isinstance(each, Scheme) for each in schemes):
        raise ValueError(f"Expected a Scheme or a list of them, got {scheme!r}; subclass Scheme.")
    columns = as_frame(xs).columns.tolist() if hasattr(xs, "columns") else None
    rows, labels = as_sample(xs, ys)
    check_aligned({"xs": xs, "ys": ys})
    check_classes(ys, accept)
    screening = Screening()
    if columns is not None:
        known = named_index({"xs": xs, "ys": ys}, xs)
        screening = screen(known, labels, features=columns, accept=accept)
    order = np.random.RandomState([_SHUFFLE_STREAM, random_state]).permutation(len(labels))
    share = Fraction(1, len(schemes))
    candidates = [_certify(each, rows, labels, order, own_delta, share) for each in schemes]
    best = min(candidates, key=lambda candidate: candidate.certificate.upper)
    certificate = best.certificate.as_one_of(attempts, delta).with_record(**screening.provenance())
    screening.warn()
    return replace(best, columns=columns, certificate=certificate)


@dataclass(frozen=True)
class _Rebuilt:
    scheme: Scheme
    kept: Kept
    model: Predictor
    predictions: np.ndarray
    errors: int

    def prove(self, delta: float, share: Fraction) -> Claim:
        evidence: dict[str, Any] = {
            "n": len(self.predictions),
            "kept": len(self.kept),
            "errors": self.errors,
        }
        if self.scheme.stable:
            return Claim.prove("error", "preferent/1", evidence, delta=delta, share=share)
        weight, cap = message_weight(self.scheme, self.kept), self.scheme.max_size
        evidence["sizes"] = 0 if cap is None else cap + 1
        evidence["message_cost"] = math.log(weight.denominator) - math.log(weight.numerator)
        return Claim.prove("error", "compression-binomial/1", evidence, delta=delta, share=share)


def _certify(
    scheme: Scheme, xs: np.ndarray, ys: np.ndarray, order: np.ndarray, delta: float, share: Fraction
) -> CertifiedScheme:
    rebuilt = _learn(scheme, xs, ys, order)
    check_row_by_row(rebuilt.model.predict, xs[order])
    if scheme.stable:
        _check_stability(rebuilt, xs, ys, order)
    record = TrainingRecord(
        model=ModelRecord(description=type(scheme).__name__),
        sample=SampleRecord(rows=len(ys), groups=None),
        rows=RowRoles(kept=sorted(rebuilt.kept.positions)),
    )
    certificate = Certificate.issue("scheme", delta, [rebuilt.prove(delta, share)], (), record)
    return CertifiedScheme(deepcopy(scheme), rebuilt.kept, rebuilt.model, certificate)


def _learn(scheme: Scheme, xs: np.ndarray, ys: np.ndarray, rows: np.ndarray) -> _Rebuilt:
    """Compress these rows of the sample, and score the rebuilt model on all of the sample."""
    # Each step gets its own copy of the scheme, so that what compress stores on the instance
    # cannot reach reconstruct.
    sent = deepcopy(scheme).compress(xs[rows], ys[rows])
    name = type(scheme).__name__
    if not isinstance(sent, Kept) or len(sent.positions) != len(sent):
        raise ValueError(f"{name}.compress must return keep(xs, ys, positions, message).")
    if scheme.max_size is not None and len(sent) > scheme.max_size:
        raise ValueError(f"{name} kept {len(sent)} rows, but its max_size is {scheme.max_size}.")
    positions = keep(rows, rows, sent.positions).xs.tolist()
    return _rebuild(scheme, xs, ys, positions, sent.message)


def _rebuild(
    scheme: Scheme, xs: np.ndarray, ys: np.ndarray, positions: Sequence[int], message: Any
) -> _Rebuilt:
    rows = np.array(positions, dtype=np.intp)
    pairs = keep(xs[rows], ys[rows], range(len(rows)))
    model = deepcopy(scheme).reconstruct(Kept(pairs, message))
    predictions = _predictions(model, xs)
    errors = np.count_nonzero(np.delete(predictions != ys, rows))
    return _Rebuilt(scheme, Kept(pairs, message, positions), model, predictions, int(errors))


def _check_stability(rebuilt: _Rebuilt, xs: np.ndarray, ys: np.ndarray, order: np.ndarray) -> None:
    """Refuse a scheme that is seen to be unstable. Passing is no proof that it is stable."""
    is_kept = np.isin(order, rebuilt.kept.positions)
    for rows in (order[is_kept], order[is_kept | (np.arange(len(order)) % 2 == 0)]):
        if not rows.size:
            continue
        if not np.array_equal(
            _learn(rebuilt.scheme, xs, ys, rows).predictions, rebuilt.predictions
        ):
            raise ValueError(
                f"{type(rebuilt.scheme).__name__} declares itself stable, but gives another model "
                "when rows that it did not keep are dropped. Set stable = False."
            )


def _predictions(model: Predictor, xs: np.ndarray) -> np.ndarray:
    predictions = np.asarray(model.predict(xs))
    if predictions.shape != (len(xs),):
        raise ValueError(
            f"predict must return one label per row: got shape {predictions.shape} "
            f"for {len(xs)} rows."
        )
    return predictions
