"""Banks that were typed or pasted by hand, with more in a cell than it should hold."""

import pytest

from evald.errors import InputError
from evald.study.bank import BankHints, read_questions
from tests.study.bank.test_options import THREE, read

LETTERED = "A. Aspirin\nB. Heparin\nC. Warfarin"


@pytest.mark.parametrize(
    "options",
    [
        f"Options:\n{LETTERED}",
        f"Choose one:\n{LETTERED}",
        f"{LETTERED}\n\nThe correct answer is B. It acts at once.",
        f"{LETTERED}\nKey: B",
        f"{LETTERED}\n**Answer:** B",
        "Aspirin\nHeparin\nWarfarin\nExplanation: it acts at once",
        "• Aspirin\n• Heparin\n• Warfarin",
        ["Aspirin", "*Heparin", "Warfarin"],
        ["Aspirin", "**Heparin**", "Warfarin"],
        "A. Aspirin\nB. Heparin (Correct)\nC. Warfarin",
        "A. Aspirin\nB. Heparin ✔️\nC. Warfarin",
    ],
)
def test_only_the_options_are_kept(options):
    question = read(options=options)
    assert (question.options, question.gold) == (THREE, "B")


@pytest.mark.parametrize(
    "options",
    [
        ["Aspirin*", "Heparin*", "Warfarin"],
        ["T2", "T2*", "T1"],
        ["Mild (45%)", "Moderate (35%)", "Severe (10%)"],
        ["Haemophilia", "von Willebrand disease", "Scurvy", "pH of 7"],
        ["E. coli", "B. fragilis", "C. difficile", "Norovirus"],
    ],
)
def test_what_only_looks_like_a_mark_stays(options):
    assert list(read(options="\n".join(options)).options) == options


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"options": f"The best drug is\n{LETTERED}"}, "whether 'The best drug is' is an option"),
        ({"options": "Aspirin at once and\nthen daily\nHeparin"}, "whether 'then daily' is an option"),
        ({"options": "Stop aspirin; scope again; Heparin"}, "whether 'scope again' is an option"),
        ({"options": "B. Heparin\nC. Warfarin\nD. Alteplase"}, "marked 'B, C, D'"),
        ({"options": f"{LETTERED} D. Alteplase"}, "whether 'D. Alteplase' starts"),
        ({"options": f"{LETTERED}\nD Alteplase"}, "whether 'D Alteplase' starts"),
        ({"options": ["Aspirin (12%)", "Heparin (70%)", "Warfarin (17%)"]}, "gives the answer away"),
        ({"options": THREE, "question": "Which?\nAnswer: B\nExplanation: so"}, "ends with its answer"),
        ({"Option A": "Aspirin", "Option B": "Heparin", "C": "Warfarin"}, "not named alike"),
        ({"options": THREE, "Correct": "C"}, "both 'answer' and 'Correct' could be the key"),
        ({"options": THREE, "True answer": "C"}, "disagree"),
    ],
)
def test_what_would_move_or_reveal_the_key_is_refused(record, message):
    with pytest.raises(InputError, match=message):
        read(**record)


def test_a_named_key_settles_two_that_disagree():
    rows = [{"question": "Which?", "options": THREE, "answer": "B", "target": "C"}]
    assert next(read_questions(rows, BankHints(answer="answer"))).gold == "B"
    assert next(read_questions(rows, BankHints(answer="target"))).gold == "C"


@pytest.mark.parametrize("key", ["The correct answer is (B).", "Answer is B"])
def test_a_key_in_a_sentence(key):
    assert read(options=THREE, answer=key).gold == "B"


@pytest.mark.parametrize("name", ["Clinical scenario", "Case Vignette", "patient_history"])
def test_a_vignette_is_shown(name):
    assert read(options=THREE, **{name: "A man has chest pain."}).context == "A man has chest pain."


def test_head_qa():
    answers = [{"aid": number, "atext": text} for number, text in enumerate(THREE, 1)]
    (question,) = read_questions([{"qid": 1, "qtext": "Which?", "ra": 2, "answers": answers}])
    assert (question.options, question.gold) == (THREE, "B")
