"""How a question ended for a model."""

from typing import Literal, get_args

Status = Literal["ok", "no_confidence", "no_answer", "truncated", "refused", "error"]
STATUSES: tuple[Status, ...] = get_args(Status)
