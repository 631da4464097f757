"""Simulated models that answer the same questions. bench/comparison_errors.py uses them too."""

import numpy as np
from scipy.special import ndtr

from evald.stats.paired import mean_differences
from evald.stats.paired_scores import ece_and_auroc_differences
from tests.stats.simulation import METRICS


def draw_together(rng, models, questions, samples=1, missing=0.0, alike=0.5):
    """Each model's questions, confidences and outcomes. A question that is hard for one tends to be for all.

    `alike` is the correlation between models of what decides an answer. Each model keeps its true metrics.
    """
    shared, drawn = rng.normal(size=(2, questions, 1)), []
    for model in models:
        # A model's samples of a question are more alike still.
        own = 0.8 * rng.normal(size=(2, questions, 1)) + 0.6 * rng.normal(size=(2, questions, samples))
        luck, mood = ndtr(alike**0.5 * shared + (1 - alike) ** 0.5 * own).reshape(2, -1)
        right, wrong = model.share * model.chance, model.share * (1 - model.chance)
        correct = luck < right.sum()
        level = np.where(correct, *((w.cumsum() / w.sum())[:-1].searchsorted(mood) for w in (right, wrong)))
        kept = rng.random(len(correct)) >= missing
        asked = np.repeat(np.arange(questions), samples)
        drawn.append((asked[kept], model.levels[level][kept], correct[kept]))
    return drawn


def differences(drawn):
    questions, confidences, corrects = zip(*drawn, strict=True)
    errors = [(confidence - correct) ** 2 for _, confidence, correct in drawn]
    means = [mean_differences(questions, values) for values in (corrects, confidences, errors)]
    return dict(
        zip(METRICS, [*means, *ece_and_auroc_differences(questions, confidences, corrects)], strict=True)
    )


def simulate_comparison(models, trials, questions, **design):
    """For each metric: how often any pair is called different, how often the first pair is, and how often
    the first pair's interval holds its true difference."""
    rng = np.random.default_rng([len(models), questions])
    first, second = models[0].truth(), models[1].truth()
    counts = {metric: np.zeros(3) for metric in METRICS}
    for _ in range(trials):
        for metric, tests in differences(draw_together(rng, models, questions, **design)).items():
            truth = first[metric] - second[metric]
            missed = truth < tests.low[0, 1] or truth > tests.high[0, 1]
            counts[metric] += (tests.p_holm < 0.05).any(), tests.p_holm[0, 1] < 0.05, not missed
    return {metric: count / trials for metric, count in counts.items()}
