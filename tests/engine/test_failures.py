import asyncio
import random
import threading
from functools import partial
from itertools import islice

import pytest
from aiohttp import web

import evald
from evald.engine import retry
from evald.engine.health import Health
from evald.wire.messages import Cause, Failure, Reply
from tests.support.cli import start_evald
from tests.support.runs import gold, journal, questions, write_questions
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


def test_replies_that_arrive_as_an_outage_begins_do_not_use_up_the_attempts(monkeypatch):
    monkeypatch.setattr(retry, "_backoff", lambda state: 0)
    health, left = Health(None), iter(range(3 * retry.MAX_ATTEMPTS))
    down = Failure(Cause.UNREACHABLE, "cannot connect")

    async def attempt():
        health.replies = 1
        if next(left, None) is None:
            return "back"
        raise down

    assert asyncio.run(retry.retry_after(down, attempt, health)) == "back"


def test_one_slow_reply_does_not_put_off_the_end_of_a_stall():
    health = Health(None)
    for seconds in (0.02, 0.02, 0.02, 2):
        health.replied(Reply("B", "end", output_tokens=20), seconds)
    assert health.stall_seconds(32_768, stalled_before=False) == 20
    for _ in range(10):
        health.replied(Reply("B", "end", output_tokens=5000), 50)
    assert health.stall_seconds(32_768, stalled_before=False) > 2 * 32_768 / 100


def test_a_model_of_short_replies_ends_a_stall_soon_and_gives_the_second_try_its_full_time():
    health = Health(None)
    for _ in range(20):
        health.replied(Reply("B", "end", output_tokens=100), 1)
    assert health.stall_seconds(32_768, stalled_before=False) < 60
    assert health.stall_seconds(32_768, stalled_before=True) > 32_768 / 100


def test_questions_that_failed_go_last_so_that_a_resume_reaches_the_rest(server, ask):
    server.respond = lambda call: error(400, "bad input") if call.number < 3 else verdict()
    ask(4, structured=False)
    server.calls.clear()
    assert ask(6, structured=False, concurrency=1).remaining == 3
    assert [call.number for call in server.calls][:2] == [4, 5]


def test_the_failure_that_is_reported_is_one_that_was_not_overcome(server, ask):
    faults = iter([error(400, "bad input"), error(500, "a hiccup")])
    server.respond = lambda call: next(faults) if call.index < 2 else verdict()
    [problem] = ask(2, structured=False, concurrency=1).problems
    assert "bad input" in problem


def test_a_long_wait_that_the_server_asks_for_is_told(server, tmp_path, out):
    server.respond = lambda call: error(429, "slow down", headers={"retry-after": "300"})
    bank = write_questions(tmp_path / "bank.jsonl", questions(1))
    with start_evald("batch", bank, "-m", "local/m", "--base-url", server.url, "--out", out) as process:
        told = "".join(islice(process.stderr, 1))
        process.kill()
    assert "waits 300 s" in told


def test_closed_pipes_neither_end_a_run_nor_hide_that_work_remains(server, tmp_path, out):
    server.respond = lambda call: verdict() if call.number else error(400, "bad input")
    bank = write_questions(tmp_path / "bank.jsonl", questions(5))
    arguments = ["batch", bank, "-m", "local/m", "--base-url", server.url, "--out", out, "--no-report"]
    with start_evald(*arguments, "--no-schema") as process:
        process.stdout.close()
        process.stderr.close()
    assert (process.returncode, len(journal(out, "reply"))) == (1, 4)


@pytest.mark.parametrize("message", ["Rate limit reached for tokens", "Too many requests"])
def test_a_hidden_token_limit_below_the_ceiling_is_got_under(server, ask, message):
    refusal = partial(error, 429, message, headers={"retry-after-ms": "1"})
    server.respond = lambda call: refusal() if call.cap > 3000 else verdict()
    assert ask(1).complete
