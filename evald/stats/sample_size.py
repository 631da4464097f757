"""How much more data would move an interval clear of a bound."""

from bisect import bisect_left
from math import sqrt
from statistics import NormalDist

from evald.stats.estimate import Z

POWER = 0.8
MOST_QUESTIONS = 1_000_000


def more_questions(questions: int, reach: float, gap: float, usable: float = 1.0) -> int | None:
    """So many added to those in hand settle it 4 times in 5, if the estimate is the truth. None if too many.

    The estimate lies `gap` from the bound, and its 95% interval extends `reach` in that direction. Of the
    questions added, the share `usable` will count.
    """
    spread, luck = reach / Z * sqrt(questions), NormalDist().inv_cdf(POWER)

    def settles(more: int) -> bool:
        # Only the new questions can still move the estimate.
        total = questions + more * usable
        return gap >= spread * (Z / sqrt(total) + luck * sqrt(more * usable) / total)

    more = 1 + bisect_left(range(1, MOST_QUESTIONS + 1), True, key=settles)
    if more > MOST_QUESTIONS:
        return None
    step: int = 10 ** max(len(str(more)) - 2, 0)
    return -(-more // step) * step
