"""The report's adjustable rules. The command line reads them for its help, so this imports nothing heavy."""

from numbers import Real
from typing import Literal, get_args

from evald.errors import InputError

MAX_MISSING = 0.5
CONFIDENT_FROM = 0.8
# The metrics that a comparison tests, each with its heading.
COMPARED = {
    "accuracy": "accuracy",
    "mean_confidence": "confidence",
    "brier": "Brier",
    "ece": "ECE",
    "auroc": "AUROC",
    "accuracy_answered": "accuracy (all)",
}
LOWER_IS_BETTER = ("brier", "ece")

Kind = Literal["stated", "token", "agreement"]
KINDS: tuple[Kind, ...] = get_args(Kind)
MADE_BY = {"token": "--logprobs", "agreement": "--samples N"}


def checked_share(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise InputError(f"{name} must be a number from 0 to 1, not {value!r}")
    return float(value)
