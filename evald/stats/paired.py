"""Differences between every two models on the questions that they share.

Each standard error is that of resampling the shared questions, worked out in closed form, so a p-value can
be as small as an adjustment over a thousand pairs needs.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from msgspec import Struct
from scipy.special import bdtr, stdtr, stdtrit

from evald.stats.estimate import TAIL
from evald.stats.inputs import Flags, Floats, Integers

_BLOCK_CELLS = 1_000_000


class Differences(Struct, frozen=True):
    """Row model minus column model. NaN where undefined."""

    questions: Integers
    figure: Floats
    """The row model's figure on the questions that it shares with the column model."""
    low: Floats
    high: Floats
    p: Floats
    p_holm: Floats


def holm(p: Floats) -> Floats:
    """Adjusted so that the chance of any false positive stays at the level. NaNs do not count as tests."""
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    adjusted = p.copy()
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted


def mean_differences(questions: Sequence[Integers], values: Sequence[Floats | Flags]) -> Differences:
    """Of the mean of a value on 0 to 1 for each row. Flags, one to a question, get McNemar's exact test."""
    sums = np.zeros((9, len(questions), len(questions)))
    for n, s in _blocks(questions, values):
        has = np.sign(n)
        factors = [(left, has) for left in (has, n, s, n * n, s * n, s * s)] + [(n, n), (s, n), (s, s)]
        for total, (left, right) in zip(sums, factors, strict=True):
            total += left @ right.T
    shared, rows, totals, own_nn, own_sn, own_ss, both_nn, both_sn, both_ss = sums
    with np.errstate(divide="ignore", invalid="ignore"):
        mean = np.minimum(totals / rows, 1)
        own = (own_ss - 2 * mean * own_sn + mean**2 * own_nn) / rows**2
        both = (both_ss - mean.T * both_sn - mean * both_sn.T + mean * mean.T * both_nn) / (rows * rows.T)
        variance = (own + own.T - 2 * both) * shared / (shared - 1)
        unseen = (own_nn / rows**2) ** 2 / 2
    exact = None
    if all(column.dtype == np.bool_ for column in values):
        only = totals - both_ss
        single = (rows == shared) & (shared == rows.T)
        fewer, discordant = np.minimum(only, only.T)[single], (only + only.T)[single]
        exact = np.full_like(only, np.nan)
        exact[single] = np.minimum(2 * bdtr(fewer, discordant.astype(np.int64), 0.5), 1)
    return tested(shared, mean, variance + unseen + unseen.T, np.zeros_like(mean), exact)


def _blocks(
    questions: Sequence[Integers], values: Sequence[Floats | Flags]
) -> Iterator[tuple[Floats, Floats]]:
    """Rows and sums by model and question, for a bounded number of questions at a time."""
    models = len(questions)
    model = np.repeat(np.arange(models), [len(asked) for asked in questions])
    question, value = np.concatenate(questions), np.concatenate(values)
    some_model = np.zeros(question.max(initial=0) + 1, np.int64)
    some_model[question] = model
    is_shared = np.bincount(question, model != some_model[question], len(some_model)) > 0
    width = max(min(_BLOCK_CELLS // models, int(is_shared.sum())), 1)
    block, column = np.divmod(np.where(is_shared, is_shared.cumsum() - 1, -1)[question], width)
    for number in range(block.max(initial=-1) + 1):
        inside = block == number
        cell, size = model[inside] * width + column[inside], models * width
        rows, sums = np.bincount(cell, minlength=size), np.bincount(cell, value[inside], size)
        yield rows.astype(np.float64).reshape(models, width), sums.astype(np.float64).reshape(models, width)


def tested(
    shared: Floats, figure: Floats, variance: Floats, bias: Floats, exact: Floats | None = None
) -> Differences:
    figure = np.where(shared >= 2, figure, np.nan)
    difference, error = figure - figure.T, np.sqrt(np.where(shared >= 2, variance, np.nan))
    freedom = np.maximum(shared - 1, 1)
    distinct, position = np.unique(freedom, return_inverse=True)
    margin = -stdtrit(distinct, TAIL)[position] * error
    above = np.triu_indices(len(shared), 1)
    beyond_bias = np.maximum(np.maximum(difference - bias, -difference - bias.T), 0)
    p = 2 * stdtr(freedom[above], -(beyond_bias / error)[above])
    if exact is not None:
        p = np.where(np.isnan(exact[above]) | np.isnan(p), p, exact[above])
    raw, adjusted = np.full((2, *shared.shape), np.nan)
    raw[above] = raw.T[above] = p
    adjusted[above] = adjusted.T[above] = holm(p)
    low, high = np.maximum(difference - bias - margin, -1), np.minimum(difference + bias.T + margin, 1)
    return Differences(shared.astype(np.int64), figure, low, high, raw, adjusted)
