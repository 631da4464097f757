import csv
import json

import pytest

from evald import InputError, summarize
from tests.support.cli import evald
from tests.support.runs import journal, manifest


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


@pytest.fixture
def scores(tmp_path):
    path = tmp_path / "scores.csv"
    path.write_text("model,correct,confidence,topic\na,1,0.9,gut\na,0,,liver\nb,0,0.6,gut\nb,1,0.5,liver\n")
    return path


def test_the_options_reach_the_table_and_the_json(scores, tmp_path):
    models = tmp_path / "models.csv"
    models.write_text(
        "Our models\n\nModel;Display name;Family;Date accessed\nA ;Alpha;Greek;May 2024\nz;Z;;\n"
    )
    options = ["--models", models, "--by", "topic", "--max-missing", "0.4"]
    report = json.loads(evald("report", scores, *options, "--confident-from", "0.6", "--json").stdout)
    first, second = report["models"]
    assert [first["identity"][name] for name in ("display_name", "family", "accessed")] == [
        "Alpha",
        "Greek",
        "May 2024",
    ]
    assert (first["excluded"], second["excluded"], second["confident_errors"]["count"]) == (True, False, 1)
    shown = evald("report", scores, *options, env={"COLUMNS": "200"}).stdout
    assert ["Alpha", "*:", "gut", "1", "1.000"] in [line.split()[:5] for line in shown.splitlines()]
    assert "over 40% of" in shown
    assert "the input lacks: z." in shown


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("model,colour\na,red\n", "has the column model, and any of"),
        ("model,family\nz,Z\n", "none of the models"),
        ("model,family\na,X\na,Y\n", "row 3: the model 'a' is listed before"),
        ("model,family\n,X\n", "row 2: the model is empty"),
        ("model,display_name\na,b\n", "2 models would be shown as 'b'"),
    ],
)
def test_a_faulty_table_of_models_is_refused(scores, tmp_path, text, cause):
    (tmp_path / "models.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        summarize(scores, models=tmp_path / "models.csv")


def test_a_run_brings_its_details_and_no_text(ask, out):
    ask(4)
    stored = manifest(out)
    stored["models"]["local/m"] |= {
        "family": "Toys",
        "refused_settings": {"temperature": "Case 1 is too hot"},
    }
    (out / "manifest.json").write_text(json.dumps(stored))
    printed = evald("report", out, "--json").stdout
    (result,) = json.loads(printed)["models"]
    assert result["identity"]["family"] == "Toys"
    assert result["identity"]["accessed"].startswith(stored["models"]["local/m"]["first_reply"][:10])
    assert (
        result["usage"]["output_tokens"] == sum(reply["output_tokens"] for reply in journal(out, "reply")) > 0
    )
    assert "Case" not in printed
    assert "finding" not in printed
    assert "Settings refused for local/m: temperature." in evald("report", out).stdout


def test_the_folder_is_written_beside_the_json(scores, tmp_path):
    done = evald("report", scores, "--out", tmp_path / "report", "--json")
    assert [result["model"] for result in json.loads(done.stdout)["models"]] == ["a", "b"]
    assert (tmp_path / "report" / "report.html").stat().st_size
    assert "needs --out" in evald("report", scores, "--include-text", status=2).stderr
