"""Who may call, and what a client cannot make the daemon do."""

import asyncio
import json
import signal
import socket
import stat
import time
from contextlib import ExitStack, aclosing
from urllib.parse import quote

import pytest

from evald.errors import InputError
from evald.service.config import Limits, read_config
from evald.service.workers import Workers
from tests.service.conftest import Gate
from tests.support.cli import evald
from tests.support.daemon import TOKEN, Daemon, endpoint, eventually
from tests.support.runs import questions, write_questions
from tests.support.server import verdict

PLAIN = {"questions": questions(1), "models": ["gpu/m"]}


def test_every_operation_but_two_needs_the_token(daemon):
    public = set()
    for path, methods in daemon.get("/openapi.json")["paths"].items():
        for method in methods:
            answer = daemon.call(
                method.upper(), path.replace("{id}", "0" * 24), headers={"Authorization": None}
            )
            if answer.status != 401:
                public.add(path)
    assert public == {"/healthz", "/openapi.json"}
    daemon.call("HEAD", "/healthz", headers={"Authorization": None, "Host": "balancer.example"}, status=200)


@pytest.mark.parametrize("header", ["", "Bearer", f"Bearer {TOKEN}x", f"Basic {TOKEN}", TOKEN, "Bearer é"])
def test_a_wrong_token_is_refused(daemon, header):
    answer = daemon.call("GET", "/v1/runs", headers={"Authorization": header}, status=401)
    assert answer.headers["WWW-Authenticate"] == "Bearer"


def test_the_log_is_json_and_holds_no_secret(daemon):
    daemon.refusal(401, "GET", f"/v1/runs/{TOKEN}?token={TOKEN}", headers={"Authorization": None})
    with socket.create_connection(("127.0.0.1", daemon.port)) as raw:
        raw.sendall(
            f"GET /v1/runs HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {TOKEN}\0\r\n\r\n".encode()
        )
        assert b" 400 " in raw.recv(100)
    run = daemon.submit(1, ["hosted/gpt-4o-mini"])
    daemon.settled(run)

    def entries():
        return [json.loads(line) for line in daemon.log.read_text().splitlines()]

    eventually(lambda: any((entry.get("run"), entry.get("state")) == (run, "done") for entry in entries()))
    seen = daemon.log.read_bytes() + daemon.call("GET", "/v1/endpoints").body
    seen += b"".join(path.read_bytes() for path in daemon.run_folder(run).iterdir())
    assert TOKEN.encode() not in seen and b"sk-operators-key" not in seen


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "rebound.example:{port}"}, 403),
        ({"Host": "rebound.example:{port}", "Origin": "http://rebound.example:{port}"}, 403),
        ({"Host": "rebound.example@localhost"}, 403),
        ({"Host": "["}, 403),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://evald.example.org"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Origin": "http://127.0.0.1:{port}"}, 200),
        ({"Host": "localhost:9", "Origin": "http://localhost:9"}, 200),  # through an SSH tunnel
        ({"Host": "[::1]:{port}"}, 200),
        ({"Host": "evald.example.org", "Origin": "https://evald.example.org"}, 200),
        ({"Origin": "https://evald.example.org"}, 200),  # through a proxy that rewrites Host
    ],
)
def test_only_the_daemons_own_site_may_call(daemon, headers, status):
    headers = {name: value.format(port=daemon.port) for name, value in headers.items()}
    assert "Access-Control-Allow-Origin" not in daemon.call("GET", "/v1/runs", None, headers, status).headers


@pytest.mark.parametrize(
    "field",
    ["base_url", "endpoints", "key_variable", "out", "config", "extra", "price", "extractor", "concurrency"],
)
def test_the_operators_settings_are_unknown_fields(daemon, field):
    for path in ("/v1/runs", "/v1/estimate"):
        assert f"unknown field `{field}`" in daemon.refusal(422, "POST", path, PLAIN | {field: "x"})


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"models": [{"model": "gpu/m", "price": {"input": 0, "output": 0}}]}, "Expected `str`"),
        ({"models": ["local/m"]}, "no endpoint 'local'"),
        ({"models": ["hf/some/model"]}, "lists no model of hf"),
        ({"models": ["listed/other"]}, "has not listed"),
        ({"models": ["gpu/.."]}, "ENDPOINT/MODEL"),
        ({"models": ["hosted/unheard-of"]}, "no price is known"),
        ({"max_cost": 501}, "$500"),
        ({"template": "{question}" * 5 + "{options}"}, "4 times"),
        ({"template": "{question} {options} {environment}"}, "{environment}"),
        ({"questions": None}, "either"),
        ({"questions": []}, "no questions"),
        ({"questions": None, "bank": "../runs"}, "bank"),
    ],
)
def test_a_client_chooses_only_among_what_is_offered(daemon, fields, cause):
    assert cause in daemon.refusal(422, "POST", "/v1/runs", PLAIN | fields)


def test_nothing_a_client_sends_is_taken_for_a_path(daemon, tmp_path):
    bank = write_questions(tmp_path / "private.jsonl", questions(2))
    assert "got `str`" in daemon.refusal(422, "POST", "/v1/runs", PLAIN | {"questions": str(bank)})
    study = f'questions = "{bank}"'.encode()
    for name in ("study.toml", "study.TOML", "study.toml.txt"):
        daemon.refusal(422, "POST", f"/v1/banks?name={name}", study)
        daemon.refusal(422, "POST", f"/v1/score?name={name}", study)
    before = bank.read_bytes()
    content = json.dumps(questions(3)).encode()
    stored = daemon.call("POST", f"/v1/banks?name={quote(str(bank))}", content, status=201).json()
    assert (stored["summary"]["questions"], bank.read_bytes()) == (3, before)
    for path in ("/v1/runs/..%2Fbanks", "/v1/banks/..%2Fruns", "/..%2Fpage.py"):
        daemon.refusal(404, "GET", path)
        daemon.refusal(404, "DELETE", path)


def test_malformed_calls_get_problem_documents(daemon):
    assert daemon.call("PUT", "/v1/runs", status=405).headers["Allow"] == "GET, POST"
    daemon.refusal(404, "GET", "/v2")
    daemon.refusal(400, "POST", "/v1/runs", b"{")
    daemon.refusal(400, "POST", "/v1/runs", b'{"name": "\xff"}')
    daemon.refusal(400, "POST", "/v1/runs", b'{"questions": [{"a": ' + b"[" * 100_000)
    daemon.refusal(415, "POST", "/v1/runs", b"x", {"Content-Encoding": "gzip"})
    assert "limit" in daemon.refusal(422, "GET", "/v1/runs?limit=0")
    assert "sort" in daemon.refusal(422, "GET", "/v1/runs?sort=name")


def test_sizes_past_the_limits_are_refused(daemon):
    assert "2 MB" in daemon.refusal(413, "POST", "/v1/runs", None, {"Content-Length": str(10**12)})
    assert "2 MB" in daemon.refusal(413, "POST", "/v1/runs", iter([b" " * 2**20] * 3))
    many = {"questions": questions(51), "samples": 1000}
    assert "51,000" in daemon.refusal(413, "POST", "/v1/runs", PLAIN | many)


def test_an_upload_is_invited_only_if_it_would_be_read(daemon):
    for size, answer in ((2, b"HTTP/1.1 100 "), (10**9, b"HTTP/1.1 413 ")):
        head = f"Host: localhost\r\nAuthorization: Bearer {TOKEN}\r\nContent-Length: {size}"
        with socket.create_connection(("127.0.0.1", daemon.port)) as raw:
            raw.sendall(f"POST /v1/runs HTTP/1.1\r\n{head}\r\nExpect: 100-continue\r\n\r\n".encode())
            assert raw.recv(100).startswith(answer)


def test_a_full_queue_answers_429_but_still_repeats_a_key(tmp_path, server):
    server.respond = gate = Gate()
    config = endpoint("gpu", server) + "[limits]\nrunning = 1\nqueued = 1\nbanks = 1\nstreams = 1\n"
    with Daemon(tmp_path, config) as daemon:
        first, key = daemon.submit(1), {"Idempotency-Key": "k"}
        second = daemon.call("POST", "/v1/runs", PLAIN, key, 201).json()["id"]
        assert daemon.call("POST", "/v1/runs", PLAIN, status=429).headers["Retry-After"]
        assert daemon.call("POST", "/v1/runs", PLAIN, key, 201).json()["id"] == second
        with daemon.open("GET", f"/v1/runs/{first}/events"):
            daemon.refusal(429, "GET", f"/v1/runs/{first}/events")
        for name, status in (("a", 201), ("b", 429), ("a", 201)):
            daemon.call(
                "POST", f"/v1/banks?name={name}.json", json.dumps(questions(2)).encode(), status=status
            )
        assert daemon.status(second)["state"] == "queued"
        daemon.act(second, "cancel")
        third = daemon.submit(1)
        gate.open()
        daemon.settled(third)
        assert daemon.settled(second, "cancelled")["done"] == 0 and len(server.calls) == 2


def test_a_run_queues_neither_behind_another_endpoint_nor_behind_larger_runs(tmp_path, server):
    gate = Gate()
    server.respond = lambda call: gate(call) if call.model == "held" else verdict()
    config = endpoint("slow", server) + endpoint("gpu", server) + "[limits]\nrunning = 1\n"
    with Daemon(tmp_path, config) as daemon:
        held = [daemon.submit(1001, ["slow/held"]) for _ in range(3)]
        daemon.settled(daemon.submit(1001))
        daemon.settled(daemon.submit(20, ["slow/m"]))
        assert [daemon.status(run)["state"] for run in held] == ["running", "queued", "queued"]
        daemon.stop(signal.SIGKILL)
        daemon.start().act(held[2], "cancel")
        daemon.settled(held[2], "cancelled")
        daemon.act(held[0], "cancel")
        eventually(lambda: daemon.status(held[1])["state"] == "running")


def test_the_default_limits_take_a_large_study_and_a_burst_of_submissions(tmp_path, server):
    with Daemon(tmp_path, endpoint("gpu", server)) as daemon, ExitStack() as uploads:
        head = f"POST /v1/runs HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {daemon.token}\r\n"
        for _ in range(400):
            raw = uploads.enter_context(socket.create_connection(("127.0.0.1", daemon.port)))
            raw.sendall(f"{head}Content-Length: 9\r\nExpect: 100-continue\r\n\r\n".encode())
            assert raw.recv(100).startswith(b"HTTP/1.1 100")
        assert daemon.get("/v1/endpoints")["limits"]["requests_per_run"] >= 48 * 100_000


def test_a_job_past_its_memory_limit_ends_only_its_worker(tmp_path, server):
    with Daemon(tmp_path, endpoint("gpu", server) + "[limits]\nworker_mb = 1\n") as daemon:
        assert "memory" in daemon.refusal(413, "POST", "/v1/runs", PLAIN)
        assert daemon.get("/v1/runs")["runs"] == []


def test_the_daemons_own_memory_does_not_count_against_a_worker():
    async def job():
        async with aclosing(Workers(1, Limits(worker_mb=150))) as workers:
            return await workers.call(time.sleep, 0.3)

    _ballast = b"x" * (200 << 20)
    assert asyncio.run(job()) is None


def test_with_no_config_it_makes_a_private_token_and_offers_the_keys_that_are_set(tmp_path, server):
    env = {"EVALD_TOKEN": "", "OPENAI_API_KEY": "sk-test", "OPENAI_BASE_URL": server.url}
    with Daemon(tmp_path, env=env) as daemon:
        assert daemon.url.startswith("http://127.0.0.1:")
        daemon.refusal(401, "GET", "/v1/runs")
        token = daemon.data / "token"
        daemon.token = token.read_text().strip()
        assert len(daemon.token) >= 32 and stat.S_IMODE(token.stat().st_mode) == 0o600
        offers = daemon.get("/v1/endpoints")["endpoints"]
        assert {offer["name"] for offer in offers if offer["ready"]} == {"openai", "openai-responses"}
        assert not next(offer for offer in offers if offer["name"] == "anthropic")["has_key"]
        status = daemon.settled(daemon.submit(2, ["openai/gpt-4o-mini"]))
        assert status["max_cost"] == 25 and status["cost"] > 0
        assert server.calls[0].headers["Authorization"] == "Bearer sk-test"
        daemon.stop(signal.SIGINT)
        assert len(daemon.start().get("/v1/runs")["runs"]) == 1
        assert daemon.token not in daemon.log.read_text()
    token.chmod(0o644)
    refused = evald("serve", "--data", daemon.data, "--port", 0, env={"EVALD_TOKEN": ""}, status=2)
    assert "others can read" in refused.stderr


def test_a_second_daemon_on_the_folder_or_the_port_is_refused(daemon, tmp_path):
    assert "another evald daemon" in evald("serve", "--data", daemon.data, "--port", 0, status=2).stderr
    assert "cannot listen" in evald("serve", "--data", tmp_path, "--port", daemon.port, status=2).stderr
    assert (daemon.data / "address").read_text().strip() == daemon.url


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("[limits]\nmax_cots = 1", "did you mean 'max_cost'"),
        ("[limits]\nmax_cost = nan", "max_cost"),
        ("max_cost = 5", r"max_cost under \[limits\]"),
        ('[server]\npublic_urls = ["evald.example.org"]', "a scheme and a host"),
        ('[server]\npublic_urls = ["https://example.org/evald"]', "a scheme and a host"),
    ],
)
def test_a_faulty_config_is_named(tmp_path, config, cause):
    (path := tmp_path / "daemon.toml").write_text(config)
    with pytest.raises(InputError, match=cause):
        read_config(path)
