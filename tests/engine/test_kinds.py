import math
import random
import re

import pytest

from evald.study.question import Question
from evald.study.shuffling import as_shown, shuffled_order
from tests.support.runs import gold, manifest
from tests.support.server import completion, error, verdict


def with_logprobs(*tokens):
    """Each token is its text, or that with its rivals' probabilities."""
    places = [(token, {token: 1.0}) if isinstance(token, str) else token for token in tokens]
    content = [
        {
            "token": text,
            "logprob": math.log(odds[text]),
            "top_logprobs": [{"token": other, "logprob": math.log(p)} for other, p in odds.items()],
        }
        for text, odds in places
    ]
    return completion("".join(text for text, _ in places), logprobs={"content": content})


@pytest.mark.parametrize(
    "tokens",
    [
        [
            '{"',
            "answer",
            '":',
            ' "',
            ("A", {"A": 0.5, " A": 0.1, "a": 0.05, "B": 0.3, "An": 0.01}),
            '"}',
            "\n",
        ],
        ["<think>", " A", "</think>", "Answer", ":", (" A", {" A": 0.6, " (A": 0.05, " C": 0.3})],
        [("A", {"A": 0.65, "B": 0.35})],
    ],
)
def test_the_token_probability_sums_spellings_and_has_its_own_answer(server, ask, tokens):
    server.respond = lambda call: with_logprobs(*tokens) if call.body.get("logprobs") else verdict("B", 8)
    columns = ("answer", "confidence", "token_answer", "token_correct", "token_confidence")
    assert ask(1, logprobs=True, samples=2).scores().select(columns).rows() == [
        ("B", 0.8, "A", True, pytest.approx(0.65)),
        ("B", 0.8, None, None, None),
    ]
    assert ask(1, logprobs=True, samples=2).complete
    assert len(server.calls) == 3


@pytest.mark.parametrize(
    "reply", [lambda: error(400, "logprobs is not supported"), lambda: '{"answer": "A"}']
)
def test_an_endpoint_without_logprobs_is_not_asked_for_them_again(server, ask, out, reply):
    server.respond = lambda call: reply() if call.body.get("logprobs") else verdict()
    result = ask(20, logprobs=True, concurrency=1)
    assert result.complete
    assert result.scores()["token_confidence"].null_count() == 20
    assert "logprobs" in manifest(out)["models"]["local/m"]["refused_settings"]
    assert len(server.calls) == 21


def test_agreement_is_scored_once_per_question_on_the_majority(server, ask):
    answers = {0: list("BAAAC"), 1: list("CBBC?")}
    server.respond = lambda call: verdict(answers[call.number].pop(0))
    scores = ask(2, samples=5, concurrency=1, follow_up=False).scores()
    columns = ("question_id", "sample", "agreement_answer", "agreement_correct", "agreement_confidence")
    assert scores.select(columns).drop_nulls().rows() == [
        ("c0", 0, "A", True, 0.6),
        ("c1", 0, "C", False, 0.4),
    ]


def test_shuffled_options_are_mapped_back(server, ask):
    def by_text(call):
        return verdict(re.search(rf"(\w)\. finding {gold(call.number).lower()}", call.prompt)[1])

    server.respond = by_text
    assert ask(8, samples=4, shuffle=True).scores()["correct"].all()
    assert len({call.prompt for call in server.calls}) > 24


@pytest.mark.parametrize(
    ("options", "fixed"),
    [
        (["w", "x", "y", "All of the above"], "D"),
        (["w", "x", "None of these", "z"], "C"),
        (["w", "x", "Both of the above", "z"], "CD"),
        (["w", "x", "y", "Both A and C"], "ABCD"),
        (["w", "x", "y", "A, B and C"], "ABCD"),
        (["Hepatitis A", "Vitamins A and D", "Both kidneys", "No treatment"], ""),
    ],
)
def test_options_that_depend_on_their_place_keep_it(options, fixed):
    question = Question("q", "Which?", tuple(options), "B")
    orders = [shuffled_order(question, str(seed)) for seed in random.Random(0).sample(range(10**6), 60)]
    assert "".join(c for i, c in enumerate("ABCD") if all(order[i] == c for order in orders)) == fixed
    for order in orders:
        shown = as_shown(question, order)
        assert sorted(shown.options) == sorted(options)
        assert shown.options["ABCD".index(shown.gold)] == options[1]
