"""A guess that could drop, merge or retype a row is a message with a remedy that works."""

import io
import json
import zipfile
from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from riskcert.tabular.cells import spellings
from riskcert.tabular.files import limits
from riskcert.tabular.files import text as _text
from riskcert.tabular.files.options import ReadOptions
from riskcert.tabular.reading import open_table, read_table


@pytest.fixture
def read(tmp_path):
    def read_text(text, name="t.csv", columns=None, **options):
        (tmp_path / name).write_text(text, encoding="utf-8")
        table = read_table(tmp_path / name, ReadOptions(**options), columns)
        again = ReadOptions.from_source(table.source)
        assert read_table(tmp_path / name, again, columns).frame.equals(table.frame)
        return table.frame.to_dict("list")

    return read_text


def sheet_of(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


@pytest.mark.parametrize("sep", ["\t", ",", ";"])
@pytest.mark.parametrize("place", [0, 1, 2])
@pytest.mark.parametrize("last", [11, 49])
def test_two_stray_quotes_never_swallow_the_rows_between_them(read, sep, place, last):
    texts = [f"tweet {row}" for row in range(100)]
    texts[10], texts[last] = '"so it begins', 'and ends"'
    rows = [["y", "p"], *(["1", "0"] for _ in texts)]
    for row, text in zip(rows, ["text", *texts], strict=True):
        row.insert(place, text)
    content = "".join(sep.join(row) + "\n" for row in rows)
    with pytest.raises(ValueError, match=r"Line 12 .* --quote none"):
        read(content, columns=["y"])
    assert read(content, quote="none")["text"] == texts


def test_a_stray_quote_does_not_hold_back_a_growing_log(tmp_path):
    (tmp_path / "t.csv").write_text('y,text\n1,"so\n' + "0,plain\n" * 9)
    table = open_table(tmp_path / "t.csv", growing=True)
    with table, pytest.raises(ValueError, match=r"Line 2 .* --quote none"):
        list(table.batches())


def test_true_line_breaks_are_read(read):
    assert read('y,text\n1,"a\nb"\n0,c\n')["text"] == ["a\nb", "c"]
    assert read('y,text\n1,"a\nb, c"\n', quote="double")["text"] == ["a\nb, c"]


@pytest.mark.parametrize("elsewhere", ["", "\n", "1,x,\n", '1,"x\n\n\ny"\n'])
def test_a_quote_that_starts_a_cell_has_one_answer(read, elsewhere):
    with pytest.raises(ValueError, match=r"Line 2 .* --quote none"):
        read(f'y,text\n1,"hello" she said\n{elsewhere}0,b\n')
    assert read('y,text\n1,"hello" she said\n', quote="none")["text"] == ['"hello" she said']


@pytest.mark.parametrize("header", ["a,,,d", "a,b,,", ",,c,", "a,,c,"])
def test_a_header_with_few_names_is_still_the_header(read, header):
    columns = read(header + "\n" + "w,x,y,z\np,q,r,s\n" * 4)
    assert list(columns.values()) == [list(pair * 4) for pair in ("wp", "xq", "yr", "zs")]


@pytest.mark.parametrize("above", ["Report\n", "By,Ann,,\n\n", "Who,,Sizes,\n", "# a, b\n# c, d\n"])
def test_titles_are_passed_over_where_the_file_shows_them(read, above):
    assert read(above + "a,b,c,d\n" + "x,y,1,2\n" * 8)["c"] == ["1"] * 8


def test_a_real_row_that_looks_like_totals_can_be_kept(read, cli):
    content = "method,correct\nmedian,1\nmode,1\nmean,0\n"
    with pytest.raises(ValueError, match=r"Line 4 .* --keep-last-row"):
        read(content)
    assert read(content, keep_last_row=True)["correct"] == ["1", "1", "0"]
    options = ["--correct", "correct", "--keep-last-row", "--quote", "none", "--out", "run"]
    assert cli("audit", "t.csv", *options).status == 0
    assert cli("verify", "run", "--data", "t.csv").status == 0


@pytest.mark.parametrize("again", ['"y","p"', "\ufeffy,p", "y,p"])
def test_joined_files_are_refused_whichever_column_is_read(read, again):
    with pytest.raises(ValueError, match="come again at line 3"):
        read(f"y,p\n1,0\n{again}\n1,1\n", columns=["p"])


@pytest.mark.parametrize("sep", [",", ";", "\t"])
@pytest.mark.parametrize("note", ['7.125{}"1,5"', '"1,5"{}x'])
def test_one_stray_comma_does_not_make_thousands(read, sep, note):
    content = f"x{sep}note\n" + f"5.123{sep}ok\n" * 5 + note.format(sep) + "\n"
    with pytest.raises(ValueError, match=r"'5\.123' in column 'x' at line 2 .*--decimal"):
        read(content)
    assert read(content, decimal=".")["x"][0] == "5.123"


def test_a_late_comma_cannot_change_the_numbers_before_it(read, monkeypatch):
    monkeypatch.setattr(_text, "PIECE_BYTES", 40)
    columns = read("x,note\n" + "5.123,ok\n" * 20 + '6.125,"1,5"\n')
    assert (columns["x"][0], columns["x"][-1], columns["note"][-1]) == ("5.123", "6.125", "1,5")


def test_columns_taken_as_written_have_no_say(tmp_path):
    (tmp_path / "t.csv").write_text('x,note,n,n\n5.123,"1,5",a,b\n')
    table = read_table(tmp_path / "t.csv", unused=["note", "n"])
    assert table.frame.to_dict("list") == {"x": ["5.123"], "note": ["1,5"], "n": ["a"]}


@pytest.mark.parametrize("tags", ["a|b,a|b", "a|b|c,a", "a;b,a;b"])
def test_tags_do_not_pass_for_the_separator(read, tags):
    assert read("y,p\n" + f"{tags}\n" * 70)["p"] == [tags.split(",")[1]] * 70


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx", "t.parquet"])
def test_a_repeated_name_matters_only_if_it_is_used(cli, tmp_path, name):
    rows = [["note", "y", "note", "p"], ["a", "1", "b", "1"], ["c", "0", "d", "1"]]
    (tmp_path / "t.csv").write_text("\n".join(map(",".join, rows)))
    sheet_of(rows).save("t.xlsx")
    pq.write_table(pa.table(list(map(list, zip(*rows[1:], strict=True))), rows[0]), "t.parquet")
    with open_table(name) as table:
        assert table.plain_columns == ["y", "p"]
    assert read_table(name, unused=["note"]).frame.columns.tolist() == ["note", "y", "p"]
    assert cli("audit", name, "--truth", "y", "--prediction", "p").status == 0
    refused = cli("audit", name, "--truth", "y", "--prediction", "note")
    assert (refused.status, "more than one column named 'note'" in refused.err) == (2, True)


def test_rows_of_errors_in_a_workbook_are_rows_without_labels(cli):
    sheet_of([["y", "p"], *[["a", "a"], ["b", "b"]] * 35, *[["#N/A"] * 2] * 30]).save("t.xlsx")
    assert read_table("t.xlsx").frame["y"].tolist()[69:] == ["b"] + [""] * 30
    refused = cli("audit", "t.xlsx", "--truth", "y", "--prediction", "p")
    assert (refused.status, "row 72" in refused.err) == (2, True)


@pytest.mark.parametrize("elsewhere", [False, True])
def test_a_far_cell_that_only_has_a_format_is_nothing(tmp_path, elsewhere):
    book = sheet_of([["y", "p"], [1, 0]])
    (book.create_sheet() if elsewhere else book.active)["AZ1048576"].number_format = "0.00"
    book.save(tmp_path / "t.xlsx")
    assert read_table(tmp_path / "t.xlsx").frame.to_dict("list") == {"y": ["1"], "p": ["0"]}


def test_a_duration_out_of_range_is_refused_by_its_row(tmp_path):
    book = sheet_of([[], ["y", "wait"], [1, 2], [1, 1e10]])
    book.active["B4"].number_format = "[h]:mm:ss"
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(ValueError, match=r"Row 4 of t\.xlsx cannot be read"):
        read_table(tmp_path / "t.xlsx")


def test_damage_anywhere_in_a_workbook_is_a_message(tmp_path):
    sheet_of([["y", "p"], *[[1, 0]] * 20]).save(path := tmp_path / "t.xlsx")
    whole = path.read_bytes()
    start = zipfile.ZipFile(io.BytesIO(whole)).getinfo("xl/worksheets/sheet1.xml").header_offset
    for at in range(start + 60, start + 300, 20):
        path.write_bytes(whole[:at] + b"\xff" * 8 + whole[at + 8 :])
        with pytest.raises(ValueError, match=r"t\.xlsx cannot be read"):
            read_table(path)


@pytest.mark.parametrize("opened", ["log", "log/day=1", "."])
def test_a_versioned_folder_is_refused(tmp_path, opened):
    for folder in ("log/_delta_log", "log/day=1"):
        (tmp_path / folder).mkdir(parents=True)
    pq.write_table(pa.table({"y": [1]}), tmp_path / "log/day=1/part.parquet")
    with pytest.raises(ValueError, match=r"_delta_log.* removed rows"):
        read_table(tmp_path / opened)


def test_a_column_that_a_part_lacks_is_not_plain(tmp_path):
    pq.write_table(pa.table({"y": [1], "id": [1], "tags": [[1]]}), tmp_path / "1.parquet")
    pq.write_table(pa.table({"y": [1], "tags": [[1]]}), tmp_path / "2.parquet")
    with open_table(tmp_path) as table:
        assert (table.columns, table.plain_columns) == (["y", "id", "tags"], ["y"])


def test_the_last_day_that_spark_writes(tmp_path):
    dates = pa.table({"until": [datetime(9999, 12, 31)]})
    pq.write_table(dates, tmp_path / "t.parquet", use_deprecated_int96_timestamps=True)
    assert read_table(tmp_path / "t.parquet").frame["until"][0] == datetime(9999, 12, 31)


def test_a_date_or_time_that_python_lacks_is_text(tmp_path):
    columns = {"day": pa.array([0, 2**31 - 1], pa.date32()), "at": pa.array([0, 1], "time64[ns]")}
    pq.write_table(pa.table(columns), tmp_path / "t.parquet")
    frame = read_table(tmp_path / "t.parquet").frame
    assert (frame["day"][0], frame["at"][1]) == ("1970-01-01", "00:00:00.000000001")


@pytest.mark.parametrize("wrap", [list, lambda items: {"items": items}])
@pytest.mark.parametrize("pair", [(2**60 + 1, 2**60 + 2), (0.5, 0.5 + 1e-12), ("a", "b")])
def test_nested_cells_that_differ_anywhere_stay_distinct(tmp_path, wrap, pair):
    cells = [wrap([None, *[pair[0]] * 750, item, *[pair[0]] * 750]) for item in pair]
    pq.write_table(pa.table({"y": cells}), tmp_path / "t.parquet")
    assert len(spellings(read_table(tmp_path / "t.parquet").frame["y"])[1]) == 2


def test_half_an_emoji_is_kept_as_its_escape(read):
    cells = ["a\ud83d", "a\ud83e", "\ude00\N{GRINNING FACE}", "\\ud83d"]
    lines = "".join(json.dumps({"y": cell, "\ud83d": 1}) + "\n" for cell in cells)
    expected = ["a\\ud83d", "a\\ud83e", "\\ude00\N{GRINNING FACE}", "\\ud83d"]
    assert read(lines, "t.jsonl") == {"y": expected, "\\ud83d": ["1"] * 4}


def test_a_nested_word_count_does_not_hinder_the_other_keys(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "COLUMNS", 10)
    lines = (json.dumps({"y": 1, "words": {f"w{row}": 1}}) for row in range(50))
    (tmp_path / "t.jsonl").write_text("\n".join(lines) + "\n")
    with open_table(tmp_path / "t.jsonl") as table:
        assert table.plain_columns == ["y"]
        assert pd.concat(table.batches(["y"])).shape == (50, 1)
    with pytest.raises(ValueError, match="51 columns, over the limit"):
        read_table(tmp_path / "t.jsonl")


@pytest.mark.parametrize(("growing", "cells"), [(True, ["yes"]), (False, ["yes", "ye"])])
def test_half_a_line_on_a_pipe_waits_if_more_may_come(monkeypatch, growing, cells):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"y,p\nyes,yes\nyes,ye")))
    with open_table("-", growing=growing) as table:
        assert np.concatenate([batch["p"] for batch in table.batches()]).tolist() == cells
        assert bool(table.source.unfinished_line) == growing


@pytest.mark.parametrize("rows", [2, 40])
@pytest.mark.parametrize("second", ["cat,red,big,no\n", "cat,,,\ncat,red,big,no\n"])
def test_a_header_with_one_name_is_never_taken_for_a_title(read, tmp_path, rows, second):
    text = "a,,,\n" + second + "dog,blue,small,yes\ncat,red,big,no\n" * rows
    with pytest.raises(ValueError, match=r"Line 1 .* title .* --header-line 1 if line"):
        read(text)
    assert len(read(text, header_line=1)["a"]) == text.count("\n") - 1
    sheet_of(line.split(",") for line in text.splitlines()).save(tmp_path / "t.xlsx")
    with pytest.raises(ValueError, match="--header-line 1"):
        read_table(tmp_path / "t.xlsx")


def test_a_header_with_one_name_over_free_text_stops(read):
    with pytest.raises(ValueError, match="--header-line 2 if it is a title"):
        read("a,,\n" + "".join(f"u{row},v{row},w{row}\n" for row in range(30)))


@pytest.mark.parametrize("title", ["Pets\n", "Pets,,\n", "Pets,,\n\n"])
def test_a_title_above_a_table_of_words_is_passed_over(read, title):
    rows = "cat,red,no\ndog,blue,yes\n" * 5
    assert list(read(title + "kind,colour,y\n" + rows)) == ["kind", "colour", "y"]


@pytest.mark.parametrize("zone", ["Mars/Olympus", "Eastern Standard Time", "+25:00", "../x"])
def test_moments_in_an_unknown_time_zone_are_read_in_utc(cli, zone):
    seen = pa.array([0, 3600, None, 60] * 25, pa.timestamp("s", zone))
    known = seen.cast(pa.timestamp("s", "Asia/Tokyo"))
    pq.write_table(pa.table({"seen": seen, "known": known, "loss": [0] * 100}), "t.parquet")
    assert cli("audit", "t.parquet", "--loss", "loss").status == 0
    frame = read_table("t.parquet").frame
    assert (str(frame.seen[1]), frame.known[1].hour) == ("1970-01-01 01:00:00+00:00", 10)
