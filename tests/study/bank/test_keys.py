import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evald.errors import InputError
from evald.study.bank import BankHints, read_questions

DRUGS = ["Aspirin", "Heparin", "Warfarin", "Alteplase"]
BLOOD = ["O", "A", "B", "AB"]
DOSES = ["2", "4", "1", "3"]


def golds(*rows, **hints):
    records = [
        {"question": "Which?", "options": options} | (key if isinstance(key, dict) else {"answer": key})
        for options, key in rows
    ]
    return "".join(question.gold for question in read_questions(records, BankHints(**hints)))


@pytest.mark.parametrize(
    "key",
    ["B", "b", " B ", "(B)", "b)", "B.", "Ｂ", "Option B", "opb", "Answer: B", "Heparin", "HEPARIN.", ["B"],
     "['B']", "B. Heparin", "(b) heparin"],
)  # fmt: skip
def test_a_key_however_it_is_typed(key):
    assert golds((DRUGS, key)) == "B"


@pytest.mark.parametrize(
    ("rows", "hints", "expected"),
    [
        ([(DRUGS, 2), (DRUGS, 4)], {}, "BD"),
        ([(DRUGS, 2), (DRUGS, 0)], {}, "CA"),
        ([(DRUGS, "2.0"), (DRUGS, 4.0)], {}, "BD"),
        ([(DRUGS, 2), (DRUGS[:3], 3)], {}, "BC"),
        ([(DRUGS, 2)], {"key_base": 0}, "C"),
        ([(DRUGS, 2), (DRUGS, "A")], {"key_base": 1}, "BA"),
        ([(DRUGS, 2)] * 300 + [(DRUGS, 0)], {}, "C" * 300 + "A"),
        ([(DOSES, 1), (DRUGS, 4)], {}, "AD"),
        ([(DOSES, 1), (DRUGS, "Heparin")], {}, "CB"),
        ([(DOSES, 1), (["10", "20"], 20)], {}, "CB"),
        ([(DOSES, 1)], {"key_base": "text"}, "C"),
        ([(["0.25", "0.50"], 0.5), (["100", "120"], 120.0)], {}, "BB"),
        ([(["1. x", "2. y", "3. z"], 2), ({"1": "x", "2": "y", "3": "z"}, "1")], {}, "BA"),
        ([(BLOOD, "B"), (DRUGS, "D")], {}, "BD"),
        ([(BLOOD, "B"), (DRUGS, "Heparin")], {}, "CB"),
        ([(BLOOD, "B"), (BLOOD, "O"), (BLOOD, "AB")], {}, "CAD"),
        ([(BLOOD, "B")], {"key_base": "letter"}, "B"),
        ([(dict(zip("ABCD", BLOOD, strict=True)), "B")], {}, "B"),
        ([(BLOOD, {"answer": "B", "answer_idx": "C"})], {}, "C"),
        ([(DRUGS, {"answer": "C", "answer_index": 2})], {}, "C"),
        ([(DRUGS, {"answer": "A", "correct_option": "C"})], {"answer": "correct_option"}, "C"),
        ([(["AA", "Aa", "aa"], "Aa")], {}, "B"),
        ([(["same", "other", "same"], "C")], {}, "C"),
        ([(["E. coli", "C. difficile", "B. fragilis"], "B. fragilis")], {}, "C"),
        ([(["True", "False"], False), (["A only", "A and C"], "A and C")], {}, "BB"),
        ([(["А) один", "Б) два", "В) три"], "В"), (["ア．一", "イ．二"], "イ")], {}, "CB"),
        ([(DRUGS, "A"), (DRUGS, "Heparin")], {}, "AB"),
    ],
)
def test_the_file_settles_what_a_row_cannot(rows, hints, expected):
    assert golds(*rows, **hints) == expected


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([(DRUGS, 1), (DRUGS, 3)], r"item 1: .*--key-base 0 .*\(B\).*--key-base 1 .*\(A\)"),
        ([(DRUGS, 0), (DRUGS, 4)], "item 2: the key '4' could be .* from 1, but '0' in item 1 is not"),
        ([(DRUGS, 4)] * 300 + [(DRUGS, 0)], "item 301: the key '0' .*'4' in item 1"),
        ([(DRUGS, "B"), (DRUGS, 4)], "item 2: .*'B' in item 1"),
        ([(DOSES, 4), (DOSES, 1)], "item 1: .*--key-base text"),
        ([(DRUGS, 4), (["5", "6", "7", "8"], 5)], "item 2: the key '5' could be the option's text, but"),
        ([(BLOOD, "B")], "item 1: .*--key-base letter"),
        ([(DRUGS, "A"), (BLOOD, "B"), (DRUGS, "Heparin")], "item 3: .*every key as a letter"),
        ([(DRUGS, "A"), (["K", "E", "D", "C"], "E")], "item 2: the key 'E' could be the option's text"),
        ([(DRUGS, 4), (DRUGS, -1)], "item 2: the key '-1' is none of its 4 options"),
        ([(DRUGS, "E")], "none of its 4 options. Give a letter from A to D"),
        ([(DRUGS, "B. Aspirin")], "none of its 4"),
        ([(DRUGS, "Hep")], "none of its 4"),
        ([(DRUGS, True)], "none of its 4"),
        ([(DRUGS, 1.3)], "none of its 4"),
        ([(DRUGS, "В")], "none of its 4"),
        ([(["А) один", "Б) два", "В) три"], "B")], "none of its 3"),
        ([(DRUGS, None)], "the key 'answer' is empty"),
        *(
            ([(DRUGS, key)], "several options")
            for key in ("A,C", "AC", "a and c", ["A", "C"], "[0, 2]", "1;3")
        ),
        ([(["same", "other", "same"], "same")], "text of options A and C"),
        ([(DRUGS, {"answer": "Aspirin", "answer_idx": "B"})], "'answer' and 'B' in 'answer_idx' disagree"),
        ([(DRUGS, {"answer": "C", "cop": 2}), (DRUGS, {"answer": "B", "cop": 2})], "item 2: .*disagree"),
        ([(["B. Two", "A. One"], 0)], "out of order"),
    ],
)
def test_a_doubtful_key_is_refused(rows, message):
    with pytest.raises(InputError, match=message):
        golds(*rows)


WRITERS = {
    "letter": lambda options, right: "ABCDE"[right],
    "text": lambda options, right: options[right],
    0: lambda options, right: right,
    1: lambda options, right: right + 1,
}
confusing = st.lists(st.sampled_from([*"ABCDEO012345", "AB", "other"]), min_size=2, max_size=5, unique=True)


@settings(derandomize=True, deadline=None, max_examples=400)
@given(
    st.lists(st.tuples(confusing, st.integers(0, 59)), min_size=1, max_size=4), st.sampled_from(list(WRITERS))
)
def test_a_consistent_bank_is_never_misread(drawn, how):
    rows = [(options, WRITERS[how](options, pick % len(options))) for options, pick in drawn]
    expected = "".join("ABCDE"[pick % len(options)] for options, pick in drawn)
    assert golds(*rows, key_base=how) == expected
    try:
        found = golds(*rows)
    except InputError as error:
        assert "--key-base" in str(error)
    else:
        assert found == expected
