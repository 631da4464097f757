"""A file's bytes, and its faults as errors that name it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from evald.errors import InputError
from evald.tables.limits import MAX_FILE_BYTES, UnreadableError, check_size


@contextmanager
def file_errors(name: Path | str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{name}: {error.strerror or error}") from None
    except UnreadableError as error:
        raise InputError(f"{name}: {error}") from None


def read_content(path: Path) -> bytes:
    with path.open("rb") as file:
        data = file.read() if path.is_file() else file.read(MAX_FILE_BYTES + 1)
    check_size(len(data))
    return data
