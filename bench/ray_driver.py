"""The driver's CPU per reply on a two-node Ray cluster, beside a local run's. Linux only."""

import argparse
import asyncio
import os
import random
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import orjson
import uvloop
from harness.clients import QUESTIONS, Evald
from harness.markdown import print_table
from harness.mock import HOST, Connection, Server, Settings
from harness.questions import KEY, prose, write_questions

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from tests.real.ray_cluster import add_node, is_isolated, run_isolated, running_cluster, why_not_isolated

STREAM_TOKENS = 4000
# Each mode: whether it is on Ray, and the requests at once. With one, no Ray call is shared.
MODES = {"local": (False, 256), "Ray": (True, 256), "Ray, one at a time": (True, 1)}
REPLIES = {"plain": 16_000, "streamed": 1_200}


class Streaming(Server):
    """One event for each token of reasoning. The stream is written whole, which flatters the local run."""

    def __init__(self) -> None:
        super().__init__(Settings())
        words = prose(random.Random(2), STREAM_TOKENS).split()[:STREAM_TOKENS]
        self.reasoning = b"".join(event({"reasoning_content": f" {word}"}) for word in words)

    def receive(self, body: bytes, transport: asyncio.Transport) -> None:
        self.traffic.arrivals.append(0)
        number = len(self.traffic.arrivals)
        verdict = {"justification": f"Case {number}.", "answer": KEY, "confidence": number % 11}
        usage = {"prompt_tokens": len(body) // 4, "completion_tokens": STREAM_TOKENS}
        end = event({"content": orjson.dumps(verdict).decode()}, "stop", usage) + b"data: [DONE]\n\n"
        size = len(self.reasoning) + len(end)
        head = f"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nContent-Length: {size}\r\n\r\n"
        transport.writelines([head.encode(), self.reasoning, end])


def event(delta: dict[str, str], finish: str | None = None, usage: dict[str, int] | None = None) -> bytes:
    chunk = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": "mock"}
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    return b"data: %s\n\n" % orjson.dumps(chunk | {"choices": [choice], "usage": usage})


def serve(server: Server) -> str:
    loop = uvloop.new_event_loop()
    listener = loop.run_until_complete(loop.create_server(lambda: Connection(server), HOST, 0, backlog=1024))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return f"http://{HOST}:{listener.sockets[0].getsockname()[1]}/v1"


def cpu_seconds(pid: int) -> float:
    """Of all its threads. The workers are children of Ray's nodes, so their time is not in it."""
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def progress(process: subprocess.Popen[bytes], journal: Path) -> Iterator[tuple[int, float]]:
    """The lines journalled and the CPU used, again and again until the process ends."""
    lines = 0
    while process.poll() is None and not journal.exists():
        time.sleep(0.05)
    with journal.open("rb") as file:
        while process.poll() is None:
            cpu = cpu_seconds(process.pid)
            lines += file.read().count(b"\n")
            yield lines, cpu
            time.sleep(0.05)


def ms_per_reply(address: str, url: str, mode: str, count: int) -> float:
    """Taken mid-run, since Ray's start-up varies by more than a thousand replies cost."""
    on_ray, concurrency = MODES[mode]
    client = Evald(("--no-report", "--ray", address) if on_ray else ("--no-report",))
    count = count if concurrency > 1 else count // 8
    with tempfile.TemporaryDirectory(prefix="evald-bench-") as scratch:
        folder = Path(scratch)
        write_questions(folder / QUESTIONS, count)
        quiet = subprocess.DEVNULL
        process = subprocess.Popen(client.command(url, concurrency), cwd=folder, stdout=quiet, stderr=quiet)
        marks = list(progress(process, folder / "run" / "replies.jsonl"))
        if process.returncode or client.completed(folder) != count:
            sys.exit(f"{client} exited with {process.returncode}, or did not read all {count} replies")
    (first, cpu_then), *_, (last, cpu) = (mark for mark in marks if count / 10 < mark[0] < count)
    return 1000 * (cpu - cpu_then) / (last - first)


def main(repeats: int) -> None:
    urls = {"plain": serve(Server(Settings())), "streamed": serve(Streaming())}
    costs: dict[tuple[str, str], list[float]] = {(kind, mode): [] for kind in urls for mode in MODES}
    with running_cluster() as cluster:
        add_node(cluster)
        add_node(cluster)
        for _ in range(repeats):  # interleaved, so that drift in the machine's speed falls on all alike
            for (kind, mode), values in costs.items():
                values.append(ms_per_reply(cluster.address, urls[kind], mode, REPLIES[kind]))
    print(
        f"User and system CPU of the evald process, in mid-run, median of {repeats}. "
        f"Two workers; a streamed reply has {STREAM_TOKENS:,} events.\n"
    )
    print_table(
        ["reply", "run", "ms per reply", "range", "x local", "replies a second that fill one core"],
        (
            [
                kind,
                mode,
                f"{median(values):.3f}",
                f"{min(values):.3f} to {max(values):.3f}",
                f"{median(values) / median(costs[kind, 'local']):.2f}",
                f"{1000 / median(values):,.0f}",
            ]
            for (kind, mode), values in costs.items()
        ),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one repeat in place of three")
    quick = parser.parse_args().quick
    if is_isolated():
        main(1 if quick else 3)
    else:
        sys.exit(why_not_isolated() or run_isolated([sys.executable, *sys.argv]).returncode)
