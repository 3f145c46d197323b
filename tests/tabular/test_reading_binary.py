from datetime import date

import openpyxl
import pandas as pd
import pytest

from riskcert.tabular.cells import spellings
from riskcert.tabular.files.options import ReadOptions
from riskcert.tabular.reading import open_table, read_table


@pytest.fixture
def workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Data")
    for row in (
        [],
        [None, "Ward report"],
        [None, "dose", "typed", "seen", "y"],
        [None, 1.234, "0,5", date(2024, 1, 5), 1],
        [],
        [None, 3, "1.234,0", None, True],
    ):
        sheet.append(row)
    book.save(tmp_path / "t.xlsx")
    return tmp_path / "t.xlsx"


def test_the_table_in_a_workbook_is_found(workbook):
    table = read_table(workbook)
    assert table.frame.to_dict("list") == {
        "dose": ["1.234", "3"],
        "typed": ["0.5", "1234.0"],
        "seen": ["2024-01-05", ""],
        "y": ["1", "True"],
    }
    assert table.where(1) == "row 6 of t.xlsx (sheet 'Data')"
    assert (table.source.sheet, table.source.blank_rows) == ("Data", 1)
    again = read_table(workbook, ReadOptions.from_source(table.source))
    assert again.frame.equals(table.frame)


def test_a_sheet_is_named_or_numbered(workbook):
    assert read_table(workbook, ReadOptions(sheet="2")).source.sheet == "Data"
    with pytest.raises(ValueError, match="Its sheets are 'Sheet', 'Data'"):
        read_table(workbook, ReadOptions(sheet="data 2"))


def test_a_vast_sheet_is_refused_before_it_is_unpacked(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD900000"] = "x"
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(ValueError, match="over the limit"):
        read_table(tmp_path / "t.xlsx")


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet"])
def test_a_damaged_file_is_named(tmp_path, name):
    (tmp_path / name).write_text("a,b\n1,2\n")
    with pytest.raises(ValueError, match=f"{name} cannot be read"):
        read_table(tmp_path / name)


def test_parquet_keeps_declared_categories_and_whole_numbers(tmp_path):
    frame = pd.DataFrame(
        {"y": pd.array([1, None]), "ward": pd.Categorical(["a", "b"])}, index=[9, 4]
    )
    frame.to_parquet(tmp_path / "t.parquet")
    read = read_table(tmp_path / "t.parquet").frame
    assert read.columns.tolist() == ["y", "ward"]
    assert spellings(read["y"])[1] == ["1", ""]
    assert read["ward"].dtype == "category"


def test_a_folder_is_one_table_in_natural_order(tmp_path):
    folder = tmp_path / "log" / "site=north"
    folder.mkdir(parents=True)
    for part in (10, 2):
        pd.DataFrame({"y": [part, part], "p": 0}).to_parquet(folder / f"part-{part}.parquet")
    (folder / "_SUCCESS").touch()
    with open_table(folder.parent) as table:
        rows = pd.concat(table.batches(["site", "y"]))
        assert rows.to_dict("list") == {"site": ["north"] * 4, "y": [2, 2, 10, 10]}
        assert (table.rows, rows.index.tolist()) == (4, [0, 1, 2, 3])
        assert table.where(2) == "row 1 of log/site=north/part-10.parquet"
    pd.DataFrame({"y": [1]}).to_parquet(folder / "part-11.parquet")
    assert read_table(folder.parent, columns=["y"]).source.sha256 != table.source.sha256
    assert len(read_table(folder.parent, columns=["site"]).frame) == 5
    with pytest.raises(ValueError, match=r"part-11\.parquet has no column 'p'"):
        read_table(folder.parent)
