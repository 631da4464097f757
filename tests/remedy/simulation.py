"""Made-up models whose truth is known, for the tests and for bench/remedy.py."""

from dataclasses import dataclass

import numpy as np
import polars as pl

import evald
from evald.stats.risk_control import bounded_thresholds


def table(confidence, correct, model="m", samples=1, **columns):
    row = np.arange(len(correct))
    return pl.DataFrame(
        {"question_id": row // samples, "sample": row % samples, "confidence": confidence, "correct": correct}
        | columns
    ).with_columns(
        pl.format("q{}", "question_id").alias("question_id"),
        pl.col.confidence.cast(pl.Float64),
        pl.col.correct.cast(pl.Boolean),
        model=pl.lit(model),
        status=pl.lit("ok"),
    )


@dataclass(frozen=True)
class World:
    """Each confidence, how often it is stated, and how often it is then right."""

    levels: np.ndarray
    shares: np.ndarray
    chances: np.ndarray

    @classmethod
    def of(cls, levels, weights, chances):
        levels, weights, chances = map(np.array, np.broadcast_arrays(levels, weights, chances))
        return cls(levels, weights / weights.sum(), chances)

    def draw(self, rng, questions, samples=1):
        """A question's samples are copies of each other: the worst case for treating them as independent."""
        level = rng.choice(len(self.levels), questions, p=self.shares)
        correct = rng.random(questions) < self.chances[level]
        return self.levels[level].repeat(samples), correct.repeat(samples)

    def error(self, at_least):
        kept = self.levels >= at_least - 1e-9
        return 1 - np.average(self.chances[kept], weights=self.shares[kept])

    def brier(self, stated):
        return self.shares @ (self.chances * (1 - stated) ** 2 + (1 - self.chances) * stated**2)

    def ece(self, stated):
        bins = np.maximum(np.ceil(stated * 10 - 1e-7), 1).astype(int)
        return np.abs(np.bincount(bins, self.shares * (stated - self.chances))).sum()

    def auroc(self, stated):
        right, wrong = self.shares * self.chances, self.shares * (1 - self.chances)
        return right @ (np.sign(stated[:, None] - stated) + 1) @ wrong / (2 * right.sum() * wrong.sum())


FINE = np.linspace(0.3, 1, 701).round(3)
TENTHS = np.arange(5, 11) / 10
WORLDS = {
    "overconfident": World.of(TENTHS, [1, 2, 7, 40, 40, 10], [0.3, 0.4, 0.45, 0.55, 0.7, 0.8]),
    "informative": World.of(TENTHS, [10, 10, 10, 15, 25, 30], [0.3, 0.5, 0.65, 0.8, 0.9, 0.97]),
    "calibrated, continuous": World.of(FINE, FINE**3, FINE),
    # Every threshold just misses a target of 20%, so any that is given breaks the promise.
    "useless, tenths": World.of(TENTHS, 1, 0.799),
    "useless, continuous": World.of(FINE, 1, 0.799),
    "wrong when surest": World.of(TENTHS, [10, 10, 20, 30, 25, 5], [0.6, 0.7, 0.8, 0.9, 0.9, 0.2]),
}


def threshold_outcomes(world, questions, target, trials, *, samples=None):
    """The shares of trials with a threshold, and with one whose true error is over the target.

    With `samples`, through `evald.calibrate`; without, through its statistic alone, which is far quicker.
    """
    rng, errors = np.random.default_rng(questions), []
    for _ in range(trials):
        drawn = world.draw(rng, questions, samples or 1)
        if samples:
            result = evald.calibrate(table(*drawn, samples=samples), target_error=target, method="isotonic")
            least = result.calibrator.threshold.at_least
        else:
            found = bounded_thresholds(*drawn)
            least = min(found.least[found.error_at_most <= target], default=None)
        if least is not None:
            errors.append(world.error(least))
    return len(errors) / trials, sum(error > target for error in errors) / trials


def noise_of_three_kinds(rng, questions, accuracy):
    """No confidence and no agreement says anything, so every threshold's true error is 1 - accuracy."""
    correct = rng.random(questions) < accuracy
    answer, others = np.where(correct, "A", "B"), {}
    for kind in ("token", "agreement"):
        own = np.where(rng.random(questions) < 0.6, answer, "C")
        others |= {
            f"{kind}_answer": own,
            f"{kind}_correct": own == "A",
            f"{kind}_confidence": rng.random(questions),
        }
    return table(rng.random(questions), correct, answer=answer, **others)


def mixed_threshold_failures(questions, trials):
    rng, kinds = np.random.default_rng(1), ["stated", "token", "agreement"]
    results = (
        evald.calibrate(noise_of_three_kinds(rng, questions, 0.699), kinds=kinds, target_error=0.3)
        for _ in range(trials)
    )
    return sum(result.calibrator.threshold.at_least is not None for result in results) / trials


def gain_coverage(world, questions, method, trials, samples=1):
    """How often each change's interval holds what the saved map truly gains."""
    rng, covered = np.random.default_rng(questions), dict.fromkeys(("brier", "ece", "auroc"), 0)
    for _ in range(trials):
        rows = table(*world.draw(rng, questions, samples), samples=samples)
        (result,) = evald.calibrate(rows, method=method).models
        for name in covered:
            truth, change = getattr(world, name), getattr(result, name).change
            gain = truth(result.calibrator(world.levels)) - truth(world.levels)
            covered[name] += change.low - 1e-9 <= gain <= change.high + 1e-9
    return {name: count / trials for name, count in covered.items()}


def settling(world, metric, gap, questions, trials, *, paired=False, value_holds=True, fraction=1.0):
    """How often an inconclusive gate is settled by `fraction` of the further questions that it asks for.

    They come from the first ones' own distribution if `value_holds`, and otherwise from the world.
    """
    rng, settled = np.random.default_rng(questions), []
    rises = metric in ("accuracy", "auroc")
    truth = world.shares @ world.chances if metric == "accuracy" else getattr(world, metric)(world.levels)
    bound = f"baseline {'-' if rises else '+'} {gap}" if paired else truth + (-gap if rises else gap)

    def draw(count):
        ours, theirs, alike = world.draw(rng, count), world.draw(rng, count), rng.random(count) < 0.6
        return np.array([*ours, *np.where(alike, ours, theirs)], float)

    def check(rows):
        baseline = table(*rows[2:]) if paired else None
        rule = f"{metric} {'>=' if rises else '<='} {bound}"
        return evald.gate(table(*rows[:2]), baseline=baseline, require=rule).models[0].checks[-1]

    while len(settled) < trials:
        more = check(first := draw(questions)).more_questions
        if more is not None and more <= 20_000:
            count = round(more * fraction)
            added = first[:, rng.integers(questions, size=count)] if value_holds else draw(count)
            settled.append(check(np.hstack([first, added])).verdict != "inconclusive")
    return sum(settled) / trials
