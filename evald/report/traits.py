"""How hard and how long each row's question is."""

import numpy as np
import polars as pl

from evald.report.breakdowns import quantile_edges
from evald.report.model import DifficultyFrom
from evald.report.optional import numbers
from evald.report.rows import ModelRows
from evald.stats.inputs import Floats, Integers


def _human_difficulty(table: pl.DataFrame) -> Floats | None:
    values = numbers(table, "difficulty")
    if values is None or ((values < 0) | (values > 1)).any():
        return None
    return values


def difficulty(
    table: pl.DataFrame, models: list[ModelRows], questions: Integers | None
) -> tuple[Floats, DifficultyFrom] | None:
    """For each row, the share of people who were right, or else of the other models that answered."""
    if (values := _human_difficulty(table)) is not None:
        return values, "people"
    if questions is None or len(models) < 2:
        return None
    right, answering = np.zeros((2, questions.max() + 1))
    own = np.full(table.height, np.nan)
    for model in models:
        rows = model.all[model.all.answered]
        asked, position, samples = np.unique(questions[rows.at], return_inverse=True, return_counts=True)
        shares = np.bincount(position, rows.correct) / samples
        right[asked] += shares
        answering[asked] += 1
        own[rows.at] = shares[position]
    # A model's own answer is left out, or its accuracy would follow the difficulty by construction.
    others = answering[questions] - 1
    values = ((right[questions] - own) / np.where(others > 0, others, np.nan)).clip(0, 1)
    return None if np.isnan(values).all() else (values, "other_models")


def lengths(table: pl.DataFrame) -> tuple[Floats, Floats] | None:
    """Each row's length, and the edges that part the questions into thirds, alike for all models."""
    chars = numbers(table, "question_chars")
    if chars is None:
        return None
    once = table.select("question_id", chars=chars).drop_nans().unique()
    edges = quantile_edges(once["chars"].to_numpy(), 3)
    return (chars, edges) if len(edges) > 2 else None
