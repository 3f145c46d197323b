from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from riskcert.tabular.cells import as_numbers, as_text
from riskcert.tabular.dates import as_days
from riskcert.tabular.frames import as_frame, select_columns

NUMBER_LIKE = st.text("0123456789+-.eE %$xinfaty_(),", max_size=6) | st.sampled_from(
    ["inf", "-Infinity", "+inf", "nan", "0x10", "1e999", "+1", "+-1", "TRUE", "1_0", "1d5", "5."]
)
CELLS = NUMBER_LIKE | st.floats() | st.integers(-(2**53), 2**53) | st.booleans() | st.none()


@settings(max_examples=100)
@given(CELLS, CELLS)
def test_a_cell_reads_the_same_whatever_its_neighbour(cell, neighbour):
    alone = pd.Series([cell])
    for company in (pd.Series([cell, neighbour]), pd.Series([cell, neighbour, "word"])):
        assert_array_equal(as_numbers(company)[0], as_numbers(alone)[0])
        assert as_text(company)[0] == as_text(alone)[0]


@pytest.mark.parametrize(
    ("cell", "number", "text"),
    [
        (1, 1, "1"),
        (1.0, 1, "1"),
        (" 1.0 ", 1, "1"),
        (Decimal("1.50"), 1.5, "1.5"),
        (-0.0, 0, "0"),
        ("007", 7, "007"),
        ("12345678901234567891", 12345678901234567891.0, "12345678901234567891"),
        (True, 1, "True"),
        ("FALSE", 0, "False"),
        ("45%", 0.45, "45%"),
        ("-$3.50", -3.5, "-$3.50"),
        ("(12)", -12, "(12)"),
        ("\N{MINUS SIGN}2", -2, "\N{MINUS SIGN}2"),
        ("NA", np.nan, "NA"),
        ("Ko\u0308ln\u00a0Ost\0", np.nan, "Köln Ost"),
        ("1\u00a0234.5", 1234.5, "1 234.5"),
        ("1,234", np.nan, "1,234"),
        (None, np.nan, ""),
        (pd.NA, np.nan, ""),
        (np.nan, np.nan, ""),
        (datetime(2024, 1, 5), np.nan, "2024-01-05"),
    ],
)
@pytest.mark.parametrize("dtype", [None, object, "category"])
def test_readings(cell, number, text, dtype):
    series = pd.Series([cell], dtype=dtype)
    assert_array_equal(as_numbers(series), [number])
    assert as_text(series).tolist() == [text]


def test_dates_agree_across_types():
    texts = ["1970-01-02", "2024-03-01T06:00:00.25", None]
    expected = as_days(texts)
    assert expected[0] == 1
    assert_array_equal(as_days(pd.to_datetime(texts, format="ISO8601")), expected)
    zoned = pd.to_datetime(texts, format="ISO8601", utc=True).tz_convert("Asia/Tokyo")
    assert_array_equal(as_days(zoned), expected)
    assert_array_equal(as_days(zoned.astype(object)), expected)
    assert_array_equal(as_days([date(1970, 1, 2), "2024-13-01", 20240101]), [1, np.nan, np.nan])


def test_frames_from_lists_arrays_and_polars():
    assert as_frame(np.eye(2)).columns.tolist() == ["x0", "x1"]
    assert as_frame([[1, "a"], [2.5, "b"]])["x0"].tolist() == [1, 2.5]
    assert as_frame(pl.DataFrame({"a": [1, None], "b": ["u", "v"]}))["b"].tolist() == ["u", "v"]
    original = pd.DataFrame([[1]], index=[7])
    assert as_frame(original).index.tolist() == [0]
    assert original.columns.tolist() == [0]


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (np.arange(3), "Reshape"),
        ([[1, 2], [3]], "equal length"),
        (np.ones((2, 2), dtype=complex), "Complex"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "more than one column named 'a'"),
    ],
)
def test_bad_frames_are_refused(X, message):
    with pytest.raises(ValueError, match=message):
        as_frame(X)


def test_an_absent_column_is_named_with_its_nearest():
    frame = pd.DataFrame({"Age": [1]})
    assert select_columns(frame, ["age"]).columns.tolist() == ["age"]
    with pytest.raises(ValueError, match=r"no column 'ages'\. Did you mean 'Age'"):
        select_columns(frame, ["ages"])


def test_a_slice_of_a_text_column_keeps_its_own_numbers():
    column = pd.Series(["11", "222", "3", "", "44"], dtype="string[pyarrow]")
    np.testing.assert_array_equal(as_numbers(column[2:]), [3, np.nan, 44])
