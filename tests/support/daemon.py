"""The real daemon in its own process, and a plain HTTP client for it."""

import http.client
import json
import signal
import time
from dataclasses import dataclass
from subprocess import PIPE, Popen

from tests.support.cli import COMMAND, clean_environment
from tests.support.runs import questions

TOKEN = "test-token-5f1c0b7e9a2d4c68"
ENDED = ("done", "failed", "cancelled")


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self):
        return json.loads(self.body)


def endpoint(name, server, **settings):
    """A section of the config file."""
    settings = {"provider": "local", "base_url": server.url} | settings
    return f"[endpoints.{name}]\n" + "".join(
        f"{key} = {json.dumps(value)}\n" for key, value in settings.items()
    )


def eventually(probe):
    deadline = time.monotonic() + 120
    while not (found := probe()):
        assert time.monotonic() < deadline, "it never came about"
        time.sleep(0.02)
    return found


class Daemon:
    """Use it in a `with`. It can be stopped, and started again on the same data."""

    def __init__(self, folder, config=None, env=None):
        self.folder, self.config = folder, config
        self.data, self.log = folder / "data", folder / "daemon.log"
        self.env = {"EVALD_TOKEN": TOKEN} | (env or {})
        self.token = self.env["EVALD_TOKEN"]
        self.process = None

    def __enter__(self):
        return self.start()

    def __exit__(self, failure, *_):
        self.stop(signal.SIGKILL)
        if failure:
            print(self.log.read_text())
        else:
            assert "Traceback" not in self.log.read_text(), self.log.read_text()

    def start(self):
        arguments = ["serve", "--data", self.data, "--port", "0"]
        if self.config is not None:
            (self.folder / "daemon.toml").write_text(self.config)
            arguments += ["--config", self.folder / "daemon.toml"]
        with self.log.open("ab") as log:
            self.process = Popen(
                [*COMMAND, *arguments], stdout=PIPE, stderr=log, text=True, env=clean_environment(**self.env)
            )
        line = self.process.stdout.readline()
        assert line.startswith("evald is listening at "), self.log.read_text()
        self.url = line.split()[-1]
        self.port = int(self.url.rpartition(":")[2])
        return self

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        self.process.stdout.close()
        return self.process.wait(120)

    def open(self, method, path, body=None, headers=None):
        """The response, unread. A header given as None is left out."""
        headers = {"Authorization": f"Bearer {self.token}", "Connection": "close"} | (headers or {})
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=300)
        content = json.dumps(body).encode() if isinstance(body, dict) else body
        connection.request(method, path, content, {k: v for k, v in headers.items() if v is not None})
        return connection.getresponse()

    def call(self, method, path, body=None, headers=None, status=None):
        """Checks the status if one is given, and that every error is a problem document."""
        with self.open(method, path, body, headers) as response:
            answer = Answer(response.status, response.headers, response.read())
        assert status in (None, answer.status), (answer.status, answer.body)
        if answer.status >= 400:
            assert answer.headers["Content-Type"] == "application/problem+json"
            assert answer.json()["status"] == answer.status
        return answer

    def get(self, path):
        return self.call("GET", path, status=200).json()

    def refusal(self, status, method, path, body=None, headers=None):
        return self.call(method, path, body, headers, status).json()["detail"]

    def submit(self, asked, models=("gpu/m",), **fields):
        """So many made-up questions, or the given ones. Returns the run's id."""
        body = {"questions": questions(asked) if isinstance(asked, int) else asked, "models": models}
        return self.call("POST", "/v1/runs", body | fields, status=201).json()["id"]

    def act(self, run, verb, body=None):
        return self.call("POST", f"/v1/runs/{run}/{verb}", body, status=200).json()

    def status(self, run):
        return self.get(f"/v1/runs/{run}")

    def settled(self, run, state="done"):
        """Waits until nothing more will happen to the run, which must then be in this state."""

        def at_rest():
            status = self.status(run)
            return status["state"] in (*ENDED, "paused") and not status["draining"] and status

        status = eventually(at_rest)
        assert status["state"] == state, status
        return status

    def run_folder(self, run):
        return self.data / "runs" / run
