"""A daemon in its own process, whose one endpoint is the mock."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPResponse
from pathlib import Path
from typing import Any

import orjson

from harness.clients import EVALD_COMMAND
from harness.mock import HOST, Mock
from harness.questions import write_questions

TOKEN = "only-for-this-benchmark"
MODELS = ["mock/m"]


class Daemon:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.runs = folder / "data" / "runs"

    def configure(self, mock: Mock, concurrency: int) -> None:
        config = (
            f'[endpoints.mock]\nprovider = "local"\nbase_url = "{mock.url}"\nconcurrency = {concurrency}\n'
        )
        (self.folder / "daemon.toml").write_text(config)

    def start(self) -> None:
        command = [EVALD_COMMAND, "serve", "--config", "daemon.toml", "--data", "data", "--port", "0"]
        # None of the user's keys, proxies or configuration reaches it.
        environment = {"PATH": os.defpath, "HOME": str(self.folder), "LANG": "C.UTF-8", "EVALD_TOKEN": TOKEN}
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(
                command, cwd=self.folder, env=environment, stdout=subprocess.PIPE, stderr=log
            )
        self.port = int(self.process.stdout.readline().rpartition(b":")[2])

    def stop(self, number: int = signal.SIGTERM) -> float:
        """The user and system seconds that it and its workers took."""
        os.kill(self.process.pid, number)
        _, status, self.usage = os.wait4(self.process.pid, 0)
        self.process.returncode = os.waitstatus_to_exitcode(status)
        self.process.stdout.close()
        return self.usage.ru_utime + self.usage.ru_stime

    @contextmanager
    def response(
        self, method: str, path: str, body: bytes | None = None, key: str | None = None
    ) -> Iterator[HTTPResponse]:
        headers = {"Authorization": f"Bearer {TOKEN}"} | ({"Idempotency-Key": key} if key else {})
        with closing(HTTPConnection(HOST, self.port)) as connection:
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            if response.status >= 300:
                raise SystemExit(f"{method} {path}: {response.read().decode()}")
            yield response

    def call(self, method: str, path: str, body: bytes | None = None, key: str | None = None) -> bytes:
        with self.response(method, path, body, key) as response:
            return response.read()

    def submission(self, questions: int) -> bytes:
        write_questions(path := self.folder / "questions.jsonl", questions)
        lines = path.read_bytes().rstrip().replace(b"\n", b",")
        return b'{"models":%b,"questions":[%b]}' % (orjson.dumps(MODELS), lines)

    def submit(self, body: bytes, key: str | None = None) -> str:
        return orjson.loads(self.call("POST", "/v1/runs", body, key))["id"]

    def status(self, run: str) -> dict[str, Any]:
        return orjson.loads(self.call("GET", f"/v1/runs/{run}"))

    def finish(self, run: str) -> dict[str, Any]:
        """Follows the run's events to their end."""
        self.call("GET", f"/v1/runs/{run}/events")
        return self.status(run)

    def metric(self, name: str) -> float:
        lines = self.call("GET", "/metrics").decode().splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(name))


@contextmanager
def running_daemon(mock: Mock, concurrency: int) -> Iterator[Daemon]:
    with tempfile.TemporaryDirectory(prefix="evald-bench-") as scratch:
        daemon = Daemon(Path(scratch))
        daemon.configure(mock, concurrency)
        daemon.start()
        try:
            yield daemon
        finally:
            if daemon.process.returncode is None:
                daemon.stop(signal.SIGKILL)
