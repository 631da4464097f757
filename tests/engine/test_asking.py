import asyncio
import json

import pytest
from aiohttp import web

import evald
from tests.support.runs import contents, journal, manifest, questions
from tests.support.server import completion, error, verdict


def test_the_key_and_the_other_fields_never_reach_the_prompt(server, ask, tmp_path):
    [row] = questions(1)
    for index, gold in enumerate("AD"):
        ask([row | {"answer": gold, "explanation": f"It is {gold}.", "id": gold}], out=tmp_path / str(index))
    first, second = (call.body for call in server.calls)
    assert first == second
    assert "Case 0: which finding fits?\n\nA. finding a0\nB. finding b0\n" in server.calls[0].prompt


def test_braces_in_a_question_stay_text(server, ask):
    ask([{"question": "Is {options} {0} a set?", "options": {"A": "{question}", "B": "}{"}, "answer": "A"}])
    assert "Is {options} {0} a set?\n\nA. {question}\nB. }{\n" in server.calls[0].prompt


@pytest.mark.parametrize(
    ("reply", "row"),
    [
        ({"text": verdict("A", 10)}, ("ok", "A", True, 1.0)),
        ({"text": "It fits.\nAnswer: C\nConfidence: 0/10"}, ("ok", "C", False, 0.0)),
        ({"text": "Answer: A"}, ("no_confidence", "A", True, None)),
        ({"text": "Hard to say."}, ("no_answer", None, None, None)),
        ({"text": "<think>Answer: A\nConfidence: 9", "finish": "length"}, ("truncated", None, None, None)),
        ({"text": None, "finish": "length", "reasoning": verdict()}, ("truncated", None, None, None)),
        ({"text": None, "refusal": "I cannot help."}, ("refused", None, None, None)),
        ({"text": "", "finish": "content_filter"}, ("refused", None, None, None)),
    ],
)
def test_each_kind_of_reply_has_its_status(server, ask, reply, row):
    server.respond = lambda call: completion(**reply)
    result = ask(1)
    assert result.complete
    assert result.scores().select("status", "answer", "correct", "confidence").rows() == [row]


def test_a_refused_schema_is_dropped_for_good_and_recorded(server, ask, out):
    def respond(call):
        if "response_format" in call.body:
            return error(400, "'response_format' of type 'json_schema' is not supported")
        return "Answer: B\nConfidence: 7"

    server.respond = respond
    assert ask(3, concurrency=1).complete
    assert ask(4).complete
    assert ["response_format" in call.body for call in server.calls] == [True, False, False, False, False]
    assert "not supported" in manifest(out)["models"]["local/m"]["refused_settings"]["schema"]


def test_replies_with_and_without_a_schema_are_not_mixed(server, ask):
    ask(1)
    server.respond = lambda call: error(400, "response_format is not supported")
    [problem] = ask(2).problems
    assert "earlier replies" in problem
    assert all("response_format" in call.body for call in server.calls)


def test_a_model_whose_served_id_changes_is_stopped(server, ask, out):
    server.respond = lambda call: completion(
        verdict(), model="v2" if call.model == "m" and call.number >= 3 else "v1"
    )
    for paid in (14, 15):
        result = ask(10, ["local/m", "local/steady"], concurrency=1)
        [problem] = result.problems
        assert all(part in problem for part in ("local/m", "'v1'", "'v2'"))
        assert result.scores()["status"].to_list() == ["ok"] * 3 + ["error"] * 7 + ["ok"] * 10
        assert result.scores()["answer"].null_count() == 7
        assert len(journal(out, "reply")) == len(server.calls) == paid


def test_the_api_key_goes_to_its_endpoint_and_into_no_file(server, ask, out, monkeypatch):
    monkeypatch.setenv("EVALD_LOCAL_API_KEY", "secret-for-local")
    monkeypatch.setenv("OPENAI_API_KEY", "secret-for-openai")
    server.respond = lambda call: (
        error(401, f"bad key {call.headers['Authorization']}")
        if call.index
        else call.headers["Authorization"]
    )
    result = ask(2, concurrency=1)
    assert server.calls[0].headers["Authorization"] == "Bearer secret-for-local"
    assert result.problems
    assert "secret" not in repr((contents(out), result.problems))


def test_concurrency_is_reached_and_not_passed(server, ask):
    async def respond(call):
        while server.peak_in_flight < 5:  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        await asyncio.sleep(0.02)
        return verdict()

    server.respond = respond
    assert ask(20, ["local/m", "local/n"], concurrency=5).complete
    assert server.peak_in_flight == 5


def test_run_works_inside_a_running_loop_as_arun_does(server, ask, tmp_path):
    async def notebook():
        awaited = await evald.arun(questions(2), ["local/m"], out=tmp_path / "other", base_url=server.url)
        return ask(2), awaited

    for result in asyncio.run(notebook()):
        assert evald.load(result)["answer"].to_list() == ["B", "B"]


def test_a_resumed_run_keeps_to_the_host_that_a_router_first_chose(server, ask):
    def respond(call):
        return web.json_response(json.loads(completion(verdict()).body) | {"provider": "First"})

    server.respond = respond
    for count in (1, 2):
        assert ask(count, "x/m", endpoints={"x": {"provider": "openrouter", "base_url": server.url}}).complete
    assert "first" in json.dumps(server.calls[1].body["provider"]).lower()
