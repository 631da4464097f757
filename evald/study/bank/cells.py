"""One cell's value, whatever type the file gave it."""

import ast
import re
import warnings
from typing import Any

import msgspec

_QUOTED = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
_QUOTED_TEXT = re.compile(_QUOTED)
# Python's lists, and NumPy's, which have no commas and would be read as one long string.
_QUOTED_LIST = re.compile(rf"[\[(]\s*+(?:(?:{_QUOTED})\s*+,?\s*+)++[\])]")
_BRACKETS = ("[]", "{}", "()")
_MAX_LITERAL = 100_000


class RowError(Exception):
    """A fault of one question. The reader adds the file and the row, and raises it as an InputError."""


def quoted(value: object) -> str:
    text = str(value)
    return repr(text if len(text) <= 60 else f"{text[:60]}…")


def text_of(value: Any, what: str) -> str:
    """Unpadded, with one kind of line end, and empty where there is no value."""
    if type(value) is str:
        if "\r" in value:
            value = value.replace("\r\n", "\n").replace("\r", "\n")
        return str.strip(value)
    if value is None or value != value:
        return ""
    if type(value) in (list, dict):
        raise RowError(f"{what} is {quoted(value)}, where a text is needed")
    return str(value)


def unpacked(value: Any) -> Any:
    """The list or object that a text spells in JSON or Python. Any other value is returned as it is."""
    if type(value) is not str or (text := value.strip())[:1] + text[-1:] not in _BRACKETS:
        return value
    try:
        return msgspec.json.decode(text)
    except (ValueError, RecursionError):
        if len(text) > _MAX_LITERAL:
            return value
    if _QUOTED_LIST.fullmatch(text):
        items = _QUOTED_TEXT.findall(text)
        if "\\" not in text:
            return [item[1:-1] for item in items]
        text = f"[{','.join(items)}]"
    try:
        with warnings.catch_warnings(action="ignore"):
            literal = ast.literal_eval(text)
        if isinstance(literal, list | dict):
            return msgspec.json.decode(msgspec.json.encode(literal))
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        pass
    return value


def passage_of(value: Any) -> str:
    """A text, or paragraphs as a list, alone or under "contexts" as in PubMedQA's Parquet copy."""
    parts = unpacked(value)
    if isinstance(parts, dict):
        parts = parts.get("contexts", value)
    if isinstance(parts, list) and all(isinstance(part, str) for part in parts):
        return "\n\n".join(filter(None, (text_of(part, "the context") for part in parts)))
    return text_of(value, "the context")
