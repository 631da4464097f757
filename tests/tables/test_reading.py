import csv
import io
import json
import zipfile

import openpyxl
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evald.errors import InputError
from evald.tables import limits
from evald.tables.reading import read_tables

ROWS = [("a", "1,5"), ("b", 'say "é"\nnow')]


def is_header(cells):
    return {"name", "value"} <= {cell.lower() for cell in cells}


def read(folder, content, name="t.csv"):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    (table,) = read_tables(path, is_header)
    return table


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, cells in sheets.items():
        sheet = book.create_sheet(name)
        for place, value in cells.items():
            sheet[place] = value
    book.save(path)
    return path


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_dialects_give_the_same_cells_and_row_numbers(tmp_path, separator, line_end, encoding):
    out = io.StringIO()
    rows = [["Results, 2025; draft"], [], ["", " Name ", "VALUE", ""], ["", *ROWS[1]], ["", " ", ""]]
    for row in [*rows, rows[2], ["", *ROWS[0], ""]]:
        cells = ['"' + c.replace('"', '""') + '"' if set(c) & {separator, "\n"} else c for c in row]
        out.write(separator.join(cells) + line_end)
    table = read(tmp_path, out.getvalue().encode(encoding))
    assert table.frame.rows() == ROWS[::-1]
    assert table.headings == ["Name", "VALUE"]
    assert table.rows.to_list() == [4, 7]


@pytest.mark.parametrize(
    ("content", "cells"),
    [
        ("sep=;\nname;value\na,b,c;1,2\n", [("a,b,c", "1,2")]),
        ('name, value\na, "x, y" \n', [("a", "x, y")]),
        ('name,value\na 5" cut,1\nb 6" cut,2\n', [('a 5" cut', "1"), ('b 6" cut', "2")]),
        ("name,value\n007,NA\nb\n", [("007", "NA"), ("b", None)]),
        ("name,value\n" + "a,1\n" * 300 + "b,2,,\n", [("a", "1")] * 300 + [("b", "2")]),
    ],
)
def test_text_as_people_type_it(tmp_path, content, cells):
    assert read(tmp_path, content).frame.rows() == cells


def test_without_a_header_every_row_is_data(tmp_path):
    table = read(tmp_path, "x^2, or not?;4\nWhy?;5\nHow?;6\n")
    assert not table.has_header
    assert table.frame.rows() == [("x^2, or not?", "4"), ("Why?", "5"), ("How?", "6")]


def test_columns_of_one_name_are_all_kept(tmp_path):
    table = read(tmp_path, ",name,value,value,*\n0,a,1,2,3\n")
    assert table.headings == ["", "name", "value", "value", "*"]
    assert table.frame.rows() == [("0", "a", "1", "2", "3")]


@pytest.mark.parametrize(
    "content",
    [
        '[{"name": "a", "value": 1}, {"value": "x", "name": "b"}]',
        '{"name": "a", "value": 1}\n\n{"name": "b", "value": "x"}\n',
        '{"version": 1, "data": [{"name": "a", "value": 1}, {"name": "b", "value": "x"}]}',
        '{"name": ["a", "b"], "value": [1, "x"]}',
        '{"7": {"name": "a", "value": 1}\n, "8": {"name": "b", "value": "x"}}',
    ],
)
def test_json_shapes(tmp_path, content):
    assert read(tmp_path, content, "t.json").frame.select("name", "value").rows() == [("a", "1"), ("b", "x")]


def test_json_values_lose_nothing(tmp_path):
    records = [{"big": 2**70, "nested": {"B": [1], "A": "é"}}] * 6000 + [{"late": float("nan")}]
    table = read(tmp_path, "\n".join(map(json.dumps, records)), "t.jsonl")
    assert table.frame.row(0) == (str(2**70), '{"B":[1],"A":"é"}', None)
    assert table.frame.row(-1) == (None, None, "NaN")
    assert table.place(6000) == "line 6001"


def test_a_single_precision_number_keeps_its_decimal_value(tmp_path):
    frame = pl.DataFrame({"value": pl.Series([0.8], dtype=pl.Float32), "options": [["x", "y"]]})
    frame.write_parquet(tmp_path / "t[1].parquet")
    assert read_tables(tmp_path / "t[1].parquet", is_header)[0].frame.rows() == [("0.8", '["x","y"]')]


def test_workbook_gives_each_sheet_with_a_header(tmp_path):
    values = {"D4": 1 / 3, "D5": "#DIV/0!", "D6": "=1+1", "D7": True, "D8": "0.50"}
    path = workbook(
        tmp_path / "t.xlsx",
        notes={"A1": "read me"},
        first={"A1": "Title", "C3": "name", "D3": "value", **values},
        second={"A1": "name", "B1": "value", "A2": 7},
    )
    first, second = read_tables(path, is_header)
    assert first.frame["value"].to_list() == [repr(1 / 3), "#DIV/0!", "=1+1", "true", "0.50"]
    assert str(first.error(1, "why")) == f"{path}, sheet 'first', row 5: why"
    assert second.frame.rows() == [("7", None)]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "name,value\nné,1\n".encode("cp1252"), "line 2 is not UTF-8.*CSV UTF-8"),
        ("t.csv", 'name,value\na,1\nb,"2\nc,3\n', "row 3 has a quotation mark"),
        ("t.csv", "name,value\na,1\nb,0,85\n", "row 3: it has more cells than the header"),
        ("t.csv", "", "no rows"),
        ("t.csv", "name,value\n,\n", "no rows"),
        ("t.csv", "a," * 20_000, "limit is 16,384"),
        ("t.csv", "a," * 10_000 + "\n" * 10_000, "limit is 50,000,000 cells"),
        ("t.jsonl", '{"a": 1}\n{"a": 2}\n{"a": ', "line 3 is not valid JSON"),
        ("t.jsonl", '{"a": "\\ud800"}', "half a character"),
        ("t.json", '[{"a": 1}, 2]', "item 2 is not an object"),
        ("t.json", "[" * 100_000, "nests too deeply"),
        ("t.json", "[{}]", "no rows"),
        ("t.xlsx", "name,value", "not a readable xlsx"),
        ("t.parquet", "name,value", "not a readable Parquet"),
        ("t.pdf", "", "must end in"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read(tmp_path, content, name)


def test_size_limits(tmp_path, monkeypatch):
    corner = workbook(tmp_path / "corner.xlsx", s={"A1": "name", "XFD1048576": "stray"})
    with pytest.raises(InputError, match="1,048,576 rows by 16,384 columns"):
        read_tables(corner, is_header)
    with zipfile.ZipFile(tmp_path / "packed.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 3 * 2**20)
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 2**21)
    with pytest.raises(InputError, match="unpacks to 3 MB"):
        read_tables(tmp_path / "packed.xlsx", is_header)
    with (tmp_path / "large.csv").open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="limit of 1,024 MB"):
        read_tables(tmp_path / "large.csv", is_header)


cell = st.text(",;|\t\"\r\n ab'=é", max_size=6).map(lambda text: f"x{text}")


@settings(derandomize=True, deadline=None, max_examples=80)
@given(st.lists(st.tuples(cell, cell), min_size=1, max_size=4), st.sampled_from(",;\t|"))
def test_reads_what_the_csv_module_writes(tmp_path_factory, rows, separator):
    out = io.StringIO()
    csv.writer(out, delimiter=separator).writerows([("name", "value"), *rows])
    assert read(tmp_path_factory.getbasetemp(), out.getvalue()).frame.rows() == rows
