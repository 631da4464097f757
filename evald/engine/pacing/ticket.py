"""What is remembered of one request between its admission and its end."""

from msgspec import Struct


class Tokens(Struct, frozen=True, gc=False):
    input: float = 0.0
    output: float = 0.0
    cap: float = 0.0


class Ticket(Struct, gc=False):
    """Leave to send one request."""

    number: int  # counts a model's requests from 1
    sent_at: float
    in_flight: int  # this one included
    prompt_estimate: int  # the caller's own
    reserved: Tokens
    reserved_so_far: Tokens  # over all of the model's requests up to this one
    on_credit: bool  # sent ahead of the even pace, because the headers showed room
