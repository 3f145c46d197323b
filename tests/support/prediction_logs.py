"""A small log of predictions with every kind of column that an audit reads."""

import numpy as np
import pandas as pd

ALL_CLAIMS = ("error", "sensitivity", "specificity", "precision", "npv", "per_class")
MODELS = ["good", "fair", "poor"]
SCORES = ["score_a", "score_b"]
SLICES = ["site", "kind", "age"]
CUTS = {"age": [40, 60]}


def prediction_log(rows=600, seed=0):
    """The scores are 0 or 1 in the first half, so that batches differ in their kind of loss."""
    random = np.random.default_rng(seed)
    labels = np.array(["cat", "dog", "fox"])
    truth = random.integers(0, 3, rows)
    log = pd.DataFrame(
        {
            "y": labels[truth],
            "site": random.choice(["north", "south", "NA", ""], rows),
            "kind": random.integers(8, 12, rows),
            "age": np.where(random.random(rows) < 0.05, np.nan, random.integers(20, 80, rows)),
            "patient": random.integers(0, rows // 4, rows),
        }
    )
    for name, error in zip(MODELS, (0.05, 0.2, 0.4), strict=True):
        slips = (random.random(rows) < error) * random.integers(1, 3, rows)
        log[name] = labels[(truth + slips) % 3]
    for name, skill in zip(SCORES, (4, 2), strict=True):
        scores = random.beta(skill, 1, rows)
        log[name] = np.where(np.arange(rows) < rows // 2, scores.round(), scores)
    return log


def arguments(log, given, grouped):
    """The arguments of `audit` that ask for everything, from a pandas or a Dask frame."""
    common = {"slices": log[SLICES], "cuts": CUTS, "depth": 3}
    common["groups"] = log["patient"] if grouped else None
    if given == "scores":
        return common | {"correct": log[SCORES]}
    labels = {"y_true": log["y"], "predictions": log[MODELS]}
    return common | labels | {"claims": ALL_CLAIMS, "positive": "cat"}


def options(given, grouped):
    """The same as options of the command."""
    common = ["--slice", "site", "--slice", "kind", "--slice", "age:40,60", "--depth", "3"]
    common += ["--group", "patient"] if grouped else []
    if given == "scores":
        return [*common, "--correct", "score_*"]
    claims = [word for claim in ALL_CLAIMS for word in ("--claim", claim)]
    return [*common, "--truth", "y", "--prediction", *MODELS, *claims, "--positive", "cat"]


def statements(document):
    """A certificate's JSON without the record of where the rows came from."""
    return {key: value for key, value in document.items() if key != "provenance"}
