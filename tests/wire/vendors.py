"""Replies as each vendor shapes them. `test_sdks` has the vendors' own SDKs vouch for them."""

import json

from aiohttp import web

TEXT = '{"answer": "B"}'
THOUGHT = "B fits \u2028 best."
PIECES = ['{"answer": "', "B", '"}']


def _places(**more):
    return [
        {
            "token": piece,
            "logprob": -0.25,
            "top_logprobs": [
                {"token": piece, "logprob": -0.25, **more},
                {"token": "A", "logprob": -2.0, **more},
            ],
            **more,
        }
        for piece in PIECES
    ]


def chat(finish="stop", **changes):
    message = {"role": "assistant", "content": TEXT, "reasoning_content": THOUGHT}
    logprobs = {"content": _places(bytes=None), "refusal": None}
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 1,
        "model": "served",
        "choices": [{"index": 0, "finish_reason": finish, "message": message, "logprobs": logprobs}],
        "usage": {
            "prompt_tokens": 100,
            "completion_tokens": 50,
            "total_tokens": 150,
            "completion_tokens_details": {"reasoning_tokens": 30},
        },
    } | changes


def chat_events(text=TEXT):
    def chunk(delta, finish=None):
        choices = [{"index": 0, "delta": delta, "finish_reason": finish}]
        return chat(object="chat.completion.chunk", choices=choices, usage=None)

    return [
        chunk({"role": "assistant", "reasoning_content": THOUGHT}),
        chunk({"content": text[:5]}),
        chunk({"content": text[5:]}),
        chunk({}, "stop"),
        chat(object="chat.completion.chunk", choices=[]),
        "[DONE]",
    ]


def responses(**changes):
    part = {"type": "output_text", "text": TEXT, "annotations": [], "logprobs": _places(bytes=[])}
    return {
        "id": "resp_1",
        "object": "response",
        "created_at": 1,
        "model": "served",
        "status": "completed",
        "error": None,
        "parallel_tool_calls": False,
        "tool_choice": "auto",
        "tools": [],
        "output": [
            {"id": "rs_1", "type": "reasoning", "summary": [{"type": "summary_text", "text": THOUGHT}]},
            {"id": "msg_1", "type": "message", "role": "assistant", "status": "completed", "content": [part]},
        ],
        "usage": {
            "input_tokens": 100,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens": 50,
            "output_tokens_details": {"reasoning_tokens": 30},
            "total_tokens": 150,
        },
    } | changes


def anthropic(**changes):
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": "served",
        "content": [
            {"type": "thinking", "thinking": THOUGHT, "signature": "s"},
            {"type": "text", "text": TEXT},
        ],
        "stop_reason": "end_turn",
        "stop_sequence": None,
        "usage": {
            "input_tokens": 90,
            "cache_read_input_tokens": 10,
            "output_tokens": 50,
            "output_tokens_details": {"thinking_tokens": 30},
        },
    } | changes


def anthropic_events(text=TEXT):
    def delta(index, kind, piece):
        return {
            "type": "content_block_delta",
            "index": index,
            "delta": {"type": f"{kind}_delta", kind: piece},
        }

    usage = {"input_tokens": 90, "cache_read_input_tokens": 10, "output_tokens": 1}
    thinking = {"type": "thinking", "thinking": "", "signature": ""}
    return [
        {"type": "message_start", "message": anthropic(content=[], stop_reason=None, usage=usage)},
        {"type": "content_block_start", "index": 0, "content_block": thinking},
        {"type": "ping"},
        delta(0, "thinking", THOUGHT),
        delta(0, "signature", "s"),
        {"type": "content_block_stop", "index": 0},
        {"type": "content_block_start", "index": 1, "content_block": {"type": "text", "text": ""}},
        delta(1, "text", text[:5]),
        delta(1, "text", text[5:]),
        {"type": "content_block_stop", "index": 1},
        {
            "type": "message_delta",
            "delta": {"stop_reason": "end_turn", "stop_sequence": None},
            "usage": {
                "input_tokens": None,
                "output_tokens": 50,
                "output_tokens_details": {"thinking_tokens": 30},
            },
        },
        {"type": "message_stop"},
    ]


def gemini(**changes):
    chosen = [{"token": piece, "logProbability": -0.25} for piece in PIECES]
    tops = [{"candidates": [token, {"token": "A", "logProbability": -2.0}]} for token in chosen]
    candidate = {
        "content": {"role": "model", "parts": [{"text": THOUGHT, "thought": True}, {"text": TEXT}]},
        "finishReason": "STOP",
        "logprobsResult": {"chosenCandidates": chosen, "topCandidates": tops},
    }
    return {
        "candidates": [candidate],
        "modelVersion": "served",
        "usageMetadata": {
            "promptTokenCount": 100,
            "candidatesTokenCount": 20,
            "thoughtsTokenCount": 30,
            "totalTokenCount": 150,
        },
    } | changes


def ollama(**changes):
    return {
        "model": "served",
        "created_at": "2026-01-01T00:00:00Z",
        "message": {"role": "assistant", "content": TEXT, "thinking": THOUGHT},
        "done": True,
        "done_reason": "stop",
        "prompt_eval_count": 100,
        "eval_count": 50,
        "logprobs": _places(),
    } | changes


REPLIES = {
    "local": chat,
    "openai-responses": responses,
    "anthropic": anthropic,
    "gemini": gemini,
    "ollama": ollama,
}


def stream(events, newline="\n"):
    def lines(event):
        if isinstance(event, str):
            return f"data: {event}\n\n"
        name = f"event: {event['type']}\n" if "type" in event else ""
        return f"{name}data: {json.dumps(event, ensure_ascii=False)}\n\n"

    body = ": waiting\n\n" + "".join(map(lines, events))
    return web.Response(text=body.replace("\n", newline), content_type="text/event-stream")


def any_vendor(call):
    """Answers in the dialect that the path belongs to."""
    path, streamed = call.path.partition("?")[0], call.body.get("stream")
    if path.endswith("/messages"):
        return stream(anthropic_events()) if streamed else web.json_response(anthropic())
    if path.endswith("/chat/completions"):
        return stream(chat_events()) if streamed else web.json_response(chat())
    endings = {"/responses": responses, ":generateContent": gemini, "/api/chat": ollama}
    return web.json_response(next(reply() for ending, reply in endings.items() if path.endswith(ending)))


def answering(body, status=200, headers=None):
    """A `respond` that gives this body, as JSON unless it is text or bytes."""
    data = body if isinstance(body, bytes) else (body if isinstance(body, str) else json.dumps(body)).encode()
    return lambda call: web.Response(
        body=data, status=status, headers=headers, content_type="application/json"
    )
