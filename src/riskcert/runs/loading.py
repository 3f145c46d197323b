"""From a run folder back to the certified model."""

import os
from collections.abc import Collection
from importlib.metadata import version
from typing import Any

from riskcert.certificate import CertificateError
from riskcert.runs.folder import RESULT_METHODS, RULES_FILE, Run
from riskcert.runs.model_files import ModelFile, blaming_the_version
from riskcert.runs.replay import replay_model
from riskcert.runs.results import read_result, refuse_table
from riskcert.runs.sources import Sources
from riskcert.training.encoder.files import EncoderName, refuse_needless


def load(
    folder: str | os.PathLike[str],
    *,
    trust: bool | Collection[str] = False,
    data: "str | os.PathLike[str] | Sources | None" = None,
    encoder: EncoderName | None = None,
) -> Any:
    """Load the model of a run folder, after verifying its certificate and its hash.

    A decision comes back as it was saved, and a scheme as its model with ``predict``.

    Parameters
    ----------
    trust : bool or collection of type names
        Allow types that riskcert does not list. Loading them can run their code. If that code
        has changed the model's answers since it was saved, loading stops.
    data : path, optional
        The table that the model was certified on. Your own estimator, saved under another
        scikit-learn version, loads only if a replay on it gives the recorded predictions.
    encoder : str or path, optional
        The name or folder of the run's encoder, if it is not where it was. Another is refused.
    """
    run = Run.open(folder)
    run.certificate.verify()
    if run.certificate.method in RESULT_METHODS and run.model_file and data is None:
        return read_result(run, trust)
    return read_model(run, trust, None if data is None else Sources.of(data), encoder)[0]


def read_model(
    run: Run,
    trust: bool | Collection[str],
    sources: Sources | None,
    encoder: EncoderName | None = None,
    *,
    predict_only: bool = False,
) -> tuple[Any, Any]:
    """The run's model and, if there are sources, the labelled rows that it was replayed on.

    A model read as ``predict_only`` cannot be fitted again, and may need no scikit-learn.
    """
    refuse_table(run.certificate)
    if (name := run.model_file) is None:
        raise ValueError(f"A run of the kind {run.certificate.method!r} holds no model.")
    file = ModelFile(name, run.read(name), trust)
    needed = other_learner_version(run) if file.holds_estimator else None
    if needed is not None and sources is None:
        raise ValueError(
            f"This model was certified under scikit-learn {needed}, and "
            f"{version('scikit-learn')} is installed, under which it may predict differently. "
            f"Install scikit-learn=={needed}, or give the table it was certified on (--data, or "
            "data= in Python) so that a replay can show it is the same model."
        )
    with blaming_the_version(needed):
        model, is_own = file.read(run.certificate, predict_only and sources is None)
        _reopen_encoder(run, model, encoder)
        # Under another scikit-learn, scores may move a little, and the replay has the last word.
        if needed is None:
            file.check_probes(model)
        rows = None if sources is None else replay_model(run, model, sources)
    if not is_own:
        raise CertificateError(f"The certificate was changed after {name} was saved with it.")
    return model, rows


def _reopen_encoder(run: Run, model: Any, given: EncoderName | None) -> None:
    recorded, stored = run.certificate.record.encoder, getattr(model, "_encoder", None)
    refuse_needless(recorded, given)
    if recorded != (stored and stored.record):
        raise CertificateError("The certificate records another encoder than the model's.")
    if stored:
        stored.reopen(given)


def other_learner_version(run: Run) -> str | None:
    """The scikit-learn version that the model was made under, unless it is the installed one."""
    recorded = run.certificate.record.software.get("scikit-learn", "(unrecorded)")
    differs = run.model_file != RULES_FILE and recorded != version("scikit-learn")
    return recorded if differs else None
