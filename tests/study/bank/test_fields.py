import pytest

from evald.errors import InputError
from evald.study.bank import BankHints, read_questions

OPTIONS = ["Aspirin", "Heparin", "Warfarin"]


def read(column, values, **hints):
    rows = [
        {"question": "Which?", "options": OPTIONS, "answer": "ABC"[number % 3], column: value}
        for number, value in enumerate(values)
    ]
    return list(read_questions(rows, BankHints(**hints)))


@pytest.mark.parametrize(
    ("column", "values", "shares"),
    [
        ("difficulty", [74.5, "74,5 %", "1", None, "n/a"], [0.745, 0.745, 0.01, None, None]),
        ("Difficulty", [0.745, "0,745", "74.5%", 1], [0.745, 0.745, 0.745, 1]),
        ("% of Respondents Answered Correctly", [5, 7], [0.05, 0.07]),
        ("Correct (%)", [0.5, 0.25], [0.5, 0.25]),
        ("percentCorrect", ["0.5%", "92.09999999999999"], [0.005, 0.921]),
        ("difficulty", [1] * 300 + [57], [0.01] * 300 + [0.57]),
    ],
)
def test_difficulty_is_a_share(column, values, shares):
    assert [q.fields for q in read(column, values)] == [
        {} if s is None else {"difficulty": s} for s in shares
    ]


@pytest.mark.parametrize("values", [["easy", "hard"], [1, 5], [0, 1], [1.5, 4.5], [-0.5, 0.7], [900, 1500]])
def test_a_rating_is_not_a_share(values):
    assert [q.fields for q in read("difficulty", values)] == [
        {"difficulty_rating": value} for value in values
    ]


def test_a_named_difficulty_column():
    assert read("solved", [40], difficulty="solved")[0].fields == {"difficulty": 0.4}
    assert read("% incorrect", [40])[0].fields.get("difficulty") is None


@pytest.mark.parametrize("value", [745, -3, "most", 0.745])
def test_a_stray_difficulty_is_refused(value):
    with pytest.raises(InputError, match="item 3: the difficulty"):
        read("% correct", [74.5, 60, value])


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("Explanation", ["Short"] * 3),
        ("rationale_en", ["Short"] * 3),
        ("% chose A", [90, 5, 5]),
        ("gpt4_answer", ["A"] * 3),
        ("extra", [f"It works because of the reason number {n} given here" for n in range(3)]),
        ("extra", ["A", "B", "C"]),
        ("extra", ["Give aspirin", "Give heparin", "Give warfarin"]),
        ("extra", [1, 2, 3] * 3),
        ("extra", [["a"], ["b"]]),
    ],
)
def test_what_gives_the_answer_away_is_dropped(column, values):
    assert {(q.text, q.context, len(q.fields)) for q in read(column, values)} == {("Which?", "", 0)}


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("Care phase", ["diagnosis", "treatment"]),
        ("form", ["A", "B", "A", "A"]),
        ("year", [2020, 2021]),
        ("has_image", [True, False]),
        ("Response time", [31.5, 40.0]),
        ("topic", ["Disorders of the liver, the bile ducts and the pancreas"] * 5),
    ],
)
def test_other_columns_are_kept(column, values):
    assert [question.fields for question in read(column, values)] == [{column: value} for value in values]


def test_context_and_ids():
    assert read("Passage", [["One.", "Two."]])[0].context == "One.\n\nTwo."
    assert read("story", ["Once."], context="story")[0].context == "Once."
    assert [question.id for question in read("ID", [7.0, None, " x "])] == ["7", "q2", "x"]
    with pytest.raises(InputError, match="item 3: the id '7' is also that of item 1"):
        read("id", [7, 8, "7"])
    with pytest.raises(InputError, match="no column 'stroy', named for the context"):
        read("story", ["Once."], context="stroy")
