"""A run's life, through the API."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.service.conftest import Gate
from tests.support.daemon import eventually
from tests.support.runs import journal, manifest, questions
from tests.support.server import error, verdict


def events(response):
    fields = {}
    for line in response:
        if name := line.partition(b": ")[0].strip():
            fields[name] = line.partition(b": ")[2]
        elif fields:
            yield int(fields[b"id"]), json.loads(fields[b"data"])
            fields = {}


def test_settings_reach_the_model_and_the_manifest(daemon, model, calls):
    name = model()
    template = "{question}\n{options}\n{{ 7*7 }} {0.__class__}"
    run = daemon.submit(
        5, [name], samples=2, shuffle=True, temperature=0.5, limit=3, template=template, name="x"
    )
    status = daemon.settled(run)
    assert (status["name"], status["questions"], status["done"], status["total"]) == ("x", 3, 6, 6)
    assert sorted(call.number for call in calls(name)) == [0, 0, 1, 1, 2, 2]
    assert {call.body["temperature"] for call in calls(name)} == {0.5}
    assert all(call.prompt.endswith("{{ 7*7 }} {0.__class__}") for call in calls(name))
    assert manifest(daemon.run_folder(run))["models"][name]["method"]["shuffle"] is True


def test_a_pause_keeps_what_is_in_flight_and_a_resume_asks_only_the_rest(daemon, model, calls):
    name = model(gate := Gate(allowed=6))
    run = daemon.submit(30, [name])
    gate.wait_for(4)
    eventually(lambda: daemon.status(run)["done"] == 6)
    paused = daemon.act(run, "pause")
    assert (paused["state"], paused["draining"]) == ("paused", True)
    gate.open()
    assert daemon.settled(run, "paused")["done"] == len(calls(name)) == 10
    assert daemon.act(run, "pause")["state"] == "paused"
    daemon.act(run, "resume")
    assert daemon.settled(run)["done"] == 30
    assert sorted(call.number for call in calls(name)) == list(range(30))
    assert "done" in daemon.refusal(409, "POST", f"/v1/runs/{run}/pause")


def test_a_resume_before_the_pause_has_drained_asks_nothing_twice(daemon, model, calls):
    name = model(gate := Gate())
    run = daemon.submit(12, [name])
    gate.wait_for(4)
    for verb in ("pause", "resume") * 2:
        daemon.act(run, verb)
    gate.open()
    daemon.settled(run)
    assert sorted(call.number for call in calls(name)) == list(range(12))


def test_a_cancelled_run_stays_so_and_can_then_be_deleted(daemon, model, calls):
    name = model(gate := Gate())
    run = daemon.submit(30, [name])
    gate.wait_for(4)
    assert "cancel it first" in daemon.refusal(409, "DELETE", f"/v1/runs/{run}")
    assert daemon.act(run, "cancel")["state"] == "cancelled"
    daemon.refusal(409, "POST", f"/v1/runs/{run}/resume")
    gate.open()
    daemon.call("DELETE", f"/v1/runs/{run}", status=204)
    daemon.refusal(404, "GET", f"/v1/runs/{run}")
    assert len(calls(name)) == 4
    assert not daemon.run_folder(run).exists()


def test_a_failed_run_says_why_and_can_be_resumed(daemon, model):
    broken = [True]
    name = model(lambda call: error(401, "Incorrect API key provided") if broken else verdict())
    run = daemon.submit(3, [name])
    assert "Incorrect API key" in daemon.settled(run, "failed")["problems"][0]
    broken.clear()
    daemon.act(run, "resume")
    status = daemon.settled(run)
    assert (status["done"], status["problems"]) == (3, [])


def test_the_spending_cap_stops_a_run_until_it_is_raised(daemon, model, calls):
    name = model(at="paid")  # each reply costs 100 * 0.001 + 20 * 0.002
    run = daemon.submit(40, [name], max_cost=4, max_tokens=300)
    status = daemon.settled(run, "failed")
    assert 0 < status["cost"] == pytest.approx(0.14 * len(calls(name))) and status["cost"] <= 4
    assert "max_cost" in status["problems"][0]
    assert "$500" in daemon.refusal(422, "POST", f"/v1/runs/{run}/resume", {"max_cost": 501})
    daemon.act(run, "resume", {"max_cost": 100})
    status = daemon.settled(run)
    assert (status["cost"], status["max_cost"]) == (pytest.approx(5.6), 100)
    assert daemon.settled(daemon.submit(1, [name]))["max_cost"] == 500


def test_a_small_run_is_served_in_turn_with_a_large_one(daemon, model, models):
    gate = Gate()
    large, small = model(gate), model(gate)
    large_run = daemon.submit(5000, [large])
    gate.wait_for(4)
    before = len(models.calls)
    small_runs = [daemon.submit(20, [small]), daemon.submit(questions(20, start=9000), [large])]
    eventually(lambda: all(daemon.status(run)["state"] == "running" for run in small_runs))
    gate.allowed = 120
    for run in small_runs:
        daemon.settled(run)
    gate.wait_for(4)  # the endpoint's limit, which all three shared
    assert len(models.calls) - before == 120
    daemon.act(large_run, "cancel")
    gate.open()
    daemon.settled(large_run, "cancelled")


def test_concurrent_repeats_under_one_key_make_one_run(daemon, model, calls):
    name = model()
    body, key = {"questions": questions(5), "models": [name]}, {"Idempotency-Key": "../repeats"}
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda _: daemon.call("POST", "/v1/runs", body, key, 201), range(8)))
    [run] = {answer.json()["id"] for answer in answers}
    assert sum("Idempotent-Replayed" in answer.headers for answer in answers) == 7
    daemon.settled(run)
    assert len(calls(name)) == len(journal(daemon.run_folder(run))) == 5
    assert run in daemon.refusal(422, "POST", "/v1/runs", body | {"samples": 2}, key)


def test_a_refused_submission_does_not_use_up_its_key(daemon):
    body, key = {"questions": questions(1), "models": ["nowhere/m"]}, {"Idempotency-Key": "refused"}
    daemon.refusal(422, "POST", "/v1/runs", body, key)
    daemon.call("POST", "/v1/runs", body | {"models": ["gpu/m"]}, key, 201)


def test_pages_list_every_run_once_newest_first(daemon):
    newest = [daemon.submit(1) for _ in range(5)][::-1]
    listed, query = [], ""
    while True:
        page = daemon.get(f"/v1/runs?limit=2{query}")
        listed += [run["id"] for run in page["runs"]]
        if page["next"] is None:
            break
        query = f"&cursor={page['next']}"
    assert listed[:5] == newest
    assert sorted(listed) == sorted(path.name for path in (daemon.data / "runs").iterdir())
    daemon.settled(newest[0])
    done = daemon.get("/v1/runs?state=done")["runs"]
    assert done[0]["id"] == newest[0] and {run["state"] for run in done} == {"done"}
    assert daemon.get("/v1/runs?state=paused")["runs"] == []


def test_events_resume_after_the_last_one_seen_and_end_with_the_run(daemon, model):
    name = model(gate := Gate(allowed=3))
    path = f"/v1/runs/{daemon.submit(10, [name])}/events"
    with daemon.open("GET", path) as stream:
        assert stream.headers["Content-Type"] == "text/event-stream"
        last = next(number for number, status in events(stream) if status["done"] == 3)
    with daemon.open("GET", path, headers={"Last-Event-ID": str(last)}) as stream:
        gate.open()
        numbers, statuses = zip(*events(stream), strict=True)
    assert [last, *numbers] == sorted({last, *numbers})
    assert statuses[0]["done"] > 3
    assert (statuses[-1]["state"], statuses[-1]["done"]) == ("done", 10)
    daemon.call("GET", path, headers={"Last-Event-ID": str(numbers[-1])}, status=204)
    assert b'"state":"done"' in daemon.call("GET", path, headers={"Last-Event-ID": str(last)}).body


def test_a_run_ends_while_its_events_go_unread(daemon, model):
    name = model(gate := Gate())
    run = daemon.submit(200, [name])
    with daemon.open("GET", f"/v1/runs/{run}/events") as unread:
        gate.open()
        daemon.settled(run)
        assert list(events(unread))[-1][1]["done"] == 200
