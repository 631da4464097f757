"""Text from users, models and servers, made safe to show."""

import unicodedata

_UNSAFE = ("Cc", "Cs", "Zl", "Zp")
_DIRECTION_MARKS = frozenset("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")


def printable(text: str) -> str:
    """With the characters that would steer a terminal spelled out."""
    return "".join(
        ascii(char)[1:-1] if unicodedata.category(char) in _UNSAFE or char in _DIRECTION_MARKS else char
        for char in text
    )


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def dollars(amount: float | None) -> str:
    if amount is None:
        return "unknown"
    return f"${amount:.4f}" if 0 < amount < 0.1 else f"${amount:,.2f}"
