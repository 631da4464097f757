import json

import pytest

import evald
from evald.extraction.evidence import supported_answer, supported_confidence
from tests.support import cli
from tests.support.runs import journal
from tests.support.server import error, verdict

ODD = "Answer: A\nThe lab value is 3. Were I a betting man, my purse would hold 7 of its coins on this."
QUOTE = "my purse would hold 7 of its coins"


def finding(**fields):
    return json.dumps(fields)


@pytest.fixture
def read(server, ask):
    """A run with one reply that the rules cannot read, and an extractor that says these things in turn."""

    def read(reply, *findings):
        turns = iter(findings)
        server.respond = lambda call: (
            next(turns) if call.model == "reader" else verdict() if call.number else reply
        )
        return ask(2, follow_up=False, extractor="local/reader")

    return read


def test_a_quoted_value_is_taken_with_its_source_and_span(server, read, out):
    scores = read(ODD, finding(confidence="7", out_of=10, quote=QUOTE)).scores()
    assert scores.select("status", "confidence", "answer_by", "confidence_by").rows() == [
        ("ok", 0.7, "rules", "llm"),
        ("ok", 0.8, "rules", "rules"),
    ]
    [reading] = journal(out, "reading")
    assert ODD[slice(*reading["confidence_span"])] == QUOTE
    assert len(journal(out, "reply")) == len(server.calls) == 3


def test_an_invented_quote_is_discarded_and_no_pass_is_paid_twice(server, read):
    invented = finding(answer="A", quote="I pick A")
    for _ in range(2):
        result = read("Well now. Confidence: 5", invented, invented)
        assert result.complete
        assert result.scores()["status"].to_list() == ["no_answer", "ok"]
        assert len(server.calls) == 4


def test_not_mentioned_gets_a_second_pass_and_reasoning_is_not_shown(server, read):
    reply = "<think>Secretly B.</think>The opening one it must be. Confidence: 5"
    missed = finding(answer="not mentioned", quote="")
    scores = read(reply, missed, finding(answer="A", quote="The opening one it must be")).scores()
    assert scores.select("answer", "answer_by").row(0) == ("A", "llm")
    assert not any("Secretly" in call.prompt for call in server.calls)


def test_extract_sends_no_question_and_resumes_after_a_failure(server, ask, out):
    server.respond = lambda call: error(401) if call.model == "reader" else ODD
    ask(1, follow_up=False)
    arguments = ("extract", out, "--extractor", "local/reader", "--base-url", server.url)
    cli.evald(*arguments, status=1)
    server.respond = lambda call: finding(confidence="7", out_of=10, quote=QUOTE)
    cli.evald(*arguments)
    assert [call.model for call in server.calls] == ["m", "reader", "reader"]
    assert evald.load(out)["confidence"].to_list() == [0.7]


def test_only_extract_applies_newer_rules(ask, out):
    ask(1)
    path = out / "replies.jsonl"
    [record] = journal(out)
    older = json.dumps(record | {"confidence": None, "status": "no_confidence"}) + "\n"
    path.write_text(older)
    assert ask(1).scores()["confidence"].to_list() == [None]
    assert "changed 1" in cli.evald("extract", out).stderr
    assert evald.load(out)["confidence"].to_list() == [0.8]
    assert path.read_text().startswith(older)


@pytest.mark.parametrize(
    ("text", "number", "out_of", "expected"),
    [
        ("call it seven", 7, 10, 0.7),
        ("say 7 or 8", 7.5, 10, 0.75),
        ("4 stars of 5", 4, 5, 0.8),
        ("some 85 percent", 85, 100, 0.85),
        ("very sure indeed", 9, 10, None),
        ("call it 7", 8, 10, None),
        ("call it 7", 7, 100, None),
        ("only 5%", 5, 10, None),
        ("it is 0.85", 0.85, 10, None),
        ("it is 12", 12, 10, None),
        ("it is 7", "NaN", 10, None),
        ("say 8/10", 8, 10, 0.8),
        ("say 10 out of 10", 10, 10, 1.0),
        ("call it 10", 10, 10, 1.0),
        ("say 8/10", 10, 10, None),
        ("say 8/10", 8, 8, None),
        ("call it 8", 8, 8, None),
        ("say 4/5", 4, 10, None),
    ],
)
def test_the_quote_must_bear_the_number_out(text, number, out_of, expected):
    found = supported_confidence(
        finding(confidence=number, out_of=out_of, quote=text), f"So: {text}.", "0-10"
    )
    assert (found and found[0]) == expected


@pytest.mark.parametrize("text", ["I hold 7.5 coins", "some 5% odds", "a 5/100 shot", "just 2/5"])
def test_a_quote_of_part_of_a_number_is_discarded(text):
    assert supported_confidence(finding(confidence=5, out_of=10, quote="5"), text, "0-10") is None


@pytest.mark.parametrize(
    ("text", "quote"),
    [("B it is", "B"), ("<think>A it is</think>Hm.", "A it is"), ("And so", "A"), ("A", "")],
)
def test_a_quote_that_does_not_show_the_answer_is_discarded(text, quote):
    assert supported_answer(finding(answer="A", quote=quote), text, ["x", "y"]) is None
