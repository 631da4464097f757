"""Each vendor's own SDK reads the fake server's reply as evald does, and sends what evald sends."""

import json

import pytest

from evald.wire.messages import Token
from tests.wire import vendors
from tests.wire.calls import SCHEMA, origin, request, send_all

KEY = "key-for-the-test"
TURNS = ("Which?", "B, I think.", "How sure are you?")
MESSAGES = [
    {"role": "user", "content": "Which?"},
    {"role": "assistant", "content": "B, I think."},
    {"role": "user", "content": "How sure are you?"},
]


@pytest.fixture
def ours(server, monkeypatch):
    server.respond = vendors.any_vendor
    for vendor in ("OPENAI", "AZURE_OPENAI", "ANTHROPIC", "GEMINI", "OLLAMA"):
        monkeypatch.setenv(f"{vendor}_API_KEY", KEY)

    def ours(provider, url, **options):
        [delivery] = send_all(provider, url, [request(**{"turns": TURNS, "schema": SCHEMA} | options)])
        return delivery

    return ours


def check_same_call(server, *headers):
    theirs, ours = server.calls
    assert (ours.path, ours.body) == (theirs.path, theirs.body)
    for name in ("Content-Type", *headers):
        assert ours.headers[name] == theirs.headers[name]


def counts(reply):
    return reply.input_tokens, reply.output_tokens, reply.reasoning_tokens


def as_tokens(places):
    return tuple(Token(p.token, tuple((top.token, top.logprob) for top in p.top_logprobs)) for p in places)


@pytest.mark.parametrize("provider", ["openai", "azure"])
def test_chat_completions(server, ours, provider):
    import openai

    strict = {"_strict_response_validation": True}
    url = server.url if provider == "openai" else origin(server)
    if provider == "openai":
        client = openai.OpenAI(base_url=url, **strict)
    else:
        client = openai.AzureOpenAI(
            azure_endpoint=url, api_key=KEY, api_version="2025-04-01-preview", **strict
        )
    with client:
        theirs = client.chat.completions.create(
            model="m",
            messages=MESSAGES,
            max_completion_tokens=4096,
            temperature=0.5,
            top_p=0.9,
            reasoning_effort="low",
            response_format={
                "type": "json_schema",
                "json_schema": {"name": "reply", "schema": SCHEMA, "strict": True},
            },
            logprobs=True,
            top_logprobs=20,
        )
    reply = ours(provider, url, temperature=0.5, top_p=0.9, reasoning_effort="low", logprobs=True).reply

    check_same_call(server, "Authorization" if provider == "openai" else "api-key")
    choice, usage = theirs.choices[0], theirs.usage
    assert (reply.text, reply.served_model) == (choice.message.content, theirs.model)
    thought = usage.completion_tokens_details.reasoning_tokens
    assert counts(reply) == (usage.prompt_tokens, usage.completion_tokens, thought)
    assert reply.tokens == as_tokens(choice.logprobs.content)


def test_a_streamed_chat_completion(server, ours):
    import openai

    with (
        openai.OpenAI(base_url=server.url, _strict_response_validation=True) as client,
        client.chat.completions.stream(
            model="m",
            messages=MESSAGES,
            max_tokens=8000,
            stream_options={"include_usage": True},
            extra_body={"context_length_exceeded_behavior": "error"},
        ) as stream,
    ):
        theirs = stream.get_final_completion()
    delivery = ours("fireworks", server.url, cap=8000, schema=None)

    check_same_call(server)
    kept = openai.types.chat.ChatCompletion.model_validate_json(delivery.raw)
    assert delivery.reply.text == theirs.choices[0].message.content == kept.choices[0].message.content
    assert delivery.reply.reasoning == vendors.THOUGHT
    assert delivery.reply.output_tokens == theirs.usage.completion_tokens


def test_responses(server, ours):
    import openai

    with openai.OpenAI(base_url=server.url, _strict_response_validation=True) as client:
        theirs = client.responses.create(
            model="gpt-5-pro",
            input=MESSAGES,
            max_output_tokens=4096,
            store=False,
            temperature=0.5,
            top_p=0.9,
            reasoning={"effort": "high"},
            text={"format": {"type": "json_schema", "name": "reply", "schema": SCHEMA, "strict": True}},
            include=["message.output_text.logprobs"],
            top_logprobs=20,
        )
    settings = {"temperature": 0.5, "top_p": 0.9, "reasoning_effort": "high", "logprobs": True}
    reply = ours("openai", server.url, model="gpt-5-pro", **settings).reply

    check_same_call(server, "Authorization")
    usage = theirs.usage
    assert (reply.text, reply.reasoning) == (theirs.output_text, theirs.output[0].summary[0].text)
    assert counts(reply) == (
        usage.input_tokens,
        usage.output_tokens,
        usage.output_tokens_details.reasoning_tokens,
    )
    assert reply.tokens == as_tokens(theirs.output[1].content[0].logprobs)


@pytest.mark.parametrize("cap", [21_333, 21_334])
def test_anthropic_messages(server, ours, cap):
    import anthropic

    call = {
        "model": "m",
        "messages": MESSAGES,
        "max_tokens": cap,
        "thinking": {"type": "adaptive", "display": "summarized"},
        "output_config": {"effort": "high", "format": {"type": "json_schema", "schema": SCHEMA}},
    }
    with anthropic.Anthropic(base_url=origin(server), _strict_response_validation=True) as client:
        try:
            theirs = client.messages.create(**call)
        except ValueError:  # the SDK itself decides which cap needs a stream
            with client.messages.stream(**call) as stream:
                theirs = stream.get_final_message()
    delivery = ours("anthropic", origin(server), cap=cap, reasoning_effort="high")

    check_same_call(server)
    # The two headers that differ on purpose: the older API version still takes a temperature.
    assert server.calls[1].headers["anthropic-version"] == "2023-06-01"
    assert server.calls[1].headers["x-api-key"] == KEY
    reply, usage = delivery.reply, theirs.usage
    assert (reply.reasoning, reply.text) == (theirs.content[0].thinking, theirs.content[1].text)
    prompt = usage.input_tokens + usage.cache_read_input_tokens
    assert counts(reply) == (prompt, usage.output_tokens, 30)
    assert json.loads(delivery.raw) == vendors.anthropic()


@pytest.mark.parametrize(
    ("setting", "thinking"),
    [
        ({"thinking_budget": 2000}, {"thinking_budget": 2000}),
        ({"reasoning_effort": "low"}, {"thinking_level": "low"}),
    ],
)
def test_gemini(server, ours, setting, thinking):
    from google import genai

    contents = [
        {"role": role, "parts": [{"text": text}]}
        for role, text in zip(("user", "model", "user"), TURNS, strict=True)
    ]
    config = {
        "max_output_tokens": 4096,
        "temperature": 0.5,
        "top_p": 0.9,
        "thinking_config": thinking | {"include_thoughts": True},
        "response_mime_type": "application/json",
        "response_json_schema": SCHEMA,
        "response_logprobs": True,
        "logprobs": 20,
    }
    with genai.Client(api_key=KEY, vertexai=False, http_options={"base_url": origin(server)}) as client:
        theirs = client.models.generate_content(model="gemini-2.5-flash", contents=contents, config=config)
    settings = {"temperature": 0.5, "top_p": 0.9, "logprobs": True} | setting
    reply = ours("gemini", origin(server), model="gemini-2.5-flash", **settings).reply

    # Google's JSON takes a field's name in either spelling, and the SDK mixes them.
    for call in server.calls:
        sent = call.body["generationConfig"]
        sent["thinkingConfig"] = genai.types.ThinkingConfig.model_validate(sent["thinkingConfig"])
    check_same_call(server, "x-goog-api-key")
    usage, result = theirs.usage_metadata, theirs.candidates[0].logprobs_result
    assert (reply.text, reply.served_model) == (theirs.text, theirs.model_version)
    output = usage.total_token_count - usage.prompt_token_count
    assert counts(reply) == (usage.prompt_token_count, output, usage.thoughts_token_count)
    assert [token.logprobs for token in reply.tokens] == [
        tuple((one.token, one.log_probability) for one in top.candidates) for top in result.top_candidates
    ]


def test_ollama(server, ours):
    import ollama

    theirs = ollama.Client(origin(server)).chat(
        "m",
        MESSAGES,
        format=SCHEMA,
        think="low",
        logprobs=True,
        top_logprobs=20,
        options={"num_predict": 4096, "num_ctx": 9000, "temperature": 0.5, "top_p": 0.9},
    )
    settings = {"temperature": 0.5, "top_p": 0.9, "reasoning_effort": "low", "context_window": 9000}
    reply = ours("ollama", origin(server), logprobs=True, **settings).reply

    # The SDK always lists its tools, and has no way to forbid cutting the prompt.
    assert server.calls[0].body.pop("tools") == []
    server.calls[0].body |= {"truncate": False, "shift": False}
    check_same_call(server, "Authorization")
    assert (reply.text, reply.reasoning) == (theirs.message.content, theirs.message.thinking)
    assert counts(reply) == (theirs.prompt_eval_count, theirs.eval_count, None)
    assert reply.tokens == as_tokens(theirs.logprobs)
