"""The append-only journal."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
import orjson

from evald.errors import InputError
from evald.store.layout import storage_error
from evald.store.records import JournalFacts, JournalLine, ReplyRecord

_facts_decoder = msgspec.json.Decoder(JournalFacts)


class JournalReader:
    """Yields each record's facts with its offset. A last line torn by a crash is passed over."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.sound_size = 0  # where the last whole record ends

    def __iter__(self) -> Iterator[tuple[int, JournalFacts]]:
        if not self._path.exists():
            return
        with self._path.open("rb", buffering=1 << 18) as file:
            for number, line in enumerate(file, 1):
                try:
                    yield self.sound_size, _facts_decoder.decode(line)
                except (msgspec.DecodeError, UnicodeDecodeError) as error:
                    # A live writer may finish an unterminated line at any moment, so do not look past it.
                    if not _is_json(line) and not (line.endswith(b"\n") and file.read(4096).strip()):
                        return
                    if not line.isspace():
                        raise InputError(
                            f"{self._path}, line {number} is damaged ({error}). "
                            "Restore it from a copy, or delete that line to have its question asked again."
                        ) from None
                self.sound_size += len(line)


def _is_json(line: bytes) -> bool:
    with suppress(orjson.JSONDecodeError):
        orjson.loads(line)
        return True
    return False


def read_reply(path: Path, offset: int) -> ReplyRecord:
    with path.open("rb") as file:
        file.seek(offset)
        return msgspec.json.decode(file.readline(), type=ReplyRecord)


class JournalWriter:
    """Each record reaches the operating system before `append` returns, so `kill -9` cannot lose it."""

    def __init__(self, path: Path, sound_size: int) -> None:
        self._path = path
        self._synced_size = self._size = sound_size
        try:
            self._file = path.open("a+b", buffering=0)
            self._file.truncate(sound_size)
            self._file.seek(max(sound_size - 1, 0))
            if self._file.read(1) not in (b"", b"\n"):
                self._size += self._file.write(b"\n")
        except OSError as error:
            raise storage_error(path, error) from None

    def append(self, record: JournalLine) -> int:
        """Returns the record's offset."""
        fields = {"type": record.__struct_config__.tag, **msgspec.structs.asdict(record)}
        if isinstance(record, ReplyRecord):
            # In JSON a line break can only be white space between values.
            fields["raw"] = orjson.Fragment(bytes(record.raw).replace(b"\n", b"").replace(b"\r", b""))
        line = orjson.dumps(fields, msgspec.structs.asdict, option=orjson.OPT_APPEND_NEWLINE)
        offset = self._size
        try:
            written = self._file.write(line)
            while written < len(line):
                written += self._file.write(line[written:])
        except OSError as error:
            with suppress(OSError):
                self._file.truncate(offset)
            raise storage_error(self._path, error) from None
        self._size += written
        return offset

    def sync(self) -> None:
        """Safe to call from another thread while records are appended."""
        size = self._size
        if size != self._synced_size:
            try:
                os.fsync(self._file.fileno())
            except OSError as error:
                raise storage_error(self._path, error) from None
            self._synced_size = size

    def close(self) -> None:
        with self._file:
            self.sync()
