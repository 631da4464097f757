"""What is sent for each setting, and what is refused without sending."""

import asyncio

import pytest
from aiohttp import web

from evald.study.profiles import load_profile, profile_names
from evald.wire.messages import Cause
from tests.wire import vendors
from tests.wire.calls import SCHEMA, origin, request, send, send_all

PROVIDERS = [name for name in profile_names() if name != "hf"]


@pytest.fixture(autouse=True)
def speaks_every_dialect(server):
    server.respond = vendors.any_vendor


def names_in(value):
    if isinstance(value, dict):
        return set(value).union(*map(names_in, value.values()))
    return set().union(*map(names_in, value)) if isinstance(value, list) else set()


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.parametrize("cap", [1000, 32_768])
def test_every_profile_is_answered_and_sends_no_setting_of_its_own(server, provider, cap):
    """Stop strings fire inside reasoning, and a temperature that nobody set draws a 400."""
    reply = send(server, provider, cap=cap).reply
    assert (reply.text, reply.reasoning, reply.stop) == (vendors.TEXT, vendors.THOUGHT, "end")
    assert (reply.input_tokens, reply.output_tokens, reply.tokens) == (100, 50, ())
    unasked = {"stop", "stop_sequences", "stopSequences", "temperature", "top_p", "topP", "thinking", "think"}
    assert not names_in(server.calls[0].body) & unasked


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.parametrize(
    "setting",
    [
        {"temperature": 0},
        {"top_p": 0.5},
        {"reasoning_effort": "high"},
        {"reasoning_effort": "none"},
        {"thinking_budget": 2000},
        {"context_window": 9999},
        {"extra": {"seed": 1}},
        {"schema": SCHEMA},
        {"logprobs": True},
    ],
    ids=lambda setting: next(iter(setting)),
)
def test_a_setting_changes_the_request_or_is_refused_unsent(server, provider, setting):
    _, outcome = send_all(provider, server.url, [request(), request(**setting)])
    if len(server.calls) == 1:
        assert (outcome.cause, outcome.setting) == (Cause.SETTING_REFUSED, *setting)
    else:
        assert server.calls[0].body != server.calls[1].body
        assert bool(outcome.reply.tokens) == ("logprobs" in setting)


@pytest.mark.parametrize(
    ("provider", "setting", "sent"),
    [
        ("openrouter", {"reasoning_effort": "low"}, {"reasoning": {"effort": "low"}}),
        ("openrouter", {"thinking_budget": 500}, {"reasoning": {"max_tokens": 500}}),
        ("fireworks", {"thinking_budget": 500}, {"reasoning_effort": 500}),
        ("fireworks", {"logprobs": True}, {"top_logprobs": 5}),
        ("together", {"logprobs": True}, {"logprobs": 20, "top_logprobs": None}),
        ("vllm", {"thinking_budget": 500}, {"thinking_token_budget": 500}),
        ("groq", {}, {"max_completion_tokens": 4096, "max_tokens": None}),
        (
            "deepseek",
            {"reasoning_effort": "none", "temperature": 0},
            {"thinking": {"type": "disabled"}, "reasoning_effort": None, "temperature": 0},
        ),
        ("anthropic", {"thinking_budget": 2000}, {"thinking": {"type": "enabled", "budget_tokens": 2000}}),
        ("anthropic", {"thinking_budget": 5000, "turns": ("Which?", "B", "Sure?")}, {"thinking": None}),
        (
            "anthropic",
            {"reasoning_effort": "none"},
            {"thinking": {"type": "disabled"}, "output_config": None},
        ),
        ("ollama", {"reasoning_effort": "none"}, {"think": False}),
        (
            "ollama",
            {"extra": {"options": {"seed": 1}}},
            {"options": {"num_predict": 4096, "num_ctx": 8192, "seed": 1}},
        ),
        ("openai-responses", {}, {"store": False}),
    ],
)
def test_a_provider_gets_its_own_spelling(server, provider, setting, sent):
    send(server, provider, **setting)
    assert {name: server.calls[0].body.get(name) for name in sent} == sent


@pytest.mark.parametrize(
    ("provider", "model", "settings", "refused"),
    [
        ("gemini", "gemini-3.6-flash", {"temperature": 0}, "temperature"),
        ("gemini", "gemini-3.5-flash-lite", {"top_p": 0.5}, "top_p"),
        ("gemini", "gemini-3-pro", {"logprobs": True}, "logprobs"),
        ("deepseek", "deepseek-flash", {"temperature": 0}, "temperature"),
        ("poe", "bot", {"schema": SCHEMA}, "schema"),
        ("groq", "m", {"logprobs": True}, "logprobs"),
        ("openrouter", "m", {"reasoning_effort": "low", "thinking_budget": 9}, "thinking_budget"),
    ],
)
def test_what_a_provider_would_ignore_is_refused(server, provider, model, settings, refused):
    failure = send(server, provider, model, **settings)
    assert (failure.cause, failure.setting, server.calls) == (Cause.SETTING_REFUSED, refused, [])


@pytest.mark.parametrize(
    ("provider", "extra"),
    [
        ("local", {"max_tokens": 10**6}),
        ("local", {"n": 8}),
        ("openai-responses", {"store": True}),
        ("gemini", {"generationConfig": {"maxOutputTokens": 10**6}}),
        ("ollama", {"truncate": True}),
    ],
)
def test_extra_cannot_lift_the_cap_or_store_the_question(server, provider, extra):
    assert send(server, provider, extra=extra).cause is Cause.MODEL_UNUSABLE
    assert not server.calls


def test_claude_is_sent_no_bounds_on_a_number(server):
    bounded = {"type": "integer", "minimum": 0, "maximum": 10}
    send(
        server,
        "anthropic",
        schema={"type": "object", "properties": {"confidence": bounded, "maximum": bounded}},
    )
    sent = server.calls[0].body["output_config"]["format"]["schema"]
    assert sent["properties"] == {"confidence": {"type": "integer"}, "maximum": {"type": "integer"}}


def test_vllm_is_sent_the_schema_in_the_field_that_it_still_reads(server):
    send(server, "vllm", schema=SCHEMA)
    assert server.calls[0].body["response_format"]["json_schema"]["schema"] == SCHEMA
    assert not any(name.startswith("guided") for name in server.calls[0].body)


def test_ollama_may_not_cut_a_prompt_and_its_window_only_grows(server):
    send_all("ollama", server.url, [request(), request(turns=["语" * 20_000]), request(cap=16)])
    short, long, later = (call.body for call in server.calls)
    assert (long["truncate"], long["shift"]) == (False, False)
    assert short["options"]["num_ctx"] == 8192
    assert later["options"]["num_ctx"] == long["options"]["num_ctx"] > 20_000 + 4096


def test_openrouter_is_held_to_the_first_host_that_answers(server):
    async def respond(call):
        await asyncio.sleep(0.01)
        host = call.body["provider"].get("order", [f"host{call.index}"])[0]
        return web.json_response(vendors.chat(provider=host))

    server.respond = respond
    chosen = request(extra={"provider": {"order": ["mine"]}})
    deliveries = send_all("openrouter", server.url, [request()] * 4, together=True)
    deliveries += send_all("openrouter", server.url, [chosen])
    assert [delivery.reply.host for delivery in deliveries] == ["host0"] * 4 + ["mine"]
    pinned = {"order": ["host0"], "allow_fallbacks": False, "require_parameters": True}
    assert server.calls[1].body["provider"] == pinned


@pytest.mark.parametrize(
    ("provider", "model", "bases", "path"),
    [
        ("openai", "m", ["", "/v1/", "/v1/chat/completions"], "/v1/chat/completions"),
        ("openai", "o3-pro", ["", "/v1"], "/v1/responses"),
        ("local", "m", ["/gateway/openai"], "/gateway/openai/chat/completions"),
        ("local", "m", ["/v1?team=a"], "/v1/chat/completions?team=a"),
        ("groq", "m", ["", "/openai", "/openai/v1"], "/openai/v1/chat/completions"),
        ("anthropic", "m", ["", "/", "/v1"], "/v1/messages"),
        ("anthropic", "m", ["/claude", "/claude/v1"], "/claude/v1/messages"),
        ("gemini", "models/g", ["", "/v1"], "/v1/models/g:generateContent"),
        ("gemini", "g-latest", ["", "/v1beta"], "/v1beta/models/g-latest:generateContent"),
        ("gemini", "../a?b", [""], "/v1/models/..%2Fa%3Fb:generateContent"),
        ("ollama", "m", ["", "/api", "/v1"], "/api/chat"),
        ("azure", "m", ["/openai/v1"], "/openai/v1/chat/completions"),
        (
            "azure",
            "d",
            ["", "/openai", "/openai/deployments/d"],
            "/openai/deployments/d/chat/completions?api-version=2025-04-01-preview",
        ),
        ("azure", "d", ["?api-version=1"], "/openai/deployments/d/chat/completions?api-version=1"),
    ],
)
def test_an_address_works_with_or_without_its_suffix(server, provider, model, bases, path):
    for base in bases:
        send_all(provider, origin(server) + base, [request(model)])
    assert [call.path for call in server.calls] == [path] * len(bases)


@pytest.mark.parametrize(
    ("provider", "base", "served"), [("local", "", ""), ("local", "/llm", "/llm/v1"), ("deepseek", "", "/v1")]
)
def test_the_other_reading_of_an_address_is_tried_once(server, provider, base, served):
    right = f"{served}/chat/completions"
    server.respond = lambda call: "B" if call.path == right else web.Response(status=404, text="Not Found")
    deliveries = send_all(provider, origin(server) + base, [request()] * 2)
    assert [delivery.reply.text for delivery in deliveries] == ["B", "B"]
    assert [call.path == right for call in server.calls] == [False, True, True]


@pytest.mark.parametrize(
    ("provider", "variable", "value", "address"),
    [
        ("openai", "OPENAI_BASE_URL", " http://gateway.test/v1\n", "http://gateway.test/v1"),
        ("openai", "OPENAI_BASE_URL", "", "https://api.openai.com/v1"),
        ("azure", "AZURE_OPENAI_ENDPOINT", "lab.test", "https://lab.test"),
        ("ollama", "OLLAMA_HOST", "0.0.0.0", "http://127.0.0.1:11434"),
        ("ollama", "OLLAMA_HOST", ":5000", "http://127.0.0.1:5000"),
        ("ollama", "OLLAMA_HOST", "gpu/llm", "http://gpu:11434/llm"),
        ("ollama", "OLLAMA_HOST", "[::1]", "http://[::1]:11434"),
    ],
)
def test_the_usual_variable_gives_the_address(monkeypatch, provider, variable, value, address):
    monkeypatch.setenv(variable, value)
    assert load_profile(provider).address() == address
