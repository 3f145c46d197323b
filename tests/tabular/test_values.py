import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from riskcert.tabular.cells import spell
from riskcert.tabular.frames import as_frame
from riskcert.tabular.groups import number_groups
from riskcert.tabular.values import likeness, read_values, short_names

LONG = [2**60 + 1, 2**60 + 2, None]


def values(column):
    codes, distinct = read_values(column)
    return [distinct[code] for code in codes]


@pytest.mark.parametrize("dtype", [None, object, "category", "Float64", "float32"])
def test_a_typed_number_has_no_spelling(dtype):
    assert values(pd.Series([7.0, -0.0, 1.5, None], dtype=dtype)) == ["7", "0", "1.5", ""]


def test_only_what_cannot_be_seen_is_ignored():
    written = [" 7", "7.0", "007", "Ko\u0308ln\u00a0", "TRUE", 7]
    assert values(written) == ["7", "7.0", "007", "Köln", "True", "7"]


def test_numbers_look_alike_only_if_they_are_exactly_equal():
    assert {likeness(text) for text in ("1e3", "+1000.00", "01000", 1000.0, "1E+003")} == {"1000"}
    assert {likeness(text) for text in ("0", "-0.0", ".0", "0e5", False)} == {"0"}
    long = ["0.1", "0.1" + "0" * 40 + "1", "9007199254740993.0", "9007199254740992.0", "1e999999"]
    assert len(set(map(likeness, long))) == len(long)
    assert short_names([*long[:2], "2.0"]) == [*long[:2], "2"]


def test_ids_that_are_no_numbers_never_look_alike():
    assert number_groups(["0e123456", "0e654321", "aB", "Ab"]).tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize(
    "column",
    [
        pl.Series(LONG),
        pl.DataFrame({"a": LONG}),
        pa.array(LONG),
        pa.chunked_array([LONG]),
        as_frame(pl.DataFrame({"a": LONG, "b": [0.5, None, 1e30]}))["a"],
        as_frame(pa.table({"a": LONG}))["a"],
        np.ma.array([*LONG[:2], 5], mask=[0, 0, 1]),
        as_frame(np.ma.array([[LONG[0]], [LONG[1]], [5]], mask=[0, 0, 1]))["x0"],
    ],
)
def test_a_missing_cell_does_not_round_long_integers(column):
    assert values(column) == [str(LONG[0]), str(LONG[1]), ""]


@pytest.mark.parametrize("cells", [["a", "b"], [1, 2], [0.5, 1.5], [True, False]])
def test_a_masked_cell_is_missing(cells):
    masked = np.ma.array(cells, mask=[0, 1])
    assert values(masked) == values(list(masked)) == [str(cells[0]), ""]


@pytest.mark.parametrize("wrap", [np.asarray, pd.Series, lambda array: {"tokens": array}])
def test_arrays_are_compared_in_full(wrap):
    first, second = np.zeros(1500), np.zeros(1500)
    first[700], second[700] = 0.1234567891, 0.1234567892
    assert spell(wrap(first)) != spell(wrap(second))


def test_a_short_array_keeps_the_spelling_that_stored_models_hold():
    assert [spell(np.array(cells)) for cells in ([1, 20], [0.5, 2])] == ["[ 1 20]", "[0.5 2. ]"]
