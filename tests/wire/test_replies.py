"""Replies under status 200: whole, cut short, broken off or odd."""

import copy
import json
import random

import msgspec
import orjson
import pytest

from evald.engine.backend import Delivery
from evald.wire.messages import Cause, Failure, Token
from tests.wire import vendors
from tests.wire.calls import request, send, send_all
from tests.wire.vendors import answering, anthropic, chat, gemini, ollama, responses, stream


def chat_saying(finish="stop", logprobs=None, **message):
    return chat(choices=[{"finish_reason": finish, "message": message, "logprobs": logprobs}])


@pytest.mark.parametrize(
    ("provider", "body", "stop"),
    [
        ("local", chat_saying("length", content=None, reasoning="Answer: A"), "length"),
        ("local", chat_saying(content=""), "end"),
        ("together", chat_saying("eos", content=""), "end"),
        ("azure", chat_saying("content_filter"), "refusal"),
        (
            "openai-responses",
            responses(status="incomplete", incomplete_details={"reason": "max_output_tokens"}, output=[]),
            "length",
        ),
        ("anthropic", anthropic(stop_reason="max_tokens", content=[]), "length"),
        ("anthropic", anthropic(stop_reason="refusal", content=[]), "refusal"),
        (
            "gemini",
            gemini(candidates=[{"content": {"role": "model"}, "finishReason": "MAX_TOKENS"}]),
            "length",
        ),
        ("gemini", gemini(candidates=[{"finishReason": "RECITATION"}]), "refusal"),
        ("gemini", gemini(candidates=None, promptFeedback={"blockReason": "OTHER"}), "refusal"),
        ("ollama", ollama(done_reason="length", message={"content": "", "thinking": "Answer: A"}), "length"),
    ],
)
def test_a_reply_without_text_says_why_and_keeps_its_cost(server, provider, body, stop):
    server.respond = answering(body)
    reply = send(server, provider).reply
    assert (reply.text, reply.stop, reply.output_tokens) == ("", stop, 50)


@pytest.mark.parametrize(
    ("provider", "body"),
    [
        ("local", "<html>Please wait</html>"),
        ("local", ""),
        ("local", json.dumps(chat())[:150]),
        ("local", "[" * 100_000),
        ("local", chat(choices=[])),
        ("local", {"error": "the worker died"}),
        ("local", chat_saying(content=7)),
        ("deepseek", chat("insufficient_system_resource")),
        ("sglang", chat("abort")),
        ("openrouter", chat("error")),
        ("openai-responses", responses(status="failed", error={"code": "server_error", "message": "no"})),
        ("openai-responses", responses(status="in_progress")),
        ("anthropic", anthropic(stop_reason="schema_enforcement_failed")),
        ("gemini", gemini(candidates=[{"finishReason": "MALFORMED_RESPONSE"}])),
        ("ollama", ollama(done=False)),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_200_without_a_whole_reply_is_tried_again_and_may_be_billed(server, provider, body):
    server.respond = answering(body)
    failure = send(server, provider)
    assert (failure.cause, failure.maybe_billed) == (Cause.TRANSIENT, True)


def test_an_overload_inside_a_stream_drops_the_partial_text(server):
    overloaded = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
    server.respond = lambda call: stream([*vendors.anthropic_events()[:9], overloaded])
    failure = send(server, "anthropic", cap=32_000)
    assert (failure.cause, failure.maybe_billed) == (Cause.UNREACHABLE, True)


STREAMS = [("anthropic", vendors.anthropic_events), ("fireworks", vendors.chat_events)]


@pytest.mark.parametrize(("provider", "events"), STREAMS)
def test_a_stream_cut_anywhere_before_its_end_marker_is_a_failure(server, provider, events):
    whole = stream(events()).body.rstrip()
    cuts = [*range(0, len(whole), 41), len(whole) - 1]
    server.respond = lambda call: answering(whole[: cuts[call.index]])(call)
    for failure in send_all(provider, server.url, [request(cap=32_000)] * len(cuts)):
        assert (failure.cause, failure.maybe_billed) == (Cause.TRANSIENT, True)


@pytest.mark.parametrize(("provider", "events"), STREAMS)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_stream_may_have_very_long_lines(server, provider, events, newline):
    text = "é\u2028\x85 " * 300_000
    server.respond = lambda call: stream(events(text), newline)
    assert send(server, provider, cap=32_000).reply.text == text


def test_content_may_be_a_list_of_parts(server):
    parts = [{"type": "thinking", "thinking": [{"text": "A?"}]}, {"type": "text", "text": "No, "}, "B"]
    server.respond = answering(chat_saying(content=parts))
    reply = send(server).reply
    assert (reply.text, reply.reasoning) == ("No, B", "A?")


@pytest.mark.parametrize(
    ("usage", "counts"),
    [
        ({"prompt_tokens": -1, "completion_tokens": 10**30}, (None, None, None)),
        ({"prompt_tokens": float("nan"), "completion_tokens": "5", "reasoning_tokens": True}, (None,) * 3),
        ({"prompt_tokens": 9.0, "completion_tokens": 5, "reasoning_tokens": 3}, (9, 5, 3)),
        (
            {"prompt_tokens": 9, "completion_tokens": 5, "reasoning_tokens": 30, "total_tokens": 44},
            (9, 35, 30),
        ),
        ({"prompt_tokens": 9, "completion_tokens": 5, "total_tokens": 44}, (9, 35, None)),
        ([1], (None,) * 3),
    ],
)
def test_only_a_believable_count_is_taken(server, usage, counts):
    server.respond = answering(chat(usage=usage))
    reply = send(server).reply
    assert (reply.text, reply.input_tokens, reply.output_tokens, reply.reasoning_tokens) == (
        vendors.TEXT,
        *counts,
    )


@pytest.mark.parametrize(
    ("content", "other", "text"),
    [
        (rb'"B \ud83d \ud83d\ude00"', b"0", "B \ufffd 😀"),
        (b'"B \xff"', b"0", "B \ufffd"),
        (b'"B\n"', b"[NaN, -Infinity, 1e999, " + b"9" * 5000 + b"]", "B\n"),
        (b'"B"', b"[" * 500 + b"]" * 500, "B"),
    ],
    ids=["surrogate", "byte", "numbers", "nesting"],
)
def test_a_reply_survives_an_odd_body_and_is_kept_as_valid_json(server, content, other, text):
    server.respond = answering(
        b'\n\n{"choices": [{"message": {"content": %s}}],\n"x": %s}' % (content, other)
    )
    delivery = send(server)
    assert (
        delivery.reply.text == msgspec.json.decode(delivery.raw)["choices"][0]["message"]["content"] == text
    )


def test_tokens_start_where_the_text_does_and_include_the_chosen_one(server):
    places = [
        {"token": token, "logprob": -1, "top_logprobs": [{"token": "A", "logprob": -0.5}]}
        for token in ("<think>", "B", "</think>", "B", "<end>")
    ]
    server.respond = answering(chat_saying(content="B", reasoning="B", logprobs={"content": places}))
    assert send(server, logprobs=True).reply.tokens[0] == Token("B", (("A", -0.5), ("B", -1.0)))
    assert len(send(server, logprobs=True).reply.tokens) == 2


def test_tokens_come_in_the_older_shape_too(server):
    logprobs = {"tokens": ["B"], "token_logprobs": [-0.1], "top_logprobs": [{"B": -0.1, "A": -3}]}
    server.respond = answering(chat_saying(content="B", logprobs=logprobs))
    assert send(server, "together", logprobs=True).reply.tokens == (Token("B", (("B", -0.1), ("A", -3.0))),)


ODD = [
    None,
    True,
    -1,
    1.5,
    10**25,
    float("inf"),
    "",
    "\ud800",
    "429",
    [],
    [None],
    [[]],
    [{}],
    {},
    {"text": 1},
]


def places_in(value):
    children = (
        value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    )
    for key, child in children:
        yield value, key
        yield from places_in(child)


def spoiled(original, chance):
    body = copy.deepcopy(original)
    for parent, key in chance.sample(list(places_in(body)), 2):
        parent[key] = copy.deepcopy(chance.choice(ODD))
    return body


ERROR = {
    "error": {
        "code": 429,
        "message": "slow",
        "param": "x",
        "metadata": {"raw": "x"},
        "details": [{"retryDelay": "3s", "violations": [{"quotaId": "x"}]}],
    },
    "detail": [{"loc": ["body"], "msg": "x"}],
}


@pytest.mark.parametrize(
    ("provider", "original"),
    [
        *((provider, reply()) for provider, reply in vendors.REPLIES.items()),
        *((provider, events()) for provider, events in STREAMS),
        ("local", ERROR),
    ],
)
def test_no_field_of_the_wrong_type_escapes_as_anything_but_a_failure(server, provider, original):
    chance = random.Random(0)

    def respond(call):
        body = spoiled(original, chance)
        if isinstance(body, list):
            body = "".join(f"data: {e if e == '[DONE]' else json.dumps(e)}\n\n" for e in body)
        return answering(body)(call)

    server.respond = respond
    outcomes = send_all(provider, server.url, [request(logprobs=provider != "anthropic")] * 300)
    assert len(server.calls) >= 300
    for outcome in outcomes:
        if isinstance(outcome, Failure):
            orjson.dumps(str(outcome))
        else:
            assert msgspec.json.decode(msgspec.json.encode(outcome), type=Delivery) == outcome
            assert isinstance(orjson.loads(outcome.raw), dict)
