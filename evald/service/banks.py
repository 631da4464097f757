"""Uploaded question banks. A run takes its own copy of the questions, so they are kept for only a day."""

import os
import time
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from evald.service.config import Limits
from evald.service.disk import write_durably
from evald.service.folder import DataFolder, is_id
from evald.service.outputs import Bank
from evald.service.problems import Refusal
from evald.service.uploads import PACKED, check_unpacked, opened_upload
from evald.study.bank import BankHints, describe_bank, read_questions

_DESCRIPTION = "bank.json"
_KEPT_SECONDS = 24 * 3600


def describe_upload(folder: Path, bank_id: str, name: str, columns: BankHints, limits: Limits) -> Bank:
    """For a worker process."""
    with opened_upload(folder, name, limits) as path:
        if path.suffix in PACKED:
            # These formats store a repeated text once, and a run stores it for each question.
            size = 0
            for question in read_questions(path, columns):
                check_unpacked(size := size + len(msgspec.json.encode(question)), name, limits)
        summary = replace(describe_bank(path, columns), source=name)
        with path.open("rb") as file:
            os.fsync(file.fileno())
    bank = Bank(id=bank_id, name=name, columns=columns, summary=summary)
    write_durably(folder / _DESCRIPTION, msgspec.json.encode(bank))
    return bank


def read_bank(banks: Path, bank_id: str) -> Bank | None:
    with suppress(FileNotFoundError):
        if is_id(bank_id):
            return msgspec.json.decode((banks / bank_id / _DESCRIPTION).read_bytes(), type=Bank)
    return None


def require_bank(banks: Path, bank_id: str, status: int) -> Bank:
    if bank := read_bank(banks, bank_id):
        return bank
    raise Refusal(status, "there is no such bank; an upload is kept for a day")


def expire_banks(data: DataFolder) -> int:
    """Returns how many are left."""
    left = 0
    for folder in data.banks.iterdir():
        if not is_id(folder.name):
            continue
        if time.time() - folder.stat().st_mtime > _KEPT_SECONDS:
            data.remove(folder)
        else:
            left += 1
    return left
