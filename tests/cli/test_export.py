import csv
import io
import json

import openpyxl
import pytest

from tests.support.cli import evald
from tests.support.runs import contents, questions

RISKY = ["=1+1", "+cmd", "-x", "@SUM(A1)"]
METRICS = ("questions", "n", "accuracy", "mean_confidence", "brier", "ece", "auroc", "by_difficulty")


@pytest.fixture
def run(ask, out):
    rows = questions(12)
    for number, row in enumerate(rows):
        risky = RISKY[number % 4]
        row.update(
            {"id": f"{risky}{number}", "=topic": risky, "% correct": 40 + number, "explanation": "Secret"}
        )
    ask(rows)
    return out


def test_printed_csv_keeps_text_as_text(run):
    header, *rows = csv.reader(io.StringIO(evald("export", run).stdout))
    assert ",".join(header[:8]) == "model,question_id,sample,answer,gold,correct,confidence,status"
    assert [row[1] for row in rows[:2]] == ["'=1+10", "'+cmd1"]
    assert [row[header.index("difficulty")] for row in rows[:2]] == ["0.4", "0.41"]
    cells = [cell for row in (header, *rows) for cell in row]
    assert not any(cell.startswith(tuple("=+-@")) or "Secret" in cell or "finding" in cell for cell in cells)


def test_every_format_reports_as_the_run_does(run, tmp_path):
    files = [tmp_path / f"scores.{suffix}" for suffix in ("csv", "tsv", "xlsx", "json", "jsonl", "parquet")]
    for file in files:
        evald("export", run, "--out", file)
    models = json.loads(evald("report", run, *files, "--json").stdout)["models"]
    figures = [{name: model[name] for name in METRICS} for model in models]
    assert figures == [figures[0]] * 7
    assert figures[0]["n"] == 12
    sheet = openpyxl.load_workbook(files[2]).active
    assert "f" not in {cell.data_type for row in sheet for cell in row}
    assert sheet["B2"].value == "=1+10"


def test_it_overwrites_nothing_of_the_run(run):
    before = contents(run)
    assert "a run's own files" in evald("export", run, "--out", run / "replies.jsonl", status=2).stderr
    assert contents(run) == before
