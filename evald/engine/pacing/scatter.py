"""Tells the 429s of a rate limit from those that an overloaded provider scatters at any pace."""

from math import log

_NEGLIGIBLE = 0.002
_MOST = 0.4
# The log of the odds at which 429s are put down to a limit. With no scatter seen, two close together do.
_PROOF = 7.0
_MEMORY = 500  # requests


class Scatter:
    """A CUSUM test of the share of requests refused, against the share that is known to be scattered.

    That share is learnt only from `safe` requests, sent at a pace that no limit is known to refuse.
    """

    def __init__(self) -> None:
        self._refused = 0.0
        self._sent = 0.0
        self._last_number = 0
        self._evidence = 0.0
        self._suspects = 0

    @property
    def share(self) -> float:
        return min(self._refused / (self._sent + 1), _MOST) if self._refused > 1.2 else 0

    def sent_safely(self) -> None:
        self._sent += 1
        if self._sent > _MEMORY:
            self._fade(0.8)

    def assume(self, refused: int, sent: int) -> None:
        """So many were refused, and by no limit."""
        self._refused, self._sent = refused, sent
        self._evidence = self._suspects = 0

    def is_limit(self, number: int, *, near_limit: bool, safe: bool) -> bool:
        """Judge the 429 of request `number`. A 429 is quick, so those since the last one were accepted."""
        accepted = max(number - self._last_number - 1, 0)
        self._last_number = max(number, self._last_number)
        scattered = min(self.share * (1 + self._refused**-0.5), _MOST) if self.share else _NEGLIGIBLE
        # A pace just over the limit has a few more refused, and an unchecked one has most refused.
        limited = scattered + 0.25 if near_limit else 0.7
        self._evidence += accepted * log((1 - limited) / (1 - scattered))
        if self._evidence <= 0:
            self._refused += self._suspects
            self._evidence = self._suspects = 0
        self._evidence += log(limited / scattered)
        self._suspects += safe
        # The more has been accepted, the more 429s can be afforded to be sure.
        return self._evidence >= _PROOF + min(number / 30, 3)

    def blame_limit(self) -> None:
        """What looked like scatter may have been the limit too, so what follows counts for more."""
        self._evidence = self._suspects = 0
        self._fade(0.6)

    def _fade(self, kept: float) -> None:
        self._refused *= kept
        self._sent *= kept
