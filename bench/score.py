"""`evald.score` beside a vectorised `scipy.stats.bootstrap` of the same five metrics, in CPU time.

python bench/score.py
"""

import sys
import time
import tracemalloc
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import stats

import evald

RESAMPLES = 1000
# Rows, whether confidences are continuous, and the least ratio to scipy that passes.
CASES = [(300, False, 15), (10_000, False, 300), (300, True, None), (10_000, True, 25)]


def draw(n: int, continuous: bool) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(n)
    confidence = rng.random(n) if continuous else rng.integers(0, 11, n) / 10
    return confidence, rng.random(n) < 0.25 + 0.5 * confidence


def five_metrics(confidence: np.ndarray, correct: np.ndarray, axis: int = -1) -> np.ndarray:
    """One pass over all resamples at once, with no Python loop over rows, bins or resamples."""
    n = confidence.shape[axis]
    gap = confidence - correct
    bins = np.maximum(np.ceil(confidence * 10 - 1e-9).astype(np.intp) - 1, 0).reshape(-1, n)
    bins += 10 * np.arange(len(bins))[:, None]
    gaps = np.bincount(bins.ravel(), gap.ravel(), 10 * len(bins)).reshape(*gap.shape[:-1], 10)
    hits = correct.sum(axis)
    wins = (stats.rankdata(confidence, axis=axis) * correct).sum(axis) - hits * (hits + 1) / 2
    ece, auroc = np.abs(gaps).sum(axis) / n, wins / (hits * (n - hits))
    return np.array([hits / n, confidence.mean(axis), (gap * gap).mean(axis), ece, auroc])


def scipy_score(confidence: np.ndarray, correct: np.ndarray) -> object:
    return stats.bootstrap(
        (confidence, correct),
        five_metrics,
        n_resamples=RESAMPLES,
        batch=max(1, 100_000 // len(correct)),  # Faster than all at once: the arrays stay in cache.
        paired=True,
        vectorized=True,
        method="percentile",
        rng=0,
    )


def cpu_seconds(call: Callable[[], object]) -> float:
    """The median of at least three calls, after one to warm up."""
    call()
    times: list[float] = []
    while len(times) < 3 or sum(times) < 0.5:
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return float(np.median(times))


def peak_megabytes(call: Callable[[], object]) -> float:
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def main() -> int:
    kinds = {False: "0-10", True: "continuous"}
    missed = False
    print("| rows | confidences | evald, ms | scipy, ms | ratio | target |\n|---|---|---|---|---|---|")
    for n, continuous, target in CASES:
        rows = draw(n, continuous)
        scores = evald.score(*rows)
        values = [scores.accuracy, scores.mean_confidence, scores.brier, scores.ece, scores.auroc]
        np.testing.assert_allclose([estimate.value for estimate in values], five_metrics(*rows))
        ours = cpu_seconds(partial(evald.score, *rows, RESAMPLES))
        theirs = cpu_seconds(partial(scipy_score, *rows))
        missed |= target is not None and theirs / ours < target
        figures = f"{ours * 1e3:.2f} | {theirs * 1e3:.1f} | {theirs / ours:.0f}x"
        print(f"| {n:,} | {kinds[continuous]} | {figures} | {f'{target}x' if target else ''} |")

    print("\n| a million rows | groups | evald, ms | peak MB beyond the input |\n|---|---|---|---|")
    for continuous, kind in kinds.items():
        for name, groups in {"none": None, "200,000": np.arange(1_000_000) // 5}.items():
            call = partial(evald.score, *draw(1_000_000, continuous), RESAMPLES, groups=groups)
            print(f"| {kind} | {name} | {cpu_seconds(call) * 1e3:.0f} | {peak_megabytes(call):.0f} |")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
