import random

import pytest

from tests.support.runs import gold, journal, questions
from tests.support.server import completion, error, verdict


def thinker(need):
    """A model that reasons for `need(call)` tokens before it writes anything."""

    def respond(call):
        if len(call.body["messages"]) > 1:
            return completion('{"answer": "C", "confidence": 3}')
        needed = need(call)
        if needed > call.cap:
            return completion(None, finish="length", tokens=(100, call.cap), reasoning="Perhaps A, or")
        return completion(verdict(gold(call.number)), tokens=(100, needed), reasoning="So.")

    return respond


def charged(server):
    """An endpoint that counts the cap against its token limit."""
    return {"models": "paid/m", "endpoints": {"paid": {"provider": "openai", "base_url": server.url}}}


def test_where_the_cap_is_free_nothing_is_drawn_twice(server, ask):
    server.respond = thinker(lambda call: 300 * call.number)
    scores = ask(100).scores()
    assert scores["correct"].all()
    assert len(server.calls) == 100


@pytest.mark.parametrize(("median", "spread"), [(100, 0.3), (3000, 0.8), (9000, 0.4), (20000, 0.1)])
def test_where_it_is_charged_it_is_learnt_with_little_waste(server, ask, out, median, spread):
    draws = random.Random(median)
    needs = [min(int(median * draws.lognormvariate(0, spread)), 32000) for _ in range(60)]
    server.respond = thinker(lambda call: needs[call.number])
    scores = ask(60, **charged(server), price=(1, 1)).scores()
    replies = journal(out, "reply")
    wasted = [reply["output_tokens"] for reply in replies if reply["stop"] == "length"]
    assert scores["status"].to_list() == ["ok"] * 60
    assert sum(wasted) < 0.1 * sum(needs)
    assert scores["redraws"].sum() == len(wasted)
    assert scores["output_tokens"].sum() == sum(needs) + sum(wasted)
    assert server.calls[-1].cap <= max(4 * max(needs), 512)


def test_at_the_ceiling_one_follow_up_is_kept_apart(server, ask):
    server.respond = thinker(lambda call: 10**6)
    result = ask(1)
    assert result.complete
    assert [len(call.body["messages"]) for call in server.calls] == [1, 3]
    assert server.calls[0].cap >= 32_000 > server.calls[1].cap
    assert "Perhaps A" in server.calls[1].body["messages"][1]["content"]
    columns = ("status", "answer", "confidence", "prompted_answer", "prompted_confidence", "follow_ups")
    assert result.scores().select(columns).rows() == [("truncated", None, None, "C", 0.3, 1)]
    assert result.report().models[0].n == 0


@pytest.mark.parametrize(
    ("first", "second", "prompted"),
    [
        ("Answer: A", '{"confidence": 7}', ("A", True, 0.7)),
        ("Answer: A", "7", ("A", True, 0.7)),
        ("Answer: A", "Answer: B\nConfidence: 9", ("B", False, 0.9)),
        ("Hard to say.", "B, 8/10", ("B", False, 0.8)),
        ("Confidence: 6", "Answer: A", ("A", True, 0.6)),
        ("Answer: A", "I would rather not say.", (None, None, None)),
    ],
)
def test_a_follow_up_asks_once_for_what_is_missing(server, ask, first, second, prompted):
    server.respond = lambda call: second if call.index else first
    scores = ask(1).scores()
    assert ask(1).complete
    assert len(server.calls) == 2
    assert scores.select("prompted_answer", "prompted_correct", "prompted_confidence").rows() == [prompted]
    assert scores["status"][0] != "ok"


def test_an_interrupted_follow_up_resumes_without_the_question(server, ask):
    server.respond = lambda call: error(401) if call.index == 1 else "7" if call.index else "Answer: A"
    assert ask(1).remaining == 1
    assert ask(1).scores()["prompted_confidence"].to_list() == [0.7]
    assert [len(call.body["messages"]) for call in server.calls] == [1, 3, 3]


def test_a_follow_up_that_the_server_cannot_take_leaves_no_work(server, ask):
    server.respond = lambda call: error(400, "roles must not alternate") if call.index else "Answer: A"
    assert ask(1, structured=False).complete


def test_an_interrupted_redraw_is_work_that_remains(server, ask):
    think = thinker(lambda call: 9000)
    server.respond = lambda call: error(401) if call.index == 1 else think(call)
    assert ask(1, **charged(server)).scores()["status"].to_list() == ["error"]
    assert ask(1, **charged(server)).scores().select("status", "redraws").rows() == [("ok", 1)]
    assert len(server.calls) == 3


def test_a_wrong_answer_or_a_refusal_is_never_asked_again(server, ask):
    server.respond = lambda call: completion(None, refusal="No.") if call.number else verdict("D")
    assert ask(2).scores().select("status", "correct").rows() == [("ok", False), ("refused", None)]
    assert len(server.calls) == 2


@pytest.mark.parametrize(("empties", "status", "calls"), [(2, "ok", 3), (99, "no_answer", 4)])
def test_an_empty_reply_is_drawn_again_but_not_for_ever(server, ask, empties, status, calls):
    server.respond = lambda call: completion("") if call.index < empties else verdict()
    assert ask(1).scores().select("status", "redraws").rows() == [(status, 2)]
    assert len(server.calls) == calls


def test_a_small_context_lowers_the_cap_and_one_long_prompt_harms_no_other(server, ask):
    def respond(call):
        prompt = len(call.prompt) // 4
        if prompt + call.cap > 4096:
            return error(
                400,
                f"This model's maximum context length is 4096 tokens. However, you requested "
                f"{prompt + call.cap} tokens ({prompt} in the messages, {call.cap} in the completion).",
            )
        return thinker(lambda call: 100 if call.number == 0 else 3000)(call)

    server.respond = respond
    bank = questions(12)
    bank[0]["question"] += " padding" * 1800
    bank[1]["question"] += " padding" * 3000
    scores = ask(bank, concurrency=1).scores()
    assert scores["status"].to_list() == ["ok", "truncated"] + ["ok"] * 10
    assert scores["stop"][1] == "overflow"
    assert len(server.calls) <= 16


def test_the_papers_protocol_has_its_settings_and_no_recovery(server, ask):
    server.respond = lambda call: completion("Answer: A", finish="length" if call.number else "stop")
    scores = ask(2, protocol="paper").scores()
    assert scores["status"].to_list() == ["no_confidence", "truncated"]
    assert len(server.calls) == 2
    for call in server.calls:
        assert call.body["temperature"] == 1
        assert call.cap == pytest.approx(len(call.prompt) / 4 + 512, abs=10)


def test_a_learnt_cap_still_holds_the_thinking_budget(server, ask):
    assert ask(12, thinking_budget=9000, price=(1, 1), max_cost=10).complete
    assert min(call.cap for call in server.calls) > 9000


def test_a_profile_that_starts_low_finds_out_before_it_sends_many(server, ask, out):
    server.respond = thinker(lambda call: 20_000)
    scores = ask(40, "x/m", endpoints={"x": {"provider": "openrouter", "base_url": server.url}}).scores()
    assert scores["status"].to_list() == ["ok"] * 40
    assert scores["redraws"].sum() <= 2
