"""One route from any compression scheme to a certificate."""

import warnings
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from riskcert import bounds
from riskcert._util.arguments import whole_number
from riskcert._util.row_by_row import check_row_by_row
from riskcert.certificate import Certificate, CertificateError, Claim
from riskcert.certificate.records import ModelRecord, RowRoles, SampleRecord, TrainingRecord
from riskcert.certificate.shares import delta_per_attempt
from riskcert.compression.estimators import predictions_of
from riskcert.compression.rebuilding import Trial, same
from riskcert.compression.scheme import Kept, Predictor, Scheme, as_sample
from riskcert.compression.stored import as_certified
from riskcert.tabular.accepting import accepted_names
from riskcert.tabular.alignment import check_aligned
from riskcert.tabular.checks import Screening, named_index, screen
from riskcert.tabular.frames import as_frame
from riskcert.tabular.labels import check_classes
from riskcert.tabular.losses import Loss, check_not_regression, is_quantity

# Without a stream of its own, the shuffle could undo one that the user made with the same seed.
_SHUFFLE_STREAM = 0x5C4E3E
_PROBES = 64


@dataclass(frozen=True, eq=False)
class CertifiedScheme:
    """The model that a scheme rebuilt from its kept rows, and the certificate of that model.

    ``kept.positions`` refer to the rows as they were given, listed in the shuffled order in which
    the scheme saw them. If the sample was a frame, ``columns`` has its names, and later frames are
    matched to them. ``pretraining`` lists the rows that the scheme read beforehand, and
    ``probes`` holds a few inputs, on which a stored model must give the same answers again.
    """

    scheme: Scheme
    kept: Kept
    model: Predictor
    certificate: Certificate
    columns: list[str] | None = None
    pretraining: np.ndarray = field(default_factory=lambda: np.empty(0, np.intp))
    loss: Loss | None = None
    probes: np.ndarray = field(default_factory=lambda: np.empty(0), repr=False)

    def predict(self, xs: ArrayLike) -> np.ndarray:
        return predictions_of(self.model, as_certified(xs, self.columns))

    def classical(self) -> dict[str, float]:
        """What the textbook theorems give for the same counts, for comparison only.

        They take the number of kept rows as fixed and know of no message, so they are not
        certificates. Those for the noise-free case are listed only if no other row errs, and
        none for a fractional loss.
        """
        claim = self.certificate.claim()
        if "errors" not in claim.evidence:
            return {}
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
        xs, ys = as_sample(as_certified(xs, self.columns), ys)
        stated = self.certificate.claim()
        if len(ys) != (rows := stated.n + len(self.pretraining)):
            raise CertificateError(f"The certificate is for {rows} rows, not {len(ys)}.")
        trial = Trial(self.scheme, xs, ys, self.pretraining, self.loss)
        rebuilt = trial.rebuild(self.kept.positions, self.kept.message)
        if not same(rebuilt.predictions, self.predict(xs)):
            raise CertificateError("The recorded rows rebuild another model than the certified.")
        claim = rebuilt.prove(self.certificate.delta, stated.share)
        if claim != stated:
            raise CertificateError(
                f"The claim on error rests on {dict(stated.evidence)}, "
                f"but these rows give {dict(claim.evidence)}."
            )
        return claim


def certify_scheme(
    scheme: Scheme | Sequence[Scheme],
    xs: ArrayLike,
    ys: ArrayLike,
    *,
    loss: Any = None,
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
    loss : function or matrix, optional
        Bound the mean of this in place of the error: ``loss(y_true, y_pred)`` gives a number from
        0 to 1 for each row, and a matrix has a row for each true label and a column for each
        predicted one. Regression needs one. Booleans get the tighter bounds for errors.
    random_state : int
        Seeds the one shuffle of the rows, which keeps a sorted table from biasing the scheme.
    accept, attempts
        As for `CertifiedClassifier`. A frame is checked like its table; bare points are not.
    """
    own_delta, accept = delta_per_attempt(delta, attempts), accepted_names(accept)
    seed = whole_number(random_state, "random_state", 0)
    schemes = list(scheme) if isinstance(scheme, Sequence) else [scheme]
    if not schemes or not all(isinstance(each, Scheme) for each in schemes):
        raise ValueError(f"Expected a Scheme or a list of them, got {scheme!r}; subclass Scheme.")
    columns = as_frame(xs).columns.tolist() if hasattr(xs, "columns") else None
    rows, labels = as_sample(xs, ys)
    check_aligned({"xs": xs, "ys": ys})
    check_classes(ys, accept)
    if loss is None:
        check_not_regression(labels)
    own_loss = None if loss is None else Loss(loss, labels)
    screening = Screening()
    if columns is not None:
        known = named_index({"xs": xs, "ys": ys}, xs)
        numeric = loss is not None and is_quantity(labels)
        screening = screen(known, labels, features=columns, accept=accept, numeric=numeric)
    order = np.random.RandomState([_SHUFFLE_STREAM, seed]).permutation(len(labels))
    share = Fraction(1, len(schemes))
    candidates = [
        _certify(each, rows, labels, order, own_loss, own_delta, share) for each in schemes
    ]
    best = min(candidates, key=lambda candidate: candidate.certificate.upper)
    certificate = best.certificate.as_one_of(attempts, delta).with_record(**screening.provenance())
    screening.warn()
    if own_loss and certificate.upper == 1:
        warnings.warn(
            f"The bound is 1, which says nothing: {len(best.kept):,} of {len(labels):,} rows were "
            "kept. Use a scheme that keeps fewer, or a loss that forgives more.",
            stacklevel=2,
        )
    return replace(best, columns=columns, certificate=certificate)


def _certify(
    scheme: Scheme,
    xs: np.ndarray,
    ys: np.ndarray,
    order: np.ndarray,
    loss: Loss | None,
    delta: float,
    share: Fraction,
) -> CertifiedScheme:
    if not 0 <= scheme.pretraining < 1:
        raise ValueError(
            f"pretraining is a share of the rows, from 0 to below 1; got {scheme.pretraining!r}."
        )
    front, certifying = np.split(order, [int(scheme.pretraining * len(order))])
    trial = Trial(scheme, xs, ys, front, loss)
    rebuilt = trial.learn(certifying)
    if loss is None:
        check_not_regression(ys, rebuilt.predictions)
    check_row_by_row(partial(predictions_of, rebuilt.model), xs[order])
    if rebuilt.uses_stability:
        trial.check_stability(rebuilt, certifying)
    record = TrainingRecord(
        model=ModelRecord(description=type(scheme).__name__, loss=loss.name if loss else None),
        sample=SampleRecord(rows=len(ys), groups=None),
        notes=[scheme.note] if scheme.note else (),
        rows=RowRoles(training=sorted(front.tolist()) or None, kept=sorted(rebuilt.kept.positions)),
    )
    certificate = Certificate.issue("scheme", delta, [rebuilt.prove(delta, share)], (), record)
    # The kept rows come first, as the model's answers on them are the soonest to change.
    probes = xs[[*rebuilt.kept.positions[: _PROBES // 2], *order[: _PROBES // 2]]]
    return CertifiedScheme(
        deepcopy(scheme), rebuilt.kept, rebuilt.model, certificate, None, front, loss, probes
    )
