import json
import math
import random
import re

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import brier_score_loss, roc_auc_score

import evald
from evald.report.terminal import format_results
from tests.support import cli
from tests.support.howto import run_page
from tests.support.runs import gold, questions, write_questions
from tests.support.server import completion, error, verdict


def letter(answer, probability):
    places = [("Answer:", 1.0), (f" {answer}", probability)]
    content = [{"token": text, "logprob": math.log(p), "top_logprobs": []} for text, p in places]
    return completion(f"Answer: {answer}", logprobs={"content": content})


def simulated(count=80, samples=3):
    """Each kind is right on other questions, and each lacks a few."""
    rng = np.random.default_rng(0)
    question, sample = np.divmod(np.arange(count * samples), samples)
    columns = {"model": "m", "question_id": question.astype(str), "sample": sample}
    for lacking, prefix in enumerate(("", "token_", "agreement_")):
        confidence = rng.random(len(question)).round(2)
        columns[f"{prefix}correct"] = rng.random(len(question)) < confidence
        absent = (question % 10 == lacking) | ((sample > 0) & bool(prefix))
        columns[f"{prefix}confidence"] = np.where(absent, np.nan, confidence)
    status = pl.when(pl.col.confidence.is_null()).then(pl.lit("no_confidence")).otherwise(pl.lit("ok"))
    return pl.DataFrame(columns, nan_to_null=True).with_columns(status=status)


def kinds_of(table, **options):
    return evald.summarize(table, **options).models[0].kinds


def test_each_kind_is_scored_against_its_own_answer_on_the_questions_that_all_have():
    table = simulated()
    kinds, shared = kinds_of(table), table.filter(pl.col.question_id.cast(int) % 10 > 2)

    assert kinds.questions == 56
    for kind, found in kinds.items():
        prefix = "" if kind == "stated" else f"{kind}_"
        correct, confidence = shared.select(f"{prefix}correct", f"{prefix}confidence").drop_nulls()
        scores = found.scores
        assert (found.given, scores.n) == (72, 168 if kind == "stated" else 56)
        assert scores.accuracy.value == pytest.approx(correct.mean())
        assert scores.brier.value == pytest.approx(brier_score_loss(correct, confidence))
        assert scores.auroc.value == pytest.approx(roc_auc_score(correct, confidence))
        assert scores.brier.low < scores.brier.value < scores.brier.high
        assert sum(part.n for part in scores.calibration) == scores.n
    stated, token = kinds.stated.scores, kinds.token.scores
    assert stated.brier_minus_stated is None
    assert token.brier_minus_stated.value == pytest.approx(token.brier.value - stated.brier.value)
    assert token.auroc_minus_stated.value == pytest.approx(token.auroc.value - stated.auroc.value)


def test_a_kind_that_is_mostly_missing_does_not_take_the_questions_of_the_others():
    table = simulated().with_columns(pl.when(pl.col.question_id == "5").then("token_confidence"))

    kinds = kinds_of(table)

    assert (kinds.token.scores, kinds.token.unavailable) == (None, "given for 1 of 80 questions")
    assert kinds.questions == 64
    assert kinds_of(table, max_missing=1).questions == 1


def test_the_other_kinds_are_scored_where_none_is_stated():
    kinds = kinds_of(simulated().with_columns(status=pl.lit("no_confidence")))
    assert kinds.stated.unavailable == "given for 0 of 80 questions"
    assert (kinds.token.scores.n, kinds.token.scores.brier_minus_stated) == (64, None)


def test_an_unfinished_question_is_in_no_kind():
    waiting = (pl.col.question_id == "5") & (pl.col.sample == 2)
    table = simulated().with_columns(status=pl.when(waiting).then(pl.lit("error")).otherwise("status"))
    assert kinds_of(table).questions == 55
    assert kinds_of(table.with_columns(status=pl.lit("error"))).token.unavailable == "no question is finished"


def _with_a_typo():
    return pl.when(pl.col.question_id == "5").then(pl.lit("ture")).otherwise("token_correct")


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda table: table.with_columns(pl.col.token_confidence * 100), "a number from 0 to 1"),
        (lambda table: table.with_columns(token_confidence=pl.lit("high")), "a number from 0 to 1"),
        (lambda table: table.with_columns(token_correct=_with_a_typo()), "not true or false"),
        (lambda table: table.drop("token_correct"), "no column token_correct"),
        (lambda table: table.drop("token_confidence"), "not asked for (--logprobs)"),
    ],
)
def test_columns_that_cannot_be_read_give_a_reason_and_no_figure(spoil, reason):
    kinds = kinds_of(spoil(simulated()))
    assert kinds.token.scores is None and reason in kinds.token.unavailable
    assert kinds.agreement.scores.n == 64


def test_stated_confidence_alone_has_no_kinds():
    report = evald.summarize(simulated().drop("^(token|agreement)_.*$"))
    assert report.models[0].kinds is None
    assert "Kinds" not in format_results(report, 100)


def respond(call):
    rng = random.Random(call.index)
    answer = gold(call.number) if rng.random() < 0.6 else rng.choice("ABCD")
    if not call.body.get("logprobs"):
        return verdict(answer, rng.randint(5, 10))
    if call.model == "refuses":
        return error(400, "logprobs is not supported")
    if call.model == "thinks":
        return completion("", finish="length", reasoning_content="Let me see")
    return letter(answer, rng.uniform(0.3, 1))


def test_a_run_and_its_export_give_the_same_kinds_and_reasons(server, ask, out, tmp_path):
    server.respond = respond
    models = [{"model": f"local/{name}", "logprobs": True} for name in ("full", "refuses", "thinks")]
    models[0]["samples"] = 3
    ask(12, [*models, "local/plain"])
    cli.evald("export", out, "--out", tmp_path / "scores.csv")

    of_run = {result.model: result.kinds for result in evald.summarize(out).models}

    assert of_run == {
        result.model: result.kinds for result in evald.summarize(tmp_path / "scores.csv").models
    }
    assert {
        model: (kinds.token.unavailable, kinds.agreement.unavailable) for model, kinds in of_run.items()
    } == {
        "local/full": (None, None),
        "local/refuses": ("the endpoint gives no logprobs", "not asked for (--samples N)"),
        "local/thinks": ("the request for a letter alone got none", "not asked for (--samples N)"),
        "local/plain": ("not asked for (--logprobs)", "not asked for (--samples N)"),
    }
    shown = cli.evald("report", tmp_path / "scores.csv", env={"COLUMNS": "120"}).stdout
    assert re.search(rf"local/full: token +12 .* {of_run['local/full'].token.scores.brier.value:.3f} ", shown)
    assert "local/refuses: token is unavailable: the endpoint gives no logprobs." in shown


def test_the_how_to(server, tmp_path):
    server.respond = respond
    write_questions(tmp_path / "questions.jsonl", questions(12))

    steps = run_page("kinds.md", tmp_path, replace={"http://localhost:8000/v1": server.url})

    assert len(server.calls) == 12 * 6
    assert "local/my-model: agreement" in steps[0].stdout
    (printed,) = json.loads((tmp_path / "results.json").read_text())["models"]
    assert (
        printed["kinds"]["token"]["scores"]["auroc"]["value"]
        == steps[-1].variables["kinds"].token.scores.auroc.value
    )
