"""Bytes to text, and the comparison of names as people type them."""

import json
import re
import unicodedata

from evald.tables.limits import UnreadableError

# What programs and people write in a cell that has no value.
MISSING = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-", "–", "—")


def to_utf8(data: bytes) -> bytes:
    """UTF-8 without a byte-order mark, from UTF-8, UTF-16 or UTF-32."""
    encoding = json.detect_encoding(data)
    try:
        if encoding == "utf-8" and data.isascii():  # Copying a large file takes longer than parsing it.
            return data
        return data.decode(encoding).encode()
    except UnicodeDecodeError as error:
        raise not_utf8(data.count(b"\n", 0, error.start) + 1) from None


def not_utf8(line: int) -> UnreadableError:
    return UnreadableError(
        f'line {line} is not UTF-8 text. Save the file as UTF-8 (in Excel, "CSV UTF-8") or as xlsx'
    )


def name_key(name: str) -> str:
    """What is left of a name without its case, spaces and punctuation: "Question ID" is "questionid"."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())
