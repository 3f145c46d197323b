"""Train a run again from its recorded request, and compare the two models.

A replay scores the stored model, and so cannot tell whether that model saw its certifying rows.
"""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace
from numpy.typing import NDArray
from scipy.special import bdtrc

from riskcert.certificate import Certificate, CertificateError, UndecidedError
from riskcert.certificate.records import TrainingRecord
from riskcert.report.text.headline import headline
from riskcert.runs.certify_table import certify_table
from riskcert.runs.comparison import compare
from riskcert.runs.labelled_table import Labelled
from riskcert.runs.model_files import certificate_digest
from riskcert.runs.replay import as_known
from riskcert.runs.sources import Sources
from riskcert.tabular.cells import as_text
from riskcert.tabular.columns.categories import with_categories
from riskcert.tabular.columns.vectors import SPARSE, as_sparse
from riskcert.tabular.files.options import ReadOptions
from riskcert.tabular.reading import read_table

_MIXED_ROWS = 1_000
# Numbers this close, as a part of the spread of the predictions, are the same answer.
_ROUNDING = 1e-6
# How rarely one of two equally good models may win so often by luck.
_FALSE_ACCUSATION = 1e-3


def check_by_retraining(
    certificate: Certificate, model: Any, rows: Labelled, sources: Sources
) -> str:
    """Say what was checked, or raise CertificateError, which may be an UndecidedError."""
    record = certificate.record_as(TrainingRecord)
    fresh = _retrained(certificate, model, rows, sources)
    again: Certificate = fresh.certificate_
    X = pd.concat([rows.X, _mixed(rows.X, certificate)], ignore_index=True)
    stored, retrained = _answers(model, X), _answers(fresh, X)
    differs = np.ones(len(X), bool)
    if len(stored) == len(retrained):
        differs = np.any(list(map(_differ, stored, retrained)), axis=0)
    is_same_split = record.rows == again.record.rows
    if is_same_split and not differs.any() and _has_same_evidence(certificate, again):
        settings = "request" if record.data else "seed and the estimator's stored settings"
        return (
            f"Training again from the recorded {settings} gives the same split, the same evidence "
            f"and the same answers on all {len(rows.y):,} rows."
        )

    real, mixed = np.split(differs, [len(rows.y)])
    findings = [
        f"Trained again, the model answers differently on {real.sum():,} of the table's "
        f"{len(real):,} rows, and on {mixed.sum():,} of {len(mixed):,} rows mixed from their cells."
    ]
    if record.regression:
        apart = np.abs(stored[0] - retrained[0])[: len(real)]
        findings.append(
            f"Predictions move by {apart.mean():.3g} on average, {apart.max():.3g} at most."
        )
    if not is_same_split:
        findings.append("It uses another split of the rows.")
    wins, losses = _wins(record, again, rows, stored[0], retrained[0], model)
    if wins + losses:
        findings.append(
            f"Among the certifying {'groups' if record.groups else 'rows'}, the stored model does "
            f"better on {wins:,} and worse on {losses:,}."
        )
    findings.append(f"Its own certificate says: {headline(again).sentence}")
    used, here = record.software, again.record.software
    others = [f"{name} {used.get(name, '(none)')}" for name in here if used.get(name) != here[name]]
    is_too_good = not others and _is_beyond_luck(wins, losses)
    # With fewer training rows, the new model could be worse for an honest reason.
    if is_too_good and set(record.rows.training or ()) - set(again.record.rows.training or ()):
        rival = _on_recorded_rows(record, fresh, rows)
        is_too_good = _is_beyond_luck(*_wins(record, certificate, rows, stored[0], rival, model))
    if is_too_good:
        raise CertificateError(
            "The stored model is not the one that the recorded request gives, and does too well on "
            f"its certifying rows for luck: it has probably seen them. {' '.join(findings)}"
        )
    cause = "The versions are the same, but another machine may round differently."
    if others:
        cause = f"The run used {', '.join(others)}; install the same to decide."
    raise UndecidedError(
        f"The replay passed, but training again does not give quite the stored model. "
        f"{' '.join(findings)} {cause} To depend on no one's word, run certify yourself and use "
        "that model."
    )


def _retrained(certificate: Certificate, model: Any, rows: Labelled, sources: Sources) -> Any:
    record = certificate.record_as(TrainingRecord)
    encoder = getattr(model, "_encoder", None)
    if record.data is None:
        return _refitted(certificate, model, rows, sources, encoder)
    # Nothing is taken from the stored model but its encoder, whose hashes were checked.
    # The kind of the target is what it was, however its values would be judged today.
    request = replace(record.request, delta=certificate.delta, regression=bool(record.regression))
    options = ReadOptions.from_source(record.data)
    others = ReadOptions.from_source(record.unlabelled) if record.unlabelled else None
    fresh = certify_table(sources.data, request, options, sources.unlabelled, None, encoder, others)
    for name, table in fresh.certificate_.record.tables.items():
        if table.sha256 != record.tables[name].sha256:
            raise CertificateError(f"{table.name} was changed while it was being checked.")
    return fresh


def _refitted(
    certificate: Certificate, model: Any, rows: Labelled, sources: Sources, encoder: Any
) -> Any:
    """A run from Python records its settings only in its estimator, which is cloned unfitted."""
    from sklearn.base import clone

    fresh, extras = clone(model), rows.extras
    fresh.set_params(random_state=certificate.record.request.seed, n_jobs=None)
    if encoder:
        fresh.set_params(encoder=encoder)
    if sources.unlabelled is not None:
        extras["unlabelled"] = _as_given(model, read_table(sources.unlabelled).frame)
    with warnings.catch_warnings(action="ignore"):
        return fresh.fit(_as_given(model, rows.X), as_known(rows, model), **extras)


def _as_given(model: Any, X: pd.DataFrame) -> Any:
    """A file's rows in the form that ``fit`` had: a frame, an array or a sparse matrix."""
    X = with_categories(_as_trained(model, X), model.certificate_.record.categories)
    if hasattr(model, "feature_names_in_"):
        return X
    if SPARSE in X:
        return as_sparse(X[SPARSE], model.n_features_in_)
    is_framed = getattr(model, "_framed", bool(model.certificate_.record.categories))
    return X.set_axis(range(X.shape[1]), axis=1) if is_framed else X.to_numpy()


def _on_recorded_rows(record: TrainingRecord, fresh: Any, rows: Labelled) -> NDArray[Any]:
    """The answers of the run's learner, trained on the rows that the certificate lists."""
    X = with_categories(_as_trained(fresh, rows.X), record.categories)
    sample = fresh._sample(X, as_known(rows, fresh), rows.groups, None, record.request.seed)
    learner, order = fresh._learner_again(sample.seed), sample.positions(0)
    training = order[np.isin(order, record.rows.training or [])]
    found = learner.train(*sample.rows(training)).predict(X)
    return found if record.regression else as_text(found)


def _is_beyond_luck(wins: int, losses: int) -> bool:
    return wins > losses and bool(bdtrc(wins - 1, wins + losses, 0.5) < _FALSE_ACCUSATION)


def _as_trained(model: Any, X: pd.DataFrame) -> pd.DataFrame:
    if hasattr(model, "_as_trained"):
        return model._as_trained(X)
    return X[list(model.feature_names_in_)] if hasattr(model, "feature_names_in_") else X


def _mixed(X: pd.DataFrame, certificate: Certificate) -> pd.DataFrame:
    """Rows that are not in the table, since a model could agree on the table's rows alone."""
    generator = np.random.default_rng(int(certificate_digest(certificate), 16))
    picks = generator.integers(len(X), size=(X.shape[1], _MIXED_ROWS))
    columns = zip(X.items(), picks, strict=True)
    return pd.DataFrame({name: cells.array.take(some) for (name, cells), some in columns})


def _answers(model: Any, X: pd.DataFrame) -> list[NDArray[Any]]:
    """The answers of each of a run's models. First come those that the certifying rows score."""
    predictor, X = getattr(model, "predictor_", model), _as_trained(model, X)
    if not hasattr(model, "classes_"):
        if getattr(predictor, "has_intervals", False):
            return list(predictor.predict_with_interval(X).T)
        return [predictor.predict(X)]
    models = getattr(predictor, "models", None) or [getattr(predictor, "surrogate", predictor)]
    models = [*models, *[predictor] * hasattr(predictor, "surrogate")]
    found = [as_text(each.predict(X)) for each in models]
    record = model.certificate_.record
    if record.scores or record.search or record.request.coverage:
        found += list(predictor.predict_proba(X).T)
    return found


def _differ(one: NDArray[Any], other: NDArray[Any]) -> NDArray[np.bool_]:
    if one.dtype.kind != "f":
        return np.asarray(one != other)
    finite = other[np.isfinite(other)]
    spread = np.ptp(finite) if len(finite) else 0
    return ~np.isclose(one, other, rtol=1e-12, atol=_ROUNDING * spread, equal_nan=True)


def _has_same_evidence(certificate: Certificate, again: Certificate) -> bool:
    try:
        compare(certificate, again.claims_and_families)
    except CertificateError:
        return False
    return True


def _wins(
    record: TrainingRecord,
    again: Certificate,
    rows: Labelled,
    stored: NDArray[Any],
    retrained: NDArray[Any],
    model: Any,
) -> tuple[int, int]:
    """The rows (or groups) that both runs held out, on which each model has the smaller loss."""
    held_out = np.intersect1d(record.rows.certifying or [], again.record.rows.certifying or [])
    held_out = held_out.astype(np.intp)
    y, stored, retrained = (each[held_out] for each in (as_known(rows, model), stored, retrained))
    if record.regression:
        gains = (np.abs(retrained - y) - np.abs(stored - y)) * _differ(stored, retrained)
    else:
        gains = (retrained != as_text(y)).astype(float) - (stored != as_text(y))
    if rows.groups is not None:
        gains = np.bincount(rows.groups[held_out], gains)
    return int((gains > 0).sum()), int((gains < 0).sum())
