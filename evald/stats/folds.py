"""Folds of questions, and the change in AUROC between scores that were fitted fold by fold."""

import numpy as np

from evald.stats.estimate import UNDEFINED, Estimate, Z
from evald.stats.inputs import Flags, Floats, Integers
from evald.stats.sample import cell_keys, cells_of


def assign_folds(questions: Integers, folds: int) -> Integers:
    """Each row's fold, for questions numbered from 0. The draw does not look at the outcomes."""
    # RandomState's stream is frozen, so a later numpy gives the same folds.
    order = np.random.RandomState(0).permutation(int(questions.max()) + 1)
    fold_of_row: Integers = order[questions] % folds
    return fold_of_row


def auroc_change(
    before: Floats, after: Floats, correct: Flags, questions: Integers, folds: Integers
) -> Estimate:
    """Over pairs of rows in one fold. Across folds, the maps' own differences would break ties wrongly."""
    change, weight, influence = 0.0, 0, np.zeros(len(correct))
    for fold in range(int(folds.max()) + 1):
        at = np.flatnonzero(folds == fold)
        right = correct[at]
        hits = int(np.count_nonzero(right))
        if not 0 < hits < len(at):
            continue
        moved = _placements(after[at], right) - _placements(before[at], right)
        mean = float(moved[right].mean())
        divisors = [max(k * (k - 1), 1) ** 0.5 for k in (hits, len(at) - hits)]
        influence[at] = len(at) * (moved - mean) / np.where(right, *divisors)
        change, weight = change + len(at) * mean, weight + len(at)
    if not weight:
        return UNDEFINED
    change /= weight
    # Doubled, since the folds' maps were fitted to each other's rows, and their errors go together.
    variance = 2 * float(np.square(np.bincount(questions, influence / weight)).sum())
    if variance or change:
        # As in the paired comparison: a question unlike any in the sample.
        sizes, hits = np.bincount(questions), int(np.count_nonzero(correct))
        variance += (float(sizes @ sizes) / len(correct) / (2 * min(hits, len(correct) - hits))) ** 2
    margin = Z * variance**0.5
    return Estimate(change, max(change - margin, -1.0), min(change + margin, 1.0))


def _placements(score: Floats, correct: Flags) -> Floats:
    keys, cell_of_row, rows = np.unique(cell_keys(score, correct), return_inverse=True, return_counts=True)
    placements: Floats = cells_of(keys, rows).placement[cell_of_row]
    return placements
