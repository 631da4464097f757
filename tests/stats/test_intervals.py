import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import evald
from evald.stats import Estimate, proportion
from tests.stats.simulation import METRICS, MODELS, simulate


def assert_sound(scores):
    for metric in METRICS:
        value, low, high = ends = msgspec.structs.astuple(getattr(scores, metric))
        if value is not None:
            assert {type(end) for end in ends} == {float}
            assert 0 <= low <= value <= high <= 1, metric
            assert low < high, metric


@pytest.mark.parametrize(
    ("model", "design"),
    [
        ("calibrated", (300,)),
        ("nearly calibrated", (300,)),
        ("crossing", (300,)),
        ("overconfident", (300,)),
        ("99% right", (300,)),
        ("rare zeros", (300,)),
        ("continuous, calibrated", (300,)),
        ("overconfident", (60, 5, 0.8)),
    ],
)
def test_intervals_cover_the_truth_without_being_wide(model, design):
    for metric, (coverage, width) in simulate(MODELS[model], 1000, *design).items():
        assert coverage >= 0.93, metric
        assert width < 1.7, metric


@pytest.mark.parametrize("total", [1, 2, 5, 50, 300, 3000])
def test_a_proportion_covers_at_every_true_share(total):
    counts = np.arange(total + 1)
    _, low, high = np.array([msgspec.structs.astuple(proportion(k, total)) for k in counts]).T
    truth = np.linspace(0.0001, 0.9999, 701)[:, None]
    coverage = (stats.binom.pmf(counts, total, truth) * ((low <= truth) & (truth <= high))).sum(axis=1)
    assert coverage.min() >= 0.945


@pytest.mark.parametrize(("successes", "total"), [(0, 1), (1, 1), (1, 7), (150, 300), (300, 300)])
def test_a_proportion_equals_scipys(successes, total):
    expected = stats.binomtest(successes, total).proportion_ci(method="wilsoncc")
    found = msgspec.structs.astuple(proportion(successes, total))
    assert found == pytest.approx((successes / total, *expected))


def test_a_proportion_of_nothing_is_undefined():
    assert proportion(0, 0) == Estimate(None, None, None)


@pytest.mark.parametrize("model", ["overconfident", "continuous, overconfident"])
def test_on_plenty_of_rows_the_intervals_are_the_ordinary_bootstraps(model):
    confidence, correct, _ = MODELS[model].draw(np.random.default_rng(0), 1500)

    def brier_and_auroc(p, y):
        y = y.astype(bool)
        return np.mean((p - y) ** 2), stats.mannwhitneyu(p[y], p[~y]).statistic / (y.sum() * (~y).sum())

    lows, highs = stats.bootstrap(
        (confidence, correct), brier_and_auroc, paired=True, n_resamples=1000, method="percentile", rng=0
    ).confidence_interval
    scores = evald.score(confidence, correct, resamples=10_000)
    for found, low, high in zip((scores.brier, scores.auroc), lows, highs, strict=True):
        assert (found.low, found.high) == pytest.approx((low, high), abs=0.08 * (high - low))


@pytest.mark.parametrize("n", [1, 2, 5, 300])
@pytest.mark.parametrize("resamples", [1, 1000])
def test_no_degenerate_sample_gets_an_interval_of_zero_width(n, resamples):
    alternating = np.arange(n) % 2
    for confidence in (np.zeros(n), np.ones(n), np.full(n, 0.8), alternating, 1 - alternating):
        for correct in (np.zeros(n), np.ones(n), alternating):
            for groups in (None, np.zeros(n)):
                assert_sound(evald.score(confidence, correct, resamples, groups=groups))


def test_a_flawless_sample_leaves_room_for_the_errors_it_may_have_missed():
    # Were 1 answer in 100 a confident error, 300 answers would show none 5% of the time.
    scores = evald.score(np.ones(300), np.ones(300), resamples=20_000)
    assert 0.01 < scores.brier.high < 0.013
    assert 0.01 < scores.ece.high < 0.013


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.lists(st.tuples(st.floats(0, 1), st.booleans(), st.integers(0, 9)), min_size=1, max_size=40),
    st.integers(1, 450),
    st.randoms(),
)
def test_intervals_are_sound_and_ignore_row_order_and_group_names(rows, resamples, random):
    confidence, correct, labels = zip(*rows, strict=True)
    plain = evald.score(confidence, correct, resamples)
    grouped = evald.score(confidence, correct, resamples, groups=np.array(labels))
    assert_sound(plain)
    assert_sound(grouped)
    confidence, correct, labels = zip(*random.sample(rows, len(rows)), strict=True)
    assert evald.score(confidence, correct, resamples) == plain
    assert evald.score(confidence, correct, resamples, groups=[f"q{9 - k}" for k in labels]) == grouped


def test_the_seed_changes_the_interval_and_not_the_value():
    confidence, correct, _ = MODELS["crossing"].draw(np.random.default_rng(0), 300)
    first, second = (evald.score(confidence, correct, seed=seed).brier for seed in (0, 1))
    assert first.value == second.value
    assert first.low != second.low


def test_groups_of_one_row_change_nothing():
    confidence, correct, groups = MODELS["crossing"].draw(np.random.default_rng(0), 300)
    assert evald.score(confidence, correct, groups=groups) == evald.score(confidence, correct)


def test_repeating_every_question_buys_no_certainty():
    rows = MODELS["overconfident"].draw(np.random.default_rng(0), 300)
    once = evald.score(*rows[:2], 10_000)
    confidence, correct, groups = (np.tile(column, 10) for column in rows)
    repeated = evald.score(confidence, correct, 10_000, groups=groups)
    for metric in METRICS:
        before, after = getattr(once, metric), getattr(repeated, metric)
        assert after.high - after.low == pytest.approx(before.high - before.low, rel=0.1), metric
