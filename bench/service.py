"""The daemon: CPU per request, status calls under load, memory over many runs, and random kills."""

import argparse
import itertools
import random
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException
from statistics import median, quantiles

import orjson
from harness.clients import CLIENTS
from harness.daemon import Daemon, running_daemon
from harness.markdown import print_table, verdict
from harness.measure import measure, warm_up
from harness.mock import Settings, running_mock

Row = list[str]

CONCURRENCY = 256
SMALL = 300  # enough to open every connection, so that the slope leaves that out
ACTIVE_RUNS = 50
IN_FLIGHT = 1000
REALISTIC = Settings(latency=2.0, jitter=0.5)
KILLED_RUN = 40  # questions


def daemon_cpu(questions: int) -> float:
    with running_mock(Settings()) as mock, running_daemon(mock, CONCURRENCY) as daemon:
        status = daemon.finish(daemon.submit(daemon.submission(questions)))
        if not questions == status["models"][0]["statuses"]["ok"] == len(mock.traffic().arrivals):
            sys.exit(f"the daemon did not ask each question once: {status}")
        return daemon.stop()


def batch_cpu(questions: int) -> float:
    return measure(CLIENTS["evald"], questions, CONCURRENCY, Settings()).cpu


def cpu(quick: bool) -> Iterator[Row]:
    """The slope between a small and a large run. The daemon's includes its workers and one event stream."""
    repeats, extra = (1, 15_000) if quick else (5, 20_000)
    warm_up(CLIENTS["evald"])
    pairs = [
        [1000 * (client(SMALL + extra) - client(SMALL)) / extra for client in (daemon_cpu, batch_cpu)]
        for _ in range(repeats)
    ]
    served, batch = map(median, zip(*pairs, strict=True))
    yield [
        f"CPU per request over `evald batch`'s, median of {repeats}",
        f"{served / batch:.2f} ({served:.3f} and {batch:.3f} ms)",
        "at most 1.2",
        verdict(served <= 1.2 * batch),
    ]


def poll(daemon: Daemon, runs: list[str], title: str, until: Callable[[], bool]) -> Row:
    times = []
    for run in itertools.cycle(runs):
        began = time.perf_counter()
        status = daemon.status(run)
        times.append(1000 * (time.perf_counter() - began))
        if status["state"] != "running":
            sys.exit(f"a run that should be active is {status['state']}")
        if until():
            break
        time.sleep(0.005)
    p99 = quantiles(times, n=100, method="inclusive")[-1]
    shown = f"{p99:.1f} ms (median {median(times):.1f}, slowest {max(times):.0f}, {len(times):,} calls)"
    return [title, shown, "under 50 ms", verdict(p99 < 50)]


def status(quick: bool) -> Iterator[Row]:
    """Each call opens a connection. Replies take 1 to 3 s, with 1,000 in flight."""
    with running_mock(REALISTIC) as mock, running_daemon(mock, IN_FLIGHT) as daemon:
        large, body = daemon.submission(100_000), daemon.submission(3000)
        runs = [daemon.submit(body) for _ in range(ACTIVE_RUNS)]
        time.sleep(REALISTIC.latency)
        end = time.monotonic() + (4 if quick else 20)
        yield poll(
            daemon, runs, f"Status call at p99, {ACTIVE_RUNS} active runs", lambda: time.monotonic() > end
        )

        def submit_large() -> None:
            run = daemon.submit(large)
            while not daemon.status(run)["done"]:
                time.sleep(0.1)

        with ThreadPoolExecutor(1) as pool:
            submitted = pool.submit(submit_large)
            title = f"The same while 100,000 questions ({len(large) / 1e6:.0f} MB) arrive and start"
            yield poll(daemon, runs, title, submitted.done)
            submitted.result()


def memory(quick: bool) -> Iterator[Row]:
    """Eight runs at a time throughout, since memory does follow the number of active runs."""
    count, settling = (300, 100) if quick else (1000, 200)
    with running_mock(Settings()) as mock, running_daemon(mock, CONCURRENCY) as daemon:
        body, resident = daemon.submission(20), []

        def run_to_end(_: int) -> None:
            run = daemon.submit(body)
            while daemon.status(run)["state"] in ("queued", "running"):
                time.sleep(0.02)

        for more in (settling, count):
            with ThreadPoolExecutor(8) as pool:
                list(pool.map(run_to_end, range(more)))
            resident.append(daemon.metric("process_resident_memory_bytes") / 1e6)
        if daemon.metric("evald_replies_total") != 20 * (settling + count):
            sys.exit("some runs did not finish")
    before, after = resident
    yield [
        f"Resident memory over {count:,} finished runs, after the first {settling}",
        f"{before:.1f} to {after:.1f} MB",
        "within 5%",
        verdict(after <= 1.05 * before),
    ]


def keep_submitting(daemon: Daemon, stop: threading.Event) -> list[str]:
    """As a careful client would: an unanswered submission is repeated under its key."""
    body, acknowledged = daemon.submission(KILLED_RUN), []
    while True:
        try:
            acknowledged.append(daemon.submit(body, f"key-{len(acknowledged)}"))
        except (OSError, HTTPException):
            time.sleep(0.05)
        else:
            if stop.wait(0.05):
                return acknowledged


def kills(quick: bool) -> Iterator[Row]:
    count, rng, stop = 5 if quick else 20, random.Random(0), threading.Event()
    journalled: set[bytes] = set()

    def replies() -> list[bytes]:
        lines = (
            line
            for path in daemon.runs.glob("*/replies.jsonl")
            for line in path.read_bytes().splitlines(True)
        )
        return [line for line in lines if line.endswith(b"\n") and orjson.loads(line)["type"] == "reply"]

    with (
        running_mock(Settings(latency=0.2, jitter=0.5)) as mock,
        running_daemon(mock, 64) as daemon,
        ThreadPoolExecutor(1) as pool,
    ):
        submitting = pool.submit(keep_submitting, daemon, stop)
        for _ in range(count):
            time.sleep(rng.uniform(0.1, 1.8))
            daemon.stop(signal.SIGKILL)
            journalled.update(replies())
            daemon.start()
        stop.set()
        acknowledged = submitting.result()
        stored = {path.name for path in daemon.runs.iterdir()}
        finished = sum(run in stored and daemon.finish(run)["done"] == KILLED_RUN for run in acknowledged)
        final = replies()
    lost_runs, lost_replies = len(acknowledged) - finished, len(journalled.difference(final))
    doubled = len(final) - KILLED_RUN * len(acknowledged)
    yield [
        f"Lost in {count} random kills",
        f"{lost_runs} of {len(acknowledged)} runs, {lost_replies} of {len(journalled):,} replies"
        f"; {doubled} doubled",
        "none",
        verdict(bool(journalled) and not (lost_runs or lost_replies or doubled)),
    ]


FIGURES = {figure.__name__: figure for figure in (cpu, status, memory, kills)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--figures", nargs="+", choices=FIGURES, default=list(FIGURES))
    parser.add_argument("--quick", action="store_true", help="one repeat, and fewer runs and kills")
    arguments = parser.parse_args()
    rows = []
    for name in arguments.figures:
        began = time.monotonic()
        rows += FIGURES[name](arguments.quick)
        print(f"{name}: {time.monotonic() - began:.0f} s", file=sys.stderr)
    print_table(["figure", "measured", "target", "result"], rows)


if __name__ == "__main__":
    main()
