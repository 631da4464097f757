"""The files of a run folder, and how they are replaced safely."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from evald.errors import StorageError

MANIFEST = "manifest.json"
QUESTIONS = "questions.ndjson"
JOURNAL = "replies.jsonl"
REPORT = "report"
LOCK = ".lock"


def storage_error(path: Path, error: OSError) -> StorageError:
    return StorageError(
        f"cannot write {path}: {error.strerror}. What was stored before is safe; "
        "once that is put right, the same command resumes."
    )


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write a file that, even after a crash, is either all old or all new."""
    draft = path.with_name(f".{path.name}.new")
    try:
        with draft.open("wb", buffering=1 << 18) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise storage_error(path, error) from None
    finally:
        draft.unlink(missing_ok=True)
