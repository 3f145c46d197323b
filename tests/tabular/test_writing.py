import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from riskcert.tabular.cells import as_numbers, as_text
from riskcert.tabular.files.writing import write_table
from riskcert.tabular.reading import read_table


@pytest.mark.parametrize("name", ["p.csv", "p.tsv", "p.csv.gz", "p.jsonl", "p.parquet"])
def test_batches_come_back_exactly(tmp_path, name):
    frame = pd.DataFrame({"label": ['a,"b"\nc', "é", None], "score": [0.1 + 0.2, np.nan, -1e-300]})
    assert write_table([frame[:2], frame[2:]], tmp_path / name) == 3
    read = read_table(tmp_path / name).frame
    assert_array_equal(as_text(read["label"]), as_text(frame["label"]))
    assert_array_equal(as_numbers(read["score"]), frame["score"])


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
