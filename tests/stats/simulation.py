"""Simulated models whose true metrics are known exactly. bench/interval_coverage.py uses them too."""

from dataclasses import dataclass

import numpy as np
from msgspec.structs import asdict
from scipy import optimize, stats

import evald
from evald.stats.decomposition import decompose
from evald.stats.means import Binned

METRICS = ("accuracy", "mean_confidence", "brier", "ece", "auroc")
PARTS = ("miscalibration", "discrimination", "uncertainty", "skill")
# Of the rows with a confidence of at least 0.8: their share, their share wrong, and their mean confidence.
SUBSETS = ("coverage", "risk", "bin_confidence")
TENTHS = np.arange(11) / 10
CONTINUOUS = (np.arange(20_000) + 0.5) / 20_000


@dataclass
class Model:
    """States each of the rising `levels` with its `share`, and is then right with its `chance`."""

    levels: np.ndarray
    share: np.ndarray
    chance: np.ndarray

    def truth(self):
        right, wrong = self.share * self.chance, self.share * (1 - self.chance)
        bins = np.maximum(np.ceil(np.round(self.levels * 10, 9)) - 1, 0).astype(int)
        brier = right @ (1 - self.levels) ** 2 + wrong @ self.levels**2
        uncertainty, kept = right.sum() * wrong.sum(), self.levels >= 0.8
        best = optimize.isotonic_regression(self.chance, weights=self.share + 1e-15).x
        recalibrated = right @ (1 - best) ** 2 + wrong @ best**2
        return {
            "accuracy": right.sum(),
            "mean_confidence": self.share @ self.levels,
            "brier": brier,
            "ece": np.abs(np.bincount(bins, self.share * (self.levels - self.chance))).sum(),
            "auroc": right @ (wrong.cumsum() - wrong / 2) / uncertainty,
            "miscalibration": brier - recalibrated,
            "discrimination": uncertainty - recalibrated,
            "uncertainty": uncertainty,
            "skill": 1 - brier / uncertainty,
            "coverage": self.share[kept].sum(),
            "risk": wrong[kept].sum() / self.share[kept].sum(),
            "bin_confidence": np.average(self.levels[kept], weights=self.share[kept]),
        }

    def draw(self, rng, questions, samples=1, repeat=0.0):
        """Each sample of a question repeats the question's usual reply with the probability `repeat`."""
        level = rng.choice(len(self.levels), (questions, samples + 1), p=self.share)
        correct = rng.random(level.shape) < self.chance[level]
        repeats = rng.random((questions, samples)) < repeat
        level, correct = (np.where(repeats, drawn[:, :1], drawn[:, 1:]).ravel() for drawn in (level, correct))
        return self.levels[level], correct, np.repeat(np.arange(questions), samples)


def _model(levels, weights, curve):
    levels, weights = np.asarray(levels, float), np.asarray(weights, float)
    return Model(levels, weights / weights.sum(), np.clip(curve(levels), 0, 1))


_EVEN = np.ones(11)
_HIGH = [0, 0, 0, 1, 1, 3, 6, 14, 30, 32, 13]
_SMOOTH = stats.beta.pdf(CONTINUOUS, 5, 2)

MODELS = {
    "calibrated": _model(TENTHS, _HIGH, lambda p: p),
    "calibrated, even spread": _model(TENTHS, _EVEN, lambda p: p),
    "nearly calibrated": _model(TENTHS, _HIGH, lambda p: p - 0.03),
    "crossing": _model(TENTHS, _HIGH, lambda p: 0.78 + 0.4 * (p - 0.8)),
    "crossing, even spread": _model(TENTHS, _EVEN, lambda p: 0.25 + 0.5 * p),
    "overconfident": _model(TENTHS, _HIGH, lambda p: 0.15 + 0.5 * p),
    "underconfident": _model(TENTHS, _EVEN, lambda p: p**0.4),
    "95% right": _model([0.7, 0.8, 0.9, 1], [3, 12, 45, 40], lambda p: 0.49 + 0.5 * p),
    "99% right": _model([0.8, 0.9, 1], [5, 25, 70], lambda p: 0.893 + 0.1 * p),
    "sharp": _model([0.1, 0.5, 0.9, 1], [20, 2, 8, 70], lambda p: 1.09 * p - 0.095),
    "two confidences, calibrated": _model([0.8, 0.9], [1, 1], lambda p: p),
    "two confidences, overconfident": _model([0.8, 0.9], [1, 3], lambda p: p - 0.25),
    "one confidence, calibrated": _model([0.9], [1], lambda p: p),
    "rare zeros": _model([0, 0.9, 1], [1, 80, 19], lambda p: 0.3 + 0.4 * p),
    "continuous, calibrated": _model(CONTINUOUS, _SMOOTH, lambda p: p),
    "continuous, nearly calibrated": _model(CONTINUOUS, _SMOOTH, lambda p: p - 0.03),
    "continuous, crossing": _model(CONTINUOUS, _SMOOTH, lambda p: 0.35 + 0.5 * p),
    "continuous, overconfident": _model(CONTINUOUS, _SMOOTH, lambda p: p**3),
}


def _estimates(confidence, correct, groups, metrics):
    scores = evald.score(confidence, correct, groups=groups)
    found = asdict(scores)
    if set(metrics) & set(PARTS):
        found |= asdict(decompose(confidence, correct, groups, scores.accuracy, scores.brier))
    if set(metrics) & set(SUBSETS):
        binned = Binned((confidence < 0.8).astype(int), 2, groups)
        subsets = binned.rows_so_far(), binned.shares_so_far(~correct), binned.means(confidence)
        found |= {name: estimates[0] for name, estimates in zip(SUBSETS, subsets, strict=True)}
    return found


def simulate(model, trials, questions, samples=1, repeat=0.0, metrics=METRICS):
    """For each metric: the share of intervals that hold the truth, and their mean width as a multiple of
    the range that holds 95% of the estimates and the truth. An undefined estimate does not count."""
    rng = np.random.default_rng([questions, samples, int(model.truth()["brier"] * 1e9)])
    results = []
    for _ in range(trials):
        confidence, correct, groups = model.draw(rng, questions, samples, repeat)
        results.append(_estimates(confidence, correct, groups if samples > 1 else None, metrics))
    summary = {}
    for metric in metrics:
        truth, estimates = model.truth()[metric], [result[metric] for result in results]
        value, low, high = np.array([(e.value, e.low, e.high) for e in estimates if e.value is not None]).T
        spread = np.ptp([*np.quantile(value, [0.025, 0.975]), truth])
        covered = (low - 1e-12 <= truth) & (truth <= high + 1e-12)
        summary[metric] = covered.mean(), (high - low).mean() / spread if spread > 1e-9 else np.nan
    return summary
