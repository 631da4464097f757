import csv
import os
import random

import fastexcel
import openpyxl
import polars as pl
import pytest

from evald.errors import InputError, StorageError
from evald.tables.reading import read_tables
from evald.tables.values import retyped
from evald.tables.writing import write_table

RISKY = [
    "=1+1",
    "+1",
    "-1",
    "@SUM(A1)",
    "\t=x",
    "\rx",
    "{=A1}",
    "'=x",
    "'x",
    "http://a.b",
    "<r>&</r>",
    "é\n,",
]
FRAME = pl.DataFrame(
    {
        "=text": RISKY,
        "whole": range(-2, len(RISKY) - 2),
        "part": [-1 / 4, 0.123456789012] + [None] * (len(RISKY) - 2),
        "flag": [True, False] * (len(RISKY) // 2),
    }
)


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".parquet"])
def test_what_is_written_reads_back(tmp_path, suffix):
    write_table(FRAME, tmp_path / f"t{suffix}")
    (table,) = read_tables(tmp_path / f"t{suffix}", lambda cells: "whole" in cells, guarded=True)
    assert pl.DataFrame(list(map(retyped, table.frame))).to_dicts() == FRAME.to_dicts()


def test_csv_holds_no_formula(tmp_path):
    write_table(FRAME.with_columns(pl.Series("^odd$", RISKY)), tmp_path / "t.csv")
    with (tmp_path / "t.csv").open(newline="", encoding="utf-8") as file:
        rows = list(csv.reader(file))
    assert not any(row[place].startswith(tuple("=+-@\t\r")) for row in rows for place in (0, 4))
    assert rows[1] == ["'=1+1", "-2", "-0.25", "true", "'=1+1"]


def test_workbook_holds_no_formula_or_link(tmp_path):
    write_table(FRAME, tmp_path / "t.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "t.xlsx").active
    assert {(cell.data_type, cell.hyperlink) for cell in sheet["A"]} == {("s", None)}
    assert [cell.value for cell in sheet[2]] == ["=1+1", -2, -0.25, True]


def test_workbook_keeps_any_text_in_its_row(tmp_path):
    rng = random.Random(0)
    pieces = [
        "_x0041",
        "_",
        "_x005F_",
        "\x00",
        "\x1b",
        "\r\n",
        "\t",
        " ",
        "&lt;",
        "]]>",
        '"',
        "\uffff",
        "😀",
        "$1",
    ]
    texts = ["".join(rng.choices(pieces, k=5)) + "." for _ in range(130_000)]  # more than one batch
    frame = pl.DataFrame({"row": range(len(texts)), "text": texts})
    write_table(frame, tmp_path / "t.xlsx")
    read = fastexcel.read_excel(tmp_path / "t.xlsx").load_sheet(0, dtypes={"row": "int", "text": "string"})
    assert read.to_polars().equals(frame)


def test_workbook_has_its_layout_and_exact_numbers(tmp_path):
    frame = pl.DataFrame({"part": [0.1 + 0.2, float("nan"), None, 1e-300], "reply": ["a", None, "c", "d"]})
    write_table(frame, tmp_path / "t.xlsx", roomy=["reply"])
    sheet = openpyxl.load_workbook(tmp_path / "t.xlsx").active
    assert [cell.value for cell in sheet["A"]] == ["part", 0.1 + 0.2, "#NUM!", None, 1e-300]
    assert (sheet.freeze_panes, sheet["B1"].font.b, sheet["B2"].font.b) == ("A2", True, False)
    assert (sheet["B2"].alignment.wrap_text, sheet["B2"].number_format) == (True, "@")
    assert (sheet.column_dimensions["B"].number_format, sheet["A2"].number_format) == ("@", "General")
    streamed = openpyxl.load_workbook(tmp_path / "t.xlsx", read_only=True)
    assert streamed.active.calculate_dimension() == "A1:B5"
    streamed.close()


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    path = tmp_path / "t.xlsx"
    path.write_text("old")
    with pytest.raises(InputError, match="32,767"):
        write_table(pl.DataFrame({"text": ["x" * 40_000]}), path)

    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(StorageError, match="No space"):
        write_table(FRAME, path)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("t.xlsx", "old")]
