"""Tells the 429s of a rate limit from those that an overloaded provider scatters at any pace."""

from math import log

_NEGLIGIBLE = 0.002
_MOST = 0.4
# The log of the odds at which 429s are put down to a limit. With no scatter seen, two close together do.
_PROOF = 7.0
_MEMORY = 30  # 429s


class Scatter:
    """A CUSUM test of the share of requests refused, against the share that is known to be scattered."""

    def __init__(self) -> None:
        self._refused = 0.0
        self._sent = 0.0
        self._last_number = 0
        self._evidence = 0.0
        self._unexplained = 0
        self._unexplained_from = 0

    @property
    def share(self) -> float:
        return min(self._refused / (self._sent + 10), _MOST)

    def assume(self, refused: int, sent: int) -> None:
        """So many were refused although the pace was cut each time."""
        self._refused, self._sent = refused, sent

    def is_limit(self, number: int, *, near_limit: bool) -> bool:
        """Judge the 429 of request `number`. A 429 is quick, so those since the last one were accepted."""
        accepted = max(number - self._last_number - 1, 0)
        self._last_number = max(number, self._last_number)
        if accepted * self.share > 8:  # too long a quiet spell: the scatter has ended
            self._refused = self._sent = 0
        scattered = max(self.share, _NEGLIGIBLE)
        # A pace just over the limit has a few more refused, and an unchecked one has most refused.
        limited = scattered + 0.2 if near_limit else 0.7
        self._evidence += accepted * log((1 - limited) / (1 - scattered))
        if self._evidence <= 0:
            self._acquit(number)
        self._evidence += log(limited / scattered)
        self._unexplained += 1
        if self._evidence < _PROOF and not (near_limit and scattered == _NEGLIGIBLE):
            return False
        self._evidence = self._unexplained = 0
        return True

    def _acquit(self, number: int) -> None:
        if self._unexplained:
            kept = max(1 - self._unexplained / _MEMORY, 0)
            self._refused = self._refused * kept + self._unexplained
            self._sent = self._sent * kept + max(number - self._unexplained_from, 0)
        self._evidence = self._unexplained = 0
        self._unexplained_from = number
