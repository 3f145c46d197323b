"""Learn from every labelled row, and certify that model through a held-out surrogate.

The model errs only where the surrogate errs or the two disagree, and disagreement needs no labels.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from riskcert import bounds
from riskcert.certificate import Certificate, Claim
from riskcert.certificate.metrics import ERROR
from riskcert.tabular.cells import as_text
from riskcert.training.goal import Goal
from riskcert.training.methods.holdout import fit_on_front, recorded_rest
from riskcert.training.methods.outcome import Outcome
from riskcert.training.protocols import Classifier, Forwarding, Learner
from riskcert.training.scoring import differ, predictions
from riskcert.training.split.sample import Positions, Sample

# How rarely honest unlabelled rows may be mistaken for copies of the labelled ones.
_FALSE_REFUSAL = 1e-6


@dataclass
class Refitted(Forwarding):
    """Predicts as ``model`` does. The surrogate is kept so that the evidence can be recounted."""

    model: Classifier
    surrogate: Classifier


def train(learner: Learner, sample: Sample, goal: Goal) -> Outcome:
    goal.allow_only(lambda metric: metric is ERROR, "refit")
    if sample.groups is not None:
        raise ValueError('The method "refit" has no proof for groups. Use the method "holdout".')
    if sample.unlabelled is None:
        raise ValueError(
            'The method "refit" needs further, unlabelled rows (unlabelled= in Python, '
            '--unlabelled on the command line). Without them, use the method "holdout".'
        )
    _refuse_copies(sample.X, sample.unlabelled)
    halved = replace(goal, delta=goal.delta / 2)
    surrogate, training, certifying = fit_on_front(learner, sample, halved)
    predictor = Refitted(learner.train(*sample.rows(sample.positions(0))), surrogate)
    return Outcome(predictor, [_claim(predictor, sample, certifying, goal)], training, certifying)


def recount(
    predictor: Refitted, learner: Learner, sample: Sample, goal: Goal, certificate: Certificate
) -> list[Claim]:
    if sample.unlabelled is None:
        raise ValueError(
            "This certificate rests on unlabelled rows too; give them with --unlabelled."
        )
    return [_claim(predictor, sample, recorded_rest(sample, certificate), goal)]


def _claim(predictor: Refitted, sample: Sample, certifying: Positions, goal: Goal) -> Claim:
    rows, unlabelled = sample.rows(certifying), sample.unlabelled
    apart = differ(predictor.model.predict(unlabelled), predictor.surrogate.predict(unlabelled))
    evidence = {
        "errors": differ(rows.y, predictions(predictor.surrogate, rows)).sum(),
        "n": len(rows.y),
        "disagreements": apart.sum(),
        "m": len(apart),
    }
    return Claim.prove("error", "surrogate/1", evidence, delta=goal.delta)


def _refuse_copies(labelled: pd.DataFrame, unlabelled: pd.DataFrame) -> None:
    """Refuse unlabelled rows that repeat labelled ones more often than independent rows can.

    A fresh row has a labelled twin about as often as a labelled row has one, so a table in which
    repeats are natural passes.
    """
    known, given = _fingerprints(labelled), _fingerprints(unlabelled)
    twins, copies = int(known.duplicated(keep=False).sum()), int(given.isin(known).sum())
    natural = bounds.clopper_pearson(twins, len(known), _FALSE_REFUSAL)
    is_same_table = len(given) == len(known) and bool(np.array_equal(given, known))
    if is_same_table or bounds.clopper_pearson_lower(copies, len(given), _FALSE_REFUSAL) > natural:
        raise ValueError(
            f"{copies:,} of the {len(given):,} unlabelled rows are copies of labelled rows. The "
            "model learns from those, so they cannot test it: give only further rows."
        )


def _fingerprints(frame: pd.DataFrame) -> pd.Series:
    cells = pd.DataFrame({name: as_text(column) for name, column in frame.items()})
    return pd.util.hash_pandas_object(cells, index=False)
