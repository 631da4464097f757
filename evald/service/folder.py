"""The daemon's data folder."""

import asyncio
import os
import re
import secrets
import shutil
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

import filelock

from evald.errors import InputError
from evald.service.disk import move_durably, sync_folder, write_durably
from evald.service.names import ADDRESS_FILE, TOKEN_FILE
from evald.store.layout import storage_error

_ID = re.compile("[0-9a-f]{24}")


def is_id(text: str) -> bool:
    return bool(_ID.fullmatch(text))


def new_run_id() -> str:
    """Ids sort by age, so listing runs needs no index."""
    return f"{time.time_ns() // 1000:014x}{secrets.token_hex(5)}"


class DataFolder:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.runs = self.root / "runs"
        self.banks = self.root / "banks"
        self.keys = self.root / "idempotency"  # a file for each key, which holds the id of its run
        self._scratch = self.root / ".evald-scratch"

    @contextmanager
    def claimed(self) -> Iterator[None]:
        lock = filelock.FileLock(self.root / ".evald-daemon.lock", blocking=False)
        try:
            self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock.acquire()
            shutil.rmtree(self._scratch, ignore_errors=True)
            for folder in (self.runs, self.banks, self.keys, self._scratch):
                folder.mkdir(mode=0o700, exist_ok=True)
        except filelock.Timeout:
            raise InputError(f"another evald daemon is using {self.root}; stop it, or give --data") from None
        except OSError as error:
            raise InputError(f"cannot use {self.root} as the data folder: {error.strerror}") from None
        sync_folder(self.root)
        try:
            yield
        finally:
            (self.root / ADDRESS_FILE).unlink(missing_ok=True)
            lock.release()

    def stored_token(self) -> str:
        """Made on first use, in a file that is never readable by others."""
        path = self.root / TOKEN_FILE
        try:
            with open(path, "a+", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                if os.fstat(file.fileno()).st_mode & 0o077:
                    raise InputError(f"others can read {path}; delete it, and a new token is made")
                file.seek(0)
                if not (token := file.read().strip()):
                    file.write((token := secrets.token_hex(32)) + "\n")
                    file.flush()
                    os.fsync(file.fileno())
        except (OSError, UnicodeError) as error:
            raise InputError(f"cannot use {path} for the token: {error}") from None
        return token

    def announce(self, url: str) -> None:
        write_durably(self.root / ADDRESS_FILE, f"{url}\n".encode())

    def run_ids(self) -> list[str]:
        """Oldest first."""
        return sorted(filter(is_id, os.listdir(self.runs)))  # noqa: PTH208 (a Path for each costs five times more)

    @asynccontextmanager
    async def scratch(self) -> AsyncIterator[Path]:
        """On the same disk as the runs, so that what is made here moves into place in one step."""
        folder = self._scratch / secrets.token_hex(8)
        try:
            folder.mkdir()
        except OSError as error:
            raise storage_error(folder, error) from None
        try:
            yield folder
        finally:
            await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)

    def remove(self, folder: Path) -> None:
        """All at once, even if the daemon is killed halfway."""
        gone = self._scratch / secrets.token_hex(8)
        move_durably(folder, gone)
        shutil.rmtree(gone, ignore_errors=True)

    def hidden_in(self, message: str) -> str:
        """Clients need not know where the folder is."""
        return message.replace(f"{self.root}{os.sep}", "")
