"""Tells the 429s of a rate limit from those that an overloaded provider scatters at any pace."""

from math import log

# Before anything is known, one request in three may be refused by chance.
_PRIOR_REFUSED, _PRIOR_SENT = 1.0, 3.0
_MOST = 0.4
_MEMORY = 500  # requests


class Scatter:
    """A CUSUM test of the share of requests refused, against the share that is scattered.

    That share is learnt only from `safe` requests, sent at a pace that no limit is known to refuse.
    """

    def __init__(self) -> None:
        self._refused = self._sent = 0.0
        self._last_number = 0
        self._evidence = 0.0
        self._suspects = 0  # safe requests refused since the evidence was last nil

    @property
    def share(self) -> float:
        return min(self._refused / (self._sent + _PRIOR_SENT), _MOST)

    def sent_safely(self) -> None:
        self._sent += 1
        if self._sent > _MEMORY:
            self._refused *= 0.8
            self._sent *= 0.8

    def evidence(self, number: int, *, limited: float, safe: bool) -> float:
        """The log of the odds, after the 429 of request `number`, for a limit that refuses that share.

        A 429 is quick, so the requests since the last one were accepted.
        """
        accepted = max(number - self._last_number - 1, 0)
        self._last_number = max(number, self._last_number)
        self._evidence += accepted * log((1 - max(limited, self._chance() + 0.25)) / (1 - self._chance()))
        if self._evidence <= 0:
            self._refused += self._suspects
            self._evidence = self._suspects = 0
        self._suspects += safe
        self._evidence += log(max(limited, self._chance() + 0.25) / self._chance())
        return self._evidence

    def blame_limit(self) -> None:
        self._sent = max(self._sent - self._suspects, 0)
        self._evidence = self._suspects = 0

    def forget_lone_429(self) -> None:
        if self._refused <= 1:
            self._refused = 0

    def _chance(self) -> float:
        """The share scattered, overstated by its standard error."""
        return min(
            (self._refused + self._refused**0.5 + _PRIOR_REFUSED)
            / (max(self._sent - self._suspects, 0) + _PRIOR_SENT),
            _MOST,
        )
