import asyncio

from tests.support.server import completion, error, verdict


def test_every_question_is_answered_under_a_limit_that_refuses_some(server, ask):
    def respond(call):
        return error(429, "slow down") if 10 <= call.index < 13 else verdict()

    server.respond = respond
    ask(20)
    answered = [call.number for call in server.calls if not 10 <= call.index < 13]
    assert len(server.calls) == 23
    assert len(set(answered)) == 20


def test_concurrency_is_a_ceiling_for_all_the_models_of_an_endpoint(server, ask):
    full = asyncio.Event()

    async def respond(call):
        if server.in_flight == 5:
            full.set()
        await asyncio.wait_for(full.wait(), 60)
        await asyncio.sleep(0.01)
        return completion(verdict(), headers={"x-ratelimit-limit-requests": "600000"})

    server.respond = respond
    ask(30, ["local/a", "local/b"], concurrency=5)
    assert len(server.calls) == 60
    assert server.peak_in_flight == 5
