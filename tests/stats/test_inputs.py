import re
from decimal import Decimal

import numpy as np
import polars as pl
import pytest

import evald
from evald.stats import proportion

CONFIDENCE = [0.25, 1.0, 0.5, 0.75]
CORRECT = [False, True, True, False]
GROUPS = ["a", "b", "a", "c"]
NAN = float("nan")


@pytest.mark.parametrize(
    "change",
    [
        {"confidence": np.array(CONFIDENCE, np.float32)},
        {"confidence": np.array(CONFIDENCE, ">f8")},
        {"confidence": np.repeat(CONFIDENCE, 2)[::2]},
        {"confidence": [Decimal(value) for value in CONFIDENCE]},
        {"confidence": [0.25, 1.0000000000000002, 0.5, 0.75]},
        {"confidence": pl.Series(CONFIDENCE)},
        {"correct": pl.Series(CORRECT)},
        {"correct": (0, 1, 1.0, 0)},
        {"correct": np.array(CORRECT, object)},
        {"groups": pl.Series(GROUPS)},
        {"groups": pl.Series(GROUPS, dtype=pl.Categorical)},
        {"groups": np.array([-5, 10**15, -5, 0])},
        {"groups": [1, "1", 1, 2]},
        {"resamples": np.int32(1000), "seed": np.uint8(0)},
    ],
)
def test_every_form_of_the_same_input_gives_the_same_scores(change):
    plain = {"confidence": CONFIDENCE, "correct": CORRECT, "groups": GROUPS}
    assert evald.score(**plain | change) == evald.score(**plain)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"confidence": [0.1, NAN, 0.2, 0.3]}, "confidence[1] is missing"),
        ({"confidence": [0.1, 0.2, None, 0.3]}, "confidence[2] is missing"),
        ({"confidence": pl.Series([0.1, 0.2, None, 0.3])}, "confidence[2] is missing"),
        ({"confidence": np.ma.masked_equal(CONFIDENCE, 0.5)}, "confidence[2] is masked"),
        ({"confidence": [1, 0, 1, 8]}, "confidence[3] is 8.0, which is outside 0 to 1"),
        ({"confidence": [-0.1, 0, 1, 1]}, "confidence[0] is -0.1, which is outside 0 to 1"),
        ({"confidence": [0, float("inf"), 1, 1]}, "confidence[1] is inf"),
        ({"confidence": [0, 10**400, 1, 1]}, "confidence[1] is outside 0 to 1"),
        ({"confidence": [0.1, "0.2", 0.3, 0.4]}, "confidence[1] is '0.2', which is not a number"),
        ({"confidence": [0.1, [0.2, 0.3], 0.3, 0.4]}, "confidence[1] is [0.2, 0.3], which is not a number"),
        ({"confidence": np.zeros((4, 2))}, "has the shape (4, 2)"),
        ({"confidence": 0.5}, "confidence must be a list, array or series, not float"),
        ({"confidence": set(CONFIDENCE)}, "not set"),
        ({"correct": [1, 0, 2, 1]}, "correct[2] is 2, which is not True, False, 1 or 0"),
        ({"correct": [1, 0.5, 0, 1]}, "correct[1] is 0.5"),
        ({"correct": pl.Series([True, None, False, True])}, "correct[1] is missing"),
        ({"correct": [True]}, "confidence and correct must have the same length, not 4 and 1"),
        ({"groups": ["a", "b"]}, "confidence and groups must have the same length, not 4 and 2"),
        ({"groups": ["a", "a", NAN, "b"]}, "groups[2] is missing"),
        ({"groups": pl.Series(["a", "a", "b", None])}, "groups[3] is missing"),
        ({"groups": pl.Series([1, None, 2, 2])}, "groups[1] is missing"),
        ({"groups": [{}, {}, {}, {}]}, "groups must hold one label per row"),
        ({"resamples": 0}, "resamples must be a whole number from 1 to 1,000,000, not 0"),
        ({"resamples": 10**9}, "resamples must be"),
        ({"resamples": 10.5}, "resamples must be"),
        ({"seed": -1}, "seed must be a whole number from 0"),
        ({"seed": None}, "seed must be"),
        ({"seed": True}, "seed must be"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(evald.InputError, match=re.escape(message)):
        evald.score(**{"confidence": CONFIDENCE, "correct": CORRECT} | change)


@pytest.mark.parametrize(("successes", "total"), [(3, 2), (-1, 2), (0.5, 2), (1, None)])
def test_an_impossible_proportion_is_refused(successes, total):
    with pytest.raises(evald.InputError, match="successes <= total"):
        proportion(successes, total)


def test_the_callers_arrays_are_left_alone():
    confidence, correct = np.array(CONFIDENCE), np.array(CORRECT)
    evald.score(confidence, correct)
    assert (confidence.tolist(), correct.tolist()) == (CONFIDENCE, CORRECT)
