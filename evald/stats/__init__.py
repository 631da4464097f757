"""Arrays in, estimates out. Importing this package loads neither numpy nor numba; naming `score` does."""

from typing import TYPE_CHECKING

from evald.stats.estimate import Estimate, Scores
from evald.stats.proportions import proportion

if TYPE_CHECKING:
    from evald.stats.metrics import score

__all__ = ["Estimate", "Scores", "proportion", "score"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name != "score":
            raise AttributeError(f"module 'evald.stats' has no attribute {name!r}")
        from evald.stats.metrics import score

        return score
