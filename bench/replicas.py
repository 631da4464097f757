"""Eight replicas of unequal speed, one of which dies mid-run: the share of their capacity that evald uses."""

import argparse
import asyncio
import heapq
import tempfile
import time
from pathlib import Path

import uvloop
from harness.clients import EVALD_COMMAND, QUESTIONS, Evald
from harness.markdown import print_table, verdict
from harness.mock import HOST, Connection, Server, Settings
from harness.questions import write_questions

TARGET = 0.9
FLEETS = {  # each replica's slots, and its seconds for a request
    "equal slots": [(8, seconds) for seconds in (0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.6, 0.8)],
    "unequal slots": [(2, 0.1), (4, 0.1), (8, 0.2), (64, 0.8), (32, 0.4), (1, 0.3), (16, 1.0), (8, 0.15)],
}
DOOMED = 2


class Replica(Server):
    """Requests past its slots wait their turn."""

    def __init__(self, slots: int, seconds: float) -> None:
        super().__init__(Settings(latency=seconds, jitter=0.3))
        self.capacity = slots / seconds
        self.free_at = [0.0] * slots
        self.transports: set[asyncio.Transport] = set()

    def receive(self, body: bytes, transport: asyncio.Transport) -> None:
        self.transports.add(transport)
        self.queued = True
        super().receive(body, transport)

    def send_at(self, due: float, transport: asyncio.Transport, response: bytes) -> None:
        if self.queued:
            self.queued = False
            due += max(self.free_at[0] - time.monotonic(), 0)
            heapq.heapreplace(self.free_at, due)
        super().send_at(due, transport, response)


async def measure(fleet: list[tuple[int, float]], seconds: float, flags: list[str]) -> list[str]:
    loop = asyncio.get_running_loop()
    replicas = [Replica(*shape) for shape in fleet]
    listeners = [await loop.create_server(lambda r=r: Connection(r), HOST, 0, backlog=1024) for r in replicas]
    capacity = sum(replica.capacity for replica in replicas)
    count = int(capacity * seconds)
    for listener in listeners:
        flags = [*flags, "--base-url", f"http://{HOST}:{listener.sockets[0].getsockname()[1]}/v1"]
    with tempfile.TemporaryDirectory(prefix="evald-bench-") as scratch:
        write_questions(Path(scratch) / QUESTIONS, count)
        command = [
            EVALD_COMMAND,
            "batch",
            QUESTIONS,
            "-m",
            "local/mock",
            "--out",
            "run",
            "--no-report",
            *flags,
        ]
        quiet = asyncio.subprocess.DEVNULL
        process = await asyncio.create_subprocess_exec(*command, cwd=scratch, stdout=quiet, stderr=quiet)
        await asyncio.sleep(seconds / 2)
        died = time.monotonic()
        listeners[DOOMED].close()
        for transport in replicas[DOOMED].transports:
            transport.abort()
        await process.wait()
        ended = time.monotonic()
        lost = count - Evald().completed(Path(scratch))
    began = min(replica.traffic.arrivals[0] for replica in replicas)
    share = count / (capacity * (ended - began) - replicas[DOOMED].capacity * (ended - died))
    return [f"{count:,}", f"{share:.1%}", str(lost), verdict(share >= TARGET and not lost)]


async def main(seconds: float) -> None:
    rows = [
        [name, " ".join(flags) or "nothing", *await measure(fleet, seconds, flags)]
        for name, fleet in FLEETS.items()
        for flags in ([], ["--concurrency", "256"])
    ]
    print_table(["fleet", "configured", "requests", "of summed capacity", "lost", "target 90%"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=30, help="the length of each run")
    uvloop.run(main(parser.parse_args().seconds))
