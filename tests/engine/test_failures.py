import asyncio
import random
import threading

import pytest
from aiohttp import web

import evald
from tests.support.runs import gold, journal, questions
from tests.support.server import FakeServer, error, verdict


def reset(call):
    call.transport.abort()
    return web.Response()


def half_a_body(call):
    call.transport.write(b'HTTP/1.1 200 OK\r\nContent-Length: 500\r\n\r\n{"choices": [{"mess')
    call.transport.close()
    return web.Response()


FAULTS = [
    reset,
    half_a_body,
    lambda call: error(500),
    lambda call: error(503, "overloaded"),
    lambda call: web.Response(status=502, text="<html>Bad gateway</html>", content_type="text/html"),
    lambda call: web.Response(text="<html>Please sign in</html>", content_type="text/html"),
    lambda call: error(200, "upstream fell over"),
    lambda call: asyncio.sleep(600),
]


def test_with_one_request_in_five_failing_every_question_ends_right(server, ask, out):
    draws = random.Random(5)
    server.respond = lambda call: (
        draws.choice(FAULTS)(call) if draws.random() < 0.2 else verdict(gold(call.number))
    )
    result = ask(300, timeout=1.5)
    assert not result.problems
    assert result.scores()["correct"].to_list() == [True] * 300
    assert len(journal(out, "failure")) == len(server.calls) - 300 > 40


@pytest.mark.parametrize(
    ("refusal", "advice"),
    [
        (lambda: error(401, "Incorrect API key"), "EVALD_LOCAL_API_KEY"),
        (lambda: error(404, "The model `m` does not exist", code="model_not_found"), "model"),
        (lambda: error(429, "You exceeded your quota", type="insufficient_quota"), "credit"),
    ],
)
def test_a_hopeless_endpoint_stops_with_one_message_while_others_go_on(server, ask, refusal, advice):
    server.respond = lambda call: refusal()
    with FakeServer() as healthy:
        options = {"endpoints": {"other": {"provider": "vllm", "base_url": healthy.url}}}
        result = ask(200, ["local/m", "other/m"], **options)
        [problem] = result.problems
        assert advice in problem
        assert (result.remaining, len(healthy.calls)) == (200, 200)
        assert len(server.calls) <= 16
        server.respond = lambda call: verdict()
        assert ask(200, ["local/m", "other/m"], **options).complete
        assert len(healthy.calls) == 200


def test_a_server_that_restarts_is_waited_for(out):
    results = []

    async def slowly(call):
        await asyncio.sleep(0.02)
        return verdict()

    with FakeServer(slowly) as first:
        options = {"out": out, "base_url": first.url, "concurrency": 2}
        batch = threading.Thread(
            target=lambda: results.append(evald.run(questions(60), "local/m", **options))
        )
        batch.start()
        first.wait_for_calls(6)
    batch.join(2)
    with FakeServer(port=first.port) as second:
        batch.join()
    assert results[0].complete
    assert second.calls
