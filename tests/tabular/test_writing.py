import json
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from riskcert.tabular.cells import as_numbers, as_text
from riskcert.tabular.files.writing import print_json_list, write_table
from riskcert.tabular.reading import read_table


@pytest.mark.parametrize("name", ["p.csv", "p.tsv", "p.csv.gz", "p.jsonl", "p.parquet"])
def test_batches_come_back_exactly(tmp_path, name):
    frame = pd.DataFrame({"label": ['a,"b"\nc', "é", None], "score": [0.1 + 0.2, np.nan, -1e-300]})
    assert write_table([frame[:2], frame[2:]], tmp_path / name) == 3
    read = read_table(tmp_path / name).frame
    assert_array_equal(as_text(read["label"]), as_text(frame["label"]))
    assert_array_equal(as_numbers(read["score"]), frame["score"])


@pytest.mark.parametrize(
    ("first", "later"),
    [
        ([Decimal("1.50")], [Decimal("12345.25")]),
        ([[("a", 1)]], [[("b", 2)]]),
        ([None], [date(2024, 1, 31)]),
        (pd.Categorical(["a"]), pd.Categorical(map(str, range(300)))),
    ],
)
def test_the_first_batch_does_not_narrow_a_parquet_column(tmp_path, first, later):
    write_table([pd.DataFrame({"kept": cells}) for cells in (first, later)], tmp_path / "p.parquet")
    assert_array_equal(
        as_text(read_table(tmp_path / "p.parquet").frame["kept"]),
        as_text(pd.Series([*first, *later])),
    )


def test_json_lines_and_a_json_list_hold_the_same_strict_json(tmp_path, capsys):
    frame = pd.DataFrame({"upper": [np.inf], "seen": [pd.Timestamp("2024-01-31 09:30")]})
    frame["vector"] = [np.arange(2_000)]
    write_table(frame, tmp_path / "p.jsonl")
    print_json_list([frame])
    row = json.loads((tmp_path / "p.jsonl").read_text())
    assert json.loads(capsys.readouterr().out) == [row]
    assert (row["upper"], row["seen"]) == (None, "2024-01-31T09:30:00")
    assert "..." not in row["vector"]


def test_formulas_stay_text_and_numbers_stay_numbers(capsys):
    write_table(pd.DataFrame({"=name": ["=1+1", "@x", "-1+1", " +A1", "a;=1", "-1", "+2.5", ""]}))
    expected = ["'=name", "'=1+1", "'@x", "'-1+1", "' +A1", '"a;=1"', "-1", "+2.5", '""']
    assert capsys.readouterr().out.splitlines() == expected


def test_a_failure_leaves_the_old_file_whole(tmp_path):
    def failing():
        yield pd.DataFrame({"a": [1]})
        raise KeyboardInterrupt

    (tmp_path / "p.csv").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_table(failing(), tmp_path / "p.csv")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
