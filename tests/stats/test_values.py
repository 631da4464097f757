"""The five values, against independent computations."""

import math
from fractions import Fraction

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, brier_score_loss, roc_auc_score

import evald
from evald.stats import Estimate
from tests.stats.simulation import METRICS, MODELS

thousandths = st.integers(0, 10).map(lambda tenths: 100 * tenths) | st.integers(0, 1000)


def exact_ece(confidence, correct):
    gaps = [Fraction(0)] * 10
    for stated, right in zip(confidence, correct, strict=True):
        gaps[max(math.ceil(stated * 10) - 1, 0)] += stated - right
    return float(sum(map(abs, gaps)) / len(correct))


@settings(derandomize=True, deadline=None, max_examples=80)
@given(st.lists(st.tuples(thousandths, st.booleans(), st.integers(0, 6)), min_size=1, max_size=60))
def test_values_equal_the_oracles_with_or_without_groups(rows):
    stated, correct, labels = zip(*rows, strict=True)
    confidence = np.array(stated) / 1000
    expected = [
        accuracy_score([True] * len(rows), correct),
        confidence.mean(),
        brier_score_loss(correct, confidence, labels=[False, True], pos_label=True),
        exact_ece([Fraction(value, 1000) for value in stated], correct),
        roc_auc_score(correct, confidence) if len(set(correct)) == 2 else None,
    ]
    for groups in (None, labels):
        scores = evald.score(confidence, correct, groups=groups)
        assert scores.n == len(rows)
        assert [getattr(scores, metric).value for metric in METRICS] == pytest.approx(expected, abs=1e-12)


def test_a_large_continuous_sample_equals_scikit_learn():
    confidence, correct, _ = MODELS["continuous, crossing"].draw(np.random.default_rng(1), 100_000)
    scores = evald.score(confidence, correct, resamples=10)
    assert scores.auroc.value == pytest.approx(roc_auc_score(correct, confidence), abs=1e-12)
    assert scores.brier.value == pytest.approx(brier_score_loss(correct, confidence), abs=1e-12)


def test_the_48_models_of_the_study(shared_data):
    answers = pl.read_csv(shared_data / "paper" / "scores_wide.csv", infer_schema=False)
    expected = pl.read_csv(shared_data / "paper" / "expected.csv").to_dicts()
    assert len(expected) == 48
    for model in expected:
        columns = pl.col(f"{model['model']}_confidence", f"{model['model']}_correctness")
        stated, correct = answers.select(columns.cast(pl.Float64, strict=False)).drop_nulls()
        scores = evald.score(stated / 10, correct)
        assert scores.n == model["n"]
        for metric in METRICS:
            assert getattr(scores, metric).value == pytest.approx(model[metric], abs=1e-9), model["model"]


@pytest.mark.parametrize("tenths", range(1, 10))
def test_float_error_does_not_move_a_confidence_off_its_edge(tenths):
    edge = tenths / 10
    spellings = [edge, 0.1 * tenths, 1 - (10 - tenths) / 10, math.nextafter(edge, 1), float(np.float32(edge))]
    samples = [[spelling, edge + 0.05] for spelling in spellings]
    samples += [np.array([edge, edge + 0.05], dtype) for dtype in (np.float32, np.float16)]
    # In one bin the two gaps would partly cancel.
    for confidence in samples:
        assert evald.score(confidence, [1, 0]).ece.value == pytest.approx(1.05 / 2, abs=1e-6)
    assert evald.score([edge + 1e-6, edge + 0.05], [1, 0]).ece.value < 0.5


def test_zero_is_in_the_first_bin_whatever_its_sign():
    assert evald.score([0.0, 0.1], [1, 0]).ece.value == pytest.approx(0.45)
    assert evald.score([-0.0, 0.0, 0.1], [1, 0, 0]) == evald.score([0.0, 0.0, 0.1], [1, 0, 0])


def test_what_is_undefined_is_none():
    undefined = Estimate(None, None, None)
    assert evald.score([0.2, 0.9], [1, 1]).auroc == evald.score([0.2, 0.9], [0, 0]).auroc == undefined
    empty = evald.score([], [], groups=[])
    assert empty.n == 0
    assert [getattr(empty, metric) for metric in METRICS] == [undefined] * 5
