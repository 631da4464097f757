"""A report's and a comparison's figures as one would compute them with pandas and scikit-learn.

python with_pandas.py SCORES.csv RESAMPLES [--pairs]
Prints each model's metrics, and the CPU seconds spent on values, on resamples and on pairs.
"""

import json
import sys
import time
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import brier_score_loss, roc_auc_score


def metrics(confidence, correct):
    bins = np.maximum(np.ceil(confidence * 10 - 1e-9).astype(int) - 1, 0)
    return {
        "accuracy": correct.mean(),
        "mean_confidence": confidence.mean(),
        "brier": brier_score_loss(correct, confidence, pos_label=1),
        "ece": np.abs(np.bincount(bins, confidence - correct)).sum() / len(correct),
        "auroc": roc_auc_score(correct, confidence) if 0 < correct.sum() < len(correct) else np.nan,
    }


def curves(rows):
    fitted = IsotonicRegression().fit_transform(rows.confidence, rows.correct)
    levels = rows.groupby("confidence").correct.agg(["size", "sum"])
    by = (np.ceil(rows.confidence * 10), np.ceil(rows.difficulty * 20))
    binned = [rows.groupby(bins)[["confidence", "correct"]].agg(["mean", "sem"]) for bins in by]
    return brier_score_loss(rows.correct, fitted, pos_label=1), levels[::-1].cumsum(), binned


def compare(first, second):
    both = first.merge(second, on="question_id")
    x, y = ((both[f"confidence_{side}"].to_numpy(), both[f"correct_{side}"].to_numpy()) for side in "xy")
    if len(both) < 2:
        return None
    only_first, discordant = int((x[1] > y[1]).sum()), int((x[1] != y[1]).sum())
    mcnemar = stats.binomtest(only_first, discordant).pvalue if discordant else 1
    brier = stats.ttest_rel((x[0] - x[1]) ** 2, (y[0] - y[1]) ** 2).pvalue
    return metrics(*x), metrics(*y), mcnemar, brier


def main():
    path, resamples, *flags = sys.argv[1:]
    table = pd.read_csv(path).dropna(subset="correct").astype({"correct": int})
    started = time.process_time()
    question = table.groupby("question_id").correct
    table["difficulty"] = (question.transform("sum") - table.correct) / (question.transform("size") - 1)
    models = dict(list(table.dropna(subset="confidence").groupby("model")))
    columns = {name: (rows.confidence.to_numpy(), rows.correct.to_numpy()) for name, rows in models.items()}
    values = {name: metrics(*pair) for name, pair in columns.items()}
    for rows in models.values():
        curves(rows)
    valued = time.process_time()
    rng = np.random.default_rng(0)
    for confidence, correct in columns.values():
        for _ in range(int(resamples)):
            drawn = rng.integers(len(correct), size=len(correct))
            metrics(confidence[drawn], correct[drawn])
    resampled = time.process_time()
    if "--pairs" in flags:
        for first, second in combinations(models.values(), 2):
            compare(first, second)
    seconds = {
        "values": valued - started,
        "resamples": resampled - valued,
        "pairs": time.process_time() - resampled,
    }
    print(json.dumps({"models": values, "seconds": seconds}))


main()
