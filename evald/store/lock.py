"""One writer to a run folder at a time."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock

from evald.errors import InputError, RunLockedError
from evald.store import layout


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    made = [path for path in (folder, *folder.parents) if not path.exists()]
    lock = filelock.FileLock(folder / layout.LOCK, blocking=False, thread_local=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except filelock.Timeout:
        raise RunLockedError(f"another evald process is using {folder}; wait for it or stop it") from None
    except OSError as error:
        raise InputError(f"cannot use {folder} as a run folder: {error.strerror}") from None
    try:
        yield
    finally:
        unused = not (folder / layout.MANIFEST).exists()
        lock.release()
        if unused:
            with suppress(OSError):
                (folder / layout.LOCK).unlink(missing_ok=True)
                for path in made:
                    path.rmdir()
