"""Run one client against a fresh mock, and measure it from outside."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from harness.clients import OUTPUT, QUESTIONS, Client
from harness.mock import Settings, Traffic, running_mock
from harness.questions import write_questions

MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024


@dataclass(frozen=True)
class Run:
    started: float  # time.monotonic()
    wall: float
    cpu: float  # user and system seconds of the process and its children
    peak_mb: float  # of the largest process; Linux counts this one's peak too, so the harness stays small
    traffic: Traffic
    completed: int  # replies that the client says it read
    exit_status: int
    stderr: str

    @property
    def first_request(self) -> float:
        return self.traffic.arrivals[0] - self.started


def attempt(client: Client, questions: int, concurrency: int, settings: Settings) -> Run:
    """A run, whether or not the client gets through it."""
    with tempfile.TemporaryDirectory(prefix="evald-bench-") as scratch, running_mock(settings) as mock:
        folder = Path(scratch)
        write_questions(folder / QUESTIONS, questions)
        command = client.command(mock.url, concurrency)
        # None of the user's keys, proxies or configuration reaches a client.
        environment = {"PATH": os.defpath, "HOME": scratch, "TMPDIR": scratch, "LANG": "C.UTF-8"}
        errors = folder / "stderr.txt"
        with (folder / OUTPUT).open("wb") as stdout, errors.open("wb") as stderr:
            started = time.monotonic()
            process = subprocess.Popen(
                command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr
            )
            _, status, usage = os.wait4(process.pid, 0)
            wall = time.monotonic() - started
            process.returncode = os.waitstatus_to_exitcode(status)
        return Run(
            started=started,
            wall=wall,
            cpu=usage.ru_utime + usage.ru_stime,
            peak_mb=usage.ru_maxrss * MAXRSS_BYTES / 1e6,
            traffic=mock.traffic(),
            completed=client.completed(folder) if process.returncode == 0 else 0,
            exit_status=process.returncode,
            stderr=errors.read_text(errors="replace")[-2000:],
        )


def measure(client: Client, questions: int, concurrency: int, settings: Settings) -> Run:
    """A run in which every request was sent once and every reply read. Any other ends the benchmark."""
    run = attempt(client, questions, concurrency, settings)
    expected = questions * client.models
    received = len(run.traffic.arrivals)
    if not expected == received == run.traffic.distinct == run.completed:
        sys.exit(
            f"{client} exited with {run.exit_status}. Of {expected} requests the mock received {received} "
            f"({run.traffic.distinct} distinct) and the client completed {run.completed}.\n{run.stderr}"
        )
    print(f"{client}: {expected} requests, {run.wall:.2f} s, CPU {run.cpu:.2f} s", file=sys.stderr)
    return run


def warm_up(client: Client) -> None:
    """Compile the client's bytecode and fill the file cache, so that no measured run pays for that."""
    measure(client, 10, 10, Settings())
