"""Errors as servers word them, and what each means for the next attempt."""

from datetime import UTC, datetime
from email.utils import formatdate

import pytest

from evald.wire.messages import Cause, Limits, Quota
from tests.support.server import error
from tests.wire.calls import SCHEMA, request, send, send_all
from tests.wire.vendors import REPLIES, answering, chat


def said(message, **fields):
    return {"error": {"message": message, **fields}}


def google_quota(quota_id, message="You exceeded your current quota, check your plan and billing details."):
    details = [{"violations": [{"quotaId": quota_id}]}, {"retryDelay": "34s"}]
    return said(message, code=429, status="RESOURCE_EXHAUSTED", details=details)


ENDPOINT, MODEL = Cause.ENDPOINT_UNUSABLE, Cause.MODEL_UNUSABLE


@pytest.mark.parametrize(
    ("provider", "status", "body", "cause", "advice"),
    [
        ("openai", 401, said("Incorrect API key"), ENDPOINT, "OPENAI_API_KEY"),
        (
            "gemini",
            400,
            said("Not valid", details=[{"reason": "API_KEY_INVALID"}]),
            ENDPOINT,
            "GEMINI_API_KEY",
        ),
        ("openai", 429, said("Quota", type="insufficient_quota"), ENDPOINT, "credit"),
        ("openai", 429, said("No", code="project_spend_limit_exceeded"), ENDPOINT, "credit"),
        ("anthropic", 429, said("No", details={"error_code": "org_spend_limit_reached"}), ENDPOINT, "credit"),
        ("anthropic", 400, said("Your credit balance is too low"), ENDPOINT, "credit"),
        ("fireworks", 412, said("Suspended"), ENDPOINT, "credit"),
        ("openrouter", 200, said("Add more", code=402), ENDPOINT, "credit"),
        ("openai", 404, said("No", code="model_not_found"), MODEL, "no model 'm'"),
        ("ollama", 404, {"error": "model 'm' not found"}, MODEL, "no model 'm'"),
        ("openrouter", 400, said("m is not a valid model ID"), MODEL, "no model 'm'"),
        ("local", 404, "<h1>Not Found</h1>", MODEL, "/v1/chat/completions"),
        ("gemini", 429, google_quota("GenerateRequestsPerDayPerProjectPerModel"), MODEL, "daily quota"),
        ("gemini", 429, [google_quota("GenerateRequestsPerDayPerProject")], ENDPOINT, "daily quota"),
        ("gemini", 429, google_quota("PerMinute", "Quota exceeded, limit: 0, model: m"), MODEL, "no quota"),
        ("groq", 429, said("Limit on tokens per day (TPD). Try again in 2h3m"), MODEL, "daily quota"),
        ("groq", 429, said("Limit on tokens per day (TPD). Try again in 9s"), Cause.RATE_LIMIT, "429"),
        (
            "anthropic",
            429,
            said("No", details={"error_code": "ramp_limit_exceeded"}),
            Cause.RATE_LIMIT,
            "429",
        ),
        ("openai", 429, said("Request too large: Limit 30000, Requested 9000."), Cause.RATE_LIMIT, "429"),
        ("openai", 429, said("Request too large: Limit 30000, Requested 90000."), Cause.BAD_REQUEST, "limit"),
        ("openrouter", 200, said("Upstream is busy", code=429), Cause.RATE_LIMIT, "busy"),
        ("llamacpp", 500, said("Context size has been exceeded."), Cause.RATE_LIMIT, "--concurrency"),
        ("ollama", 500, {"error": "runner: context deadline exceeded"}, Cause.TRANSIENT, "deadline"),
        ("ollama", 500, {"error": "model requires more system memory (9 GiB)"}, MODEL, "context_window"),
        ("openai", 403, said("Your account has been flagged"), MODEL, "denied"),
        ("llamacpp", 503, said("Loading model"), Cause.UNREACHABLE, "Loading"),
        ("anthropic", 529, said("Overloaded"), Cause.UNREACHABLE, "529"),
        ("local", 500, "<html itemtype='schema.org'>Oops</html>", Cause.TRANSIENT, "500"),
        ("local", 500, said("\x1b[2J"), Cause.TRANSIENT, "\\x1b[2J"),
        ("local", 400, said("Malformed"), Cause.BAD_REQUEST, "Malformed"),
    ],
)
def test_an_error_has_its_cause_and_says_what_to_do(server, provider, status, body, cause, advice):
    server.respond = answering(body, status)
    failure = send(server, provider, schema=SCHEMA)
    assert failure.cause is cause
    assert advice in str(failure)
    assert failure.maybe_billed == (status == 200 or (provider, status) == ("llamacpp", 500))


def test_a_minute_quota_that_sounds_like_billing_is_waited_for(server):
    server.respond = answering(google_quota("GenerateRequestsPerMinutePerProjectPerModel"), 429)
    failure = send(server, "gemini")
    assert (failure.cause, failure.retry_after) == (Cause.RATE_LIMIT, 34)


@pytest.mark.parametrize(
    ("status", "headers", "cause"),
    [
        (402, {"Retry-After": "2"}, Cause.RATE_LIMIT),
        (400, {"x-should-retry": "true"}, Cause.TRANSIENT),
        (500, {"x-should-retry": "false"}, Cause.BAD_REQUEST),
    ],
)
def test_a_header_overrides_the_status(server, status, headers, cause):
    server.respond = answering(said("No"), status, headers)
    assert send(server, "openrouter").cause is cause


WINDOW = "This model's maximum context length is 8192 tokens."


@pytest.mark.parametrize(
    ("status", "body", "stop"),
    [
        (400, said("Blocked", code="content_filter"), "refusal"),
        (400, said("Blocked", code="bio_policy"), "refusal"),
        (400, said("Output blocked by content filtering policy"), "refusal"),
        (403, said("m requires moderation. Your input was flagged for violence"), "refusal"),
        (400, said("Your input exceeds the context window.", code="context_length_exceeded"), "overflow"),
        (400, said(f"{WINDOW} However, your messages resulted in 9000 tokens."), "overflow"),
        (400, said(f"{WINDOW} You requested 25384 tokens (9000 in the messages, 16384 in the"), "overflow"),
        (400, said("prompt is too long: 250000 tokens > 200000 maximum"), "overflow"),
        (
            400,
            said("The input token count (9) exceeds the maximum number of tokens allowed (8)."),
            "overflow",
        ),
        (
            500,
            said("request exceeds the available context size", type="exceed_context_size_error"),
            "overflow",
        ),
        (400, {"error": "the input length exceeds the context length"}, "overflow"),
        (200, {"error": "Trying to keep the first 9000 tokens when context the overflows."}, "overflow"),
        (
            400,
            {
                "object": "error",
                "message": "The input (9000 tokens) is longer than the model's context length",
            },
            "overflow",
        ),
    ],
)
def test_a_filtered_or_overlong_prompt_is_an_outcome(server, status, body, stop):
    server.respond = answering(body, status)
    reply = send(server, cap=16_384, schema=SCHEMA).reply
    assert (reply.text, reply.stop) == ("", stop)


@pytest.mark.parametrize(
    ("status", "message", "largest"),
    [
        (400, f"{WINDOW} You requested 16576 tokens (192 in the messages, 16384 in the completion).", 8000),
        (400, f"'max_tokens' is too large: 16384. {WINDOW[:-1]} and your request has 192 input tokens", 8000),
        (400, f"{WINDOW} However, you requested about 16,576 tokens.", 8000),
        (400, f"{WINDOW} You requested 16384 output tokens and have at least 1 input tokens", 8192 - 35),
        (400, "max_tokens=16384 cannot be greater than max_model_len=8192.", 8192 - 35),
        (
            400,
            "Exceeds the model's maximum context length of 8192 tokens: 192 tokens from the input messages",
            8000,
        ),
        (400, "input length and `max_tokens` exceed context limit: 190000 + 16384 > 200000", 10_000),
        (
            422,
            "`inputs` tokens + `max_new_tokens` must be <= 8192. Given: 192 `inputs` tokens and 16384",
            8000,
        ),
        (400, "Please reduce the length of the messages or completion.", 8192),
        (400, "max_tokens is too large: 16384. This model supports at most 4096 completion tokens", 4096),
        (400, "max_tokens: 16384 > 8192, which is the maximum for claude-3-5-haiku-20241022", 8192),
        (400, "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]", 8192),
        (
            400,
            "maxOutputTokens of 16384 but the supported range is from 1 (inclusive) to 8193 (exclusive)",
            8192,
        ),
        (400, "`max_tokens` must be less than or equal to `8192`, which is below the `context_window`", 8192),
        (400, "max_tokens is too large", None),
        (429, "Request too large on tokens per min: Limit 10000, Requested 16484.", 9900),
    ],
)
def test_a_refused_cap_names_one_that_fits(server, status, message, largest):
    server.respond = answering(said(message), status)
    failure = send(server, cap=16_384, schema=SCHEMA)
    assert (failure.cause, failure.largest_cap) == (Cause.CAP_REFUSED, largest)


def test_an_overflow_without_numbers_ends_as_an_outcome_at_the_small_cap(server):
    server.respond = answering(said("Too long", code="context_length_exceeded"), 400)
    assert send(server, cap=1025).largest_cap == 1024
    assert send(server, cap=1024).reply.stop == "overflow"


ECHO = {"max_tokens": 1, "response_format": {}}


@pytest.mark.parametrize(
    ("status", "body", "setting"),
    [
        (400, said("Unsupported value: only the default is supported.", param="temperature"), "temperature"),
        (400, said("`temperature` may only be set to 1 when thinking is enabled"), "temperature"),
        (400, said("top_p is deprecated for this model"), "top_p"),
        (400, said("Not with this model.", param="reasoning.effort"), "reasoning_effort"),
        (400, {"error": '"m" does not support thinking'}, "reasoning_effort"),
        (403, said("You are not allowed to request logprobs from this model"), "logprobs"),
        (400, said("This response_format type is unavailable now"), "schema"),
        (400, said("Structured outputs are off"), "schema"),
        (400, said("JSON mode is not enabled for this model"), "schema"),
        (400, said("output_config.format: Extra inputs are not permitted"), "schema"),
        (500, said("Failed to parse grammar"), "schema"),
        (400, "unknown field `response_format`, expected `model`, `max_tokens` or `temperature`", "schema"),
        (422, {"detail": [{"loc": ["body", "top_p"], "msg": "Not permitted", "input": ECHO}]}, "top_p"),
        (404, said("No endpoints found that can handle the requested parameters."), "logprobs"),
    ],
)
def test_a_refused_setting_is_named(server, status, body, setting):
    server.respond = answering(body, status)
    failure = send(server, schema=SCHEMA, logprobs=True, temperature=0, top_p=0.5, reasoning_effort="low")
    assert (failure.cause, failure.setting, len(server.calls)) == (Cause.SETTING_REFUSED, setting, 1)


def test_a_word_in_the_name_of_a_model_blames_no_setting(server):
    server.respond = answering({"error": "model 'k2-thinking' not found"}, 404)
    assert send(server, "ollama", "k2-thinking", reasoning_effort="low").cause is MODEL


def test_a_refused_extra_stops_the_model(server):
    server.respond = answering(said("Unrecognized request argument supplied: sede"), 400)
    failure = send(server, extra={"sede": 1})
    assert failure.cause is MODEL and "sede in `extra`" in str(failure)


def test_a_schema_refused_without_a_word_is_found_by_one_tiny_request(server):
    server.respond = lambda call: error(400, "Bad Request") if "response_format" in call.body else "B"
    failures = send_all("local", server.url, [request(schema=SCHEMA)] * 3, together=True)
    assert {(failure.cause, failure.setting) for failure in failures} == {(Cause.SETTING_REFUSED, "schema")}
    assert [call.body["max_tokens"] for call in server.calls if "response_format" not in call.body] == [16]


@pytest.mark.parametrize("prompts", [("bad", "bad", "good"), ("good", "bad", "bad")])
def test_one_bad_question_does_not_cost_the_others_their_schema(server, prompts):
    server.respond = lambda call: error(400, "Bad Request") if call.prompt == "bad" else "B"
    outcomes = send_all("local", server.url, [request(turns=[prompt], schema=SCHEMA) for prompt in prompts])
    assert [getattr(outcome, "cause", None) for outcome in outcomes] == [
        Cause.BAD_REQUEST if prompt == "bad" else None for prompt in prompts
    ]
    assert len(server.calls) == 3 + (prompts[0] == "bad")


@pytest.mark.parametrize(
    ("provider", "refused", "body"),
    [
        (
            "local",
            "max_tokens",
            said("Use 'max_completion_tokens'.", param="max_tokens", code="unsupported_parameter"),
        ),
        ("local", "max_tokens", said("'max_tokens' is not supported with reasoning effort set")),
        ("azure", "max_completion_tokens", said("Unrecognized request argument: max_completion_tokens")),
        (
            "openai",
            "max_completion_tokens",
            {"detail": [{"loc": ["body", "max_completion_tokens"], "msg": "Extra inputs are not permitted"}]},
        ),
    ],
)
def test_the_cap_takes_its_other_name_for_good(server, provider, refused, body):
    server.respond = lambda call: answering(body, 400)(call) if refused in call.body else "B"
    deliveries = send_all(provider, server.url, [request(reasoning_effort="low")] * 2)
    assert [delivery.reply.text for delivery in deliveries] == ["B", "B"]
    assert [refused in call.body for call in server.calls] == [True, False, False]


def test_a_server_that_takes_neither_name_is_not_asked_without_a_cap(server):
    server.respond = answering(said("max_tokens is not supported"), 400)
    assert (send(server).cause, len(server.calls)) == (MODEL, 2)


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after-ms": "250", "Retry-After": "1"}, 0.25),
        ({"Retry-After": "1.5"}, 1.5),
        ({"Retry-After": formatdate(1030, usegmt=True), "Date": formatdate(1000, usegmt=True)}, 30),
        *(({"Retry-After": text}, None) for text in ("-1", "nan", "inf", "soon")),
    ],
)
def test_the_wait_is_read_in_each_form(server, headers, seconds):
    server.respond = answering(said("Slow down"), 429, headers)
    assert send(server).retry_after == seconds


def openai_headers(kind, limit, remaining, reset):
    parts = {"limit": limit, "remaining": remaining, "reset": reset}
    return {f"x-ratelimit-{part}-{kind}": str(value) for part, value in parts.items()}


@pytest.mark.parametrize(
    ("provider", "headers", "limits"),
    [
        ("local", {}, None),
        ("local", openai_headers("requests", 600, 9, "6m0.5s"), Limits(Quota(10, 9, 360.5))),
        (
            "openai",
            openai_headers("tokens", 6000, 9, "1s") | openai_headers("project-tokens", 600, 5, "20ms"),
            Limits(tokens=Quota(10, 5, 0.02)),
        ),
        ("azure", openai_headers("tokens", -1, -1, 0), None),
        ("azure", openai_headers("requests", -1, 3, 10), Limits(Quota(None, 3, 10))),
        (
            "groq",
            openai_headers("requests", 14_400, 9, "2m") | openai_headers("tokens", 6000, 9, "7s"),
            Limits(tokens=Quota(100, 9, 7)),
        ),
    ],
)
def test_limits_are_read_from_replies_and_from_failures(server, provider, headers, limits):
    for body, status in ((chat(), 200), (said("Slow down"), 429)):
        server.respond = answering(body, status, headers)
        assert send(server, provider).limits == limits


def test_anthropic_gives_its_reset_as_a_time(server):
    headers = {
        "anthropic-ratelimit-output-tokens-limit": "6000",
        "anthropic-ratelimit-output-tokens-remaining": "5000",
        "anthropic-ratelimit-output-tokens-reset": datetime.fromtimestamp(1020, UTC).isoformat()[:-6] + "Z",
        "Date": formatdate(1000, usegmt=True),
    }
    server.respond = answering(REPLIES["anthropic"](), 200, headers)
    assert send(server, "anthropic").limits == Limits(output_tokens=Quota(100, 5000, 20))
