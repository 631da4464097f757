"""What passes between the driver and a worker. It is pickled by the batch, as Ray's calls are costly."""

from msgspec import Struct

from evald.engine.backend import Delivery
from evald.wire.messages import Cause, Failure, Limits, Request


class Failed(Struct, frozen=True):
    """A `Failure`, which as an exception would not come through pickling."""

    cause: Cause
    message: str
    retry_after: float | None = None
    setting: str | None = None
    largest_cap: int | None = None
    limits: Limits | None = None
    maybe_billed: bool = False

    @classmethod
    def of(cls, failure: Failure) -> "Failed":
        details = (getattr(failure, name) for name in cls.__struct_fields__[2:])
        return cls(failure.cause, str(failure), *details)

    def failure(self) -> Failure:
        details = {name: getattr(self, name) for name in self.__struct_fields__[2:]}
        return Failure(self.cause, self.message, **details)


class Crashed(Struct, frozen=True):
    """A fault in evald itself."""

    trace: str


Outcome = Delivery | Failed | Crashed
Orders = dict[int, Request | None]  # by ticket; None cancels
Outcomes = dict[int, Outcome]
