import json
import os
import subprocess

import jsonschema
import numpy as np
import polars as pl
import pytest
from markdown_it import MarkdownIt

import evald
from evald import InputError
from scripts.write_schemas import FOLDER
from tests.remedy.simulation import WORLDS, settling, table
from tests.support import cli
from tests.support.runs import gold
from tests.support.server import error, verdict


def scores(right=80, questions=100, model="m", **options):
    return table([0.8] * questions, np.arange(questions) < right, model, **options)


def lose(rows, count, status):
    lost = pl.int_range(pl.len()) < count
    return rows.with_columns(
        pl.when(~lost).then(pl.col("confidence", "correct")),
        status=pl.when(lost).then(pl.lit(status)).otherwise("status"),
    )


def verdicts(result):
    return {check.rule: check.verdict for check in result.models[0].checks}


# 80 of 100 has the corrected Wilson interval 0.706 to 0.871.
@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        (["accuracy >= 0.70"], "pass"),
        (["accuracy >= 0.71"], "inconclusive"),
        (["accuracy >= 0.87"], "inconclusive"),
        (["accuracy >= 0.88"], "fail"),
        (["accuracy >= 0.7", "brier <= 0.17"], "inconclusive"),
        (["accuracy >= 0.8", "brier <= 0.05", "ece < 0.5"], "fail"),
        (["mean_confidence <= 0.9", "mean_confidence >= 0.7"], "pass"),
    ],
)
def test_a_rule_is_judged_on_its_whole_interval(rules, expected):
    result = evald.gate(scores(), require=rules)
    assert result.verdict == expected
    assert bool(result) == result.passed == (expected == "pass")


@pytest.mark.parametrize(
    "typed", ["Accuracy>=.7", " accuracy  ≥ 70 % ", "ACCURACY >= 0,7", "accuracy >= 7e-1"]
)
def test_a_rule_may_be_typed_in_many_ways(typed):
    assert verdicts(evald.gate(scores(), require=typed))["accuracy >= 0.7"] == "pass"


def test_samples_of_one_question_do_not_narrow_the_interval():
    assert evald.gate(scores(800, 1000), require="accuracy >= 0.75").passed
    assert evald.gate(scores(800, 1000, samples=10), require="accuracy >= 0.75").verdict == "inconclusive"


def test_a_baseline_is_paired_by_question():
    old, new = scores(240, 400), scores(236, 300).reverse()
    result = evald.gate(
        new, baseline=old, require=["accuracy >= baseline - 0.04", "accuracy >= baseline + 0.02"]
    )
    passed, failed = result.models[0].checks[-2:]
    assert (passed.verdict, failed.verdict, passed.questions) == ("pass", "fail", 300)
    assert passed.value == pytest.approx(-4 / 300)
    assert "300 are shared" in result.markdown()
    (pair,) = evald.compare(new.vstack(old.with_columns(model=pl.lit("old")))).pairs
    assert (passed.low, passed.high) == (pair.accuracy.low, pair.accuracy.high)


def test_models_are_matched_by_name_or_to_the_one_that_is_named():
    rule = "accuracy >= baseline - 0.1"
    both = scores(90, model="a").vstack(scores(40, model="b"))

    def matched(**options):
        return [(m.model, m.baseline, m.verdict) for m in evald.gate(both, require=rule, **options).models]

    assert matched(baseline=both.reverse()) == [("a", "a", "pass"), ("b", "b", "pass")]
    assert matched(baseline=scores(90, model="c")) == [("a", "c", "pass"), ("b", "c", "fail")]
    assert matched(baseline_model="A") == [("b", "a", "fail")]
    with pytest.raises(InputError, match="lacks the baseline's 'b'"):
        evald.gate(scores(model="a"), baseline=both, require=rule)
    with pytest.raises(InputError, match="baseline has no model 'm'"):
        evald.gate(scores(), baseline=both, require=rule)
    with pytest.raises(InputError, match="its own baseline"):
        evald.gate(both, baseline=both, require=rule)


def test_too_few_usable_replies_fail_by_default():
    assert evald.gate(lose(scores(), 5, "refused"), require="accuracy >= 0.5").passed
    rows = lose(scores(), 6, "refused")
    assert verdicts(evald.gate(rows, require="accuracy >= 0.5"))["usable >= 0.95"] == "fail"
    assert evald.gate(rows, require="accuracy >= 0.5", min_usable=0.9).passed


@pytest.mark.parametrize(
    ("rows", "baseline", "rule"),
    [
        (lose(scores(), 1, "error"), None, "accuracy >= 0"),
        (lose(scores(), 1, "error"), None, "accuracy >= 0.99"),
        (lose(scores(), 100, "error"), scores(), "accuracy >= baseline - 0.9"),
        (scores(), lose(scores(), 1, "error"), "accuracy >= baseline - 0.9"),
        (scores(), lose(scores(), 100, "refused"), "accuracy >= baseline - 0.9"),
        (scores(100), None, "auroc >= 0"),
        (scores(), scores(100), "auroc >= baseline - 0.9"),
        (lose(scores(), 100, "refused"), None, "brier <= 1"),
    ],
)
def test_what_is_unfinished_or_undefined_is_inconclusive(rows, baseline, rule):
    result = evald.gate(rows, baseline=baseline, require=rule, min_usable=0)
    assert result.verdict == result.models[0].checks[-1].verdict == "inconclusive"
    assert "inconclusive" in result.markdown()


def test_a_run_with_a_follow_up_still_due_is_unfinished(server, ask, out):
    def respond(call):
        if len(call.body["messages"]) > 1:
            return error(401, "the key was revoked")
        return "The answer is D." if call.number == 39 else verdict(gold(call.number))

    server.respond = respond
    assert not ask(40, concurrency=1).complete
    assert "error" not in evald.load(out)["status"]
    assert verdicts(evald.gate(out, require="accuracy >= 0.5"))["finished"] == "inconclusive"
    server.respond = lambda call: verdict("D")
    assert ask(40).complete
    assert evald.gate(out, require="accuracy >= 0.5").passed


def test_each_kind_is_judged_on_its_own_answers():
    rows = scores(40, token_correct=[True] * 100, token_confidence=[0.9] * 90 + [None] * 10)
    result = evald.gate(rows, require="accuracy >= 0.9", kind="token")
    assert verdicts(result) == {"finished": "pass", "usable >= 0.95": "fail", "accuracy >= 0.9": "pass"}


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"require": []}, "at least one rule"),
        ({"require": ""}, "cannot read"),
        ({"require": "brier = 0.2"}, "cannot read"),
        ({"require": "brier <= 0.2 5"}, "cannot read"),
        ({"require": "brier <= nan"}, "cannot read"),
        ({"require": "briar <= 0.2"}, "none of accuracy"),
        ({"require": "accuracy >= 80"}, "0 to 1"),
        ({"require": "brier >= 0.2"}, "lower is better"),
        ({"require": "brier <= baseline + 2", "baseline": scores()}, "0 to 1"),
        ({"require": "brier <= baseline"}, "needs --baseline"),
        ({"baseline": scores()}, "no rule uses the baseline"),
        ({"model": ["m", "gone"]}, "no model 'gone'"),
        ({"kind": "agreement"}, "--samples"),
        ({"min_usable": float("nan")}, "0 to 1"),
        (
            {"require": "ece <= baseline", "baseline": scores().with_columns(pl.col.question_id + "x")},
            "cannot compare",
        ),
    ],
)
def test_bad_input_is_named(options, complaint):
    with pytest.raises(InputError, match=complaint):
        evald.gate(scores(), **{"require": "brier <= 0.9"} | options)


@pytest.mark.parametrize(("metric", "paired"), [("accuracy", False), ("brier", True)])
def test_the_questions_asked_for_settle_it_and_a_quarter_of_them_do_not(metric, paired):
    setting = WORLDS["overconfident"], metric, 0.04 if metric == "accuracy" else 0.025, 300, 30
    assert settling(*setting, paired=paired) >= 0.7
    assert settling(*setting, paired=paired, fraction=0.25) <= 0.6


def test_a_value_on_the_bound_gets_no_estimate():
    check = evald.gate(scores(), require="accuracy >= 0.8").models[0].checks[-1]
    assert (check.verdict, check.more_questions) == ("inconclusive", None)


@pytest.mark.parametrize("name", ["a|b", "`` <img src=x> `", "[x](y) **z** @all #1", "x\\", "a\n# pass"])
def test_names_stay_text_in_the_summary(name):
    result = evald.gate(scores(model=name), baseline=scores(80, 120, name), require="brier <= baseline + 0.5")
    blocks = MarkdownIt("commonmark").enable("table").parse(result.markdown())
    spans = [span for block in blocks for span in block.children or ()]
    assert {span.type for span in spans} == {"text", "code_inline"}
    assert [span.content for span in spans].count(name.replace("\n", "\\n")) == 2
    assert [block.tag for block in blocks if block.type == "heading_open"] == ["h2", "h3"]


def test_the_command_fails_in_json_and_when_nobody_reads(tmp_path):
    scores().write_csv(tmp_path / "scores.csv")
    arguments = ["gate", str(tmp_path / "scores.csv"), "--require", "accuracy >= 0.95"]
    printed = json.loads(cli.evald(*arguments, "--json", status=1).stdout)
    jsonschema.validate(printed, json.loads((FOLDER / "gate.schema.json").read_bytes()))
    assert (printed["verdict"], printed["models"][0]["checks"][-1]["value"]) == ("fail", 0.8)
    assert "at least one rule" in cli.evald(*arguments[:2], status=2).stderr

    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*cli.COMMAND, *arguments], stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert done.returncode == 1 and "Traceback" not in done.stderr
