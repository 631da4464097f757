import json
import subprocess
import sys

import jsonschema
import numpy as np
import polars as pl
import pytest

import evald
from evald import InputError
from scripts.write_schemas import FOLDER
from tests.remedy.simulation import noise_of_three_kinds

# Format 1, which every later release must read.
SAVED = {
    "format": "evald-calibrator",
    "format_version": 1,
    "evald_version": "0.1.0",
    "model": "m",
    "questions": 300,
    "kinds": ["stated"],
    "method": "isotonic",
    "logistic": None,
    "curve": {"x": [0.5, 0.9], "y": [0.2, 0.6]},
    "threshold": {"target_error": 0.1, "on": "confidence", "at_least": 0.9},
}
TERMS = [
    {"kind": "stated", "padding": 0.5, "weights": [1]},
    {"kind": "token", "padding": 0.5, "weights": [2, -1, -np.log(2)]},
]
MIXED = {
    "kinds": ["stated", "token"],
    "method": "platt",
    "logistic": {"intercept": 0, "terms": TERMS},
    "curve": None,
    "threshold": None,
}


@pytest.fixture
def load(tmp_path):
    def load(text=None, **changes):
        (tmp_path / "map.json").write_text(json.dumps(SAVED | changes) if text is None else text, "utf-8")
        return evald.load_calibrator(tmp_path / "map.json")

    return load


def test_a_number_gives_a_number_and_an_array_an_array(load):
    calibrator = load("\ufeff" + json.dumps(SAVED))
    for number in (0.7, np.float64(0.7), np.array(0.7)):
        assert type(calibrator(number)) is float and calibrator(number) == 0.4
    for kind in (list, tuple, np.array, pl.Series):
        assert calibrator(kind([0.0, 0.7, 1.0])).tolist() == [0.2, 0.4, 0.6]
    assert calibrator([]).tolist() == []
    assert (calibrator.accepts(0.9), calibrator.accepts(0.89)) == (True, False)


def test_the_terms_mean_what_the_schema_says(load):
    # With a padding of 0.5, a confidence of 1 has odds of 3.
    chances = load(**MIXED)([1, 1], token=[1, 1], token_agrees=[True, False])
    assert chances == pytest.approx([27 / 28, 1 / 3])


def test_applying_a_map_loads_no_heavy_library(load, tmp_path):
    load(**MIXED)
    code = (
        "import sys, evald; print(evald.load_calibrator('map.json')(0.5, token=0.5, token_agrees=True),"
        "{'sklearn', 'scipy', 'polars', 'numba'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True) == "0.5 set()\n"


@pytest.mark.parametrize("method", ["platt", "isotonic"])
@pytest.mark.parametrize("kinds", [["token"], ["agreement", "stated", "token"]])
def test_a_saved_map_fits_the_schema_and_comes_back_whole(tmp_path, method, kinds):
    path, rows = tmp_path / "new" / "map.json", noise_of_three_kinds(np.random.default_rng(0), 100, 0.6)
    result = evald.calibrate(rows, kinds=kinds, method=method, target_error=0.9, out=path)
    jsonschema.validate(
        json.loads(path.read_bytes()), json.loads((FOLDER / "calibrator.schema.json").read_bytes())
    )
    assert evald.load_calibrator(path) == result.calibrator


def test_saving_replaces_a_calibrator_and_nothing_else(load, tmp_path):
    calibrator, scores = load(model="new"), tmp_path / "scores.json"
    load()
    calibrator.save(tmp_path / "map.json")
    assert evald.load_calibrator(tmp_path / "map.json").model == "new"
    scores.write_text('[{"confidence": 1}]')
    for path, complaint in (
        (scores, "not a calibrator"),
        (tmp_path, "not a calibrator"),
        (scores / "x", "write"),
    ):
        with pytest.raises(InputError, match=complaint):
            calibrator.save(path)
    assert scores.read_text() == '[{"confidence": 1}]'


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"format_version": 2, "curve": "something new"}, "newer evald"),
        ({"text": json.dumps(SAVED)[:-30]}, "damaged"),
        ({"text": ""}, "damaged"),
        ({"text": '{"a": ' + "[" * 100_000}, "damaged"),
        ({"format": 1}, "not an evald calibrator"),
        ({"curve": {"x": [0.9, 0.5], "y": [0.2, 0.6]}}, "must rise"),
        ({"curve": {"x": [0.5, 0.9], "y": [0.2]}}, "as many x as y"),
        ({"curve": {"x": [0.5, 0.9], "y": [0.2, 6]}}, "curve.y"),
        ({"curve": None}, "has a curve"),
        ({"treshold": None}, "unknown field"),
        (MIXED | {"kinds": ["token", "stated"]}, "terms do not match"),
        (MIXED | {"threshold": SAVED["threshold"]}, "threshold does not match"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(load, changes, complaint):
    with pytest.raises(InputError, match=f"map.json.*{complaint}"):
        load(**changes)


@pytest.mark.parametrize(
    ("confidence", "complaint"),
    [
        (8, "stated confidence is 8.0, which is outside 0 to 1"),
        ([0.5, -0.1], r"confidence\[1\] is -0.1"),
        (float("nan"), "missing"),
        (None, "missing"),
        (pl.Series([0.5, None]), r"\[1\] is missing"),
        ("0.8", "not a number"),
        ([[0.5]], "one value per row"),
    ],
)
def test_what_is_no_confidence_is_refused(load, confidence, complaint):
    for apply in (load(), load().accepts):
        with pytest.raises(InputError, match=complaint):
            apply(confidence)


@pytest.mark.parametrize(
    ("others", "complaint"),
    [
        ({"token": 0.5}, "token, token_agrees; it was given token"),
        ({"token": 50, "token_agrees": True}, "token confidence is 50"),
        ({"token": 0.5, "token_agrees": "B"}, "token_agrees is 'B'"),
        ({"token": [0.5, 0.5], "token_agrees": True}, "one value for each"),
    ],
)
def test_a_mix_needs_every_kind_and_its_agreement(load, others, complaint):
    with pytest.raises(InputError, match=complaint):
        load(**MIXED)(0.5, **others)


def test_without_a_target_there_is_no_threshold(load):
    with pytest.raises(InputError, match="no threshold"):
        load(threshold=None).accepts(0.9)
