import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from riskcert.classes import FiniteClass
from riskcert.tabular.files.options import ReadOptions

MATRIX = [[0, 0, 1], [0, 1, 1], [1, 1, 1]]
POINTS, NAMES = ("a", "b", "c"), ("f", "g", "h")


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("classes") / "class.csv"

    def read_text(text, **options):
        path.write_bytes(text.encode())
        return FiniteClass.from_file(path, ReadOptions(**options))

    return read_text


@pytest.mark.parametrize(
    ("text", "points", "names"),
    [
        ("0,0,1\n0,1,1\n1,1,1\n", None, None),
        ("0 0 1\n0 1 1\n1 1 1", None, None),
        ("-1;-1;+1\n-1;1;1\n1;1;1\n", None, None),
        ("False\tFalse\tTrue\nFalse\tTrue\tTrue\nTrue\tTrue\tTrue\n", None, None),
        ("0.000e+00 0.000e+00 1.000e+00\n0.0 1.0 1.0\n1.0 1.0 1.0\n", None, None),
        ("001\n011\n111\n", None, None),
        ("--+\n-++\n+++\n", None, None),
        ("f,001\ng,011\nh,111\n", None, NAMES),
        ("a,b,c\n0,0,1\n0,1,1\n1,1,1\n", POINTS, None),
        ("0,1,2\n0,0,1\n0,1,1\n1,1,1\n", ("0", "1", "2"), None),
        ("f,0,0,1\ng,0,1,1\nh,1,1,1\n", None, NAMES),
        ("name,a,b,c\nf,0,0,1\ng,0,1,1\nh,1,1,1\n", POINTS, NAMES),
        (",a,b,c\nf,0,0,1\ng,0,1,1\nh,1,1,1\n", POINTS, NAMES),
        (",0,1,2\n0,0,0,1\n1,0,1,1\n2,1,1,1\n", ("0", "1", "2"), ("0", "1", "2")),
        ("h,00,01,10\nf,0,0,1\ng,0,1,1\nh,1,1,1\n", ("00", "01", "10"), NAMES),
    ],
)
def test_everyday_layouts(read, text, points, names):
    hypotheses = read(text)
    assert hypotheses.matrix.astype(int).tolist() == MATRIX
    assert hypotheses.points == (points or range(3))
    assert hypotheses.hypotheses == (names or range(3))


@pytest.mark.parametrize(
    ("text", "matrix"),
    [
        ("1\n", [[1]]),
        ("0,1\n", [[0, 1]]),
        ("x\n0\n1\n", [[0], [1]]),
        ("10\n01\n", [[1, 0], [0, 1]]),
    ],
)
def test_tiny_classes(read, text, matrix):
    assert read(text).matrix.astype(int).tolist() == matrix


def test_a_header_line_overrides_the_guess(read):
    assert read("0,1\n1,1\n").shape == (2, 2)
    assert read("0,1\n1,1\n", header_line=1).points == ("0", "1")


@pytest.mark.parametrize("suffix", ["parquet", "xlsx", "jsonl"])
def test_other_formats(tmp_path, suffix):
    frame = pd.DataFrame(np.array(MATRIX, bool), columns=POINTS)
    frame.insert(0, "name", NAMES)
    path = tmp_path / f"class.{suffix}"
    if suffix == "jsonl":
        frame.to_json(path, orient="records", lines=True)
    else:
        (frame.to_excel if suffix == "xlsx" else frame.to_parquet)(path, index=False)
    hypotheses = FiniteClass.from_file(path)
    assert (hypotheses.points, hypotheses.hypotheses) == (POINTS, NAMES)
    assert hypotheses.matrix.astype(int).tolist() == MATRIX


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("a,b\n", "no hypotheses"),
        ("0,1\n1,2\n", "Column 2 at line 2 .* '2'"),
        ("0,1,x\n1,1,0\n", "Column 3 at line 1 .* --header-line 1"),
        ("0,1\nl,1\n", "Column 1 at line 2"),
        ("a,b\n0,1\n1,\n", "line 3 .* nothing"),
        ("f,0,1\ng,1,0.5\n", "Column 3 at line 2"),
        ("0,0,1\n0,-1,1\n", "line 2 .* '-1'"),
        ("011\n01\n", "line 2 .* 2 labels"),
        ("0,1\n0,1,1\n", "line 2|Line 2"),
    ],
)
def test_bad_files_name_the_place(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


CELLS = ["0", "1", "0", "1", "-1", "", " ", "2", "a", "01", "+", '"', "1,5", "nan", "é", "\x1b"]


@settings(max_examples=150)
@given(st.lists(st.lists(st.sampled_from(CELLS), max_size=4), max_size=5), st.sampled_from(",; \t"))
def test_any_text_gives_a_class_or_one_message_that_names_the_file(read, rows, sep):
    try:
        outcome = read("\n".join(map(sep.join, rows)))
    except ValueError as error:
        outcome = str(error)
    assert len(outcome) >= 1
    assert isinstance(outcome, FiniteClass) or ("class.csv" in outcome and "\n" not in outcome)


@settings(max_examples=60)
@given(st.integers(0, 3), st.integers(0, 3), st.sampled_from(["2", "x", "", "0.5", "O"]))
def test_one_mistyped_label_is_never_taken_for_a_name(read, row, column, typo):
    cells = np.array([[0, 1, 1, 0], [1, 1, 0, 0], [0, 0, 1, 1], [1, 0, 0, 1]]).astype(object)
    cells[row, column] = typo
    with pytest.raises(ValueError, match=f"Column {column + 1} at line {row + 1}"):
        read("\n".join(",".join(map(str, line)) for line in cells))
