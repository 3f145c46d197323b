"""The learners inside a saved `Cycling` model are plain state. Never regenerate a stored one."""

import subprocess
import sys
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel

from riskcert import load, save
from riskcert.classes import FiniteClass, FiniteSets
from riskcert.compression import Cycling, certify_scheme
from riskcert.online import SOA, KernelPerceptron, Perceptron

STORED = Path(__file__).parents[1] / "fixtures" / "cycling"
RNG = np.random.default_rng(0)
BITS, POINTS = RNG.integers(0, 2, (60, 4)), RNG.integers(0, 12, 60)
GRID = RNG.integers(0, 4, (60, 2))
LEARNED = {
    "perceptron": (GRID, GRID[:, 0] > GRID[:, 1]),
    "kernel-perceptron": (GRID, GRID.sum(axis=1) == 3),
    "winnow": (BITS, BITS[:, 0] | BITS[:, 2]),
    "weighted-majority": (POINTS, POINTS >= 5),
    "halving": (POINTS, POINTS >= 5),
    "soa": (POINTS, POINTS >= 5),
    "soa-sets": (POINTS, np.isin(POINTS, [2, 7])),
    "soa-affine": (GRID, GRID[:, 0] == GRID[:, 1]),
}


@pytest.mark.parametrize("name", LEARNED)
@pytest.mark.parametrize(("form", "trust"), [("tagged", False), ("by-class", True)])
def test_a_stored_learner_gives_the_labels_that_it_learned(name, form, trust):
    xs, ys = LEARNED[name]
    assert load(STORED / form / name, trust=trust).predict(xs).tolist() == ys.astype(int).tolist()


def test_it_opens_without_scikit_learn():
    script = "import sys, riskcert; riskcert.load(sys.argv[1]); print(*sys.modules)"
    command = [sys.executable, "-c", script, STORED / "tagged" / "perceptron"]
    loaded = subprocess.check_output(command, text=True).split()
    assert "riskcert.online.perceptrons" in loaded
    assert "sklearn" not in loaded


@pytest.mark.parametrize(
    "point",
    [str, lambda n: Fraction(n, 7), lambda n: (n, "a"), lambda n: frozenset([n, -1]), Decimal],
    ids=["text", "fraction", "tuple", "set", "decimal"],
)
def test_the_points_that_a_learner_has_met_come_back_as_they_were(tmp_path, point):
    xs = np.fromiter(map(point, POINTS.tolist()), object)
    ys = np.isin(POINTS, [2, 7]).astype(int)
    save(certify_scheme(Cycling(SOA(FiniteSets(3))), xs, ys), tmp_path / "run")
    assert load(tmp_path / "run", trust=point is Decimal).predict(xs).tolist() == ys.tolist()


def test_a_class_with_named_points_keeps_their_names(tmp_path):
    names = [f"p{number}" for number in range(12)]
    steps = FiniteClass(np.arange(12) >= np.arange(13)[:, None], points=names)
    xs, ys = np.array(names)[POINTS], (POINTS >= 5).astype(int)
    save(certify_scheme(Cycling(SOA(steps)), xs, ys), tmp_path / "run")
    assert load(tmp_path / "run").predict(xs).tolist() == ys.tolist()


def test_a_learner_that_made_no_mistake_is_stored_too(tmp_path):
    save(certify_scheme(Cycling(Perceptron()), GRID, np.ones(60, int)), tmp_path / "run")
    assert load(tmp_path / "run").predict(GRID).all()


def own_kernel(rows, x):
    return rbf_kernel(rows, x[None])[:, 0]


def test_a_kernel_of_your_own_still_needs_trust(tmp_path):
    xs, ys = LEARNED["kernel-perceptron"]
    save(certify_scheme(Cycling(KernelPerceptron(own_kernel)), xs, ys * 1), tmp_path / "run")
    with pytest.raises(ValueError, match="own_kernel"):
        load(tmp_path / "run")
    assert load(tmp_path / "run", trust=True).predict(xs).tolist() == (ys * 1).tolist()
