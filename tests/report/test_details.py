"""The report beyond the five metrics, against counts made by hand or with polars."""

import json
from pathlib import Path

import jsonschema
import msgspec
import numpy as np
import polars as pl
import pytest

import evald
from evald.report.parts import Level, Range, Usage
from evald.report.terminal import format_results

SCHEMAS = Path(__file__).resolve().parents[2] / "schemas"


def scores(correct, confidence, model="m", **columns):
    table = pl.DataFrame(
        {
            "correct": pl.Series(correct).cast(pl.Boolean),
            "confidence": pl.Series(confidence, dtype=pl.Float64),
        }
    )
    status = pl.when(pl.col.correct.is_null()).then(pl.lit("no_answer"))
    status = status.when(pl.col.confidence.is_null()).then(pl.lit("no_confidence")).otherwise(pl.lit("ok"))
    table = table.with_columns(
        model=pl.lit(model), question_id=pl.format("q{}", pl.int_range(pl.len())), status=status
    )
    return table.with_columns(pl.Series(name, values) for name, values in columns.items())


def only(table, **options):
    (result,) = evald.summarize(table, **options).models
    return result


def test_curves_keep_ties_together_and_edges_in_the_lower_bin():
    result = only(scores([1, 0, 1, 1, 0, 0, 1, 1], [1, 0.8, 0.8, 0.8, 0.1 + 0.2, 0, 0.1, None]))
    bins = [(b.low, b.high, b.n, b.sparse, b.accuracy.value) for b in result.calibration]
    assert bins == [
        (0, 0.1, 2, True, 0.5),
        (0.2, 0.3, 1, True, 0),
        (0.7, 0.8, 3, False, 2 / 3),
        (0.9, 1, 1, True, 1),
    ]
    assert result.distribution[-2:] == [Level(0.8, 2, 1), Level(1, 1, 0)]
    points = [
        (t.confidence, t.coverage.value, t.coverage_finished, t.risk.value) for t in result.risk_coverage
    ]
    assert points[:2] == [(1, 1 / 7, 1 / 8, 0), (0.8, 4 / 7, 4 / 8, 1 / 4)]
    assert points[-1] == (0, 1, 7 / 8, 3 / 7)
    errors = result.confident_errors
    assert (errors.rate.value, errors.of_confident.value, errors.of_errors.value) == (1 / 7, 1 / 4, 1 / 3)
    assert (result.confidence_right.value, result.confidence_wrong.value) == pytest.approx((2.7 / 4, 1.1 / 3))
    assert only(scores([0, 0], [0.8, 0.9]), confident_from=0.9).confident_errors.count == 1


def test_continuous_confidences_give_short_curves_that_hold_every_row():
    confidence = np.random.default_rng(0).random(5000)
    result = only(scores(confidence > 0.4, confidence))
    assert len(result.risk_coverage) == len(result.distribution) == 101
    assert sum(level.right + level.wrong for level in result.distribution) == 5000
    for point in result.risk_coverage:
        kept = confidence[confidence >= point.confidence]
        assert (point.kept, point.risk.value) == (len(kept), (kept <= 0.4).mean())


def test_losses_spending_and_follow_ups_stay_out_of_the_headline():
    table = scores(
        [1, 0, 1, None, None, None],
        [0.9, 0.5, None, None, None, None],
        status=["ok", "ok", "no_confidence", "truncated", "truncated", "error"],
        stop=["end", "end", "end", "length", "overflow", None],
        input_tokens=[1000, 10, 20, 30, None, None],
        output_tokens=[5, 5, 5, 100, None, None],
        cost=[0.5, 0.25, 0.25, 0.5, None, None],
        redraws=[0, 0, 0, 2, 0, 0],
        follow_ups=[0, 0, 1, 0, 0, 0],
        prompted_correct=[None, None, False, None, None, None],
        prompted_confidence=[None, None, 1.0, None, None, None],
        answer_by=["rules", "rules", "rules", None, None, None],
        confidence_by=["rules", "llm", None, None, None, None],
    )
    report = evald.summarize(table)
    (result,) = report.models
    assert (result.n, result.brier.value) == (2, pytest.approx(0.13))
    assert (result.prompted.n, result.prompted.completed, result.prompted.brier.value) == (
        3,
        1,
        pytest.approx(0.42),
    )
    missing = result.missing
    assert (missing.total, missing.no_confidence, missing.truncated, missing.overflow) == (3, 1, 1, 1)
    assert (missing.brier_range.low, missing.brier_range.high) == pytest.approx((0.26 / 5, 3.26 / 5))
    assert (missing.answered, missing.accuracy.value) == (1, 1)
    assert result.usage == Usage(
        input_tokens=1060,
        output_tokens=115,
        reasoning_tokens=None,
        cost=1.5,
        redraws=2,
        follow_ups=1,
        overflows=1,
    )
    assert result.read_by == {"rules": 2, "llm": 1}
    lines = [line.split() for line in format_results(report, 200).splitlines()]
    assert ["m", "*", "1,060", "115", "n/a", "$1.50", "2", "1", "1"] in lines
    assert any(line[:3] == ["m", "(+1)", "3"] for line in lines)
    assert [only(table, max_missing=share).excluded for share in (0.59, 0.6)] == [True, False]
    assert only(table.with_columns(cost=pl.Series([0.5, *[None] * 5]))).usage.cost is None


def test_a_banks_own_cost_column_is_not_spending():
    assert only(scores([1, 0], [0.9, 0.5], cost=[1200, 80])).usage.cost is None


def test_difficulty_leaves_out_the_models_own_answers():
    answers = {"a": [1, 1, 0, 1], "b": [1, 0, 0, None], "c": [0, 1, 0, None]}
    report = evald.summarize(pl.concat(scores(correct, [0.7] * 4, name) for name, correct in answers.items()))
    assert report.difficulty_from == "other_models"
    bins = [(b.centre, b.n, b.accuracy.value) for b in report.models[0].by_difficulty]
    assert bins == [(0, 1, 0), (0.5, 2, 1)]


def test_human_difficulty_and_length_are_binned():
    table = scores(
        [0, 0, 1, 1, 1, 1],
        [0.2, 0.4, 0.6, 0.6, 0.8, 1],
        difficulty=[0.15, 0.11, 0.16, None, 0.9, 1],
        question_chars=[10, 20, 30, 40, 50, 600],
    )
    report = evald.summarize(table)
    (result,) = report.models
    assert (report.difficulty_from, set(report.absent)) == ("people", {"ranking"})
    assert [(b.high, b.n) for b in result.by_difficulty] == [(0.15, 2), (0.2, 1), (0.9, 1), (1, 1)]
    near = np.exp(-0.5 * 0.3**2)
    assert result.by_difficulty[0].smooth_accuracy == pytest.approx(near / (2 + near))
    lengths = [(b.label, b.high, round(b.mean_confidence.value, 9)) for b in result.by_length]
    assert lengths == [("short", 20, 0.3), ("medium", 40, 0.6), ("long", 600, 0.9)]


@pytest.mark.parametrize("cells", [("0.50", "0.25", ""), ("50%", "25 %", "n/a"), ("0,5", ".25", "-")])
def test_a_difficulty_is_read_as_people_type_it(cells):
    result = only(scores([1, 0, 1], [0.9, 0.5, 0.7], Difficulty=cells))
    assert [(b.centre, b.accuracy.value) for b in result.by_difficulty] == [(0.25, 0), (0.5, 1)]


@pytest.mark.parametrize("difficulty", [[1, 5], ["easy", "hard"]])
def test_a_difficulty_that_is_no_share_is_not_used(difficulty):
    report = evald.summarize(scores([1, 0], [0.9, 0.5], difficulty=difficulty))
    assert report.difficulty_from is None
    assert {"difficulty", "length"} <= report.absent.keys()
    assert "difficulty is not used" in report.notes[0]


def test_breakdowns_hold_every_row():
    topics = ["Liver", " liver", "Gut", None, ""] * 4
    table = scores([1, 0, 1, 1, None] * 4, [0.9] * 20, Topic=topics, age=range(20), note=["x" * 300] * 20)
    groups = only(table, by=["topic", "age"]).breakdowns
    found = [(g.value, g.rows, g.n, g.accuracy.value) for g in groups["Topic"]]
    assert found == [("Gut", 4, 4, 1), ("Liver", 8, 8, 0.5), (None, 8, 4, 1)]
    assert [(g.value, g.rows) for g in groups["age"]] == [(f"{n} to {n + 4}", 5) for n in (0, 5, 10, 15)]
    with pytest.raises(evald.InputError, match=r"no such column.*Topic, age"):
        only(table, by="organ")
    with pytest.raises(evald.InputError, match="up to 200 characters"):
        only(table, by="note")


def test_a_model_that_never_answered_has_no_range_of_brier():
    result = only(scores([None], [None], status=["error"]))
    assert (result.missing.brier_range, result.ece_if_calibrated, result.risk_coverage) == (None, None, [])
    assert only(scores([None], [None])).missing.brier_range == Range(0, 1)


@pytest.mark.parametrize("seed", range(15))
@pytest.mark.filterwarnings("error")
def test_any_small_table_fits_the_schemas_in_any_order(seed):
    rng = np.random.default_rng(seed)
    questions, samples = rng.choice([2, 3, 12]), rng.choice([1, 3])

    def some(values):
        return [values[index] for index in rng.integers(rng.integers(1, len(values) + 1), size=questions)]

    traits = {"difficulty": some([0.0, 1.0, 0.5]), "question_chars": some([5, 9, 70]), "topic": some("abc")}
    table = pl.concat(
        scores(some([1, 0, None]), some([1.0, 0.0, 0.3, None]), name, sample=[sample] * questions, **traits)
        for name in "abc"
        for sample in range(samples)
    )
    # Two questions that all answer, so that there is always something to compare.
    answered = pl.col.question_id.is_in(["q0", "q1"]) & pl.col.correct.is_null()
    table = table.with_columns(
        correct=pl.when(answered).then(False).otherwise("correct"),
        status=pl.when(answered).then(pl.lit("truncated")).otherwise("status"),
    )
    for name, results in {
        "report": lambda rows: evald.summarize(rows, by="topic"),
        "comparison": lambda rows: evald.compare(rows, only=list("abc")),
    }.items():
        found, shuffled = results(table), results(table.sample(fraction=1, shuffle=True, seed=seed))
        text = msgspec.json.encode(found)
        jsonschema.Draft202012Validator(json.loads((SCHEMAS / f"{name}.schema.json").read_text())).validate(
            json.loads(text)
        )
        # NaN would have been written as null.
        assert msgspec.json.decode(text, type=type(found)) == found
        assert {m.model: m.brier for m in found.models} == {m.model: m.brier for m in shuffled.models}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"confidence": pl.Series([0.5, 8.0])}, "row 1 .* confidence from 0 to 1"),
        ({"question_id": pl.lit("q")}, "row 1 .* repeats"),
        ({"status": pl.lit("fine")}, "row 0 .* status"),
        ({"correct": pl.lit("yes")}, "column correct"),
    ],
)
def test_a_faulty_table_is_refused(change, cause):
    with pytest.raises(evald.InputError, match=cause):
        evald.summarize(scores([1, 0], [0.5, 0.8]).with_columns(**change))
