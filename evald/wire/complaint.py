"""One shape for the many in which servers report an error."""

from msgspec import Struct

from evald.text import printable
from evald.wire.limits import duration
from evald.wire.values import Object, as_object, as_objects, as_text

_LONGEST_READ = 2000
_LONGEST_SHOWN = 400
# The status that an error would have had, had it not come under a 200.
_STATUSES = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "permission_error": 403,
    "not_found_error": 404,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
    "resource_exhausted": 429,
    "slow_down": 429,
    "server_is_overloaded": 503,
    "overloaded_error": 529,
}


class Complaint(Struct, frozen=True):
    status: int  # stays 200 only for an error under 200 that names no other
    said: str
    codes: frozenset[str] = frozenset()  # in lower case, from every field that classifies the error
    param: str = ""
    quota_ids: str = ""
    retry_delay: float | None = None
    is_page: bool = False  # from a gateway, whose words say nothing of the request

    @property
    def words(self) -> str:
        return "" if self.is_page else self.said.lower()


def holds_error(payload: Object) -> bool:
    return bool(payload.get("error")) or payload.get("object") == "error"


def excerpt(text: str) -> str:
    return printable(text[:_LONGEST_SHOWN])


def from_text(status: int, text: str) -> Complaint:
    said = " ".join(text[:_LONGEST_READ].split())
    return Complaint(status, said, is_page=said.startswith("<"))


def from_json(status: int, payload: Object, raw: bytes) -> Complaint:
    error = as_object(payload.get("error")) or as_object(payload.get("detail")) or payload
    metadata = as_object(error.get("metadata"))
    details = [*as_objects(error.get("details")), as_object(error.get("details"))]
    labels = [
        source.get(name)
        for source in (error, metadata, as_object(error.get("innererror")), *details)
        for name in ("type", "code", "status", "reason", "error_code", "error_type")
    ]
    codes = frozenset(label.lower() for label in labels if isinstance(label, str))
    if status == 200:
        numbers = [int(str(label)) for label in labels if str(label) in _ERROR_NUMBERS]
        status = max(numbers or [_STATUSES.get(code, 200) for code in codes], default=200)
    said = (
        as_text(error.get("message") or payload.get("error") or payload.get("detail"))
        or _validation_errors(payload.get("detail"))
        or raw[:_LONGEST_READ].decode(errors="replace")
    )
    # A router keeps the words of the host that it asked in `raw`.
    said = f"{said[:_LONGEST_READ]} {as_text(metadata.get('raw'))[:_LONGEST_READ]}"
    violations = [violation for detail in details for violation in as_objects(detail.get("violations"))]
    return Complaint(
        status,
        " ".join(said.split()),
        codes,
        as_text(error.get("param"))[:_LONGEST_SHOWN].lower(),
        " ".join(as_text(violation.get("quotaId")) for violation in violations),
        next(filter(None, (duration(as_text(detail.get("retryDelay"))) for detail in details)), None),
    )


_ERROR_NUMBERS = frozenset(map(str, range(400, 600)))


def _validation_errors(detail: object) -> str:
    """FastAPI's list, without its echo of the request."""
    return "; ".join(f"{item.get('loc')}: {item.get('msg')}" for item in as_objects(detail))
