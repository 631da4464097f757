"""The JSON lines that pass between the backend and its worker process."""

from msgspec import Struct

from evald.wire.messages import Cause, Reply, Request


class Ask(Struct, tag=True):
    ticket: int
    request: Request


class Cancel(Struct, tag=True):
    ticket: int


class Answered(Struct, tag=True):
    ticket: int
    reply: Reply


class Failed(Struct, tag=True):
    ticket: int | None  # None when the model itself failed, and so every request
    cause: Cause
    message: str


class Notice(Struct, tag=True):
    """A line for the user."""

    text: str


Order = Ask | Cancel
Event = Answered | Failed | Notice
