"""What a response's headers say of rate limits and of how long to wait."""

import math
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from evald.wire.messages import Limits, Quota
from evald.wire.quirks import LimitHeaders

_UNIT_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86_400}
_DURATION_PART = re.compile(r"(\d{1,12}(?:\.\d{1,12})?)(ms|s|m|h|d)")
DURATION = rf"(?:{_DURATION_PART.pattern})+"
_DURATION = re.compile(DURATION)
# Beyond these, a bare number is a Unix time in seconds, or in milliseconds.
_EPOCH_SECONDS, _EPOCH_MILLISECONDS = 1e9, 1e12


class LimitReader:
    """`headers` must ignore letter case, and `now` is the Unix time."""

    def __init__(self, names: LimitHeaders) -> None:
        self._sources = [
            (kind, name.format("limit"), name.format("remaining"), name.format("reset"))
            for kind in LimitHeaders.__struct_fields__
            for name in getattr(names, kind)
        ]

    def read(self, headers: Mapping[str, str], now: float) -> Limits | None:
        quotas: dict[str, Quota] = {}
        for kind, limit_name, remaining_name, reset_name in self._sources:
            if limit_name not in headers and remaining_name not in headers:
                continue
            limit, remaining = _number(headers.get(limit_name)), _number(headers.get(remaining_name))
            if not limit and remaining is None:
                continue
            # Azure names the window where it is not a minute.
            window = _number(headers.get(f"x-ratelimit-renewalperiod-{kind}")) or 60
            reset = _seconds_until(headers.get(reset_name), headers, now)
            quota = Quota(limit / window if limit else None, remaining, reset)
            if kind not in quotas or (quota.per_second or math.inf) < (quotas[kind].per_second or math.inf):
                quotas[kind] = quota
        return Limits(**quotas) if quotas else None


def retry_after(headers: Mapping[str, str], now: float) -> float | None:
    milliseconds = _number(headers.get("retry-after-ms"))
    if milliseconds is not None:
        return milliseconds / 1000
    return _seconds_until(headers.get("retry-after"), headers, now)


def duration(text: str) -> float | None:
    """Seconds in a duration such as 6m0s or 20ms."""
    if not _DURATION.fullmatch(text):
        return None
    return sum(float(amount) * _UNIT_SECONDS[unit] for amount, unit in _DURATION_PART.findall(text))


def _number(text: str | None) -> float | None:
    """None for a negative one too, which stands for "unknown"."""
    if not text:
        return None
    try:
        number = float(text)
    except ValueError:
        return None
    return number if 0 <= number < 1e15 else None


def _seconds_until(text: str | None, headers: Mapping[str, str], now: float) -> float | None:
    if not text:
        return None
    if (seconds := duration(text)) is not None:
        return seconds
    number = _number(text)
    if number is not None and number < _EPOCH_SECONDS:
        return number
    moment = _moment(text) if number is None else number / 1000 if number > _EPOCH_MILLISECONDS else number
    if moment is None:
        return None
    # The server's own date is only to the second, so it serves only when the two clocks disagree.
    server_now = _moment(headers.get("date", ""))
    if server_now is not None and abs(server_now - now) > 2:
        now = server_now
    return max(moment - now, 0.0)


def _moment(text: str) -> float | None:
    try:
        moment = datetime.fromisoformat(text) if text[:4].isdigit() else parsedate_to_datetime(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None
