import json
import random

import msgspec
import numpy as np
import polars as pl
import pytest
from scipy.optimize import isotonic_regression, minimize
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import evald
from evald import InputError
from evald.remedy.calibration_text import format_calibration
from tests.remedy.replies import simulated_model
from tests.remedy.simulation import TENTHS, WORLDS, gain_coverage, noise_of_three_kinds, table
from tests.support import cli
from tests.support.runs import gold
from tests.support.server import verdict


def drawn(name="overconfident", questions=400, seed=0):
    return WORLDS[name].draw(np.random.default_rng(seed), questions)


def platt_targets(correct):
    right, wrong = correct.sum(), (~correct).sum()
    return np.where(correct, (right + 1) / (right + 2), 1 / (wrong + 2))


def test_the_platt_map_minimises_the_penalised_log_loss():
    confidence, correct = drawn()
    odds, targets = np.log((confidence + 0.02) / (1.02 - confidence)), platt_targets(correct)

    def loss(weights):
        z = weights[0] + weights[1] * odds
        return (np.logaddexp(0, z) - targets * z).sum() + weights[1] ** 2 / 2

    intercept, slope = minimize(loss, [0, 0]).x
    calibrator = evald.calibrate(table(confidence, correct)).calibrator
    assert calibrator(confidence) == pytest.approx(expit(intercept + slope * odds), abs=1e-5)


def test_the_isotonic_map_is_the_closest_rising_curve():
    confidence, correct = drawn("wrong when surest")
    targets = platt_targets(correct)
    means, rows = zip(
        *((targets[confidence == c].mean(), (confidence == c).sum()) for c in TENTHS), strict=True
    )
    expected = isotonic_regression(means, weights=rows).x
    calibrator = evald.calibrate(table(confidence, correct), method="isotonic").calibrator
    assert calibrator(TENTHS) == pytest.approx(expected)
    assert calibrator([0, 0.55]) == pytest.approx([expected[0], expected[:2].mean()])


def test_a_platt_map_mends_the_level_and_leaves_the_auroc():
    confidence, correct = drawn()
    (result,) = evald.calibrate(table(confidence, correct)).models
    assert result.brier.before.value == pytest.approx(np.mean((confidence - correct) ** 2))
    assert result.brier.change.value == pytest.approx(result.brier.after.value - result.brier.before.value)
    assert result.brier.change.high < 0 and result.ece.change.high < 0
    assert result.auroc.after.value == pytest.approx(roc_auc_score(correct, confidence))
    assert result.auroc.change.value == 0


def test_no_gain_comes_from_remembering_a_questions_other_samples():
    rng = np.random.default_rng(0)
    changes = []
    for _ in range(20):
        rows = table(rng.random(40).repeat(8), (rng.random(40) < 0.5).repeat(8), samples=8)
        changes.append(evald.calibrate(rows, method="isotonic").models[0].brier_minus_constant.value)
    assert np.mean(changes) > 0.003  # With rows dealt to folds singly, it is below 0.


def test_the_intervals_hold_what_the_saved_map_truly_gains():
    assert min(gain_coverage(WORLDS["overconfident"], 300, "platt", 60).values()) >= 0.9


def test_the_order_of_the_rows_changes_nothing():
    rows = table(*WORLDS["informative"].draw(np.random.default_rng(0), 200, 3), samples=3)
    first, second = (
        evald.calibrate(given, target_error=0.2).models[0]
        for given in (rows, rows.sample(fraction=1, shuffle=True, seed=1))
    )
    assert first.threshold == second.threshold
    assert first.brier.after.value == pytest.approx(second.brier.after.value, abs=1e-12)


@pytest.mark.parametrize("method", ["platt", "isotonic"])
@pytest.mark.parametrize(
    ("confidence", "correct", "chance"),
    [
        ([0.9] * 40, [True] * 30 + [False] * 10, 0.75),
        ([0.0, 1.0] * 20, [True] * 40, 41 / 42),
        ([0.0, 1.0] * 20, [False] * 40, 1 / 42),
        ([0.2, 0.9] * 20, [True, False] * 20, 0.5),
    ],
)
def test_a_confidence_that_says_nothing_or_the_reverse_gives_a_level_map(method, confidence, correct, chance):
    calibrator = evald.calibrate(table(confidence, correct), method=method, target_error=0.1).calibrator
    assert calibrator([0, 0.5, 1]) == pytest.approx([chance] * 3, abs=0.005)


def two_kinds(questions=600, samples=1):
    """The token probability is calibrated. The stated answer and its confidence are noise."""
    rng = np.random.default_rng(0)
    token = rng.uniform(0.3, 1, questions)
    token_answer = np.where(rng.random(questions) < token, "A", "B")
    answer = rng.choice(["A", "B"], questions * samples)
    later = np.arange(questions * samples) % samples > 0
    own = {"token_answer": token_answer, "token_correct": token_answer == "A", "token_confidence": token}
    columns = {
        name: pl.Series(values.repeat(samples)).set(pl.Series(later), None) for name, values in own.items()
    }
    return table(
        rng.integers(5, 11, len(answer)) / 10, answer == "A", samples=samples, answer=answer, **columns
    )


@pytest.mark.parametrize("method", ["platt", "isotonic"])
def test_confidence_in_another_answer_counts_against_this_one(method):
    rows = two_kinds(samples=3)
    (result,) = evald.calibrate(rows, kinds=["stated", "token"], method=method).models
    assert (result.n, result.accuracy.value) == (1800, pytest.approx(rows["correct"].mean()))
    chances = result.calibrator(
        [0.8] * 4, token=[0.9, 0.9, 0.4, 0.4], token_agrees=[True, False, True, False]
    )
    assert chances == pytest.approx([0.9, 0.1, 0.4, 0.6], abs=0.13)
    assert result.auroc.change.low > 0 > result.brier_minus_first_kind.high


def test_the_first_kind_decides_whose_answer_is_judged():
    rows = two_kinds(samples=3)
    for kinds in (["token"], ["token", "stated"]):
        (result,) = evald.calibrate(rows, kinds=kinds).models
        assert (result.n, result.left_out) == (600, 0)
        assert result.accuracy.value == pytest.approx(rows["token_correct"].mean())


def test_a_table_as_people_type_it_gives_the_same_map(tmp_path):
    rows = two_kinds(60).with_columns(pl.col.token_confidence.round(2))
    rows[7, "token_confidence"] = None
    typed = rows.select(
        "model",
        "question_id",
        "answer",
        "correct",
        "confidence",
        pl.format("({})", pl.col.token_answer.str.to_lowercase()).alias("Token Answer"),
        pl.col.token_correct.replace_strict({True: "Yes", False: "No"}).alias("Token Correct"),
        pl.format("{} %", (pl.col.token_confidence * 100).round()).fill_null("n/a").alias("Token Confidence"),
    )
    typed.write_csv(tmp_path / "typed.csv", separator=";")
    clean, read = (
        evald.calibrate(given, kinds=["stated", "token"]) for given in (rows, tmp_path / "typed.csv")
    )
    assert read.models[0].left_out == 1
    assert read.calibrator == clean.calibrator


@pytest.mark.parametrize(
    ("change", "options", "complaint"),
    [
        (lambda rows: rows.head(19), {}, "19 questions"),
        (lambda rows: rows.head(0), {}, "no rows"),
        (lambda rows: rows.drop("token_confidence"), {"kinds": "token"}, "--logprobs"),
        (lambda rows: rows.drop("token_answer"), {"kinds": ["stated", "token"]}, "lacks token_answer"),
        (lambda rows: rows.with_columns(token_confidence=None), {"kinds": "token"}, "0 questions"),
        (lambda rows: rows.with_columns(token_confidence=-0.2), {"kinds": "token"}, "'q0'.*'-0.2' is not"),
        (lambda rows: rows.with_columns(token_correct=pl.lit("eh")), {"kinds": "token"}, "true or false"),
        (lambda rows: rows, {"kinds": "logit"}, "none of stated, token, agreement"),
        (lambda rows: rows, {"kinds": []}, "at least one kind"),
        (lambda rows: rows, {"method": "beta"}, "none of platt, isotonic"),
        (lambda rows: rows, {"target_error": 5}, "0.05 for 5%"),
        (lambda rows: rows, {"target_error": float("nan")}, "between 0 and 1"),
        (lambda rows: rows, {"model": "other"}, "no model 'other'"),
        (lambda rows: rows.vstack(rows.with_columns(model=pl.lit("n"))), {"out": "x.json"}, "--model"),
    ],
)
def test_bad_input_is_named(change, options, complaint):
    with pytest.raises(InputError, match=complaint):
        evald.calibrate(change(noise_of_three_kinds(np.random.default_rng(0), 40, 0.6)), **options)


def test_on_the_studys_data_a_map_mends_the_level_and_little_else(shared_data):
    expected = pl.read_csv(shared_data / "paper" / "expected.csv").rows_by_key(
        "model", named=True, unique=True
    )
    result = evald.calibrate(shared_data / "paper" / "scores_wide.csv", target_error=0.1)
    assert len(result.models) == 47 and "gpt-3.5-turbo-0125 has 16 questions" in json.dumps(result.notes)
    for model in result.models:
        assert model.brier.before.value == pytest.approx(expected[model.model]["brier"], abs=1e-4)
        assert model.brier.change.value < 0
        assert model.auroc.after.value < 0.63
        assert model.threshold.at_least is None
    assert [model.model for model in result.models if model.brier_minus_constant.high < 0] == ["o1-mini"]


def test_a_run_and_its_export_give_one_map_of_all_three_kinds(server, ask, out, tmp_path):
    rng = random.Random(0)

    def respond(call):
        if call.body.get("logprobs"):
            return simulated_model(call)
        return verdict(gold(call.number + (rng.random() < 0.4)), rng.randint(6, 10))

    server.respond = respond
    scores = ask(40, samples=3, logprobs=True, concurrency=1).scores()
    cli.evald("export", out, "--out", tmp_path / "scores.csv")
    kinds = ["agreement", "token", "stated"]
    (result,) = evald.calibrate(out, kinds=kinds).models
    assert (result.n, result.accuracy.value) == (40, pytest.approx(scores["agreement_correct"].mean()))
    printed = cli.evald("calibrate", tmp_path / "scores.csv", *(f"--kind={kind}" for kind in kinds), "--json")
    assert json.loads(printed.stdout)["models"][0]["calibrator"] == msgspec.to_builtins(result.calibrator)
    gated = evald.gate(out, kind="agreement", require="accuracy >= 0.3").models[0].checks[-1]
    assert (gated.verdict, gated.questions, gated.value) == ("pass", 40, result.accuracy.value)


def test_several_models_are_shown_side_by_side():
    rows = table(*drawn("informative"), "sharp").vstack(table([0.9] * 30, [True] * 30, "flat\x1b"))
    lines = format_calibration(evald.calibrate(rows, target_error=0.1), 300).splitlines()
    flat = next(line for line in lines if line.startswith("flat\\x1b")).split()
    assert flat[1] == "0.010" and flat[-3:] == ["none", "0/30", "14.3%"]
