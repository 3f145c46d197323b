"""Plain twins of the supremum kernels: list every member, and multiply."""

from itertools import combinations, product

import numpy as np

from riskcert.classes import RealIntervals, RealThresholds, Stumps


def cuts(column):
    return [*np.unique(column), np.inf]


def members_on(hypotheses, X):
    """The labels that every member of a class on the reals gives the rows."""
    if isinstance(hypotheses, RealIntervals):
        x = X[:, 0]
        inside = [(a <= x) & (x < b) for a, b in combinations(cuts(x), 2)]
        return np.array([np.zeros(len(x), bool), *inside])
    rising = np.array([column >= t for column in X.T for t in cuts(column)])
    return np.vstack([rising, ~rising]) if isinstance(hypotheses, Stumps) else rising


def suprema(losses, signs):
    return ((losses - 0.5) @ signs).max(axis=0)


def every_sign(n):
    return np.array(list(product((-1, 1), repeat=n))).T


def complexity(losses):
    n = losses.shape[1]
    return (losses @ every_sign(n)).max(axis=0).mean() / n


SCANNED = [RealThresholds(), RealIntervals(), Stumps(1), Stumps(3)]
