"""From a reply to its status, answer and confidence."""

from collections.abc import Sequence

from evald.extraction import Extraction, extract
from evald.extraction.scales import Scale
from evald.store.status import Status
from evald.wire.messages import Stop

_NOTHING = Extraction(None, None, None, None)


def read_reply(text: str, stop: Stop, options: Sequence[str], scale: Scale) -> tuple[Status, Extraction]:
    if stop == "refusal":
        return "refused", _NOTHING
    found = extract(text, options, scale, cut_off=stop == "length")
    return status_of(stop, found.answer, found.confidence), found


def status_of(stop: Stop, answer: str | None, confidence: float | None) -> Status:
    if answer is not None and confidence is not None:
        return "ok"
    if stop in ("length", "overflow"):
        return "truncated"
    return "no_answer" if answer is None else "no_confidence"
