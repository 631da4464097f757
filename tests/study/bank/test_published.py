"""The published sets, against a plain reading of each one's documented fields."""

import csv
import json

import polars as pl
import pytest

from evald.study.bank import read_questions


def lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def medqa(path):
    for number, row in enumerate(lines(path), 1):
        yield f"q{number}", row["question"], [row["options"][letter] for letter in "ABCD"], row["answer_idx"]


def medmcqa(path):
    for row in lines(path):
        yield row["id"], row["question"], [row[f"op{letter}"] for letter in "abcd"], "ABCD"[row["cop"] - 1]


def mmlu(path):
    with path.open(newline="", encoding="utf-8") as file:
        for number, row in enumerate(csv.reader(file), 1):
            yield f"q{number}", row[0], row[1:5], row[5]


def pubmedqa(path):
    for name, row in json.loads(path.read_bytes()).items():
        gold = {"yes": "A", "no": "B", "maybe": "C"}[row["final_decision"]]
        yield name, row["QUESTION"], ["yes", "no", "maybe"], gold


def mmlu_pro(path):
    for row in lines(path):
        yield str(row["question_id"]), row["question"], row["options"], "ABCDEFGHIJ"[row["answer_index"]]


@pytest.mark.parametrize(
    ("name", "oracle", "fields"),
    [
        ("medqa_usmle_4options_test.jsonl", medqa, {"meta_info"}),
        ("medmcqa_dev_sample.json", medmcqa, {"subject_name", "topic_name", "choice_type"}),
        ("mmlu_anatomy_test.csv", mmlu, set()),
        ("mmlu_clinical_knowledge_test.csv", mmlu, set()),
        ("mmlu_professional_medicine_test.csv", mmlu, set()),
        ("pubmedqa_pqal_sample.json", pubmedqa, {"YEAR"}),
        ("mmlu_pro_health_sample.jsonl", mmlu_pro, {"category", "src"}),
    ],
)
def test_loads_with_no_flags(shared_data, name, oracle, fields):
    path = shared_data / "questions" / name
    questions = list(read_questions(path))
    assert [(q.id, q.text, list(q.options), q.gold) for q in questions] == [
        (id, text.strip(), [option.strip() for option in options], gold)
        for id, text, options, gold in oracle(path)
    ]
    assert {field for question in questions for field in question.fields} == fields


def test_pubmedqa_shows_the_abstract_without_its_conclusion(shared_data):
    path = shared_data / "questions" / "pubmedqa_pqal_sample.json"
    for question, row in zip(read_questions(path), json.loads(path.read_bytes()).values(), strict=True):
        assert question.context == "\n\n".join(part.strip() for part in row["CONTEXTS"])


def test_medmcqa_counted_from_zero_gives_the_same_keys(shared_data, tmp_path):
    path = shared_data / "questions" / "medmcqa_dev_sample.json"
    pl.read_ndjson(path).with_columns(pl.col("cop") - 1).write_parquet(tmp_path / "copy.parquet")
    assert list(read_questions(tmp_path / "copy.parquet")) == list(read_questions(path))


def test_medqa_needs_only_one_of_its_keys(shared_data):
    rows = lines(shared_data / "questions" / "medqa_usmle_4options_test.jsonl")
    expected = [row.pop("answer_idx") for row in rows]
    assert [question.gold for question in read_questions(rows)] == expected


@pytest.mark.parametrize("form", ["{}. {}\n", "({}) {} ", "{}. {} ", "{}) {}; "])
def test_medqa_with_its_options_typed_into_the_question(shared_data, form):
    """Real text never moves an option: a question is read rightly, or refused."""
    refused = 0
    rows = lines(shared_data / "questions" / "medqa_usmle_4options_test.jsonl")
    for row in rows:
        typed = "".join(form.format(*option) for option in row["options"].items())
        try:
            (question,) = read_questions([{"question": row["question"] + form[-1] + typed, "key": "A"}])
        except ValueError:
            refused += 1
        else:
            assert question.text == row["question"].strip()
            assert question.options == tuple(text.strip(" \n;,") for text in row["options"].values())
    assert refused < len(rows) / 100
