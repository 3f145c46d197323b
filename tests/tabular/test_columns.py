import io
import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from riskcert.tabular.columns import ColumnTypes


@pytest.fixture
def patients():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "counter": rng.permutation(100)[:60] + 1000,
            "name": [f"P{row}" for row in range(60)],
            "visit_id": rng.choice(10**9, 60, replace=False),
            "income": rng.choice(90_000, 60, replace=False),
            "weight": np.where(rng.random(60) < 0.2, np.nan, rng.normal(70, 9, 60).round(1)),
            "smoker": rng.random(60) < 0.5,
            "site": rng.choice(["north", "south"], 60),
            "seen": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 300, 60), "D"),
            "clinic": 7,
            "empty": np.nan,
        }
    )


def test_each_kind_of_column_is_recognised(patients):
    types = ColumnTypes.infer(patients)
    assert types.names == ["income", "weight", "smoker", "site", "seen (month)", "seen (weekday)"]
    assert types.categorical.tolist() == [False, False, False, True, False, False]
    assert sorted(types.ids) == ["counter", "name", "visit_id"]
    assert types.constants == ["clinic", "empty"]
    assert ColumnTypes(**json.loads(json.dumps(asdict(types)))) == types


@pytest.mark.parametrize("intruder", ["word", "", "0.5"])
def test_other_rows_cannot_change_the_types_through_the_dtype(patients, intruder):
    text = patients.to_csv(index=False) + ",".join([intruder] * patients.shape[1])
    forced = pd.read_csv(io.StringIO(text)).iloc[:-1]
    types = ColumnTypes.infer(patients)
    for same_rows in (forced, patients.astype(object)):
        assert ColumnTypes.infer(same_rows) == types
        assert_array_equal(types.encode(same_rows), types.encode(patients))


def test_a_declared_category_is_one_but_its_list_is_not_read():
    column = pd.Categorical([3, 1, 3, 1], categories=[9, 3, 1])
    assert ColumnTypes.infer({"ward": column}).levels == {"ward": ["1", "3"]}


def test_na_is_a_level_among_words_and_missing_among_numbers():
    frame = {"region": ["NA", "EU", "NA", "", "EU"], "dose": ["1", "NA", "?", "", "2"]}
    expected = [[1, 1], [0, np.nan], [1, np.nan], [np.nan, np.nan], [0, 2]]
    assert_array_equal(ColumnTypes.infer(frame).encode(frame), expected)


def test_new_rows_match_by_name_and_may_hold_anything():
    types = ColumnTypes.infer({"dose": [1.0, 3.0, np.inf], "site": ["a", "b", "a"]})
    new = {"site": ["b", "z", "a", "a"], "extra": 0, "dose": ["oops", "inf", "-inf", "1e300"]}
    assert_array_equal(types.encode(new), [[np.nan, 1], [5, np.nan], [-1, 0], [1e37, 0]])
    assert types.unfamiliar(new) == {"dose": 4, "site": 1}
    with pytest.raises(ValueError, match="no column 'dose'"):
        types.encode({"site": ["a"]})


def test_notes_among_measurements_are_counted_but_a_short_scale_is_categorical():
    frame = {"crp": [*np.linspace(1, 9, 18), "lost", "lost"], "children": ["0", "1", "2", "3+"] * 5}
    types = ColumnTypes.infer(frame)
    assert types.stray == {"crp": 2}
    assert list(types.levels) == ["children"]


def test_a_grid_is_kept_when_it_is_all_there_is():
    assert ColumnTypes.infer(np.arange(100).reshape(-1, 1)).names == ["x0"]
    assert ColumnTypes.infer({"id": np.arange(100)}).encode({"id": [1, 2]}).shape == (2, 0)


def test_no_rows_give_no_columns(patients):
    assert ColumnTypes.infer(patients.iloc[:0]).names == []


def test_numbers_with_one_unit_are_numbers():
    frame = {"weight": [f"{50 + row}.5 kg" for row in range(20)] + ["60", "n/a"]}
    assert_array_equal(ColumnTypes.infer(frame).encode(frame)[-3:, 0], [69.5, 60, np.nan])
    mixed = {"weight": [*frame["weight"], "150 lb"]}
    assert ColumnTypes.infer(mixed).suffixes == {}


VISITS = np.repeat(np.arange(40), 5)


@pytest.mark.parametrize("name", ["patient", "USUBJID", "pid", "CustomerNo", "doc_id"])
@pytest.mark.parametrize("form", ["{}", "P-{}"])
def test_a_repeating_column_named_like_a_subject_is_an_id(name, form):
    assert ColumnTypes.infer({name: list(map(form.format, VISITS))}).ids == [name]


@pytest.mark.parametrize("name", ["valid", "lipid", "class_id", "label_id", "patient_age", "PT"])
def test_a_name_that_only_resembles_a_subjects_is_a_feature(name):
    assert ColumnTypes.infer({name: VISITS}).names == [name]


def test_a_column_that_names_the_groups_is_an_id_in_any_spelling():
    frame = {
        "code": [f"c{97 - patient}" for patient in VISITS],
        "number": 1000 + 37 * VISITS,
        "declared": pd.Categorical(VISITS),
        "age": 20 + VISITS * 1.37,
        "clinic": VISITS // 2,
    }
    assert ColumnTypes.infer(frame, VISITS).names == ["age", "clinic"]
    assert ColumnTypes.infer(frame).ids == []
    assert ColumnTypes.infer({"income": np.arange(30) ** 3}, np.arange(30)).ids == []


def test_an_accepted_column_is_left_out_only_if_it_is_shaped_like_an_id():
    frame = {
        "code": [f"c{patient}" for patient in VISITS],
        "number": VISITS,
        "age": VISITS * 1.37,
        "stage": VISITS % 4,
        "cause": np.where(VISITS < 16, VISITS.astype(str), ""),
    }
    assert ColumnTypes.infer(frame, accept=list(frame)).ids == ["code", "number"]


AMOUNTS = np.arange(20, 60)


@pytest.mark.parametrize(
    ("trained", "new", "message"),
    [
        ("{}.5", ["31", "32,5"], "'32,5'.*--decimal"),
        ("{}.5", ["1.234,5"], "--decimal"),
        ("{}.5", ["31", "70 kg"], "'70 kg'.*unit"),
        ("{} kg", ["31 kg", "150 lb"], "'150 lb'.*in kg"),
        ("{}.5", ["31", "01.05.2024"], "spreadsheet"),
        ("{}", ["low", "high", "low"], "'low'.*as it was in training"),
        ("£{}", ["€31"], "'€31'.*in £"),
        ("{}%", ["31", "45"], "in %"),
        ("{}", ["31%", "45%"], "another scale"),
    ],
)
def test_numbers_that_are_written_otherwise_stop(trained, new, message):
    types = ColumnTypes.infer({"dose": list(map(trained.format, AMOUNTS))})
    with pytest.raises(ValueError, match=f"'dose'.*{message}"):
        types.check_same_meaning({"dose": new})


@pytest.mark.parametrize(
    ("trained", "new", "expected"),
    [
        ("{}.5", ["31", "lost", "NA"], [31, np.nan, np.nan]),
        ("{}.5", ["lost"], [np.nan]),
        ("{} kg", ["31", "32kg"], [31, 32]),
        ("{}%", [0.31], [0.31]),
        ("0.{}", ["31%"], [0.31]),
        ("${}", [31], [31]),
    ],
)
def test_numbers_that_mean_the_same_and_a_stray_word_pass(trained, new, expected):
    types = ColumnTypes.infer({"dose": list(map(trained.format, AMOUNTS))})
    types.check_same_meaning({"dose": new})
    assert_array_equal(types.encode({"dose": new})[:, 0], expected)
