import json
import math
from itertools import count, product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from support.dimensions import matrices, plain_growth, plain_littlestone, plain_vc, rows_of

from riskcert._util import progress
from riskcert.classes import (
    FiniteClass,
    ShatteredTree,
    families,
    growth_function,
    littlestone_dimension,
    shatters,
    shatters_tree,
    vc_dimension,
)
from riskcert.classes.dimensions import _vc_kernel, tree_search, vc
from riskcert.classes.dimensions._memo import Memo

REFERENCE = json.loads((Path(__file__).parents[1] / "reference/dimensions.json").read_text())


def unaided(hypotheses):
    """The same labels, without the VC bound that a named class brings."""
    return FiniteClass(hypotheses.table)


def checked_dimensions(hypotheses):
    shattered, deepest = vc_dimension(hypotheses), littlestone_dimension(hypotheses)
    assert len(shattered.witness) == shattered.value
    assert shatters(hypotheses, shattered.witness)
    assert deepest.witness.depth == deepest.value
    assert shatters_tree(hypotheses, deepest.witness)
    return shattered.value, deepest.value


def random_class(rows, points, density, seed=0):
    return FiniteClass(np.random.default_rng(seed).random((rows, points)) < density)


@pytest.mark.parametrize("case", REFERENCE, ids=lambda case: case["name"])
def test_reference_dimensions(case):
    hypotheses = FiniteClass([list(map(int, row)) for row in case["rows"]])
    assert checked_dimensions(hypotheses) == (case["vc"], case["littlestone"])


def known_classes():
    yield "all-functions:9", 512, 9, 9
    yield "subsets:5:0", 1, 0, 0
    for n in (1, 2, 3, 7, 63, 64, 200):
        yield f"thresholds:{n}", n + 1, 1, int(math.log2(n + 1))
    for n in (2, 70):
        yield f"singletons:{n}", n, 1, 1
    for size in (1, 3, 7):
        yield f"small-sets:9:{size}", sum(math.comb(9, i) for i in range(size + 1)), size, size
        yield f"subsets:9:{size}", math.comb(9, size), min(size, 9 - size), min(size, 9 - size)
    for n, depth in zip(range(2, 17), [2, 2, 3, 3, 4, 4, 4, 5, 5, 5, 5, 6, 6, 6, 6], strict=True):
        yield f"intervals:{n}", n * (n + 1) // 2 + 1, 2, depth
    for d in (1, 3, 6, 8):
        for name in ("parities", "conjunctions", "disjunctions"):
            yield f"{name}:{d}", 2**d, d, d
        yield f"affine-parities:{d}", 2 ** (d + 1), d + 1, d + 1
        yield f"coordinates:{d}", d, int(math.log2(d)), int(math.log2(d))
    yield "rectangles:3:4", 61, 4, 5
    yield "half-planes:3", 58, 3, 5
    yield "conjunctions:5:2", 16, 3, 3


@pytest.mark.parametrize(("name", "size", "shattered", "deepest"), list(known_classes()))
def test_named_classes_have_their_known_dimensions(name, size, shattered, deepest):
    hypotheses = families.family(name)
    assert len(hypotheses) == hypotheses.shape[0] == size
    assert checked_dimensions(unaided(hypotheses)) == (shattered, deepest)
    assert vc_dimension(hypotheses).value == shattered


@given(matrices())
def test_random_classes_agree_with_the_definitions(matrix):
    hypotheses = FiniteClass(matrix)
    shattered, deepest = checked_dimensions(hypotheses)
    assert (shattered, deepest) == (plain_vc(matrix), plain_littlestone(rows_of(matrix)))
    assert shattered <= deepest <= math.log2(len(hypotheses))


@pytest.mark.parametrize(("rows", "density"), list(product([150, 1500], [0.08, 0.2, 0.5])))
def test_classes_of_many_words_agree_with_the_definitions(rows, density, monkeypatch):
    # Tiny slices and a tiny graph make the searches pause and forget all the time.
    monkeypatch.setattr(vc, "STEP_WORK", 50)
    monkeypatch.setattr(tree_search, "STEP_WORK", 500)
    monkeypatch.setattr(_vc_kernel, "_GRAPH_BITS", 60)
    wide, narrow = random_class(rows, 13, density), random_class(rows, 8, density)
    assert checked_dimensions(wide)[0] == plain_vc(wide.matrix)
    assert checked_dimensions(narrow)[1] == plain_littlestone(rows_of(narrow.matrix))


@pytest.mark.parametrize("seed", range(8))
def test_one_planted_set_is_found_among_many_hypotheses(seed):
    # Each labelling of the set occurs about once, so dropping any row too many would lose it.
    generator = np.random.default_rng(seed)
    matrix = np.vstack([families.rectangles(7).matrix, generator.random((64, 49)) < 0.1])
    planted = generator.choice(49, 6, replace=False)
    matrix[-64:, planted] = families.all_functions(6).matrix
    assert checked_dimensions(FiniteClass(matrix))[0] >= 6


@pytest.mark.parametrize("name", ["intervals:40", "rectangles:6", "half-planes:6"])
def test_order_and_negation_change_nothing(name):
    hypotheses, generator = families.family(name), np.random.default_rng(0)
    matrix = generator.permutation(generator.permutation(hypotheses.matrix), axis=1)
    disguised = FiniteClass(matrix ^ (generator.random(matrix.shape[1]) < 0.5))
    assert checked_dimensions(disguised) == checked_dimensions(hypotheses)


def test_tens_of_thousands_of_hypotheses():
    hypotheses = families.intervals(256)
    deepest = littlestone_dimension(hypotheses)
    assert deepest.value == 14
    assert shatters_tree(hypotheses, deepest.witness)


def test_the_empty_class_has_dimension_minus_one():
    empty = FiniteClass(np.zeros((0, 3)))
    assert vc_dimension(empty).value == littlestone_dimension(empty).value == -1
    assert checked_dimensions(FiniteClass(np.zeros((2, 0)))) == (0, 0)


def test_a_tree_has_points_only_at_its_inner_nodes():
    assert len(littlestone_dimension(families.thresholds(7)).witness.points) == 2**3 - 1
    with pytest.raises(ValueError, match="complete tree"):
        ShatteredTree((0, 1))


def test_checkers_reject_false_witnesses():
    thresholds = families.thresholds(3)
    assert shatters_tree(thresholds, ShatteredTree((1, 2, 0)))
    assert not shatters_tree(thresholds, ShatteredTree((1, 0, 2)))
    assert not shatters(thresholds, [0, 2])
    assert not shatters(families.all_functions(2), [0, 0])
    with pytest.raises(ValueError, match="position"):
        shatters(thresholds, [-1])


def cut_short_result_is_proven(search, truth):
    hypotheses = unaided(families.rectangles(7))
    result = search(hypotheses)
    assert result.lower <= truth <= result.upper
    if isinstance(result.witness, list):
        assert len(result.witness) == result.lower
        assert shatters(hypotheses, result.witness)
    else:
        assert result.witness.depth == result.lower
        assert shatters_tree(hypotheses, result.witness)
    return result


@pytest.mark.parametrize("search", [vc_dimension, littlestone_dimension])
@pytest.mark.parametrize("way", ["clock", "ctrl-c"])
def test_a_search_cut_short_at_any_moment_gives_proven_bounds(search, way, monkeypatch):
    truth = search(families.rectangles(7)).value
    monkeypatch.setattr(vc, "STEP_WORK", 300)
    monkeypatch.setattr(tree_search, "STEP_WORK", 3000)
    monkeypatch.setattr("time.monotonic", count().__next__)

    def interrupted(hypotheses, steps):
        def display(items, description, total):
            yield from (item for _, item in zip(range(steps), items, strict=False))
            raise KeyboardInterrupt

        token = progress.display.set(display)
        try:
            return search(hypotheses)
        finally:
            progress.display.reset(token)

    run = search if way == "clock" else interrupted
    results = [
        cut_short_result_is_proven(lambda hypotheses, n=steps: run(hypotheses, n), truth)
        for steps in (0, 3, 10, 30, 100, 10**6)
    ]
    assert results[-1].exact
    assert len({(result.lower, result.upper) for result in results}) > 2
    with pytest.raises(ValueError, match="cut short"):
        _ = results[0].value


@pytest.mark.parametrize("limit", [-1, math.nan, "3"])
def test_bad_time_limits_are_refused(limit):
    with pytest.raises(ValueError, match="time limit"):
        vc_dimension(families.thresholds(3), limit)


def test_a_memo_too_small_to_help_changes_no_answer():
    hypotheses = families.rectangles(6)
    starved = littlestone_dimension(hypotheses, memory_mb=0)
    assert starved.value == littlestone_dimension(hypotheses).value
    assert shatters_tree(hypotheses, starved.witness)


def test_the_memo_grows_to_its_cap_and_no_further():
    memo, sizes = Memo(8 * 2**20), set()
    for _ in range(4):
        memo.table[:] = 1
        memo.make_room()
        sizes.add(memo.table.nbytes)
    assert 2 * 2**20 < max(sizes) <= 8 * 2**20


@given(matrices(rows=60, points=8))
def test_growth_function_is_exact_and_under_sauers_bound(matrix):
    for row in growth_function(FiniteClass(matrix)):
        assert row.lower == row.upper == plain_growth(matrix, row.n) <= row.sauer
        assert len(row.witness) <= row.n
        assert len(rows_of(matrix[:, list(row.witness)])) == row.lower


def test_intervals_meet_sauers_bound_and_growth_stops_at_the_last_point():
    table = growth_function(families.intervals(6), up_to=8)
    assert [row.lower for row in table] == [1, 2, 4, 7, 11, 16, 22, 22, 22]
    assert all(row.upper == row.sauer for row in table[:7])


@pytest.mark.parametrize("limit", [{"effort": 0}, {"time_limit": 0}])
def test_growth_function_cut_short_brackets_the_truth(limit):
    hypotheses = families.rectangles(4)
    bracketed = growth_function(hypotheses, 8, **limit)
    assert not all(row.exact for row in bracketed)
    for row, exact in zip(bracketed, growth_function(hypotheses, 8), strict=True):
        assert row.lower <= exact.lower <= row.upper
