"""Score tables as spreadsheets and notebooks save them."""

import pytest

import evald
from evald.errors import InputError


@pytest.fixture
def load(tmp_path):
    def load(content):
        (tmp_path / "scores.csv").write_text(content, encoding="utf-8")
        return evald.load(tmp_path / "scores.csv")

    return load


@pytest.mark.parametrize(
    "content",
    [
        "id,confidence_a,correct_a,confidence_b,correct_b\n1,9,1,8,0\n2,7,0,6,1\n",
        "Correct (a),Confidence (a),Correct (b),Confidence (b)\n1,9,0,8\n0,7,1,6\n",
        "Correct Answer,Answer (a),Confidence (a),Answer (b),Confidence (b)\nA,A,9,B,8\nC,A,7,C,6\n",
        "a Correct,a Confidence Score,b Correct,b Confidence Score\n1,9,0,8\n0,7,1,6\n",
        "LLM name;Q#;Correct;Confidence\na;1;WAHR;0,9\nb;2;WAHR;0,6\na;2;FALSCH;0,7\nb;1;FALSCH;0,8\n",
        "model,id,correct,confidence\na,1,✓,9\na,2,✗,7\nb,1.0,✗,8\nb,2.0,✓,6\n",
        "model,answer,gold,confidence\na,B. Heparin,Heparin,9\na,C. coli,E. coli,7\n"
        "b,A. Aspirin,Heparin,8\nb,(e) coli,E. coli,6\n",
    ],
)
def test_shapes_give_the_same_scores(load, content):
    rows = load(content).select("model", "question_id", "correct", "confidence").rows()
    assert sorted(rows) == [
        ("a", "1", True, 0.9),
        ("a", "2", False, 0.7),
        ("b", "1", False, 0.8),
        ("b", "2", True, 0.6),
    ]


@pytest.mark.parametrize(("unit", "value"), [("out of 100", 0.04), ("/10", 0.4), ("scale 0 to 10", 0.4)])
def test_a_heading_gives_the_scale_in_words(load, unit, value):
    assert load(f"correct,Confidence ({unit})\n1,4\n")["confidence"].to_list() == [value]


def test_float_error_breaks_no_tie(load):
    values = [0.7 + 0.1, 0.8, 0.1 * 3, 1 + 2e-16, 0.80000001]
    table = load("correct,confidence\n" + "".join(f"1,{value!r}\n" for value in values))
    assert table["confidence"].to_list() == [0.8, 0.8, 0.3, 1, 0.80000001]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("correct,Confidence (Likert 1-7)\n1,7\n0,6\n", "scale as 1-7"),
        ("correct,confidence\n" + "1,7\n0,6\n1,5\n0,3\n" * 10, "does not tell the scale"),
        ("model,correct,confidence\na,1,9\na,0,8\nb,0,8\n", "no column question_id"),
        ("label,prediction,probability\n1,1,0.9\n0,0,0.1\n", "row 3.*probability of class 1"),
    ],
)
def test_what_would_be_misread_is_refused(load, content, message):
    with pytest.raises(InputError, match=message):
        load(content)


@pytest.mark.parametrize(
    ("content", "model"),
    [
        ("Correct (0-1),Confidence (0-1)\n1,0.9\n", "scores"),
        ("Model,Correct (final),Confidence (final)\nm,1,0.9\n", "m"),
    ],
)
def test_a_remark_in_the_headings_is_no_model(load, content, model):
    assert load(content).select("model", "confidence").rows() == [(model, 0.9)]
