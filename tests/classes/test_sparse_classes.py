import gzip
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from riskcert.classes import (
    FiniteClass,
    best_member,
    families,
    growth_function,
    littlestone_dimension,
    rademacher,
    shatters,
    shatters_tree,
    vc_dimension,
)
from riskcert.classes.dimensions import littlestone, vc
from riskcert.classes.hypotheses import bits, storage
from riskcert.online import SOA, Adversary, play

PATH = [[1, 1, 0, 0], [1, 1, 1, 0], [0, 1, 1, 1], [0, 0, 1, 1]]


def kept_sparse(matrix):
    return FiniteClass(storage.SparseTable(sparse.csr_array(matrix)))


@pytest.mark.parametrize("seed", range(24))
def test_the_sparse_searches_agree_with_those_on_bits(seed, monkeypatch):
    monkeypatch.setattr(storage, "_ALWAYS_BITS", 150)
    monkeypatch.setattr(storage, "BITS_FOR_A_ONE", 0)
    monkeypatch.setattr(vc, "_LAST_POINTS_AT_ONCE", 1 + seed % 5)
    # One greedy point leaves all the larger sets to the search.
    monkeypatch.setattr(vc, "greedy_sets", lambda table: [([int(table.informative[0])], 2)])
    generator = np.random.default_rng(seed)
    matrix = generator.random((50, 14)) < generator.random(14) * (0.2, 0.4, 0.7)[seed % 3]
    thin, full = kept_sparse(matrix), FiniteClass(matrix)
    shattered, deepest = vc_dimension(thin), littlestone_dimension(thin)
    assert thin.distinct.tolist() == full.distinct.tolist()
    assert len(shattered.witness) == shattered.value == vc_dimension(full).value
    assert deepest.witness.depth == deepest.value == littlestone_dimension(full).value
    for hypotheses in (thin, full):
        assert shatters(hypotheses, shattered.witness)
        assert shatters_tree(hypotheses, deepest.witness)


def test_a_sparse_class_gives_the_same_games_growth_and_certificates():
    generator = np.random.default_rng(0)
    matrix = generator.random((40, 10)) < 0.2
    X = generator.integers(10, size=200)
    results = [
        (
            play(SOA(F), Adversary(F)).mistakes,
            [(row.lower, row.upper) for row in growth_function(F)],
            rademacher(F).estimate,
            best_member(F, X, matrix[3, X]).certificate.upper,
            best_member(F, X, matrix[3, X]).predict(np.arange(10)).tolist(),
        )
        for F in (kept_sparse(matrix), FiniteClass(matrix))
    ]
    assert results[0] == results[1]


def test_a_large_graph_is_never_made_dense():
    n = 40_000
    ring = [(v, (v + 1) % n) for v in range(n)]
    planted = [
        (1000 * code, 10 + 50 * bit) for code in range(16) for bit in range(4) if code >> bit & 1
    ]
    vc_dimension(families.rectangles(3))
    tracemalloc.start()
    graph = FiniteClass.from_graph(ring + planted)
    found = vc_dimension(graph)
    assert (found.value, found.witness) == (4, [10, 60, 110, 160])
    assert shatters(graph, found.witness)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < n * n / 8 / 3


@pytest.mark.parametrize(
    "build",
    [
        lambda: FiniteClass(sparse.coo_matrix(PATH)),
        lambda: FiniteClass(pd.DataFrame(PATH).astype(pd.SparseDtype(int, 0))),
        lambda: FiniteClass([{1, 2}, {1, 2, 3}, {2, 3, 4}, {3, 4}]),
        lambda: FiniteClass.from_sets({"f": "ab", "g": "abcc", "h": "dcb", "i": "cd"}),
        lambda: FiniteClass.from_graph([(30, 20), (10, 20), (20, 10), (30, 40), (40, 40)]),
        lambda: FiniteClass.from_graph(pd.DataFrame({"from": list("abc"), "to": list("bcd")})),
        lambda: FiniteClass.from_graph(sparse.eye_array(4, k=1) * 0.3),
    ],
)
def test_every_form_gives_the_same_class(build):
    assert build().matrix.astype(int).tolist() == PATH


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: FiniteClass(sparse.csr_array([[0, 1], [2, 0]])), "Row 1, column 0 .* 2"),
        (lambda: FiniteClass(sparse.csr_array([[np.nan]])), "nan"),
        (lambda: FiniteClass.from_sets([{1, 9}], points=range(3)), "9 is not among"),
        (lambda: FiniteClass.from_sets([{1}], points=[1, 1]), "twice"),
        (lambda: FiniteClass.from_graph([(1, np.nan)]), "missing"),
        (lambda: FiniteClass.from_graph(np.eye(3)), "pair of vertices"),
        (lambda: FiniteClass.from_graph(sparse.eye_array(2, 3)), "adjacency"),
    ],
)
def test_bad_sparse_classes_are_refused(build, message):
    with pytest.raises(ValueError, match=message):
        build()


@pytest.mark.parametrize(
    ("name", "text", "flags"),
    [
        ("g.txt.gz", "# Nodes: 4, Edges: 3\n# From\tTo\n0\t1\n1\t2\n2\t3\n", ()),
        ("g.csv", "\ufeffSource,Target,Weight\r\n1,2,0.5\r\n2,3,1\r\n3,4,2\r\n\r\n", ()),
        ("g.csv", "u;v\n8;9\n9;10\n10;11\n", ()),
        ("g.csv", 'from,to\n"a, x",b b\nb b,c\nc,d\n', ()),
        ("g.txt", "% sym\n  1   2\n 2   3 # a remark\n3\t4", ()),
        ("g.txt", "a b {}\nb c {'weight': 2}\nc d {}\n", ()),
        ("g.edges", "1 2 0.5\n2 3 0.5\n3 4 1\n", ()),
        ("g.txt", "1 2 1\n2 3 1\n3 4 1\n", ("--edges",)),
        ("g.csv", ",source,target\n0,a,b\n1,b,c\n2,c,d\n", ("--edges",)),
        ("g.csv", '"","from","to"\n"1",5,6\n"2",6,7\n"3",7,8\n', ("--edges",)),
        ("g.edges", "id,src,dst,weight\n10,1,2,1\n11,2,3,1\n12,3,4,1\n", ()),
        ("g.txt", '"(0, 0)","(0, 1)"\n"(0, 1)","(0, 2)"\n"(0, 2)","(0, 3)"\n', ()),
        ("g.csv", '"a" , "b"\n"b" , "c"\n"c" , "d"\n', ()),
        ("g.txt", "00 01\n01 10\n10 11\n", ("--edges",)),
        ("g.edges", "10 11\n11 1a\n1a 1b\n", ()),
    ],
)
def test_edge_lists_as_people_save_them(cli, name, text, flags):
    Path(name).write_bytes((gzip.compress if name.endswith(".gz") else bytes)(text.encode()))
    assert FiniteClass.from_graph(name).matrix.astype(int).tolist() == PATH
    assert "4 hypotheses on 4 points, the closed neigh" in cli("analyze", name, *flags).out


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        ("0,0\n0,1\n1,2\n1,1\n", (), "pass --edges"),
        ("1 2\n2 3 4 5\n", ("--edges",), "Line 2 of g.txt"),
        ("1,2\n2,\n", ("--edges",), "Line 2 of g.txt"),
        ("1.0,2\n2.0,3\n", ("--edges",), "spell them alike"),
        ("id,weight,source,target\n1,1,a,b\n", ("--edges",), "put them first"),
        ("\tsource\ttarget\n0\ta\tb\n1\tb\tc\n", ("--edges",), "Line 2 of g.txt"),
        ("(1, 2)\n(2, 3)\n", ("--edges",), "without brackets"),
        ("(0, 0) (0, 1)\n(0, 1) (0, 2)\n", ("--edges",), "double quotes"),
        ('c,d\n"a,b\n', ("--edges",), "quotes on line 2"),
        ("# nothing\n", ("--edges",), "no edges"),
        ("source,target\n", ("--edges",), "no edges"),
        ("source,target\n1,2\nNaN,3\n", ("--edges",), "Line 3 of g.txt has a mark"),
        ("1,2\n#N/A,3\n", ("--edges",), "Line 2 of g.txt has a mark"),
        ("1 2\n2 three\n", ("--edges",), "Line 2 of g.txt has a word among numbered"),
        ("1 2\n2 3\nend\n", ("--edges",), "Line 3 of g.txt has a word among numbered"),
        ("user,genre\n1,jazz\n2,folk\n", ("--edges",), "Line 1 of g.txt has a word"),
        ("1 2\n\uff12 3\n", ("--edges",), "Line 2 of g.txt has a number in digits other"),
        ("\uff11 \uff12\n2 3\n", ("--edges",), "Line 1 of g.txt has a number in digits other"),
    ],
)
def test_what_is_not_plainly_an_edge_list_is_refused(cli, text, flags, message):
    Path("g.txt").write_text(text)
    result = cli("analyze", "g.txt", *flags)
    assert result.status == 2
    assert message in result.err


@pytest.mark.parametrize(
    ("text", "vertices"),
    [
        ("1 jazz\n2 jazz\n3 jazz\n4\n", ("1", "2", "3", "4", "jazz")),
        ("\uff11 \uff12\n\uff12 \uff13\n", ("\uff11", "\uff12", "\uff13")),
        ("0.5 1.5\n2 3\n", ("0.5", "1.5", "2", "3")),
    ],
)
def test_vertices_that_are_not_whole_numbers_are_kept_where_no_slip_is_likely(
    tmp_path, text, vertices
):
    (path := tmp_path / "g.edges").write_text(text, encoding="utf-8")
    assert FiniteClass.from_graph(path).points == vertices


def test_the_ends_of_an_edge_are_found_behind_an_id_in_parquet(tmp_path):
    path = tmp_path / "g.parquet"
    pd.DataFrame({"id": [7, 8, 9], "from": list("abc"), "to": list("bcd")}).to_parquet(path)
    assert FiniteClass.from_graph(path).matrix.astype(int).tolist() == PATH


def test_named_words_of_labels_are_no_edge_list(cli):
    Path("class.csv").write_text("name,labels\na,0110\nb,0011\nc,1011\n")
    assert "3 hypotheses on 4 points." in cli("analyze", "class.csv").out


@pytest.mark.parametrize("shape", [(1, 1), (64, 64), (130, 67), (3000, 1500)])
def test_bits_are_transposed(shape):
    labels = np.random.default_rng(0).random(shape) < 0.5
    rows = np.arange(shape[0])[::-1]
    words = bits.transposed(bits.pack_rows(labels), rows, shape[1])
    assert np.array_equal(words.T, bits.pack_rows(labels[rows].T))


def test_equal_hashes_merge_nothing():
    items = [b"a", b"b", b"a", b"c"]
    first = bits.first_occurrences(np.zeros(4, np.uint64), lambda some: [items[at] for at in some])
    assert first.tolist() == [0, 1, 3]


@pytest.mark.parametrize(("n", "depth"), [(280, 14), (340, 15)])
def test_the_bisections_for_large_classes_change_no_answer(n, depth, monkeypatch):
    monkeypatch.setattr(littlestone, "_MANY_LABELS", 0)
    hypotheses = families.intervals(n)
    deepest = littlestone_dimension(hypotheses)
    assert deepest.value == depth
    assert shatters_tree(hypotheses, deepest.witness)
