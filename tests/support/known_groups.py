"""A finite population of patients, whose rates with patients counting equally can be computed."""

import numpy as np
import pandas as pd


class Patients:
    """Equally likely patients, given as rows with ``patient`` (from 0), ``ill`` and ``score``."""

    def __init__(self, rows):
        self.rows = rows.sort_values("patient", kind="stable", ignore_index=True)
        self.patient, self.ill, self.score = (
            self.rows[name].to_numpy() for name in ("patient", "ill", "score")
        )
        self.sizes = np.bincount(self.patient)

    def draw(self, rng, patients):
        """The labels, scores and groups of so many independent patients."""
        chosen = rng.integers(len(self.sizes), size=patients)
        groups = np.repeat(np.arange(patients), self.sizes[chosen])
        within = np.arange(len(groups)) - groups.searchsorted(groups)
        rows = self.patient.searchsorted(chosen)[groups] + within
        return self.ill[rows], self.score[rows], groups

    def rates(self, threshold):
        said = self.score >= threshold
        right = said == self.ill
        return {
            "error": 1 - self._mean(right, np.ones_like(said)),
            "sensitivity": self._mean(right, self.ill),
            "specificity": self._mean(right, ~self.ill),
            "precision": self._mean(right, said),
            "npv": self._mean(right, ~said),
        }

    def _mean(self, right, about):
        rows, hits = np.bincount(self.patient, about), np.bincount(self.patient, about & right)
        return np.mean(hits[rows > 0] / rows[rows > 0]) if rows.any() else np.nan


def easy_and_hard():
    """A quarter have 10 easy positives, a quarter one hard positive among 9 negatives.

    The others have 3 negatives. So most positive rows are easy, but only half of the patients.
    """
    rng, rows = np.random.default_rng(0), []
    kinds = [[4.0] * 10, [0.5] + [0.0] * 9, [0.0] * 3, [0.0] * 3]
    for patient in range(600):
        rows += [(patient, mean > 0, rng.normal(mean)) for mean in kinds[patient % 4]]
    return Patients(pd.DataFrame(rows, columns=["patient", "ill", "score"]))


def both_classes(step=None):
    """Patients with a level of their own, who are easier the more rows they have.

    Each one's rows are sorted by score, and scores are floored to ``step`` if it is given.
    """
    rng = np.random.default_rng(1)
    sizes = rng.integers(1, 10, 600)
    patient = np.repeat(np.arange(600), sizes)
    ill = rng.random(len(patient)) < rng.beta(1, 1.5, 600)[patient]
    score = rng.normal(size=600)[patient] + rng.normal(ill * (2 + sizes[patient] / 3), 0.8)
    rows = pd.DataFrame({"patient": patient, "ill": ill, "score": score}).sort_values("score")
    return Patients(rows if step is None else rows.assign(score=rows.score // step * step))
