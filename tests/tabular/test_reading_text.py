import csv
import gzip
import hashlib
import io
import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from riskcert.tabular.files import limits
from riskcert.tabular.files import text as _text
from riskcert.tabular.files.options import ReadOptions
from riskcert.tabular.reading import open_table, read_table

CLEAN = "city,score,y\nKöln,0.9,1\nNA,1234.5,0\n"
CELLS = {"city": ["Köln", "NA"], "score": ["0.9", "1234.5"], "y": ["1", "0"]}


@pytest.fixture
def save(tmp_path):
    def write(content, name="t.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.rstrip(),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("1\n", "1,\n  \n,,\n"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        "Ward report,,\n,,\n" + CLEAN,
        "# Exported: today\n" + CLEAN,
        'city ,score,y\n"Köln","0.9","1"\nNA,"1,234.5",0\n',
        'city, score, y\nKöln, "0.9", 1\nNA, "1,234.5", 0\n',
        "city;score;y\nKöln;0,9;1\nNA;1234,5;0\n",
        "sep=;\ncity;score;y\nKöln;0,9;1\nNA;1.234,5;0\n",
    ],
)
def test_everyday_forms_give_the_same_cells_and_can_be_read_again(save, content):
    path = save(content)
    table = read_table(path)
    assert table.frame.to_dict("list") == CELLS
    again = read_table(path, ReadOptions.from_source(table.source))
    assert (again.frame.to_dict("list"), again.source) == (CELLS, table.source)


def test_cyrillic_and_a_late_accent(save):
    assert (
        read_table(save(("пол;класс\n" + "м;да\nж;нет\n" * 9).encode("cp1251"))).frame.iat[1, 1]
        == "нет"
    )
    late = ("a,b\n" + "1,plain\n" * 50_000 + "2,Zürich\n").encode("cp1252")
    assert read_table(save(late)).frame.iat[-1, 1] == "Zürich"


def test_the_source_records_the_bytes_and_the_reading_but_no_folder(save):
    packed = gzip.compress(b"Title\ny;score\n1;0,9\n\n0;0,2\n")
    source = read_table(save(packed, "t.csv.gz")).source
    assert source.to_dict() == {
        "name": "t.csv.gz",
        "sha256": hashlib.sha256(packed).hexdigest(),
        "format": "csv",
        "rows": 2,
        "columns": 2,
        "encoding": "utf-8",
        "sep": ";",
        "decimal": ",",
        "header_line": 2,
        "blank_rows": 1,
        "other_sheets": 0,
    }
    assert "1 empty row was skipped." in source.notes()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\n1,2\n\n3,4,5\n6,7\n", "Line 4 of t.csv has 3 cells"),
        ("a,b\n1,2,3\n4,5,6\n", "Line 2 of t.csv has 3 cells"),
        ("a,b\n1,2\n3\n", "Line 3 of t.csv has 1 cell "),
        ('a,b\n1,"x\n2,y\n3,z\n', "Line 2 of t.csv opens a quote"),
        ('a,b\n1,x\n2,"y\n', "Line 3 of t.csv opens a quote"),
        ('a,b\n1,"x\n2,"y\n3,z\n', "Line 2 of t.csv opens a quote"),
        ("a,b\n1,2\na,b\n3,4\n", "come again at line 3"),
        ("a,b\nx,1\ny,2\nTotal,3\n\n", "Line 4 .* totals row"),
        ("a,b\nkg,cm\n" + "1,2\n" * 6, "Line 2 .* row of units"),
        ("0.5,1\n0.7,0\n", "--header-line 0"),
        ("a;b\n1;2\n1.234;3\n", "'1.234' in column 'a' at line 3 .*--decimal"),
        ('a,b\n"1,234",3\n', "'1,234' .*--decimal"),
        ("a;b;c\n0,5;0.5;1.234\n", "--decimal"),
        ("a,a\n1,2\n", "more than one column named 'a'"),
        ("a,b\n", "no rows"),
        ("", "empty"),
        (bytes(range(32)) * 20, "not a text file"),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused_with_its_cause(save, content, message):
    with pytest.raises(ValueError, match=message):
        read_table(save(content))


@pytest.mark.parametrize(
    ("content", "options", "cells"),
    [
        ("a;b\n1.234;1,234\n", {"decimal": ","}, ["1234", "1.234"]),
        ("a;b\n1.234;1,234\n", {"decimal": "."}, ["1.234", "1234"]),
        ("a;b\n1.234;0,5\n", {}, ["1234", "0.5"]),
        ('a,b\n1.234,"x, y"\n', {}, ["1.234", "x, y"]),
        ('a,b\n0.5,"1,2"\n', {}, ["0.5", "1,2"]),
        ("a;b\n(1,5);2\n", {}, ["(1,5)", "2"]),
        ("a;b\n(1,5);2,5\n", {}, ["(1.5)", "2.5"]),
        ("0.5,1\n", {"header_line": 0}, ["0.5", "1"]),
        ("0.5,1,\n", {"header_line": 0}, ["0.5", "1"]),
        ("Exported,today\na,b\n1,2\n", {"header_line": 2}, ["1", "2"]),
        ("a b\n1 2\n", {"sep": "space"}, ["1", "2"]),
        (",y\n0,yes\n", {}, ["0", "yes"]),
        ('a,b\n5" nail, yes\n', {}, ['5" nail', " yes"]),
        ('loss\n""\n\n', {}, [""]),
    ],
)
def test_the_only_row(save, content, options, cells):
    assert read_table(save(content), ReadOptions(**options)).frame.to_numpy().tolist() == [cells]


@pytest.mark.parametrize(
    "options", [{"sep": ";;"}, {"encoding": "rot13"}, {"decimal": "x"}, {"header_line": -1}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(ValueError, match="--"):
        ReadOptions(**options)


def test_a_wrong_encoding_or_a_cut_archive_is_refused(save):
    with pytest.raises(ValueError, match=r"Line 2 .* not utf-8"):
        read_table(save(CLEAN.encode("cp1252")), ReadOptions(encoding="utf-8"))
    with pytest.raises(ValueError, match="not a complete gzip"):
        read_table(save(gzip.compress(CLEAN.encode())[:-9], "t.csv.gz"))


@settings(max_examples=30)
@given(st.lists(st.lists(st.text('x,"\né ', max_size=4), min_size=2, max_size=2), max_size=8))
def test_rows_and_their_lines_survive_any_cut_into_pieces(rows):
    text, expected = io.StringIO(), []
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["a", "b"])
    for row in [["x", "x"], *rows]:
        if "".join(row).strip():
            expected.append((row, f"line {text.getvalue().count(chr(10)) + 1} of t.csv"))
        writer.writerow(row)
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setattr(_text, "PIECE_BYTES", 7)
        path = Path(folder, "t.csv")
        path.write_text(text.getvalue(), encoding="utf-8")
        table = read_table(path, ReadOptions(sep=",", encoding="utf-8", quote="double"))
    found = table.frame.to_numpy().tolist()
    assert [(row, table.where(at)) for at, row in enumerate(found)] == expected


def test_a_pipe_gives_rows_as_they_arrive(monkeypatch):
    reading_end, writing_end = os.pipe()
    with os.fdopen(reading_end) as pipe:
        monkeypatch.setattr("sys.stdin", pipe)
        os.write(writing_end, b"y,p\n1,0\n0,")
        with open_table("-") as table:
            batches = table.batches(["p"])
            assert next(batches).to_dict() == {"p": {0: "0"}}
            os.write(writing_end, b"1")
            os.close(writing_end)
            assert [batch.to_dict() for batch in batches] == [{"p": {1: "1"}}]
            assert table.source.sha256 == hashlib.sha256(b"y,p\n1,0\n0,1").hexdigest()


@pytest.mark.parametrize("unfinished", [b"4,", b'4,"two\nli', b"4,\xc3"])
def test_the_unfinished_row_of_a_growing_file_waits(save, unfinished):
    with open_table(
        save(b"n,note\n1,a\n2,b\n3,c\n" + unfinished), ReadOptions(encoding="utf-8"), growing=True
    ) as table:
        assert [cell for batch in table.batches(["n"]) for cell in batch["n"]] == ["1", "2", "3"]
        assert "left for the next run" in table.source.notes()[0]
    with open_table(save("n,note\n"), growing=True) as table:
        assert list(table.batches()) == []


def test_columns_are_found_in_any_case_or_listed(save):
    assert read_table(save(CLEAN), columns=["Y"]).frame.to_dict("list") == {"Y": ["1", "0"]}
    with pytest.raises(ValueError, match=r"t\.csv has no column 'scor'\. Did you mean 'score'"):
        read_table(save(CLEAN), columns=["scor"])


@pytest.mark.parametrize("limit", ["COLUMNS", "CELLS", "BYTES"])
def test_limits_are_stated(save, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(ValueError, match="limit"):
        read_table(save(CLEAN))


def test_json_lines_give_text_cells_and_name_their_lines(save):
    lines = '{"y": 1, "meta": {"site": "a"}}\n\n{"y": "NA", "ok": true, "meta": {"site": null}}\n'
    table = read_table(save(lines, "t.jsonl"))
    expected = {"y": ["1", "NA"], "meta.site": ["a", ""], "ok": ["", "True"]}
    assert (table.frame.to_dict("list"), table.where(1)) == (expected, "line 3 of t.jsonl")
    with pytest.raises(ValueError, match=r"Line 4 of t\.jsonl is not one whole JSON object"):
        read_table(save(lines + '{"y": ', "t.jsonl"))
