"""The compiled condition search against a plain one that tries every condition."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse

from riskcert import SetCoveringMachine
from riskcert.compression.rules import _kernels, base, layout, rowsets
from riskcert.compression.rules.finder import Finder
from riskcert.compression.rules.table import Table


def finder_for(X, jobs=1):
    table = Table(X)
    return table, Finder(table, layout.index_table(table, [], jobs, map), [], map)


def plain_best_utility(X, bad, good, penalty):
    best = 0.0
    for cells in X[bad | good].T.astype(float):
        values = np.unique(cells[~np.isnan(cells)])[:, None]
        tests = np.vstack([cells == 0, np.isnan(cells), cells <= values, cells > values])
        removed = np.vstack([tests, ~tests])
        removed = removed[~removed.all(axis=1)]
        is_bad = bad[bad | good]
        utility = removed[:, is_bad].sum(axis=1) - penalty * removed[:, ~is_bad].sum(axis=1)
        best = max(best, utility.max())
    return best


def awkward_columns(rng, n):
    normal = rng.standard_normal(n)
    return [
        normal,
        np.exp(9 * normal),
        1e9 + rng.random(n) * 1e-3,
        np.round(normal * 2),
        np.where(rng.random(n) < 0.8, 0, rng.standard_normal(n)),
        np.where(rng.random(n) < 0.3, np.nan, np.round(rng.standard_normal(n), 1)),
        rng.choice([-np.inf, -0.0, 0.0, 5e-324, 2.0, np.inf, np.nan], n),
        rng.choice([0, 1, np.nan], n),
        rng.integers(0, 2, n),
        np.full(n, 7.0),
        np.full(n, np.nan),
    ]


def assert_exact(X, given, rng, rounds, jobs=1):
    """Ask a run of related questions, so that histograms are both updated and rebuilt."""
    table, finder = finder_for(given, jobs)
    n = len(X)
    leaning = np.nan_to_num(X[:, 0].astype(float)) > np.median(np.nan_to_num(X[:, 0].astype(float)))
    side = np.where(rng.random(n) < 0.3, leaning, rng.integers(0, 3, n))
    for penalty in rng.choice([1.0, 0.25, 3.0], rounds):
        side = np.where(rng.random(n) < rng.choice([0.05, 0.9]), rng.integers(0, 3, n), side)
        bad, good = side == 0, side == 1
        found = finder.search(rowsets.from_mask(bad), rowsets.from_mask(good), penalty)
        removed = ~table.holds(found[0]) if found else np.zeros(n, bool)
        utility = (removed & bad).sum() - penalty * (removed & good).sum()
        assert utility == plain_best_utility(X, bad, good, penalty)
        for condition in found:
            if condition.value is not None:
                assert condition.value in X[bad | good, condition.column]


@pytest.mark.parametrize("n", [9, 64, 300, 700])
@pytest.mark.parametrize("stored", ["dense", "sparse"])
def test_search_is_exact_on_each_awkward_column(n, stored, monkeypatch):
    monkeypatch.setattr(layout, "_DENSIFIED_CELLS", 0)
    rng = np.random.default_rng(n)
    for column in awkward_columns(rng, n):
        X = column[:, None].astype(float)
        assert_exact(X, X if stored == "dense" else sparse.csr_array(X), rng, rounds=6)


@pytest.mark.parametrize(("n", "jobs"), [(400, 1), (400, 3), (4_200, 1)])
def test_search_is_exact_across_columns(n, jobs):
    rng = np.random.default_rng(jobs)
    X = np.column_stack(awkward_columns(rng, n)[2 if n > 1_000 else 0 :])
    assert_exact(X, X, rng, rounds=8 if n < 1_000 else 3, jobs=jobs)
    assert_exact(X, np.asfortranarray(X), rng, rounds=1, jobs=jobs)


@pytest.mark.parametrize("dtype", [np.uint8, np.int64])
def test_search_is_exact_on_packed_counts(dtype, monkeypatch):
    monkeypatch.setattr(layout, "_WIDE", 0)
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.choice(pool, 150) for pool in ([0, 1, 2], [0, 2, 3], [1, 2], [0, 9])])
    assert_exact(X, X.astype(dtype), rng, rounds=30)


def test_packing_and_popcount_match_numpy_across_tiles():
    rng = np.random.default_rng(0)
    X = rng.integers(0, 2, (70, 17_000), dtype=np.uint8)
    X[69, 16_999] = 2
    words, flags = np.zeros((2, 16_999), np.uint64), np.zeros(16_999, np.uint8)
    _kernels.pack_zeros(layout._read_only(X), 1, words, flags)
    bits = np.unpackbits(words.T.copy().view(np.uint8), axis=1, count=70, bitorder="little")
    assert np.array_equal(bits.T, X[:, 1:] == 0)
    assert np.flatnonzero(flags).tolist() == [16_998]

    bad = X[:, 16_500] == 1
    _, finder = finder_for(X)
    best = finder.search(rowsets.from_mask(bad), rowsets.from_mask(~bad), 1.0)[0]
    assert str(best) == "x16500 = 0"


def test_threads_find_the_same_rules(monkeypatch):
    monkeypatch.setattr(base, "_CELLS_PER_THREAD", 1)
    rng = np.random.default_rng(0)
    X = np.tile(np.round(rng.standard_normal((500, 4)), 1), 3)
    y = (X[:, :3] > -1).all(axis=1) ^ (rng.random(500) < 0.1)
    one, three = (SetCoveringMachine(stop="greedy", n_jobs=jobs).fit(X, y) for jobs in (1, 3))
    assert one.rules_ == three.rules_
    assert {condition.column for condition in three.rules_} <= {0, 1, 2, 3}


@pytest.mark.parametrize("dtype", [np.uint8, bool])
def test_wide_binary_input_is_not_copied(dtype):
    X = np.random.default_rng(0).integers(0, 2, (512, 40_000), dtype=np.uint8).view(dtype)
    y = X[:, 7] & X[:, 39_000]
    SetCoveringMachine().fit(X[:, :9].copy(), y)
    tracemalloc.start()
    model = SetCoveringMachine().fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert sorted(map(str, model.rules_)) == ["x39000 != 0", "x7 != 0"]
    assert peak < X.nbytes / 4


def test_a_large_sparse_matrix_stays_sparse():
    n, p, rng = 2_000, 300_000, np.random.default_rng(0)
    y = rng.random(n) < 0.4
    places = rng.integers(n, size=30_000), rng.integers(p - 1, size=30_000)
    noise = sparse.coo_array((rng.random(30_000), places), shape=(n, p - 1))
    X = sparse.hstack([noise, sparse.coo_array((1.0 + 3 * y)[:, None])], format="csr")
    model = SetCoveringMachine().fit(X, y)
    assert str(model.rules_[0]) == "x299999 > 1"
    assert np.array_equal(model.predict(X), y)
