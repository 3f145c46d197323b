"""Generated tables with the shapes of real studies."""

import numpy as np
import pandas as pd


def visits(subjects=150, seed=0):
    """Several visits a subject, whose outcome, age and sex are the subject's own."""
    rng = np.random.default_rng(seed)
    subject = np.repeat(np.arange(subjects), rng.integers(1, 9, subjects))
    died = rng.random(subjects) < 0.45
    return pd.DataFrame(
        {
            "k": subject + 1,
            "age": rng.normal(55, 10, subjects)[subject],
            "sex": rng.choice(["f", "m"], subjects)[subject],
            "marker": (0.5 * died[subject] + rng.normal(size=len(subject))).round(2),
            "died": died[subject].astype(int),
        }
    )


def weekly(subjects=50, seed=0):
    """A fixed schedule, with labels that do not agree within a subject."""
    rng = np.random.default_rng(seed)
    subject = np.repeat(np.arange(subjects), 5)
    table = pd.DataFrame(
        {
            "k": [f"X{number:02}" for number in subject],
            "arm": rng.choice(["drug", "placebo"], subjects)[subject],
            "week": np.tile([0, 2, 4, 6, 11], subjects),
            "died": (rng.random(len(subject)) < 0.2).astype(int),
        }
    )
    return table[rng.random(len(table)) < 0.9]


def sorted_by_outcome(subjects=300, seed=0):
    """Ids were given out by pattern of outcomes, so that neighbouring ids agree too."""
    rng = np.random.default_rng(seed)
    wheezes = rng.random((subjects, 4)) < rng.beta(0.4, 2, (subjects, 1))
    return pd.DataFrame(
        {
            "k": np.repeat(np.arange(subjects), 4),
            "year": np.tile(np.arange(4), subjects),
            "died": wheezes[np.lexsort(wheezes.T)].ravel().astype(int),
        }
    )


def independent(rows=700, seed=0):
    """One row a person, sorted by a count that many share, with ranges and a copy of others."""
    rng = np.random.default_rng(seed)
    age, count = rng.integers(20, 90, rows), rng.geometric(0.01, rows)
    table = pd.DataFrame(
        {
            "age": age,
            "band": age // 10,
            "months": 12 * age,
            "count": count,
            "size": rng.normal(size=rows).round(1),
            "died": (age / 15 + np.log(count) + rng.normal(size=rows) > 7.5).astype(int),
        }
    )
    return table.sort_values("count", ignore_index=True)
