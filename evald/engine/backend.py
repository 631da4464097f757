"""The one thing that the engine needs from a server or an in-process model."""

from typing import Protocol

from msgspec import Struct

from evald.wire.messages import Limits, Reply, Request


class Delivery(Struct, frozen=True):
    reply: Reply
    raw: bytes | None = None  # the server's JSON, for the journal
    limits: Limits | None = None


class Backend(Protocol):
    async def send(self, request: Request) -> Delivery:
        """Called concurrently. Raises `Failure` and nothing else, apart from cancellation."""

    async def close(self) -> None: ...
