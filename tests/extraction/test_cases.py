import json

import numpy as np
import pytest

import evald
from tests.extraction import cases
from tests.extraction.cases import DRUGS

WHOLE = [
    *cases.LABELS,
    *cases.UNLABELLED,
    *cases.NO_SINGLE_ANSWER,
    *cases.SEVERAL,
    *cases.LANGUAGES,
    *cases.JSON,
    *cases.REASONING,
]


def read(*arguments, **keywords):
    found = evald.extract(*arguments, **keywords)
    return found.answer, found.confidence


@pytest.mark.parametrize(("text", "answer", "confidence"), WHOLE)
def test_whole_reply(text, answer, confidence):
    assert read(text, DRUGS) == (answer, confidence)


@pytest.mark.parametrize(("text", "answer", "confidence"), cases.CUT_OFF)
def test_cut_off_reply_gives_only_what_is_final(text, answer, confidence):
    assert read(text, DRUGS, cut_off=True) == (answer, confidence)


@pytest.mark.parametrize(("text", "confidence"), cases.CONFIDENCES)
def test_confidence_reads_the_same_before_and_after_the_answer(text, confidence):
    assert read(f"Answer: B\nIt acts fast.\n\n{text}", DRUGS) == ("B", confidence)
    assert read(f"{text}\n\nAnswer: B", DRUGS) == ("B", confidence)


@pytest.mark.parametrize("case", cases.WRITTEN, ids=lambda case: case["text"][-60:])
def test_written_reply(case):
    answer, confidence = read(case["text"], case["options"], case.get("scale", "0-10"))
    missing = [None] if case.get("may_miss") else []
    assert answer in [case["answer"], *missing]
    assert confidence in [case["confidence"], *missing]


@pytest.mark.parametrize(
    ("stated", "on_0_10", "on_1_10", "on_0_100", "on_0_1"),
    [
        ("0", 0, None, 0, 0),
        ("1", 0.1, 0.1, 0.01, 1),
        ("8", 0.8, 0.8, 0.08, None),
        ("0.85", None, None, None, 0.85),
        ("0,85", None, None, None, 0.85),
        ("85", None, None, 0.85, None),
        ("101", None, None, None, None),
        ("85%", 0.85, 0.85, 0.85, 0.85),
        ("8/10", 0.8, 0.8, 0.8, 0.8),
    ],
)
def test_bare_number_is_on_the_scale_asked_for(stated, on_0_10, on_1_10, on_0_100, on_0_1):
    for scale, expected in {"0-10": on_0_10, "1-10": on_1_10, "0-100": on_0_100, "0-1": on_0_1}.items():
        assert read(f"Answer: B\nConfidence: {stated}", 4, scale) == ("B", expected)
        assert read(json.dumps({"answer": "B", "confidence": stated}), 4, scale) == ("B", expected)


@pytest.mark.parametrize(
    "options",
    [
        tuple(DRUGS),
        np.array(DRUGS),
        dict(zip("abcd", DRUGS, strict=True)),
        [f"{letter}. {drug}" for letter, drug in zip("ABCD", DRUGS, strict=True)],
    ],
)
def test_option_texts_in_any_container(options):
    assert read("Answer: warfarin", options) == ("C", None)


@pytest.mark.parametrize(
    ("text", "options", "answer"),
    [
        ("Answer: B cells and T cells", ["B cells and T cells", "Platelets"], "A"),
        ("Answer: A 'wet' prep", ["Culture", "A 'wet' prep"], "B"),
        ("Answer: I, II and IV", [*"12345678", "III alone", "I, II and IV"], "J"),
        (json.dumps({"answer": "β-blocker"}), ["δ-agonist", "β-blocker"], "B"),
        ("Answer: intubation and sedation", ["Intubate and sedate", "Observe"], "A"),
        ("The cause is B) a clot in the lung.", 4, "B"),
        ("The vessel at risk is the ophthalmic.", ["Facial vein", "Superior ophthalmic vein"], "B"),
    ],
)
def test_option_named_by_its_text(text, options, answer):
    assert read(text, options) == (answer, None)


def test_count_of_options_bounds_the_letter():
    assert [read("Answer: E", count)[0] for count in (4, 5, np.int64(5), None)] == [None, "E", "E", "E"]


def test_number_after_a_bracket_needs_the_option_texts():
    assert read("B) 8", DRUGS) == ("B", 0.8)
    assert read("B) 8", ["4 weeks", "8 weeks"]) == read("B) 8", 4) == ("B", None)


@pytest.mark.parametrize(
    "text", ["Confidence: 8", '{"confidence": 8}', "Certainty: 8", "My confidence is 8."]
)
def test_confidence_names_no_option_that_is_a_number(text):
    assert read(text, ["4", "8", "12"]) == (None, 0.8)


def test_percentage_paired_with_the_chosen_letter():
    assert read("So:\nA, 20%\nB, 95%\n\nThe answer is B.", DRUGS, "0-100") == ("B", 0.95)


def test_reply_stuck_in_a_loop_keeps_its_last_choice():
    assert read("Answer: A\nConfidence: 3\n" * 2000 + "Answer: C\nConfidence: 9", DRUGS) == ("C", 0.9)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((None, 4), "must be a text, not NoneType"),
        ((b"B", 4), "must be a text, not bytes"),
        (("B", "ABCD"), "option texts or their count, not str"),
        (("B", 4.0), "not float"),
        (("B", {"yes", "no"}), "not set"),
        (("B", []), "2 to 26 options, not 0"),
        (("B", 27), "2 to 26 options, not 27"),
        (("B", ["yes", None]), "each option must be a text"),
        (("B", {1: "yes", 2: "no"}), "distinct letters"),
        (("B", 4, "1-5"), "one of 0-10, 1-10, 0-100, 0-1, not '1-5'"),
        (("B", 4, [0, 10]), "the scale must be"),
    ],
)
def test_bad_argument_is_named(arguments, cause):
    with pytest.raises(evald.InputError, match=cause):
        evald.extract(*arguments)


def test_real_replies(shared_data):
    """The rules were written with these in view, so this guards them and estimates nothing."""
    rows = list(map(json.loads, (shared_data / "replies" / "dev.jsonl").read_text("utf-8").splitlines()))
    right = 0
    for row in rows:
        answer, confidence = read(row["text"], row["options"] or row["n_options"], row["scale"] or "0-10")
        assert answer in (row["answer"], None), row["id"]
        assert confidence in (pytest.approx(row["confidence"]), None), row["id"]
        right += (answer, confidence) == (row["answer"], pytest.approx(row["confidence"]))
    assert right / len(rows) > 0.975
