"""A unit of work for a lane."""

from typing import Protocol

from evald.engine.backend import Delivery
from evald.wire.messages import Request


class Job(Protocol):
    request: Request
    question_key: str
    sample: int

    def accept(self, delivery: Delivery, seconds: float) -> "Job | None":
        """Journal the reply, and give the job that must follow it, if any.

        Raises a `Failure` that stops the model if no later reply could be used.
        """
