"""The log: one JSON object a line, on standard error."""

import logging
import os
import queue
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime

import orjson
from aiohttp.http import HttpProcessingError

_BACKLOG = 10_000


class _JsonLines(logging.Handler):
    """Written by a thread, and dropped past a backlog, so that a stuck reader of the log stops no run."""

    def __init__(self) -> None:
        super().__init__()
        self.lines: queue.Queue[bytes] = queue.Queue(_BACKLOG)

    def emit(self, record: logging.LogRecord) -> None:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "message": record.getMessage().encode(errors="replace").decode(),
            **getattr(record, "fields", {}),
        }
        error = record.exc_info and record.exc_info[1]
        if isinstance(error, HttpProcessingError):
            # Its text quotes the malformed request, which may hold the token.
            entry |= {"level": "warning", "error": type(error).__name__}
        elif error:
            entry["error"] = "".join(traceback.format_exception(error)).encode(errors="replace").decode()
        with suppress(queue.Full):
            self.lines.put_nowait(orjson.dumps(entry, option=orjson.OPT_APPEND_NEWLINE))

    def write_all(self) -> None:
        while line := self.lines.get():
            with suppress(OSError):
                while line:
                    line = line[os.write(2, line) :]


@contextmanager
def json_logs() -> Iterator[None]:
    handler = _JsonLines()
    writer = threading.Thread(target=handler.write_all, daemon=True)
    writer.start()
    logging.getLogger().addHandler(handler)
    logging.getLogger("evald").setLevel(logging.INFO)
    logging.captureWarnings(True)
    try:
        yield
    finally:
        logging.getLogger().removeHandler(handler)
        with suppress(queue.Full):
            handler.lines.put_nowait(b"")
        writer.join(1)
