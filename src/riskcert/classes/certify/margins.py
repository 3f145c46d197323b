"""The margin bound for linear and kernel classifiers, which needs no held-out rows."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskcert.certificate import Claim
from riskcert.certificate.requests import MemberRequest
from riskcert.certificate.shares import check_delta
from riskcert.certificate.theorems.uniform import MARGIN, MARGIN_RATIOS
from riskcert.classes.certify.certified import CertifiedMember, screen_sample, with_certificate
from riskcert.classes.certify.kernel_machine import KernelMachine, fixed_kernel, read_machine
from riskcert.classes.complexity.dispatch import is_learner
from riskcert.classes.hypotheses.members import Features
from riskcert.classes.hypotheses.samples import Labels, column_names, label_column, real_rows


def certify_margin(
    estimator: Any, X: Any, y: Any, delta: float = 0.05, *, accept: Sequence[str] = ()
) -> CertifiedMember:
    """Bound the true error of a linear or kernel classifier from its margins on the sample.

    The bound fails with probability at most ``delta`` if the rows are i.i.d., and the kernel and
    the scale of the features were chosen before they were seen. It holds for all weights at once,
    so they, and a setting such as ``C``, may be fitted to these very rows. The margin is chosen
    by the bound from a fixed grid of ratios to the fitted norm, which share ``delta`` equally.

    Parameters
    ----------
    estimator
        A two-class scikit-learn classifier: linear, or an ``SVC`` or ``NuSVC`` with a linear, RBF
        or polynomial kernel. If it is not fitted, a copy is fitted to the sample.
    accept
        Columns of a frame to go on with, although they show related rows.
    """
    check_delta(delta)
    if not is_learner(estimator):
        raise ValueError(f"certify_margin takes a scikit-learn classifier, got {estimator!r}.")
    names = column_names(X)
    if hasattr(estimator, "feature_names_in_"):
        names = tuple(estimator.feature_names_in_)
    rows = real_rows(X, getattr(estimator, "n_features_in_", None), names)
    truth = label_column(X, y, len(rows))
    kernel = fixed_kernel(estimator, rows.shape[1])
    findings = screen_sample(X, y, accept)
    if not hasattr(estimator, "classes_"):
        from sklearn.base import clone

        estimator = clone(estimator).fit(rows, truth)
    labels = _two_classes(estimator, truth)
    machine = read_machine(estimator, kernel, Features(rows.shape[1], names))
    evidence = _evidence(machine, rows, truth == labels[1])
    claim = Claim.prove("error", MARGIN.name, evidence, delta=delta)
    found = with_certificate(machine, labels, claim, "margin", MemberRequest(kernel=vars(kernel)))
    return replace(found, certificate=found.certificate.with_record(**findings))


def _two_classes(estimator: Any, truth: NDArray) -> NDArray:
    from riskcert.tabular.frames import listing

    labels = np.array(getattr(estimator, "classes_", ()))
    seen = set(truth.tolist())
    if len(labels) != 2 or not seen <= set(labels.tolist()):
        raise ValueError(
            f"The margin bound is for a classifier of two classes. The estimator knows "
            f"{listing(labels) or 'none'}, and y holds {listing(sorted(seen, key=str))}."
        )
    return labels


def _evidence(
    machine: KernelMachine, rows: NDArray[np.float64], positive: Labels
) -> dict[str, Any]:
    """Choose the ratio of norm to margin with the least bound. No delta can change which."""
    with np.errstate(over="ignore", invalid="ignore"):
        scores, norm, trace = machine.decision_function(rows), machine.norm(), machine.trace(rows)
    if not (np.isfinite(scores).all() and math.isfinite(norm + trace)):
        raise ValueError("The kernel overflows on these rows; scale X down by a fixed constant.")
    margins = np.where(positive, scores, -scores) / (norm or 1.0)
    ramps = [float(np.clip(1 - ratio * margins, 0, 1).sum()) for ratio in MARGIN_RATIOS]
    step = int(np.argmin(np.add(ramps, 2 * np.array(MARGIN_RATIOS) * math.sqrt(trace))))
    return {
        "errors": int(np.count_nonzero((scores > 0) != positive)),
        "n": len(rows),
        "ramp": ramps[step],
        "trace": trace,
        "step": step,
        "norm": norm,
        "gamma": norm / MARGIN_RATIOS[step],
    }
