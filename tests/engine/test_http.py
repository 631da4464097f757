"""Keys, sizes and broken connections."""

import asyncio
import gzip
import json
import socket
import tracemalloc

import pytest
from aiohttp import web

from evald.engine.http import LARGEST_REPLY, HttpBackend
from evald.errors import InputError
from evald.wire.messages import Cause
from tests.support.server import FakeServer, error
from tests.wire.calls import endpoint, request, send, send_all
from tests.wire.vendors import answering, chat, chat_events, stream

KEY = "sk-test/0123456789+abcdef"


def test_a_paid_provider_needs_its_key_before_anything_is_sent():
    with pytest.raises(InputError, match="GOOGLE_API_KEY or GEMINI_API_KEY"):
        HttpBackend(endpoint("gemini", "https://gemini.invalid"))


@pytest.mark.parametrize("key", ["sk-one\ntwo", "sk-“quoted”", "sk-\u200bhidden"])
def test_a_key_that_cannot_be_a_header_is_refused_unseen(server, monkeypatch, key):
    monkeypatch.setenv("OPENAI_API_KEY", key)
    with pytest.raises(InputError, match="OPENAI_API_KEY") as refusal:
        HttpBackend(endpoint("openai", server.url))
    assert "sk-" not in str(refusal.value)


@pytest.mark.parametrize(
    "url", [None, "lab.invalid", "ftp://lab.invalid", "http://a:b@lab.invalid", "http://[", "http://a..b"]
)
def test_a_bad_address_names_its_variable(url):
    with pytest.raises(InputError, match="AZURE_OPENAI_ENDPOINT"):
        HttpBackend(endpoint("azure", url))


@pytest.mark.parametrize(
    "respond",
    [
        lambda call: KEY,
        lambda call: error(401, f"bad key {KEY}"),
        lambda call: error(500, call.path),
        lambda call: stream(chat_events(KEY)),
        answering(json.dumps(chat(model=KEY, **{KEY: 1})).replace("/", "\\/").replace("+", "\\u002b")),
        answering("<p>" + "x" * 385 + KEY, 502),
        answering("x" * 385 + KEY),
    ],
)
def test_a_key_that_a_server_echoes_is_hidden(server, monkeypatch, respond):
    monkeypatch.setenv("EVALD_LOCAL_API_KEY", f" {KEY}\n")
    server.respond = respond
    [outcome] = send_all("local", server.url + "?token=sk-test-in-the-query", [request()])
    assert server.calls[0].headers["Authorization"] == f"Bearer {KEY}"
    assert "[key]" in str(outcome) and "sk-test" not in str(outcome)


def test_a_redirect_is_not_followed(server):
    with FakeServer() as elsewhere:
        server.respond = answering("", 307, {"Location": f"{elsewhere.url}/chat/completions"})
        assert send(server).cause is Cause.ENDPOINT_UNUSABLE
    assert not elsewhere.calls


def test_a_refused_connection_is_not_billed():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        [failure] = send_all("local", f"http://127.0.0.1:{unused.getsockname()[1]}/v1", [request()])
    assert (failure.cause, failure.maybe_billed) == (Cause.UNREACHABLE, False)


@pytest.mark.parametrize(
    "sent",
    [
        b"",
        b"not http\r\n\r\n",
        b'HTTP/1.1 200 OK\r\nContent-Length: 900\r\n\r\n{"choi',
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\n{}\r\nzz\r\n",
        b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nContent-Length: 4\r\n\r\nnope",
    ],
)
def test_a_connection_that_breaks_after_sending_may_be_billed(server, sent):
    async def respond(call):
        if call.index:
            return "B"
        call.transport.write(sent)
        call.transport.close()
        return await asyncio.Event().wait()

    server.respond = respond
    failure, delivery = send_all("local", server.url, [request()] * 2)
    assert (failure.cause, failure.maybe_billed, delivery.reply.text) == (Cause.TRANSIENT, True, "B")


def test_a_404_from_an_address_that_has_answered_is_an_outage(server):
    server.respond = lambda call: web.Response(status=404, text="no route") if call.index else "B"
    assert send_all("local", server.url, [request()] * 2)[1].cause is Cause.UNREACHABLE


def test_a_reply_is_refused_only_past_the_limit(server):
    body = json.dumps(chat()).encode()
    server.respond = lambda call: answering(body.ljust(LARGEST_REPLY + call.index))(call)
    delivery, failure = send_all("local", server.url, [request()] * 2)
    assert delivery.reply.stop == "end"
    assert (failure.cause, failure.maybe_billed) == (Cause.BAD_REQUEST, True)
    assert "16 MiB" in str(failure)


def test_a_compressed_reply_is_not_unpacked_past_the_limit(server):
    server.respond = answering(gzip.compress(bytes(8 * LARGEST_REPLY)), 200, {"Content-Encoding": "gzip"})
    tracemalloc.start()
    try:
        failure = send(server)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert "16 MiB" in str(failure)
    assert peak < 4 * LARGEST_REPLY


def test_a_prompt_that_is_not_text_fails_alone(server):
    assert send(server, turns=["\ud800"]).cause is Cause.BAD_REQUEST
