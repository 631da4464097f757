"""`service.json`: what the daemon adds to an ordinary run folder."""

import time
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from evald.errors import StorageError
from evald.service.disk import write_durably
from evald.service.outputs import ENDED, RunStatus, State

RECORD = "service.json"


class Record(Struct, frozen=True, kw_only=True):
    """A run that is being asked stands here as queued, which is what it is after a crash."""

    status: RunStatus
    asked_cap: float | None = None  # the client's own; without one, the operator's current cap holds
    key: str | None = None  # the hash of its Idempotency-Key
    digest: str = ""  # the hash of the submission's body

    def changed(self, **fields: Any) -> "Record":
        # By the clock, so that it also passes the revisions that a crash kept from the disk.
        revision = max(self.status.revision + 1, time.time_ns() // 1_000_000)
        return replace(self, status=replace(self.status, revision=revision, **fields))

    def in_state(self, state: State, **fields: Any) -> "Record":
        ended = (self.status.ended or datetime.now(UTC)) if state in ENDED else None
        return self.changed(state=state, ended=ended, **fields)


_decoder = msgspec.json.Decoder(Record)


def read_record(folder: Path) -> Record | None:
    try:
        return _decoder.decode((folder / RECORD).read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, msgspec.DecodeError, UnicodeDecodeError) as error:
        raise StorageError(f"cannot read {folder / RECORD}: {error}") from None


def write_record(folder: Path, record: Record) -> None:
    write_durably(folder / RECORD, msgspec.json.encode(record))
