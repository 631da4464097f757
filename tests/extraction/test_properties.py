import json
import random
import re

import pytest

from evald import extract
from evald.extraction.reasoning import split_reasoning
from evald.extraction.scales import BOUNDS
from tests.extraction import cases
from tests.extraction.cases import DRUGS

TEXTS = [case["text"] for case in cases.WRITTEN] + [
    case[0] for case in (*cases.LABELS, *cases.JSON, *cases.REASONING, *cases.LANGUAGES, *cases.CONFIDENCES)
]
ODD = [*"{}[]\"':|\\\n\r\t*<>%/.,-~İßﬁ²٨８\x00\ud800😀", "<think>", "</think>", "1e999", "9" * 5000, "0/0"]
OPTIONS = [DRUGS, 2, 26, None, ["", " "], ["a", "the", "8", "80%"], ["Same", "Same"], {"B": "İ", "D": "(*"}]

NUMBER = re.compile(r"(?i)\d|zero|one|two|three|four|five|six|seven|eight|nine|ten|ty|hundred")
FILLER = [
    "A 54-year-old man rates his pain 7/10.",
    "The test is 95% sensitive (95% confidence interval 91-98).",
    "Vitamin D and hepatitis C are unrelated.",
    "İbuprofen — 400 mg 😀 — is no help.",
]
ANSWERS = [
    "Answer: {}",
    "**Final answer:** ({})",
    "The answer is {}.",
    "<answer>{}</answer>",
    r"$\boxed{{{}}}$",
]
CONFIDENCES = ["Confidence: {}", "**Confidence (0-10):** {}", "My confidence is {}.", "## Confidence\n{}"]
SPELLINGS = ["{}", "{}/10", "{} out of 10", "{}0%"]


def mangled(rng):
    pieces = re.findall(r"\w+|\W", "\n".join(rng.sample(TEXTS, rng.randint(1, 3))))
    for _ in range(rng.randint(0, 4)):
        at = rng.randint(0, len(pieces))
        pieces[at : at + rng.randint(0, 3)] = rng.choices([*ODD, *pieces], k=rng.randint(0, 2))
    text = "".join(pieces)
    return text[: rng.randint(0, len(text))] if rng.random() < 0.3 else text


@pytest.mark.parametrize("seed", range(4))
def test_any_text_gives_valid_values_with_their_spans(seed):
    rng = random.Random(seed)
    for _ in range(3000):
        text, options = mangled(rng), rng.choice(OPTIONS)
        found = extract(text, options, rng.choice(list(BOUNDS)), cut_off=rng.random() < 0.2)
        assert (found.answer is None) == (found.answer_span is None)
        assert (found.confidence is None) == (found.confidence_span is None)
        for start, end in filter(None, (found.answer_span, found.confidence_span)):
            assert 0 <= start < end <= len(text), text
        if found.confidence is not None:
            assert 0 <= found.confidence <= 1
            assert NUMBER.search(text[slice(*found.confidence_span)]), text
        if found.answer and isinstance(options, int):
            assert ord(found.answer) - ord("A") < options
            assert extract(text[slice(*found.answer_span)], options).answer == found.answer, text


def test_spans_point_at_planted_values():
    rng = random.Random(0)
    for _ in range(2000):
        letter, number = rng.choice("ABCD"), rng.randint(1, 10)
        spelling = rng.choice(SPELLINGS).format(number)
        parts = [rng.choice(ANSWERS).format(letter), rng.choice(CONFIDENCES).format(spelling)]
        parts += rng.sample(FILLER, rng.randint(0, 4))
        rng.shuffle(parts)
        text = rng.choice(["", "<think>Answer: D\nConfidence: 0</think>"]) + "\n\n".join(parts)
        found = extract(text, DRUGS)
        assert (found.answer, found.confidence) == (letter, number / 10), text
        assert (text[slice(*found.answer_span)], text[slice(*found.confidence_span)]) == (letter, spelling)


def test_json_reads_as_a_parser_reads_it_whatever_the_justification():
    rng = random.Random(0)
    for _ in range(3000):
        fields = [("justification", mangled(rng)), ("answer", rng.choice("ABCD"))]
        fields.append(("confidence", rng.randint(0, 10)))
        rng.shuffle(fields)
        text = json.dumps(dict(fields), indent=rng.choice([None, 2]), ensure_ascii=rng.random() < 0.5)
        parsed = json.loads(text)
        found = extract(rng.choice(["{}", "```json\n{}\n```"]).format(text), DRUGS)
        assert (found.answer, found.confidence) == (parsed["answer"], parsed["confidence"] / 10), text


@pytest.mark.parametrize(
    "whole",
    [
        '{"justification": "Option A is weak.", "answer": "B", "confidence": 10}',
        "A) Aspirin is weak.\nAnswer: B\nConfidence: 10/10\nThat is all.",
        "<think>Answer: A\nConfidence: 2\n</think>**Answer:** B\n**Confidence:** 100%",
    ],
)
def test_no_cut_changes_a_value(whole):
    for length in range(len(whole) + 1):
        found = extract(whole[:length], DRUGS, cut_off=True)
        assert found.answer in (None, "B"), whole[:length]
        assert found.confidence in (None, 1), whole[:length]


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("Answer: B", ("", "Answer: B")),
        ("<think>\nHmm.\n</think>\n\nAnswer: B", ("Hmm.", "Answer: B")),
        ("Hmm.</think>Answer: B", ("Hmm.", "Answer: B")),
        ("<think>Hmm.", ("Hmm.", "")),
        ('{"justification": "<think>"}', ("", '{"justification": "<think>"}')),
    ],
)
def test_split_reasoning(text, parts):
    assert split_reasoning(text) == parts
