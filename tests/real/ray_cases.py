"""`evald batch --ray` on two nodes. test_ray.py runs these; each node's own key shows which one sent."""

import asyncio
import json
import os
import signal
import socket
import sys
import time
from collections import Counter
from pathlib import Path
from subprocess import run

import pytest
from aiohttp import web

from tests.real.ray_cluster import add_node, running_cluster
from tests.support.cli import evald, start_evald
from tests.support.runs import contents, gold, journal, manifest, questions, write_questions
from tests.support.server import FakeServer, completion, error, verdict

KEYS = {"a": "sk-node-a-0123456789abcdef", "b": "sk-node-b-0123456789abcdef"}
QUERY_SECRET = "in-the-query-0123456789"


@pytest.fixture(scope="module")
def cluster():
    with running_cluster() as cluster:
        for name, key in KEYS.items():
            env = {"EVALD_LOCAL_API_KEY": key, "NODE_KEY": key}
            add_node(cluster, env, labels={"site": name}, resources={f"on_{name}": 4})
        yield cluster


@pytest.fixture
def batch(server, tmp_path, out):
    """The arguments for a study of so many questions, with more lines at the end of its file."""

    def batch(count, lines="", *, model="local/m", out=out):
        write_questions(tmp_path / "bank.jsonl", questions(count))
        study = tmp_path / "study.toml"
        study.write_text(f'questions = "bank.jsonl"\n{lines}\n[endpoints.local]\nbase_url = "{server.url}"')
        return ["batch", study, "-m", model, "--out", out, "--no-report"]

    return batch


def node_of(call):
    return {f"Bearer {key}": name for name, key in KEYS.items()}.get(call.headers.get("Authorization"))


def workers():
    import psutil  # Ray brings it

    found = []
    for child in psutil.Process().children(recursive=True):
        try:
            if "".join(child.cmdline()).startswith("ray::Worker"):
                found.append(child)
        except psutil.Error:
            continue
    return found


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def by_number(call):
    return verdict(gold(call.number // 2), call.number % 11)


async def never():
    await asyncio.Event().wait()


def hang_after(count):
    return lambda call: by_number(call) if call.index < count else never()


def finish(process, status=0):
    errors = process.communicate(timeout=120)[1]
    assert process.returncode == status, errors
    assert all(line.startswith(("evald: ", "local/m: ")) for line in errors.splitlines()), errors
    return errors


def test_the_folder_is_that_of_a_local_run(cluster, server, batch, out, tmp_path):
    def respond(call):
        if "temperature" in call.body:
            return error(400, "Unsupported parameter: 'temperature'", param="temperature")
        return completion(by_number(call), reasoning_content="é" * (300_000 if call.number == 7 else 3))

    def stored(folder):
        replies = [record | {"at": 0, "seconds": 0} for record in journal(folder, "reply")]
        return sorted(replies, key=lambda record: record["question_key"]), contents(folder).keys()

    server.respond, local = respond, tmp_path / "local"
    finish(start_evald(*batch(60, "temperature = 0.5"), "--ray", cluster.address))
    assert {node_of(call) for call in server.calls} == {"a", "b"}
    evald(*batch(60, "temperature = 0.5", out=local))
    assert len(stored(out)[0]) == 60
    assert stored(out) == stored(local)
    times = {"first_reply": 0, "last_reply": 0}
    assert manifest(out)["models"]["local/m"] | times == manifest(local)["models"]["local/m"] | times
    until(lambda: not workers())


def test_limits_and_the_cap_hold_across_workers(cluster, server, batch):
    async def respond(call):
        await asyncio.sleep(0.1)
        return completion(verdict(), tokens=(100, 100))  # two cents

    server.respond = respond
    limits = ["--concurrency", 3, "--max-cost", 1, "--price", "100,100", "--max-tokens", 100]
    done = evald(*batch(200), *limits, "--ray", "auto", status=1)
    assert {node_of(call) for call in server.calls} == {"a", "b"}
    assert server.peak_in_flight == 3
    assert 40 <= len(server.calls) <= 50, done.stderr


def test_a_killed_worker_loses_nothing_and_is_used_again(cluster, server, batch, out):
    server.respond = hang_after(10)
    money = ["--max-cost", 100, "--price", "1,1", "--concurrency", 4]
    process = start_evald(*batch(40, "placement.local.workers = 1"), *money, "--ray", cluster.address)
    server.wait_for_calls(14)
    assert len(journal(out, "reply")) == 10  # none waited for those that hang
    server.respond = by_number
    [worker] = workers()
    worker.kill()
    assert "worker for local was lost" in finish(process)
    twice = {call.number for call in server.calls[10:14]}
    assert Counter(call.number for call in server.calls) == {n: 1 + (n in twice) for n in range(40)}
    assert len(journal(out, "reply")) == 40
    # Each may have been billed, so its reservation stands.
    lost = [record for record in journal(out, "failure") if record["cause"] == "transient"]
    assert [record.get("settles") for record in lost] == [None] * 4


def test_a_killed_driver_ends_its_workers_and_either_kind_resumes(cluster, server, batch, out):
    arguments, on_ray = [*batch(30), "--concurrency", 4], ["--ray", cluster.address]
    for replies, flags in ((10, on_ray), (20, [])):
        calls = len(server.calls) + 10
        server.respond = hang_after(calls)
        process = start_evald(*arguments, *flags)
        server.wait_for_calls(calls + 4)
        assert len(workers()) == (2 if flags else 0)
        process.kill()
        process.communicate()
        until(lambda: not workers() and not server.in_flight)
        assert (len(server.calls), len(journal(out, "reply"))) == (calls + 4, replies)
    server.respond = by_number
    evald(*arguments, *on_ray)
    assert len(server.calls) == 38
    assert len({record["question_key"] for record in journal(out, "reply")}) == 30


@pytest.mark.parametrize("interrupt", [signal.SIGINT, signal.SIGTERM])
def test_stalls_and_interruptions_reach_the_worker(cluster, server, batch, interrupt):
    server.respond = hang_after(0)
    arguments = batch(1, "placement.local.workers = 1")
    process = start_evald(*arguments, "--timeout", 0.5, "--ray", cluster.address)
    server.wait_for_calls(2)
    until(server.calls[0].transport.is_closing)
    process.send_signal(interrupt)
    assert "interrupted" in finish(process, 130)
    until(lambda: not workers() and not server.in_flight)


def test_each_replica_is_asked_from_its_own_node_and_ray_keeps_no_secret(cluster, batch, out):
    with FakeServer() as first, FakeServer() as second:
        lines = f"""
            [endpoints.gpu]
            provider = "local"
            base_url = ["{first.url}?code={QUERY_SECRET}", "{second.url}"]
            key_variable = "NODE_KEY"
            [[placement.gpu]]
            labels.site = "b"
            [[placement.gpu]]
            resources.on_a = 1
        """
        evald(*batch(40, lines, model="gpu/m"), "--ray", cluster.address)
    assert [{node_of(call) for call in replica.calls} for replica in (first, second)] == [{"b"}, {"a"}]
    assert {record["host"] for record in journal(out, "reply")} == {first.url, second.url}
    logs = Path(cluster.head_node.get_session_dir_path())
    written = b"".join(path.read_bytes() for path in [*logs.rglob("*"), *out.iterdir()] if path.is_file())
    assert b"evald.engine.cluster.worker" in written
    for secret in (*KEYS.values(), QUERY_SECRET, "which finding fits"):
        assert written.count(secret.encode()) == (40 if " " in secret else 0)  # the folder has the questions


def test_python_runs_twice_with_one_address_on_two_nodes(cluster, server, out):
    program = f"""if True:
        import evald
        for count in (20, 40):
            assert evald.run(
                {questions(40)}, "local/m", out={str(out)!r}, base_url={server.url!r}, limit=count,
                ray={cluster.address!r}, placement={{"local": [{{"labels": {{"site": s}}}} for s in "ab"]}},
            ).complete
    """
    run([sys.executable, "-c", program], check=True, timeout=120)
    hosts = Counter(record["host"] for record in journal(out, "reply"))
    nodes = Counter(map(node_of, server.calls))
    assert hosts == {f"{server.url} no. 1": nodes["a"], f"{server.url} no. 2": nodes["b"]}
    assert hosts.total() == 40


def test_workers_agree_on_a_routers_host(cluster, server, batch, out):
    async def respond(call):
        await asyncio.sleep(0.05)
        chosen = call.body.get("provider", {})
        [host] = chosen.get("only") or chosen.get("order") or [f"host-{call.index}"]
        return web.json_response(json.loads(completion(verdict()).body) | {"provider": host})

    server.respond = respond
    lines = f'endpoints.openrouter = {{ base_url = "{server.url}", key_variable = "NODE_KEY" }}'
    evald(*batch(40, lines, model="openrouter/m"), "--concurrency", 8, "--ray", cluster.address)
    assert {node_of(call) for call in server.calls} == {"a", "b"}
    assert [record["host"] for record in journal(out, "reply")] == ["host-0"] * 40


def test_a_hugging_face_model_runs_in_a_worker(cluster, batch, out):
    model = f"hf/{os.environ['EVALD_TINY_MODEL']}"
    evald(*batch(2, model=model), "--max-tokens", 8, "--no-follow-up", "--ray", cluster.address)
    assert [record["output_tokens"] for record in journal(out, "reply")] == [8, 8]


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        ('placement.local = { labels.site = "nowhere", wait = 1 }', "no worker for local within 1 s"),
        ("placement.local = { resources.CPU = 1 }", "refuses the placement of local"),
    ],
)
def test_a_placement_that_cannot_be_met(cluster, batch, out, lines, said):
    assert said in evald(*batch(1, lines), "--ray", cluster.address, status=2).stderr
    assert not out.exists()


def test_a_key_that_only_the_driver_has(cluster, server, batch, out):
    lines = f'endpoints.gpu = {{ provider = "local", base_url = "{server.url}", key_variable = "MINE" }}'
    done = evald(*batch(1, lines, model="gpu/m"), "--ray", cluster.address, env={"MINE": "sk-1"}, status=2)
    assert "a Ray worker for gpu cannot work: the key_variable" in done.stderr
    assert not out.exists() and not server.calls


def test_a_wrong_address(cluster, server, batch, out):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for address, said in {
            f"127.0.0.1:{closed.getsockname()[1]}": "no Ray cluster answers",
            f"127.0.0.1:{server.port}": "cannot join the Ray cluster",
            "local": "takes HOST:PORT or auto",
            "": "takes HOST:PORT or auto",
        }.items():
            done = evald(*batch(1), "--ray", address, status=2, env={"RAY_py_gcs_connect_timeout_s": "1"})
            assert said in done.stderr
    assert not out.exists()


def test_a_node_without_evald(cluster, batch, out, tmp_path):
    (tmp_path / "evald").mkdir()
    (tmp_path / "evald" / "__init__.py").write_text("raise ModuleNotFoundError(\"No module named 'evald'\")")
    node = add_node(cluster, {"PYTHONPATH": str(tmp_path)}, labels={"site": "bare"})
    arguments = batch(1, 'placement.local = { labels.site = "bare", workers = 1 }')
    done = evald(*arguments, "--ray", cluster.address, status=2, cwd=Path.home())
    cluster.remove_node(node)
    assert "is installed on every node" in done.stderr, done.stderr
    assert not out.exists()
