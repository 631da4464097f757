"""What an error means for the next attempt, and what to tell the user. Fields count before words."""

import re

from msgspec import Struct

from evald.wire import blame, sizes
from evald.wire.complaint import Complaint, excerpt
from evald.wire.limits import DURATION, duration
from evald.wire.messages import Cause, Failure, Reply, Request

_BILLING_CODE = re.compile(r"insufficient_quota|credit_balance|billing_|spend_limit_|budget_exceeded")
_BILLING_WORDS = re.compile(
    r"usage limits|credit balance|insufficient (?:credit|balance|funds)|key limit exceeded"
)
_KEY_CODES = frozenset({"api_key_invalid", "invalid_api_key", "authentication_error", "unauthenticated"})
_FILTER_CODE = re.compile(
    r"invalid_prompt|content_filter|policy_?violation|(?:bio|cyber)_policy|data_inspection"
)
_FILTER_WORDS = re.compile(
    r"content (?:filter|(?:management )?policy|exists risk)|(?:input|prompt|content) (?:was|has been) flagged"
)
_MODEL_CODES = frozenset(
    {"model_not_found", "deploymentnotfound", "model_decommissioned", "model_not_available"}
)
_NO_SUCH_MODEL = re.compile(
    r"model\b.{0,120}(?:not found|not exist|decommissioned)|not a valid model|no models loaded"
    r"|(?:unknown|invalid|no such) model|supported (?:api )?model names"
)
_PER_DAY = re.compile(r"per[ -]day|\b[rt]pd\b")
_OVER_LIMIT = re.compile(r"limit:? (\d{1,12}), requested:? ~?(\d{1,12})")
_TRY_AGAIN = re.compile(rf"(?:try again|retry) in ({DURATION})")
# A daily limit that frees up sooner than this is waited for.
_LONGEST_DAILY_WAIT = 600
_LEAST_USEFUL_CAP = 256

# From a gateway that lost touch with a model, which may well have gone on to finish.
_MAYBE_BILLED = frozenset({408, 502, 504, 520, 524})
_OVERLOADED = frozenset({502, 503, 504, 521, 522, 523, 529})


class WrongPath(Failure):
    """Nothing is at this address. The same base with or without its version may be right."""


class WrongCapField(Failure):
    """The server wants the output cap under its other name."""


class Unexplained(Failure):
    """The request is invalid, and the error does not say how."""


class Context(Struct, frozen=True):
    """What a message needs to know of the endpoint."""

    url: str  # without its query
    key_variable: str | None  # the one that holds the key, or that should
    has_key: bool
    billing_statuses: tuple[int, ...]


def judge(complaint: Complaint, request: Request, context: Context, wait: float | None) -> Reply | Failure:
    """A filtered or overlong prompt is an outcome, not a failure. `wait` is from the headers."""
    if wait is None and (advised := _TRY_AGAIN.search(complaint.words)):
        wait = duration(advised[1])
    wait = complaint.retry_delay or wait
    verdict = (
        _account(complaint, context, wait)
        or _rate_limit(complaint, request, wait)
        or _request(complaint, request)
        or _by_status(complaint, request, context)
    )
    if isinstance(verdict, Failure):
        verdict.retry_after = wait
        verdict.maybe_billed |= complaint.status in _MAYBE_BILLED
    return verdict


def _told(complaint: Complaint, advice: str = "") -> str:
    status = "an error under HTTP 200" if complaint.status == 200 else f"HTTP {complaint.status}"
    said = f"{status}: {excerpt(complaint.said)}".removesuffix(": ")
    return f"{advice} ({said})" if advice else said


def _account(complaint: Complaint, context: Context, wait: float | None) -> Failure | None:
    status = complaint.status
    if status == 402 and wait is not None:
        return Failure(Cause.RATE_LIMIT, _told(complaint))  # credit is held for calls that are still out
    if (
        status in context.billing_statuses
        or any(map(_BILLING_CODE.search, complaint.codes))
        or (status in (200, 400, 403) and _BILLING_WORDS.search(complaint.words))
    ):
        advice = "the account is out of credit or at its spending limit. Top it up, then run again"
        return Failure(Cause.ENDPOINT_UNUSABLE, _told(complaint, advice))
    if status == 401 or complaint.codes & _KEY_CODES:
        if context.key_variable is None:
            advice = "the server wants a key. Name the variable that holds it in the endpoint's settings"
        elif context.has_key:
            advice = f"the key in {context.key_variable} was refused. Set a valid one, then run again"
        else:
            advice = f"the server wants a key. Set {context.key_variable}, then run again"
        return Failure(Cause.ENDPOINT_UNUSABLE, _told(complaint, advice))
    if status == 407:
        return Failure(Cause.ENDPOINT_UNUSABLE, _told(complaint, "the proxy wants a login. Check HTTP_PROXY"))
    return None


def _rate_limit(complaint: Complaint, request: Request, wait: float | None) -> Failure | None:
    words = complaint.words
    if complaint.status != 429 and "rate_limit_exceeded" not in complaint.codes:
        return None
    if re.search(r"limit: 0(?!\.?\d)", words):
        advice = "the account has no quota for this model. Enable billing for it, or choose another"
        return Failure(Cause.MODEL_UNUSABLE, _told(complaint, advice))
    # Gemini advises a short wait even when the quota is gone for the day.
    if "PerDay" in complaint.quota_ids or (
        not complaint.quota_ids and _PER_DAY.search(words) and (wait is None or wait > _LONGEST_DAILY_WAIT)
    ):
        whole_account = complaint.quota_ids and "PerModel" not in complaint.quota_ids
        advice = "the daily quota is used up. Run again when it resets, or raise it"
        return Failure(
            Cause.ENDPOINT_UNUSABLE if whole_account else Cause.MODEL_UNUSABLE, _told(complaint, advice)
        )
    if (found := _OVER_LIMIT.search(words)) and (excess := int(found[2]) - int(found[1])) > 0:
        room = request.max_tokens - excess
        if int(found[2]) >= request.max_tokens and room >= _LEAST_USEFUL_CAP:
            return Failure(Cause.CAP_REFUSED, _told(complaint), largest_cap=room)
        return Failure(
            Cause.BAD_REQUEST, _told(complaint, "this one request is over the account's token limit")
        )
    return Failure(Cause.RATE_LIMIT, _told(complaint))


def _request(complaint: Complaint, request: Request) -> Reply | Failure | None:
    """Errors that are about what was sent."""
    status, words = complaint.status, complaint.words
    if status not in (200, 400, 403, 404, 413, 415, 422, 451, 500, 501):
        return None
    if "context size has been exceeded" in words:  # llama.cpp: calls in parallel filled the cache they share
        advice = (
            "the server's context is full. If this lasts, lower --concurrency or give it a larger context"
        )
        return Failure(Cause.RATE_LIMIT, _told(complaint, advice), maybe_billed=True)
    if "requires more system memory" in words:
        advice = "the server lacks memory for this context. Lower max_tokens, or set a smaller context_window"
        return Failure(Cause.MODEL_UNUSABLE, _told(complaint, advice))
    if any(map(_FILTER_CODE.search, complaint.codes)) or (status < 500 and _FILTER_WORDS.search(words)):
        return Reply("", "refusal")
    if "json_validate_failed" in complaint.codes:  # Groq: the model ran, and wrote no valid JSON
        return Failure(Cause.TRANSIENT, _told(complaint), maybe_billed=True)
    too_large = status < 500 and sizes.is_cap_too_large(complaint)
    if sizes.is_overflow(complaint):
        cap = sizes.cap_that_fits(complaint, request)
        return Failure(Cause.CAP_REFUSED, _told(complaint), largest_cap=cap) if cap else Reply("", "overflow")
    if too_large and (cap := sizes.stated_cap(complaint, request)):
        return Failure(Cause.CAP_REFUSED, _told(complaint), largest_cap=cap)
    if complaint.codes & _MODEL_CODES:
        return _no_such_model(complaint, request)
    if name := blame.refused_extra(complaint, request):
        return Failure(Cause.MODEL_UNUSABLE, _told(complaint, f"the server refuses {name} in `extra`"))
    setting = blame.refused_setting(complaint, request)
    if setting == blame.CAP_FIELD:
        return WrongCapField(Cause.MODEL_UNUSABLE, _told(complaint, "the server takes no output cap"))
    if setting:
        return Failure(Cause.SETTING_REFUSED, _told(complaint), setting=setting)
    if too_large:
        return Failure(Cause.CAP_REFUSED, _told(complaint))
    if status < 500 and _NO_SUCH_MODEL.search(words):
        return _no_such_model(complaint, request)
    return None


def _no_such_model(complaint: Complaint, request: Request) -> Failure:
    advice = f"the endpoint has no model {request.model!r}. Check its name, and that the server offers it"
    return Failure(Cause.MODEL_UNUSABLE, _told(complaint, advice))


def _by_status(complaint: Complaint, request: Request, context: Context) -> Failure:
    status = complaint.status
    if 300 <= status < 400:
        advice = f"{context.url} redirects, which could take the key elsewhere. Give the final address"
        return WrongPath(Cause.ENDPOINT_UNUSABLE, _told(complaint, advice))
    if status in (404, 405, 410):
        advice = f"model {request.model!r} was not found at {context.url}. Check its name and the address"
        return WrongPath(Cause.MODEL_UNUSABLE, _told(complaint, advice))
    if status == 403:
        key = f"the key in {context.key_variable}" if context.has_key else "this machine"
        return Failure(
            Cause.MODEL_UNUSABLE, _told(complaint, f"access is denied. Check that {key} may use it")
        )
    if status in (400, 422, 501):
        return Unexplained(Cause.BAD_REQUEST, _told(complaint))
    if status in _OVERLOADED:
        return Failure(Cause.UNREACHABLE, _told(complaint))
    if status < 300 or status >= 500 or status in (408, 409, 424, 425, 498, 499):
        return Failure(Cause.TRANSIENT, _told(complaint))
    return Failure(Cause.BAD_REQUEST, _told(complaint))
