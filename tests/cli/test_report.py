import csv
import json

import pytest

from tests.support.cli import evald


def test_the_study_is_reproduced(shared_data):
    done = evald("report", shared_data / "paper" / "scores_wide.csv", "--json")
    report = json.loads(done.stdout)
    with (shared_data / "paper" / "expected.csv").open() as file:
        expected = list(csv.DictReader(file))
    assert len(expected) == 48
    for row, result in zip(expected, report["models"], strict=True):
        assert result["model"] == row["model"]
        for name in ("questions", "n", "excluded"):
            assert json.dumps(result[name]) == row[name]
        for name in ("accuracy", "mean_confidence", "brier", "ece", "auroc"):
            assert result[name]["value"] == pytest.approx(float(row[name]), abs=1e-9)
    assert report["sources"][0]["scale"] == "0-10"
    assert "scale 0-10" in done.stderr


def test_an_ambiguous_scale_is_asked_for(tmp_path):
    path = tmp_path / "scores.csv"
    path.write_text("model,correct,confidence\n模型,1,1\n模型,0,0\n", encoding="utf-8")
    asked = evald("report", path, status=2)
    assert "--scale" in asked.stderr
    assert asked.stdout == ""
    shown = evald("report", path, "--scale", "0-10", env={"PYTHONIOENCODING": "ascii"}).stdout
    assert "0.405" in shown.split()
    assert r"\u6a21\u578b" in shown
