"""What outlasts the daemon's process."""

import signal
from collections import Counter

from tests.service.conftest import Gate
from tests.support.daemon import Daemon, endpoint, eventually
from tests.support.runs import journal, questions


def asked(server, model):
    return Counter(call.number for call in server.calls if call.model == model)


def test_after_kill_9_each_run_is_as_it_was_and_no_journalled_reply_is_asked_again(tmp_path, server):
    gates = {name: Gate(allowed=5) for name in ("going", "paused", "cancelled")}
    server.respond = lambda call: gates[call.model](call)
    config = "".join(endpoint(name, server, concurrency=3) for name in gates)
    with Daemon(tmp_path, config) as daemon:
        bodies = {name: {"questions": questions(20), "models": [f"{name}/{name}"]} for name in gates}

        def submit(name):
            return daemon.call("POST", "/v1/runs", bodies[name], {"Idempotency-Key": name}, 201).json()["id"]

        runs = {name: submit(name) for name in gates}
        for name, gate in gates.items():
            gate.wait_for(3)
            eventually(lambda name=name: daemon.status(runs[name])["done"] == 5)
        daemon.act(runs["paused"], "pause")
        gates["paused"].allowed += 1  # arrives after the pause was written down
        eventually(lambda: daemon.status(runs["paused"])["done"] == 6)
        daemon.act(runs["cancelled"], "cancel")
        revision = daemon.status(runs["going"])["revision"]
        just_acknowledged = daemon.submit(questions(4, start=100), ["going/going"])
        daemon.stop(signal.SIGKILL)
        kept = {int(reply["question_id"][1:]) for reply in journal(daemon.run_folder(runs["going"]))}
        for gate in gates.values():
            gate.open()

        daemon.start()
        assert {name: submit(name) for name in gates} == runs
        status = daemon.settled(runs["going"])
        assert status["done"] == 20 and status["revision"] > revision
        assert daemon.settled(just_acknowledged)["done"] == 4
        assert len(kept) == 5 and all(asked(server, "going")[number] == 1 for number in kept)
        assert len(journal(daemon.run_folder(runs["going"]), "reply")) == 20
        assert daemon.settled(runs["paused"], "paused")["done"] == 6
        assert daemon.settled(runs["cancelled"], "cancelled")["done"] == 5
        assert asked(server, "paused").total() == asked(server, "cancelled").total() == 8


def test_sigterm_waits_for_paid_replies_and_the_next_start_finishes_the_run(tmp_path, server):
    server.respond = gate = Gate(allowed=2)
    with Daemon(
        tmp_path, endpoint("gpu", server, concurrency=3) + "[limits]\nshutdown_seconds = 100"
    ) as daemon:
        run = daemon.submit(20)
        gate.wait_for(3)
        with daemon.open("GET", f"/v1/runs/{run}/events") as stream:
            daemon.process.terminate()
            stream.read()  # it ends once the daemon is closing
        gate.open()
        assert daemon.process.wait(120) == 0
        assert len(journal(daemon.run_folder(run), "reply")) == len(server.calls) == 5
        daemon.stop()
        daemon.start().settled(run)
        assert asked(server, "m") == Counter(range(20))


def test_a_run_whose_endpoint_is_gone_fails_and_a_damaged_one_hides_no_other(tmp_path, server):
    server.respond = gate = Gate()
    with Daemon(tmp_path, endpoint("gpu", server) + "[limits]\nshutdown_seconds = 0") as daemon:
        run, damaged = daemon.submit(2), daemon.submit(1)
        gate.wait_for(3)
        assert daemon.stop() == 0
        (daemon.run_folder(damaged) / "service.json").write_text("{")
        daemon.config = endpoint("other", server)
        assert "no endpoint 'gpu'" in daemon.start().settled(run, "failed")["problems"][0]
        assert [each["id"] for each in daemon.get("/v1/runs")["runs"]] == [run]
        assert len(server.calls) == 3
