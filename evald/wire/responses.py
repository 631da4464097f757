"""From an HTTP response to a reply or a failure, in any dialect."""

from collections.abc import Mapping

from evald.wire import bodies
from evald.wire.complaint import Complaint, excerpt, from_json, from_text, holds_error
from evald.wire.dialects import Dialect
from evald.wire.faults import Context, judge
from evald.wire.limits import retry_after
from evald.wire.messages import Cause, Failure, Reply, Request
from evald.wire.values import Object, as_object

_STREAM_STARTS = (b"data:", b"event:", b"id:", b"retry:", b":")


class ResponseReader:
    def __init__(self, dialect: Dialect, context: Context, secrets: bodies.Secrets) -> None:
        self._dialect, self._context, self._secrets = dialect, context, secrets

    def read(
        self, request: Request, status: int, headers: Mapping[str, str], body: bytes, now: float
    ) -> tuple[Reply, bytes | None]:
        """The reply, with the JSON to keep. Raises `Failure`."""
        raw = None
        try:
            payload, raw = self._parse(body)
        except ValueError:
            # Hidden before it is cut short, which could leave half a key.
            complaint = from_text(status, self._secrets.hide(body[: 1 << 16].decode(errors="replace")))
            if status == 200:
                said = f"the response is not JSON: {excerpt(complaint.said)}"
                raise Failure(Cause.TRANSIENT, said, maybe_billed=True) from None
        else:
            if status == 200 and not holds_error(payload):
                return self._decode(payload, request), raw
            complaint = from_json(status, payload, raw)
        return self._outcome(complaint, request, status, headers, now), raw

    def _parse(self, body: bytes) -> tuple[Object, bytes]:
        assemble = self._dialect.assemble
        if body[:1] != b"{" and assemble and body.lstrip().startswith(_STREAM_STARTS):
            value, raw = bodies.storable(assemble(bodies.events(body)), self._secrets)
        else:
            value, raw = bodies.parse(body, self._secrets)
        # Google wraps some errors in a list.
        return as_object(value[0] if type(value) is list and value else value), raw

    def _decode(self, payload: Object, request: Request) -> Reply:
        try:
            return self._dialect.decode(payload, request)
        except Failure as failure:
            failure.args = (excerpt(str(failure)),)
            raise

    def _outcome(
        self, complaint: Complaint, request: Request, status: int, headers: Mapping[str, str], now: float
    ) -> Reply:
        verdict = judge(complaint, request, self._context, retry_after(headers, now))
        if isinstance(verdict, Reply):
            return verdict
        verdict.maybe_billed |= 200 <= status < 300
        advice = headers.get("x-should-retry")
        if advice == "true" and verdict.cause is Cause.BAD_REQUEST:
            verdict.cause = Cause.TRANSIENT
        elif advice == "false" and verdict.cause in (Cause.TRANSIENT, Cause.UNREACHABLE):
            verdict.cause = Cause.BAD_REQUEST
        elif advice == "false" and verdict.cause is Cause.RATE_LIMIT:
            verdict.cause = Cause.MODEL_UNUSABLE
        raise verdict
