"""What outlasts the daemon's process."""

import signal
from collections import Counter

from tests.service.conftest import Gate
from tests.support.daemon import Daemon, endpoint, eventually
from tests.support.runs import journal, questions
from tests.support.server import FakeServer, error, verdict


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


def test_after_a_reboot_runs_wait_for_their_server_but_a_new_one_fails(tmp_path):
    with FakeServer(gate := Gate(allowed=2)) as server:
        daemon = Daemon(tmp_path, endpoint("gpu", server, concurrency=2))
        with daemon:
            begun = daemon.submit(9)
            gate.wait_for(2)
            untouched, to_pause = daemon.submit(3, ["gpu/n"]), daemon.submit(3, ["gpu/o"])
    with daemon:
        new = daemon.submit(1)
        assert "cannot connect" in daemon.settled(new, "failed")["problems"][0]
        for run in (untouched, to_pause):
            eventually(lambda run=run: "wait for its server" in str(daemon.status(run)["notes"]))
        daemon.act(to_pause, "pause")
        daemon.settled(to_pause, "paused")
        with FakeServer(port=server.port) as server:
            assert daemon.settled(begun)["done"] == 9
            status = daemon.settled(untouched)
        assert not status["problems"] and "stopped" not in str(status["notes"])
        assert Counter(call.model for call in server.calls) == {"m": 7, "n": 3}


def test_an_outage_is_waited_for_only_so_long_and_only_its_model_is_asked_again(tmp_path, server):
    def respond(call):
        if call.model == "absent":
            return error(404, "no such model")
        # The engine gives up at once on so long a wait.
        return error(503, "Loading", headers={"Retry-After": "9999"}) if call.number else verdict()

    server.respond = respond
    config = endpoint("gpu", server, concurrency=1) + "[limits]\noutage_seconds = 4"
    with Daemon(tmp_path, config) as daemon:
        status = daemon.settled(daemon.submit(2, ["gpu/m", "gpu/absent"]), "failed")
    assert ["absent" in status["problems"][0], "Loading" in status["problems"][1]] == [True, True]
    assert asked(server, "m")[1] > 1 and asked(server, "absent").total() == 1
