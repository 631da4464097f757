import polars as pl
import pytest

from evald.report.parts import Metric, Range, StatusCounts
from evald.report.summary import summarize
from evald.report.terminal import format_results

SCHEMA = {
    "model": pl.String,
    "question_id": pl.String,
    "correct": pl.Boolean,
    "confidence": pl.Float64,
    "status": pl.String,
}
OUTCOMES = [
    (True, 0.9, "ok"),
    (True, 0.6, "ok"),
    (False, 0.8, "ok"),
    (False, None, "no_confidence"),
    (None, None, "truncated"),
    (None, None, "refused"),
    (None, None, "error"),
    (None, None, "error"),
]


def table(outcomes, model="m"):
    rows = [(model, f"q{number}", *outcome) for number, outcome in enumerate(outcomes)]
    return pl.DataFrame(rows, schema=SCHEMA, orient="row")


def test_every_row_is_accounted_for():
    (result,) = summarize(table(OUTCOMES)).models
    assert (result.questions, result.n, result.answered) == (8, 3, 4)
    assert result.statuses == StatusCounts(3, 1, 0, 1, 1, 2)
    assert result.accuracy.value == pytest.approx(2 / 3)
    assert result.brier.value == pytest.approx((0.01 + 0.16 + 0.64) / 3)
    assert (
        result.accuracy_answered.low < result.accuracy_answered.value == 0.5 < result.accuracy_answered.high
    )
    assert result.accuracy_range == Range(2 / 8, 6 / 8)


def test_exclusion_needs_over_half_of_the_finished_rows():
    assert not summarize(table(OUTCOMES)).models[0].excluded
    assert summarize(table(OUTCOMES[1:])).models[0].excluded


def test_a_model_without_a_usable_row_keeps_its_line():
    report = summarize(table(OUTCOMES[-2:], "waiting"))
    (result,) = report.models
    assert result.brier == result.accuracy_answered == Metric(None, None, None)
    assert (result.excluded, result.accuracy_range) == (False, Range(0, 1))
    assert ["waiting", "0", *["n/a"] * 5] in [
        line.split() for line in format_results(report, 80).splitlines()
    ]


def test_repeats_of_a_question_do_not_narrow_an_interval():
    once = table([(number % 2 == 0, 0.8, "ok") for number in range(40)] + [(True, None, "no_confidence")])
    single, repeated = (summarize(pl.concat([once] * times)).models[0] for times in (1, 16))
    assert (repeated.questions, repeated.n) == (41, 640)
    for name in ("accuracy", "accuracy_answered"):
        a, b = getattr(single, name), getattr(repeated, name)
        assert b.high - b.low == pytest.approx(a.high - a.low, rel=0.25)


@pytest.mark.parametrize("width", [50, 80, 200])
def test_the_table_fits_and_cuts_nothing(width):
    names = ["[bold]m[/]", "模型", "local/" + "long-name-" * 4, *(f"model-{number}" for number in range(45))]
    text = format_results(summarize(pl.concat(table(OUTCOMES, name) for name in names)), width)
    assert max(map(len, text.splitlines())) <= width
    assert set(names) <= set(text.split())
    assert text.split().count("0.270") == text.split().count("0.250-0.750") == 48


def test_a_name_cannot_steer_the_terminal():
    text = format_results(summarize(table(OUTCOMES, "a\x1b[2J\n\x9b\u202eb")), 80)
    assert r"a\x1b[2J\n\x9b\u202eb" in text
    assert text.replace("\n", "").isprintable()
