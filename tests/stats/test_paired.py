"""Paired tests against scipy, scikit-learn and a plain bootstrap, and their error rates."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from evald.stats import paired
from tests.stats.paired_simulation import differences, draw_together, simulate_comparison
from tests.stats.simulation import METRICS, MODELS

TYPICAL = MODELS["overconfident"]


def plain_metrics(confidence, correct):
    bins = np.maximum(np.ceil(confidence * 10 - 1e-9).astype(int) - 1, 0)
    ece = np.abs(np.bincount(bins, confidence - correct)).sum() / len(correct)
    auroc = (
        stats.mannwhitneyu(confidence[correct], confidence[~correct]).statistic
        / correct.sum()
        / (~correct).sum()
    )
    return np.array([correct.mean(), confidence.mean(), ((confidence - correct) ** 2).mean(), ece, auroc])


def error_of(tests):
    return (tests.high[0, 1] - tests.low[0, 1]) / 2 / stats.t.ppf(0.975, tests.questions[0, 1] - 1)


@pytest.mark.parametrize("samples", [1, 3])
def test_figures_are_those_of_the_shared_questions(samples, monkeypatch):
    monkeypatch.setattr(paired, "_BLOCK_CELLS", 100)
    models = [TYPICAL, MODELS["sharp"], MODELS["continuous, crossing"]]
    drawn = draw_together(np.random.default_rng(0), models, 120, samples, missing=0.4)
    tests = differences(drawn)
    for a, b in [(0, 1), (1, 0), (0, 2), (2, 1)]:
        asked, confidence, correct = drawn[a]
        shared = np.isin(asked, drawn[b][0])
        assert {tests[metric].questions[a, b] for metric in METRICS} == {len(set(asked[shared]))}
        expected = plain_metrics(confidence[shared], correct[shared])
        assert [tests[metric].figure[a, b] for metric in METRICS] == pytest.approx(expected)


def test_accuracy_has_mcnemars_exact_p():
    first, second = np.repeat([[1, 1, 0, 0], [1, 0, 1, 0]], [50, 17, 4, 29], axis=1).astype(bool)
    tests = paired.mean_differences([np.arange(100)] * 3, [first, second, first])
    assert tests.p[0, 1] == pytest.approx(stats.binomtest(4, 21).pvalue)
    assert tests.p_holm[1, 0] == pytest.approx(3 * tests.p[0, 1])
    assert tests.p[0, 2] == 1
    assert tests.low[0, 2] < 0 < tests.high[0, 2]


def test_auroc_has_delongs_error_where_the_outcomes_agree():
    rng = np.random.default_rng(1)
    correct = rng.random(400) < 0.6
    first, second = (np.round(0.6 * rng.random(400) + gain * correct, 1) for gain in (0.1, 0.3))
    wins = [(np.sign(x[correct][:, None] - x[~correct]) + 1) / 2 for x in (first, second)]
    gap = wins[0] - wins[1]
    delong = np.sqrt(gap.mean(1).var(ddof=1) / correct.sum() + gap.mean(0).var(ddof=1) / (~correct).sum())
    tests = differences([(np.arange(400), x, correct) for x in (first, second)])["auroc"]
    assert tests.figure[0, 1] == pytest.approx(roc_auc_score(correct, first))
    assert error_of(tests) == pytest.approx(delong, rel=0.02)


def test_errors_are_those_of_resampling_questions():
    rng = np.random.default_rng(2)
    models = [MODELS["two confidences, overconfident"], replace(MODELS["95% right"], chance=np.full(4, 0.4))]
    drawn = draw_together(rng, models, 1500, samples=3)
    picks = (3 * rng.integers(1500, size=(500, 1500, 1)) + np.arange(3)).reshape(500, -1)
    resampled = [np.subtract(*(plain_metrics(p[rows], y[rows]) for _, p, y in drawn)) for rows in picks]
    errors = [error_of(tests) for tests in differences(drawn).values()]
    assert errors == pytest.approx(np.std(resampled, axis=0), rel=0.12)


def test_holm_steps_down_and_skips_what_is_untested():
    adjusted = paired.holm(np.array([0.04, np.nan, 0.005, 0.03, 0.6, 0.011]))
    assert adjusted == pytest.approx([0.09, np.nan, 0.025, 0.09, 0.6, 0.044], nan_ok=True)


@pytest.mark.parametrize(("name", "design"), [("calibrated", {}), ("overconfident", {"samples": 5})])
def test_equal_models_are_seldom_called_different(name, design):
    rates = simulate_comparison([MODELS[name]] * 2, 400, 100, **design)
    assert max(rate[0] for rate in rates.values()) <= 0.08


def test_noise_in_ece_is_not_called_a_difference():
    models = [MODELS["calibrated, even spread"], MODELS["one confidence, calibrated"]]
    assert simulate_comparison(models, 200, 300)["ece"][0] <= 0.05


def test_a_real_difference_is_found_among_a_thousand_pairs():
    rates = simulate_comparison([MODELS["calibrated"], *[TYPICAL] * 47], 10, 300, missing=0.1)
    assert rates["accuracy"][1] == rates["brier"][1] == 1
