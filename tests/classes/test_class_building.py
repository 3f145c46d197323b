import math
import subprocess
import sys
from itertools import product

import numpy as np
import pandas as pd
import pytest
from support.dimensions import plain_vc, rows_of

from riskcert.classes import (
    Boxes,
    FiniteClass,
    HalfSpaces,
    RealIntervals,
    RealThresholds,
    Stumps,
    families,
    littlestone_dimension,
    vc_dimension,
)


@pytest.mark.parametrize(
    "matrix",
    [[[0, 1], [1, 1]], [[-1, 1], [1, 1]], [[False, True], [True, True]], [[0.0, 1.0], [1.0, 1.0]]],
)
def test_every_spelling_of_the_labels_gives_the_same_class(matrix):
    assert FiniteClass(matrix).matrix.tolist() == [[False, True], [True, True]]


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        ([[0, 2]], "Row 0, column 1 .* 2"),
        ([[1, 1], [0, math.nan]], "Row 1, column 1 .* nan"),
        ([[-1, 0, 1]], "column 1"),
        ([["0", "1"]], "column 0"),
        ([[1, None]], "None"),
        (pd.DataFrame({"a": [1, 0], "b": pd.array([True, None])}), "Row 1, column 1"),
        ([[0, 1], [1]], "differ in length"),
        ([0, 1], "shape"),
    ],
)
def test_bad_matrices_are_refused(matrix, message):
    with pytest.raises(ValueError, match=message):
        FiniteClass(matrix)


def test_a_class_does_not_follow_later_changes_to_its_matrix():
    matrix = np.eye(3, dtype=bool)
    hypotheses = FiniteClass(matrix)
    matrix[:] = False
    assert len(hypotheses) == 3


def test_names_come_from_frames_and_functions():
    framed = FiniteClass(pd.DataFrame({"a": [0, 1], "b": [1, 1]}, index=["f", "g"]))
    tabulated = FiniteClass.from_functions({"f": lambda x: x == "b", "g": bool}, "ab")
    for hypotheses in (framed, tabulated):
        assert (hypotheses.points, hypotheses.hypotheses) == (("a", "b"), ("f", "g"))
        assert hypotheses.matrix.tolist() == [[False, True], [True, True]]
    with pytest.raises(ValueError, match="2 points, but 1 names"):
        FiniteClass([[0, 1]], points=["a"])


def test_half_planes_are_exactly_the_separable_labellings():
    grid = np.array(list(product(range(4), repeat=2)))
    scores = np.array(list(product(range(-7, 8), repeat=2))) @ grid.T
    cuts = (scores[:, None, :] >= np.arange(-43, 44)[:, None]).reshape(-1, 16)
    assert rows_of(families.half_planes(4).matrix) == rows_of(cuts)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("interval:4", "No class .* intervals:N"),
        ("intervals", "Write intervals:N"),
        ("intervals:2.5", "whole numbers"),
        ("conjunctions:1:2:3", r"conjunctions:VARIABLES\[:LENGTH\]"),
        ("intervals:0", "at least 1"),
        ("subsets:3:4", "no subset"),
        ("stumps:0", "features"),
        *[
            (text, "too large")
            for text in (
                *("intervals:1448", "thresholds:" + "9" * 99, "rectangles:100", "half-planes:99"),
                *("parities:40", "parities:1000000", "all-functions:64", "subsets:1000000:500000"),
                *("coordinates:30", "affine-parities:16", "singletons:2000000"),
            )
        ],
    ],
)
def test_bad_named_classes_are_refused(text, message):
    with pytest.raises(ValueError, match=message):
        families.family(text)


@pytest.mark.parametrize(
    ("hypotheses", "dimension"),
    [
        (RealThresholds(), 1),
        (RealIntervals(), 2),
        (Boxes(3), 6),
        (HalfSpaces(4), 5),
        (Stumps(3), 4),
    ],
)
def test_classes_on_the_reals_report_their_dimensions(hypotheses, dimension):
    assert vc_dimension(hypotheses).value == dimension
    assert littlestone_dimension(hypotheses).value == math.inf
    assert hypotheses.growth(dimension) == 2**dimension
    assert hypotheses.growth(dimension + 1) < 2 ** (dimension + 1)
    assert hypotheses.log_growth(50) >= math.log(hypotheses.growth(50))


def stump_labellings(points):
    above = (points[:, None, :] >= points[None]).transpose(1, 2, 0).reshape(-1, len(points))
    return np.vstack([above, ~above])


def test_growth_bounds_hold_and_the_exact_ones_are_met():
    generator, n = np.random.default_rng(0), 6
    assert RealThresholds().growth(n) == len(families.thresholds(n))
    assert RealIntervals().growth(n) == Boxes(1).growth(n) == len(families.intervals(n))
    assert Boxes(2).growth(9) >= len(families.rectangles(3))
    points = generator.normal(size=(n, 2))
    planes = generator.normal(size=(200_000, 3))
    separable = np.unique((planes[:, :2] @ points.T >= planes[:, 2:]) @ 2 ** np.arange(n))
    assert HalfSpaces(2).growth(n) == len(separable)
    assert Stumps(2).growth(n) >= len(rows_of(stump_labellings(points)))


@pytest.mark.parametrize("features", [1, 2, 3])
def test_stumps_reach_their_dimension_and_no_more(features):
    generator = np.random.default_rng(0)
    samples = generator.random((150, Stumps(features).vc + 1, features))
    assert max(plain_vc(stump_labellings(points)) for points in samples) == Stumps(features).vc


def test_studying_a_class_does_not_load_scikit_learn():
    code = "import sys, riskcert.online; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_the_named_classes_are_a_module_of_their_own():
    from riskcert.classes.families import half_planes

    assert len(half_planes(2)) == len(families.family("half-planes:2")) == 14
