"""The three ways in which servers enforce a rate. Each allows `rate` x `window` at once."""

from collections import deque


class Bucket:
    def __init__(self, rate: float, window: float, phase: float) -> None:
        self.rate, self.window = rate, window
        self._used = self._updated = 0.0

    def remaining(self, now: float) -> float:
        self._used = min(max(self._used - (now - self._updated) * self.rate, 0), self.rate * self.window)
        self._updated = now
        return self.rate * self.window - self._used

    def take(self, now: float, cost: float) -> None:
        self._used += cost

    def wait(self, now: float, cost: float) -> float:
        return (cost - self.remaining(now)) / self.rate


class FixedWindow:
    def __init__(self, rate: float, window: float, phase: float) -> None:
        self.rate, self.window = rate, window
        self._used = 0.0
        self._ends = phase * window

    def remaining(self, now: float) -> float:
        while now >= self._ends:
            self._used, self._ends = 0, self._ends + self.window
        return self.rate * self.window - self._used

    def take(self, now: float, cost: float) -> None:
        self._used += cost

    def wait(self, now: float, cost: float) -> float:
        return self._ends - now


class SlidingWindow:
    def __init__(self, rate: float, window: float, phase: float) -> None:
        self.rate, self.window = rate, window
        self._used = 0.0
        self._taken: deque[tuple[float, float]] = deque()

    def remaining(self, now: float) -> float:
        while self._taken and self._taken[0][0] <= now - self.window:
            self._used -= self._taken.popleft()[1]
        return self.rate * self.window - self._used

    def take(self, now: float, cost: float) -> None:
        self._used += cost
        self._taken.append((now, cost))

    def wait(self, now: float, cost: float) -> float:
        short = cost - self.remaining(now)
        for at, freed in self._taken:
            short -= freed
            if short <= 0:
                return at + self.window - now
        return self.window


LIMITERS = {"bucket": Bucket, "fixed": FixedWindow, "sliding": SlidingWindow}
