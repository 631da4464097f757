"""Means over bins and thresholds, and the parts of the Brier score, against plain recomputation."""

from itertools import product

import numpy as np
import pytest
from scipy import stats
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import brier_score_loss

import evald
from evald.stats.decomposition import calibrated_ece, decompose
from evald.stats.means import Binned, share
from tests.stats.simulation import MODELS, PARTS, SUBSETS, simulate


def ends(estimate):
    return pytest.approx((estimate.value, estimate.low, estimate.high), abs=1e-9)


@pytest.mark.parametrize("seed", range(10))
def test_running_shares_equal_those_of_each_subset_alone(seed):
    rng = np.random.default_rng(seed)
    bins, groups, flags = rng.integers(0, 5, 200), rng.integers(0, 40, 200), rng.random(200) < 0.3
    binned = Binned(bins, 5, groups)
    for last, (kept, flagged) in enumerate(
        zip(binned.rows_so_far(), binned.shares_so_far(flags), strict=True)
    ):
        inside = bins <= last
        assert flagged.value == pytest.approx(flags[inside].mean())
        assert (flagged.value, flagged.low, flagged.high) == ends(share(flags[inside], groups[inside]))
        assert (kept.value, kept.low, kept.high) == ends(share(inside, groups))


@pytest.mark.parametrize("samples", [1, 4])
def test_a_mean_has_the_interval_of_the_bootstrap(samples):
    confidence, correct, groups = MODELS["crossing"].draw(np.random.default_rng(1), 80, samples, 0.7)
    resampled = evald.score(confidence, correct, 20_000, groups=groups).mean_confidence
    filled, empty = Binned(np.zeros(len(groups), int), 2, groups).means(confidence)
    assert (filled.low, filled.high) == pytest.approx((resampled.low, resampled.high), abs=0.003)
    assert empty.value is None


def parts_of(confidence, correct):
    scores = evald.score(confidence, correct)
    return decompose(
        np.array(confidence, float), np.array(correct, bool), None, scores.accuracy, scores.brier
    )


@pytest.mark.parametrize("name", ["overconfident", "sharp", "rare zeros", "continuous, crossing"])
def test_the_parts_equal_those_from_scikit_learn(name):
    confidence, correct, _ = MODELS[name].draw(np.random.default_rng(2), 300)
    stated, fitted, plain = (
        brier_score_loss(correct, forecast)
        for forecast in (
            confidence,
            IsotonicRegression().fit_transform(confidence, correct),
            [correct.mean()] * 300,
        )
    )
    parts = parts_of(confidence, correct)
    expected = [stated - fitted, plain - fitted, plain, 1 - stated / plain]
    assert [getattr(parts, part).value for part in PARTS] == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("rows", [1, 2, 3])
def test_every_tiny_sample_has_parts_inside_their_intervals(rows):
    for confidence, correct in product(product([0, 0.5, 1], repeat=rows), product([0, 1], repeat=rows)):
        parts = parts_of(confidence, correct)
        assert (parts.skill.value is None) == (len(set(correct)) == 1)
        for estimate in (getattr(parts, part) for part in PARTS):
            if estimate.value is not None:
                assert estimate.low <= estimate.value <= estimate.high
                assert estimate.low < estimate.high


@pytest.mark.parametrize("design", [(300,), (60, 5, 1.0)])
@pytest.mark.parametrize("name", ["calibrated", "overconfident", "continuous, calibrated"])
def test_the_intervals_cover(name, design):
    coverage = simulate(MODELS[name], 250, *design, metrics=PARTS + SUBSETS)
    assert min(covered for covered, _ in coverage.values()) >= 0.9


def test_the_ece_of_perfect_calibration_is_exact_for_tenths():
    counts = {0.0: 4, 0.1: 7, 0.5: 1, 0.8: 10, 0.9: 33, 1.0: 5}
    confidence = np.repeat(list(counts), list(counts.values()))
    gaps = (
        stats.binom.pmf(np.arange(n + 1), n, p) @ abs(np.arange(n + 1) - n * p) for p, n in counts.items()
    )
    assert calibrated_ece(confidence, confidence > 0.5, None) == pytest.approx(sum(gaps) / 60)


@pytest.mark.parametrize("name", ["calibrated", "continuous, calibrated"])
@pytest.mark.parametrize("design", [(100,), (100, 4, 1.0), (100, 4, 0.6)])
def test_the_ece_of_perfect_calibration_is_what_calibrated_models_score(name, design):
    rng = np.random.default_rng(3)
    draws = [MODELS[name].draw(rng, *design) for _ in range(300)]
    scored = np.mean([evald.score(confidence, correct, 1).ece.value for confidence, correct, _ in draws])
    assert np.mean([calibrated_ece(*draw) for draw in draws]) == pytest.approx(scored, rel=0.07)
