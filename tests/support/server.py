"""A fake OpenAI-compatible server on a real loopback socket, in a thread of the test process."""

import asyncio
import inspect
import json
import re
import threading
import time
from dataclasses import dataclass

from aiohttp import web


@dataclass
class Call:
    """One request as the server received it."""

    body: dict
    headers: dict
    path: str
    at: float
    index: int
    transport: asyncio.Transport

    @property
    def model(self):
        return self.body["model"]

    @property
    def prompt(self):
        return self.body["messages"][0]["content"]

    @property
    def cap(self):
        return self.body.get("max_tokens") or self.body["max_completion_tokens"]

    @property
    def number(self):
        """Which of `questions()` was asked."""
        return int(re.search(r"Case (\d+):", self.prompt)[1])


def verdict(answer="B", confidence=8):
    return json.dumps({"justification": "It fits best.", "answer": answer, "confidence": confidence})


def completion(
    text, *, model="served-1", finish="stop", tokens=(100, 20), headers=None, logprobs=None, **message
):
    body = {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 1,
        "model": model,
        "choices": [
            {
                "index": 0,
                "finish_reason": finish,
                "logprobs": logprobs,
                "message": {"role": "assistant", "content": text, **message},
            }
        ],
    }
    if tokens:
        body["usage"] = {
            "prompt_tokens": tokens[0],
            "completion_tokens": tokens[1],
            "total_tokens": sum(tokens),
        }
    return web.json_response(body, headers=headers)


def error(status, message="it went wrong", *, headers=None, **fields):
    return web.json_response({"error": {"message": message, **fields}}, status=status, headers=headers)


class FakeServer:
    """`respond(call)`, plain or async, gives the reply's text or a whole response. Use it in a `with`."""

    def __init__(self, respond=lambda call: verdict(), port=0):
        self.respond = respond
        self.port = port
        self.calls = []
        self.in_flight = self.peak_in_flight = 0

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/v1"

    def wait_for_calls(self, count):
        deadline = time.monotonic() + 120
        while len(self.calls) < count:
            assert time.monotonic() < deadline, f"only {len(self.calls)} of {count} calls came"
            time.sleep(0.005)

    async def _handle(self, request):
        body = await request.json() if request.can_read_body else {}
        call = Call(
            body, request.headers, request.path_qs, time.monotonic(), len(self.calls), request.transport
        )
        self.calls.append(call)
        self.in_flight += 1
        self.peak_in_flight = max(self.peak_in_flight, self.in_flight)
        try:
            result = self.respond(call)
            if inspect.isawaitable(result):
                result = await result
            return completion(result) if isinstance(result, str) else result
        finally:
            self.in_flight -= 1

    async def _start(self):
        app = web.Application(client_max_size=1 << 26)
        app.router.add_route("*", "/{path:.*}", self._handle)
        self._runner = web.AppRunner(app, shutdown_timeout=0.01, handler_cancellation=True, access_log=None)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self.port, backlog=1024).start()
        self.port = self._runner.addresses[0][1]

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._loop.run_until_complete(self._start())
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
