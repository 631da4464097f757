import asyncio
import threading
from collections import Counter
from contextlib import ExitStack

import pytest

import evald
from tests.support import cli
from tests.support.runs import gold, questions, write_questions
from tests.support.server import FakeServer, error, verdict


def taking(seconds):
    async def respond(call):
        await asyncio.sleep(seconds)
        return verdict(gold(call.number))

    return respond


@pytest.fixture
def fleet():
    with ExitStack() as stack:
        yield [stack.enter_context(FakeServer(taking(0.01))) for _ in range(3)]


def test_the_quicker_replica_gets_more_and_each_row_names_its_own(fleet, tmp_path, out):
    fleet[0].respond = taking(0.3)
    addresses = [part for server in fleet for part in ("--base-url", server.url)]
    bank = write_questions(tmp_path / "bank.jsonl", questions(200))
    cli.evald("batch", bank, "-m", "local/m", *addresses, "--out", out, "--concurrency", 6, "--no-report")
    assert dict(evald.load(out).select("question_id", "host").rows()) == {
        f"c{call.number}": server.url for server in fleet for call in server.calls
    }
    assert 0 < len(fleet[0].calls) < min(len(fleet[1].calls), len(fleet[2].calls))


@pytest.mark.parametrize("status", [500, 503, 404, 401])
def test_a_failing_replica_is_left_out_and_taken_back(fleet, ask, status):
    recovered = threading.Event()

    async def healthy(call):
        await asyncio.sleep(0 if recovered.is_set() else 0.02)
        return verdict(gold(call.number))

    def flaky(call):
        if call.index < 4:
            return error(status)
        recovered.set()
        return verdict(gold(call.number))

    fleet[0].respond, fleet[1].respond = flaky, healthy
    result = ask(600, base_url=[server.url for server in fleet[:2]], concurrency=2)
    assert not result.problems
    assert result.scores()["correct"].to_list() == [True] * 600
    assert Counter(result.scores()["host"])[fleet[0].url] > 5
    assert fleet[0].calls[4].number > 20


def test_a_replica_that_dies_loses_nothing(fleet, out):
    results = []
    with FakeServer(taking(0.05)) as doomed:
        options = {"out": out, "base_url": [doomed.url, fleet[0].url], "concurrency": 8}
        batch = threading.Thread(
            target=lambda: results.append(evald.run(questions(300), "local/m", **options))
        )
        batch.start()
        doomed.wait_for_calls(6)
    batch.join()
    assert results[0].scores()["correct"].to_list() == [True] * 300


def test_a_model_that_no_replica_has_stops_the_run(fleet, ask):
    for server in fleet:
        server.respond = lambda call: error(404, "The model `m` does not exist", code="model_not_found")
    [problem] = ask(100, base_url=[server.url for server in fleet]).problems
    assert "does not exist" in problem
