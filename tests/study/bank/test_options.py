import pytest

from evald.errors import InputError
from evald.study.bank import read_questions
from evald.study.question import LETTERS

THREE = ("Aspirin", "Heparin", "Warfarin")


def read(**record):
    (question,) = read_questions([{"question": "Which?", "answer": "B"} | record])
    return question


@pytest.mark.parametrize(
    "options",
    [
        list(THREE),
        [*THREE, "", None],
        {"c": "Warfarin", "a": "Aspirin", "b": "Heparin", "d": None},
        {"option_a": "Aspirin", "option_b": "Heparin", "option_c": "Warfarin"},
        {"A": "A. Aspirin", "B": "B. Heparin", "C": "C. Warfarin"},
        {"text": list(THREE), "label": ["A", "B", "C"]},
        [{"key": letter, "value": text} for letter, text in zip("ABC", THREE, strict=True)],
        ["(a) Aspirin", "(b) Heparin", "(c) Warfarin"],
        ["C) Warfarin", "A) Aspirin", "B) Heparin"],
        '["Aspirin", "Heparin", "Warfarin"]',
        "['Aspirin' 'Heparin'\n 'Warfarin']",
        "{'A': 'Aspirin', 'B': 'Heparin', 'C': 'Warfarin'}",
        "A. Aspirin\r\nB. Heparin\r\n\r\nC. Warfarin\r\nAnswer: B",
        "B. Heparin\nA. Aspirin\nC. Warfarin",
        "A. Aspirin B. Heparin C. Warfarin",
        "A.Aspirin B.Heparin C.Warfarin",
        "a) Aspirin, b) Heparin, c) Warfarin",
        "(A) Aspirin (B) Heparin (C) Warfarin",
        "A: Aspirin | B: Heparin | C: Warfarin",
        "A - Aspirin; B - Heparin; C - Warfarin",
        "A. Aspirin   B. Heparin\nC. Warfarin",
        "Ａ、Aspirin Ｂ、Heparin Ｃ、Warfarin",
        "1. Aspirin 2. Heparin 3. Warfarin",
        "① Aspirin ② Heparin ③ Warfarin",
        "Aspirin\nHeparin\nWarfarin",
        "Aspirin | Heparin | Warfarin",
        "Aspirin; Heparin; Warfarin",
    ],
)
def test_options_in_one_field(options):
    question = read(options=options)
    assert (question.options, question.gold) == (THREE, "B")


@pytest.mark.parametrize(
    "names",
    [
        ["A", "B", "C"],
        ["Option A", "option b", "OPTION_C"],
        ["Option (A)", "Option (B)", "Option (C)"],
        ["choice1", "choice2", "choice3"],
        ["ending0", "ending1", "ending2"],
        ["Answer A", "Answer B", "Answer C"],
        ["选项A", "选项B", "选项C"],
    ],
)
def test_options_as_columns_in_any_order(names):
    assert read(**dict(reversed(list(zip(names, THREE, strict=True))))).options == THREE


@pytest.mark.parametrize(
    ("stem", "tail"),
    [
        ("Which?", "\nA. Aspirin\nB. Heparin\nC. Warfarin"),
        ("Which?", "\n\nOptions:\n(A) Aspirin\n(B) Heparin\n(C) Warfarin\n\nExplanation: it is B."),
        ("He has hepatitis A. She has hepatitis B. Which?", " A. Aspirin B. Heparin C. Warfarin"),
        ("Given:\n1. fever\n2. rash\nWhich?", "\nA) Aspirin\nB) Heparin\nC) Warfarin"),
        ("Given:\n1. fever\n2. rash\nWhich?", " A) Aspirin B) Heparin C) Warfarin"),
        ("哪一个？", "A．Aspirin B．Heparin C．Warfarin"),
    ],
)
def test_options_at_the_end_of_the_question(stem, tail):
    question = read(question=stem + tail)
    assert (question.text, question.options) == (stem, THREE)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["E. coli", "C. difficile", "B. fragilis"], None),
        (["A. baumannii", "B. fragilis", "C. difficile"], None),
        (["B. fragilis", "A. baumannii", "C. difficile"], None),
        (["A-fib", "B-cell lymphoma", "C-peptide"], None),
        (["1.5 mg", "2.5 mg", "3.5 mg"], None),
        (["1:100", "2:100"], None),
        (["1 - 2 days", "2 - 3 days"], None),
        (["A. Fleming", "L. Pasteur", "R. Koch"], None),
        (["None", "N/A", "null"], None),
        (["A. E. coli", "B. B. fragilis"], ["E. coli", "B. fragilis"]),
        ("A. E. coli B. C. difficile C. B. fragilis", ["E. coli", "C. difficile", "B. fragilis"]),
        ("A. Flu B. Infection by C. difficile", ["Flu", "Infection by C. difficile"]),
        ("A. Hepatitis B. B. Hepatitis C. C. Hepatitis D.", ["Hepatitis B.", "Hepatitis C.", "Hepatitis D."]),
        ("A) One B) Two C) Three D) Both A) and B)", ["One", "Two", "Three", "Both A) and B)"]),
        ("A. First line\nsecond line\nB. Other", ["First line\nsecond line", "Other"]),
        ("A. baumannii\nB. fragilis", ["A. baumannii", "B. fragilis"]),
        ([0, 1.5, True], ["0", "1.5", "True"]),
    ],
)  # fmt: skip
def test_text_that_looks_like_a_prefix_stays(options, expected):
    assert list(read(options=options).options) == (expected or options)


def test_from_two_to_twenty_six_options_by_row():
    rows = [
        {"question": "Which?", "answer": LETTERS[count - 1]}
        | {letter: f"text {letter}" if place < count else None for place, letter in enumerate(LETTERS)}
        for count in range(2, 27)
    ]
    assert [len(question.options) for question in read_questions(rows)] == list(range(2, 27))


def test_yes_and_no_need_no_options():
    rows = [{"question": "Is it?", "answer": key} for key in ("No", "yes")]
    assert [(q.options, q.gold) for q in read_questions(rows)] == [(("yes", "no"), "B"), (("yes", "no"), "A")]
    assert next(read_questions([*rows, {"question": "Is it?", "answer": "maybe"}])).options[2] == "maybe"
    assert read(answer=False).options == ("True", "False")


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"A": "x", "B": "y", "C": " ", "D": "z"}, "option C is empty, but a later one is not"),
        ({"A": "x", "B": "y", "D": "z"}, "skip or repeat a letter"),
        ({"A": "x", "B": "y", "opa": "x", "opb": "y"}, "could be the first option"),
        ({"A": "B. Two", "B": "A. One"}, "Make the letters agree"),
        ({"options": {"A": "x", "B": "y", "D": "z"}}, "marked 'A, B, D'"),
        ({"options": ["A. One", "B. Two", "D. Four"]}, "marked 'A, B, D'"),
        ({"options": "A. One\nB. Two\nB. Three"}, "marked 'A, B, B'"),
        ({"options": "A. tetani B. botulinum C. difficile"}, "whether 'C. difficile' starts an option"),
        ({"options": "A. One B. Two D. Four"}, "whether 'D. Four' starts an option"),
        ({"options": "A. Vitamin B. Daily B. Iron"}, "starts an option"),
        ({"options": "A. Flu B. Mumps C. Infection by D. unlisted"}, "starts an option"),
        ({"options": ["B. unlisted", "A. unheard"]}, "the option's own or part of its text"),
        ({"options": "Aspirin, Heparin"}, "only the option"),
        ({"options": [str(number) for number in range(27)]}, "27 options"),
        ({"options": [["x"], ["y"]]}, "where a text is needed"),
        ({"options": {"x", "y"}}, "cannot be stored"),
        ({}, "no options.*--column options"),
    ],
)
def test_unclear_options_are_refused(record, message):
    with pytest.raises(InputError, match=f"item 1: .*{message}"):
        read(**record)
