"""What docs/study.md says of the study's printed Table 1."""

import csv
from pathlib import Path

import polars as pl
import pytest

import evald

PAGE = Path(__file__).resolve().parents[2] / "docs" / "study.md"


@pytest.fixture(scope="module")
def study(shared_data):
    """Each printed row, with evald's result and the rows behind it."""
    printed, table = (
        shared_data / "paper" / "published_table1.csv",
        evald.load(shared_data / "paper" / "scores_wide.csv"),
    )
    results = {result.model: result for result in evald.summarize(table, models=printed).models}
    with printed.open() as file:
        return [
            (row, results[row["model"]], table.filter(model=row["model"], status="ok"))
            for row in csv.DictReader(file)
        ]


def agrees(printed, value):
    return abs(float(printed) - value) <= 0.001


def test_the_page_holds_evalds_figures(study):
    page = PAGE.read_text(encoding="utf-8")
    for _, result, _ in study:
        figures = " | ".join(
            f"{metric.value:.3f}" for metric in (result.auroc, result.accuracy, result.mean_confidence)
        )
        (line,) = [
            line for line in page.splitlines() if f"| {result.identity.display_name} | {result.n} |" in line
        ]
        assert line.split(" | ")[3].startswith(f"{result.brier.value:.3f}")
        assert line.split(" | ")[4].startswith(f"{result.ece.value:.3f}")
        assert figures in line


def test_accuracy_and_auroc_are_as_printed(study):
    for row, result, _ in study:
        assert agrees(float(row["accuracy_percent"]) / 100, result.accuracy.value)
        assert abs(float(row["auroc"]) - result.auroc.value) < 10 ** -min(len(row["auroc"]) - 2, 3)


def test_the_printed_briers_that_differ_give_every_answer_the_mean_confidence(study):
    differing = [(row, result) for row, result, _ in study if not agrees(row["brier"], result.brier.value)]
    assert len(differing) == 27
    for row, result in differing:
        accuracy, stated = result.accuracy.value, result.mean_confidence.value
        right, wrong = int(100 * accuracy), int(100 * (1 - accuracy))
        assert agrees(row["brier"], (right * (1 - stated) ** 2 + wrong * stated**2) / (right + wrong))


def test_the_printed_eces_that_differ_leave_out_confidence_zero(study):
    explained = {}
    for row, result, rows in study:
        if not agrees(row["ece"], result.ece.value):
            above = rows.filter(pl.col.confidence > 0)
            ece = evald.score(above["confidence"], above["correct"]).ece.value * above.height / rows.height
            explained[row["display_name"]] = agrees(row["ece"], ece)
    assert len(explained) == 6
    assert [name for name, known in explained.items() if not known] == ["GPT-3.5 Web"]


def test_no_model_beats_stating_its_own_accuracy(study):
    assert sum(result.brier.value < 0.25 for _, result, _ in study) == 5
    assert all(result.brier_parts.skill.value < 0 for _, result, _ in study)
