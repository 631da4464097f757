"""Models in order, and which of them the data cannot tell apart."""

from collections.abc import Sequence
from math import isnan

import numpy as np

from evald.report.parts import Difference, Rank
from evald.report.rows import Rows
from evald.stats.inputs import Integers
from evald.stats.paired import Differences, mean_differences

LEVEL = 0.05


def brier_differences(models: Sequence[Rows], questions: Integers) -> Differences:
    errors = [(rows.confidence - rows.correct) ** 2 for rows in models]
    return mean_differences([questions[rows.at] for rows in models], errors)


def difference(tests: Differences, first: int, second: int) -> Difference:
    questions = int(tests.questions[first, second])
    ours, theirs = float(tests.figure[first, second]), float(tests.figure[second, first])
    tested = (float(matrix[first, second]) for matrix in (tests.low, tests.high, tests.p, tests.p_holm))
    low, high, p, p_holm = (None if isnan(number) else number for number in tested)
    return Difference(
        questions=questions,
        first=None if isnan(ours) else ours,
        second=None if isnan(theirs) else theirs,
        value=None if isnan(ours - theirs) else ours - theirs,
        low=low,
        high=high,
        p=p,
        p_holm=p_holm,
        significant=p_holm is not None and p_holm < LEVEL,
    )


def rank(
    names: Sequence[str], figures: Sequence[float | None], tests: Differences, *, lower_is_better: bool
) -> list[Rank]:
    """By each model's figure over its own rows. A model without one is left out."""
    sign = 1 if lower_is_better else -1
    losses = {index: round(sign * figure, 12) for index, figure in enumerate(figures) if figure is not None}
    order = sorted(losses, key=losses.__getitem__)
    places = np.searchsorted(sorted(losses.values()), [losses[index] for index in order]) + 1
    beats = (tests.p_holm < LEVEL) & (sign * tests.figure < sign * tests.figure.T)
    return [
        Rank(
            model=names[index],
            rank=int(place),
            best_rank=1 + int(beats[:, index].sum()),
            worst_rank=len(order) - int(beats[index].sum()),
            versus_next=None if following is None else difference(tests, index, following),
            tied_with_next=following is not None and not beats[index, following],
        )
        for index, place, following in zip(order, places, [*order[1:], None], strict=False)
    ]
