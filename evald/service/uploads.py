"""Uploaded files. Each is stored under a fixed name, and the client's name for it is only ever shown."""

import zipfile
from collections.abc import Iterator
from contextlib import chdir, contextmanager, suppress
from pathlib import Path

from evald.errors import InputError
from evald.service.config import MEGABYTE, Limits
from evald.service.problems import Refusal

# Never .toml: a study file names paths and addresses.
_WORKBOOKS = (".xlsx", ".xlsm")
PACKED = (*_WORKBOOKS, ".parquet")
_SUFFIXES = (".csv", ".tsv", ".tab", ".psv", ".txt", ".json", ".jsonl", ".ndjson", *PACKED)


def stored_name(name: str) -> Path:
    suffix = next((suffix for suffix in _SUFFIXES if name.lower().endswith(suffix)), None)
    if suffix is None:
        raise InputError(f"{name!r}: the name must end in .csv, .tsv, .xlsx, .json, .jsonl or .parquet")
    return Path(f"upload{suffix}")


@contextmanager
def opened_upload(folder: Path, name: str, limits: Limits) -> Iterator[Path]:
    """For a worker process, as it changes the current folder. Errors name the file as the client did."""
    path = stored_name(name)
    with chdir(folder):
        if path.suffix in _WORKBOOKS:
            with suppress(zipfile.BadZipFile, NotImplementedError, ValueError), zipfile.ZipFile(path) as book:
                check_unpacked(sum(part.file_size for part in book.infolist()), name, limits)
        try:
            yield path
        except InputError as error:
            raise InputError(str(error).replace(path.name, name)) from None


def check_unpacked(size: int, name: str, limits: Limits) -> None:
    if size > limits.unpacked_mb * MEGABYTE:
        raise Refusal(413, f"{name} unpacks to more than the limit of {limits.unpacked_mb:,} MB")
