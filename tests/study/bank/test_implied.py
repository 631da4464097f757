from collections import Counter
from hashlib import sha256

import pytest

from evald.errors import InputError
from evald.study.bank import BankHints, describe_bank, read_questions
from evald.study.question import LETTERS


def from_csv(tmp_path, text, **hints):
    (path := tmp_path / "bank.csv").write_text(text)
    return list(read_questions(path, BankHints(**hints)))


def right(question):
    return question.options[LETTERS.index(question.gold)]


@pytest.mark.parametrize(
    "headings",
    [
        "Option A,Option B,Option C,Optoin D",
        "Option A,Option B,Option C,Option",
        "Option A,Option B,Option C,Option 4",
        "Option A,Option B,Option C,",
        "choice1,choice2,choice3,choise4",
        "opa,opb,opc,opdd",
        "A,B,C,Dd",
    ],
)
def test_a_misspelt_last_option_is_asked_about(tmp_path, headings):
    text = f"question,{headings},answer\nWhich?,ww,xx,yy,,A\nWhich dose?,10,20,30,40,B\n"
    with pytest.raises(InputError, match=r"row 3: .* could be the option after"):
        from_csv(tmp_path, text)
    assert from_csv(tmp_path, text, options=("2", "3", "4", "5"))[1].options == ("10", "20", "30", "40")


@pytest.mark.parametrize("other", ["Topic", "Caption", "n_options", "Section", "Year"])
def test_other_columns_may_follow_the_options(tmp_path, other):
    (question,) = from_csv(tmp_path, f"question,Option A,Option B,{other},answer\nWhich?,xx,yy,zz,A\n")
    assert question.options == ("xx", "yy")


@pytest.mark.parametrize(
    ("heading", "cell"),
    [
        ("Background", "The liver makes bile."),
        ("Abstract", "The liver makes bile."),
        ("Case (discussion)", "The liver makes bile."),
        ("Context", "The correct answer is A because the liver makes bile."),
    ],
)
def test_a_column_that_may_explain_the_answer_is_asked_about(tmp_path, heading, cell):
    text = f"question,A,B,answer,{heading}\nWhich makes bile?,Liver,Spleen,A,{cell}\n"
    with pytest.raises(InputError, match="--column context=NAME"):
        from_csv(tmp_path, text)
    assert from_csv(tmp_path, text, context=heading)[0].context == cell
    (without,) = from_csv(tmp_path, text, context="none")
    assert (without.context, without.fields) == ("", {})


def test_true_and_false_rows_need_no_options_among_others(tmp_path):
    keys = {"TRUE": "True", "False.": "False", "T": "True", "F": "False", "Y": "yes", "No": "no"}
    rows = "".join(f"It is {number}.,,,{key}\n" for number, key in enumerate(keys))
    questions = from_csv(tmp_path, f"statement,A,B,answer\nWhich?,Liver,Spleen,B\n{rows}")
    assert list(map(right, questions)) == ["Spleen", *keys.values()]
    assert right(next(read_questions([{"question": "So?", "options": [], "answer": False}]))) == "False"
    with pytest.raises(InputError, match="row 3: it has no options"):
        from_csv(tmp_path, "question,A,B,answer\nWhich?,Liver,Spleen,B\nWhich else?,,,F\n")


@pytest.mark.parametrize(
    "wrong",
    [
        {"Incorrect Answer 1": "2", "Incorrect Answer 2": "3", "Incorrect Answer 3": "B"},
        {"distractor3": "B", "distractor1": "3", "distractor2": "2", "distractor4": "", "support": "It is 1"},
        {"incorrect_answers": ["3", "B", "2", "1"]},
        {"distractors": "2 | 3 | B"},
    ],
)
def test_distractors_get_a_fixed_order_that_hides_the_key(wrong):
    rows = [{"Question": f"Which is {number}?", "Correct Answer": "1"} | wrong for number in range(400)]
    questions = list(read_questions(rows))
    for question in questions:
        order = sorted("123B", key=lambda text: sha256(f"{question.text}\n{text}".encode()).digest())
        assert (list(question.options), right(question), question.fields) == (order, "1", {})
    assert min(Counter(question.gold for question in questions)[letter] for letter in "ABCD") > 70
    assert "distractors" in describe_bank(rows).notes[0]


def test_the_order_does_not_depend_on_how_accents_and_spaces_were_saved():
    def keys(text):
        row = {"answer": "w", "distractors": ["x", "y", "z"]}
        return [q.gold for q in read_questions([row | {"question": f"{text} {n}?"} for n in range(20)])]

    assert keys("Is caf\u00e9") == keys("Is\u00a0cafe\u0301")


def test_a_letter_beside_distractors_is_not_made_an_option():
    with pytest.raises(InputError, match="letter of an option in the question"):
        list(read_questions([{"question": "Which? A. Liver B. Spleen", "answer": "B", "distractors": ["A"]}]))


def test_none_of_the_above_stays_below():
    row = {"answer": "None of the above", "distractors": ["x", "y"]}
    assert {q.gold for q in read_questions([row | {"question": f"{n}?"} for n in range(20)])} == {"C"}


@pytest.mark.parametrize(
    "record",
    [
        {"options": [{"text": "Liver", "correct": False}, {"text": "Spleen", "correct": True}]},
        {"answers": [{"answer": "Liver"}, {"answer": "Spleen", "isCorrect": 1}]},
        {"choices": [{"label": "B", "text": "Spleen", "is_correct": "yes"}, {"label": "A", "text": "Liver"}]},
        {"options": '[{"text": "Liver"}, {"text": "Spleen", "correct": true}]', "answer": "B"},
        {"options": "A. Liver\nB. Spleen (correct)"},
        {"A": "Liver", "B": "*Spleen"},
    ],
)
def test_a_flagged_option_is_the_key(record):
    question = describe_bank([{"question": "Which?"} | record]).first
    assert (question.options, question.gold, question.fields) == (("Liver", "Spleen"), "B", {})


@pytest.mark.parametrize(
    ("flags", "more", "message"),
    [
        ((True, True), {}, "2 of its options are flagged"),
        ((False, False), {}, "0 of its options are flagged"),
        (("perhaps", True), {}, "Write true or false"),
        ((True, False), {"answer": "B"}, "not the option that is flagged"),
    ],
)
def test_flags_must_name_one_option(flags, more, message):
    options = [{"text": text, "correct": flag} for text, flag in zip(("Liver", "Spleen"), flags, strict=True)]
    with pytest.raises(InputError, match=message):
        list(read_questions([{"question": "Which?", "options": options} | more]))
