import numpy as np
import polars as pl
import pytest
from scipy.stats import binomtest

import evald
from evald.stats.risk_control import bounded_thresholds
from tests.remedy.simulation import WORLDS, noise_of_three_kinds, table, threshold_outcomes


@pytest.mark.parametrize("questions", [60, 400])
@pytest.mark.parametrize("name", WORLDS)
def test_the_promise_is_kept(name, questions):
    assert threshold_outcomes(WORLDS[name], questions, 0.2, 400)[1] <= 0.05


@pytest.mark.parametrize("name", ["informative", "calibrated, continuous"])
def test_a_threshold_that_clearly_exists_is_found(name):
    assert threshold_outcomes(WORLDS[name], 400, 0.2, 100)[0] >= 0.95


@pytest.mark.parametrize("seed", range(5))
def test_the_bounds_are_exact_and_together_spend_no_more_than_5_percent(seed):
    rng = np.random.default_rng(seed)
    score = rng.random(200).round(1 + seed % 3)
    correct = rng.random(200) < score
    found, spent = bounded_thresholds(score, correct), 0
    for least, kept, wrong, bound in zip(
        found.least, found.kept, found.wrong, found.error_at_most, strict=True
    ):
        assert (kept, wrong) == ((score >= least).sum(), (~correct[score >= least]).sum())
        spent += binomtest(wrong, kept, bound, "less").pvalue
    assert 0.04 < spent <= 0.05


def test_equal_confidences_are_kept_together_whatever_their_float_error():
    confidence = [0.8] * 100 + [0.7 + 0.1] * 100 + [0.5] * 100
    calibration = evald.calibrate(table(confidence, [True] * 190 + [False] * 110), target_error=0.15)
    found = calibration.models[0].threshold
    assert (found.at_least, found.kept, found.wrong) == (0.8, 200, 10)
    assert calibration.calibrator.accepts([0.7 + 0.1, 0.79, 1]).tolist() == [True, False, True]


def test_asking_a_question_again_adds_no_assurance():
    once = table([0.9] * 25, [True] * 25)
    sampled = table([0.9] * 250, [True] * 250, samples=10)
    keys = [f"{row % 25:020x}" + f"-{row // 25 + 1}" * (row >= 25) for row in range(250)]
    repeated = table([0.9] * 250, [True] * 250, question_key=keys)
    for rows in (once, sampled, repeated):
        calibration = evald.calibrate(rows, target_error=0.1)
        found = calibration.models[0].threshold
        assert (found.questions, found.at_least) == (25, None)
        assert found.lowest_target == pytest.approx(1 - 0.01 ** (1 / 25))
        assert calibration.calibrator.accepts(1.0) is False


def test_a_mix_of_kinds_is_certified_only_on_questions_that_did_not_shape_it():
    rows = noise_of_three_kinds(np.random.default_rng(0), 40, 0.7)

    def fitted(given):
        calibration = evald.calibrate(given, kinds=["stated", "token"], target_error=0.9)
        return calibration.calibrator.logistic, calibration.models[0].threshold

    logistic, threshold = fitted(rows)
    assert (threshold.on, threshold.questions, threshold.kept) == ("chance", 20, 20)
    shaping = 0
    for question in rows["question_id"]:
        other, found = fitted(rows.with_columns(correct=pl.col.correct ^ (pl.col.question_id == question)))
        shaping += other != logistic
        assert (other != logistic) == (found.wrong == threshold.wrong)
    assert shaping == 20
