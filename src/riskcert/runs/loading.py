"""From a run folder back to the certified model."""

import os
from collections.abc import Collection
from importlib.metadata import version
from typing import Any

from riskcert.certificate import CertificateError
from riskcert.runs.folder import RULES_FILE, Run
from riskcert.runs.model_files import ModelFile
from riskcert.runs.replay import replay_model
from riskcert.runs.sources import Sources


def load(
    folder: str | os.PathLike[str],
    *,
    trust: bool | Collection[str] = False,
    data: "str | os.PathLike[str] | Sources | None" = None,
) -> Any:
    """Load the model of a run folder, after verifying its certificate and its hash.

    Parameters
    ----------
    trust : bool or collection of type names
        Allow types that riskcert does not list. Loading them can run their code. If that code
        has changed the model's answers since it was saved, loading stops.
    data : path, optional
        The table that the model was certified on. Your own estimator, saved under another
        scikit-learn version, loads only if a replay on it gives the recorded predictions.
    """
    run = Run.open(folder)
    run.certificate.verify()
    return read_model(run, trust, None if data is None else Sources.of(data))[0]


def read_model(
    run: Run, trust: bool | Collection[str], sources: Sources | None, *, predict_only: bool = False
) -> tuple[Any, Any]:
    """The run's model and, if there are sources, the labelled rows that it was replayed on.

    A model read as ``predict_only`` cannot be fitted again, and may need no scikit-learn.
    """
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
    model, is_own = file.read(run.certificate, predict_only and sources is None)
    # Under another scikit-learn, scores may move a little, and the replay has the last word.
    if needed is None:
        file.check_probes(model)
    try:
        rows = None if sources is None else replay_model(run, model, sources)
    except (AttributeError, TypeError, LookupError) as error:
        if needed is None:
            raise
        raise ValueError(
            f"This model's estimator does not run under scikit-learn {version('scikit-learn')} "
            f"({error}). Install scikit-learn=={needed}."
        ) from error
    if not is_own:
        raise CertificateError(f"The certificate was changed after {name} was saved with it.")
    return model, rows


def other_learner_version(run: Run) -> str | None:
    """The scikit-learn version that the model was made under, unless it is the installed one."""
    recorded = run.certificate.record.software.get("scikit-learn", "(unrecorded)")
    differs = run.model_file != RULES_FILE and recorded != version("scikit-learn")
    return recorded if differs else None
