"""A loopback server of OpenAI chat completions, in its own process and far cheaper than any client."""

import asyncio
import math
import random
import re
import resource
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import msgspec
import orjson
import uvloop

from harness.questions import KEY, prose
from harness.varied import Replier

HOST = "127.0.0.1"
BYTES_PER_TOKEN = 4
GOLDEN_RATIO = (1 + math.sqrt(5)) / 2
CONTENT_LENGTH = re.compile(rb"\r\ncontent-length: *(\d+)", re.IGNORECASE)
RATE_LIMITED = {
    "error": {
        "message": "Rate limit reached for requests.",
        "type": "requests",
        "code": "rate_limit_exceeded",
    }
}


class Settings(msgspec.Struct, frozen=True):
    latency: float = 0.0  # seconds
    jitter: float = 0.0  # latencies spread evenly over this share of the latency, either side of it
    ignore_schema: bool = False
    varied: bool = False  # replies of many forms, to the questions of `harness.varied`
    rate_limit: float | None = None  # requests a second, with a burst of one second's worth
    rate_limit_headers: bool = False  # OpenAI's x-ratelimit-*; a 429 has Retry-After either way


class Traffic(msgspec.Struct):
    arrivals: list[float] = []  # time.monotonic() of each accepted request; all processes share that clock
    distinct: int = 0  # different pairs of model and prompt among them
    rate_limited: int = 0
    peak_in_flight: int = 0  # 1 without latency, as each request is then answered on arrival
    input_tokens: int = 0
    output_tokens: int = 0
    cpu: float = 0.0  # the mock's own, in seconds


def http_response(status: str, payload: Any, headers: str = "") -> bytes:
    body = msgspec.json.encode(payload)
    head = (
        f"HTTP/1.1 {status}\r\nContent-Type: application/json\r\nContent-Length: {len(body)}\r\n{headers}\r\n"
    )
    return head.encode() + body


class RateLimit:
    def __init__(self, rate: float) -> None:
        self.rate = rate
        self.available = self.burst = max(rate, 1)
        self.updated = time.monotonic()

    def admit(self, now: float) -> bool:
        self.available = min(self.burst, self.available + (now - self.updated) * self.rate)
        self.updated = now
        admitted = self.available >= 1
        self.available -= admitted
        return admitted

    def retry_after(self) -> str:
        return f"Retry-After: {math.ceil((1 - self.available) / self.rate)}\r\n"

    def headers(self) -> str:
        return (
            f"x-ratelimit-limit-requests: {round(self.rate * 60)}\r\n"
            f"x-ratelimit-remaining-requests: {int(self.available)}\r\n"
            f"x-ratelimit-reset-requests: {math.ceil((self.burst - self.available) / self.rate * 1000)}ms\r\n"
        )


class Server:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.limit = RateLimit(settings.rate_limit) if settings.rate_limit else None
        self.traffic = Traffic()
        self.prompts: set[int] = set()
        self.in_flight = 0
        rng = random.Random(1)
        self.justifications = [prose(rng, 12) for _ in range(256)]
        self.replier = Replier() if settings.varied else None
        self.cpu_at_start = time.process_time()

    def report(self) -> Traffic:
        self.traffic.distinct = len(self.prompts)
        self.traffic.cpu = time.process_time() - self.cpu_at_start
        return self.traffic

    def receive(self, body: bytes, transport: asyncio.Transport) -> None:
        now = time.monotonic()
        headers = ""
        if self.limit:
            admitted = self.limit.admit(now)
            headers = self.limit.headers() if self.settings.rate_limit_headers else ""
            if not admitted:
                self.traffic.rate_limited += 1
                headers += self.limit.retry_after()
                transport.write(http_response("429 Too Many Requests", RATE_LIMITED, headers))
                return
        self.traffic.arrivals.append(now)
        response = http_response("200 OK", self.complete(orjson.loads(body)), headers)
        self.in_flight += 1
        self.traffic.peak_in_flight = max(self.traffic.peak_in_flight, self.in_flight)
        # Multiples of the golden ratio cover a range evenly, so even a short run has the stated mean latency.
        offset = 2 * (len(self.traffic.arrivals) * GOLDEN_RATIO % 1) - 1
        self.send_at(now + self.settings.latency * (1 + self.settings.jitter * offset), transport, response)

    def send_at(self, due: float, transport: asyncio.Transport, response: bytes) -> None:
        # uvloop's timers count whole milliseconds on a cached clock, so they can fire early.
        remaining = due - time.monotonic()
        if remaining > 0:
            asyncio.get_running_loop().call_later(
                max(remaining, 0.001), self.send_at, due, transport, response
            )
            return
        self.in_flight -= 1
        if not transport.is_closing():
            transport.write(response)

    def complete(self, request: dict[str, Any]) -> dict[str, Any]:
        number = len(self.traffic.arrivals)
        prompt = orjson.dumps(request["messages"])
        self.prompts.add(hash((request["model"], prompt)))
        if self.replier:
            text, logprobs = self.replier.reply(request["model"], prompt, "logprobs" in request)
        else:
            as_json = "response_format" in request and not self.settings.ignore_schema
            text, logprobs = self.reply_text(number, as_json), None
        choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
        input_tokens, output_tokens = len(prompt) // BYTES_PER_TOKEN, len(text) // BYTES_PER_TOKEN
        self.traffic.input_tokens += input_tokens
        self.traffic.output_tokens += output_tokens
        return {
            "id": f"chatcmpl-{number}",
            "object": "chat.completion",
            "created": int(time.time()),
            "model": request["model"],
            "choices": [choice | {"logprobs": logprobs} if logprobs else choice],
            "usage": {
                "prompt_tokens": input_tokens,
                "completion_tokens": output_tokens,
                "total_tokens": input_tokens + output_tokens,
            },
        }

    def reply_text(self, number: int, as_json: bool) -> str:
        # No two replies are alike, so that no client gains from a cache.
        justification = f"Case {number}. {self.justifications[number % len(self.justifications)]}"
        confidence = number % 11
        if as_json:
            fields = {"justification": justification, "answer": KEY, "confidence": confidence}
            return orjson.dumps(fields).decode()
        return f"{justification}\n\nAnswer: {KEY}\nConfidence: {confidence}"


class Connection(asyncio.Protocol):
    def __init__(self, server: Server) -> None:
        self.server = server
        self.buffer = b""

    def connection_made(self, transport: Any) -> None:
        self.transport = transport

    def data_received(self, data: bytes) -> None:
        self.buffer += data
        head, separator, body = self.buffer.partition(b"\r\n\r\n")
        length = CONTENT_LENGTH.search(head)
        if not separator or (length and len(body) < int(length[1])):
            return
        self.buffer = b""  # no client pipelines its requests
        if head.startswith(b"POST /v1/chat/completions "):
            self.server.receive(body, self.transport)
        elif head.startswith(b"GET /traffic "):
            self.transport.write(http_response("200 OK", self.server.report()))
        else:
            self.transport.write(http_response("404 Not Found", {"error": {"message": "No such path."}}))


async def serve(settings: Settings) -> None:
    server = Server(settings)
    loop = asyncio.get_running_loop()
    listener = socket.create_server((HOST, 0))
    await loop.create_server(lambda: Connection(server), sock=listener, backlog=8192)
    print(listener.getsockname()[1], flush=True)
    await asyncio.to_thread(sys.stdin.read)  # ends when the harness does, however it does


class Mock(msgspec.Struct, frozen=True):
    port: int

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.port}/v1"

    def traffic(self) -> Traffic:
        connection = HTTPConnection(HOST, self.port)
        connection.request("GET", "/traffic")
        body = connection.getresponse().read()
        connection.close()
        return msgspec.json.decode(body, type=Traffic)


@contextmanager
def running_mock(settings: Settings) -> Iterator[Mock]:
    command = [sys.executable, "-m", "harness.mock", msgspec.json.encode(settings)]
    bench = Path(__file__).parents[1]
    with subprocess.Popen(command, cwd=bench, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield Mock(int(process.stdout.readline()))


if __name__ == "__main__":
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 65536), most_files))
    uvloop.run(serve(msgspec.json.decode(sys.argv[1], type=Settings)))
