"""Refusals, which reach a client as RFC 9457 problem details."""

from http import HTTPStatus
from typing import Annotated

from msgspec import Meta, Struct

from evald.errors import EvaldError

MEDIA_TYPE = "application/problem+json"


class Problem(Struct, kw_only=True):
    """An error, as RFC 9457 lays it out."""

    type: str = "about:blank"
    title: str
    status: int
    detail: Annotated[str, Meta(description="What is wrong, in words that can be shown to a person.")]


class Refusal(EvaldError):
    """An error with an HTTP status of its own. An `InputError` is a 422, and a `StorageError` a 507."""

    def __init__(self, status: int, detail: str) -> None:
        super().__init__(status, detail)
        self.status, self.detail = status, detail

    def __str__(self) -> str:
        return self.detail

    def problem(self) -> Problem:
        return Problem(title=HTTPStatus(self.status).phrase, status=self.status, detail=self.detail)
