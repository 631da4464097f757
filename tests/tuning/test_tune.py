import json
import tomllib
from pathlib import Path

import jsonschema
import pytest
from scipy.stats import binomtest

import evald
from tests.support import cli
from tests.support.howto import ROOT, run_page
from tests.support.runs import gold, questions, write_questions
from tests.support.server import completion, error, verdict


@pytest.fixture
def test_bank(tmp_path):
    return write_questions(tmp_path / "test.jsonl", questions(4, start=1000))


@pytest.fixture
def tune(server, out, test_bank):
    def tune(asked, **options):
        asked = questions(asked) if isinstance(asked, int) else asked
        return evald.tune(
            asked, "local/m", **{"test": test_bank, "out": out, "base_url": server.url, **options}
        )

    return tune


@pytest.fixture
def command(server, out, test_bank, tmp_path):
    bank = write_questions(tmp_path / "dev.jsonl", questions(6))
    fixed = ("tune", bank, "-m", "local/m", "--test", test_bank, "--base-url", server.url, "--out", out)
    return lambda *more, **options: cli.evald(*fixed, *more, **options)


def answer(call, right, confidence=8):
    letter = gold(call.number + (not right))
    return verdict(letter, confidence) if '"confidence"' in call.prompt else json.dumps({"answer": letter})


def arms_of(tuning):
    return {arm.label: arm for arm in tuning.arms}


def test_a_clear_winner_is_run_on_the_test_bank_with_the_same_requests(server, tune, tmp_path):
    server.respond = lambda call: answer(call, "physician" not in call.prompt or call.number < 10)

    tuning = tune(30, techniques=["all", "no-role"], temperature=0.3, max_tokens=700, scale="1-10", rpm=1e6)

    assert (tuning.winner, tuning.within_noise) == ("no-role T=0.3 cap=700", [])
    gap = tuning.arms[1].minus_leader
    assert (gap.value, gap.p_holm) == pytest.approx((-2 / 3, binomtest(0, 20).pvalue))
    assert gap.low < gap.value < gap.high < 0
    (tuned,) = (call.body for call in server.calls if call.number == 0 and "physician" not in call.prompt)
    server.calls.clear()

    cli.evald("batch", tuning.study_file, "--no-report", cwd="/")

    assert sorted(call.number for call in server.calls) == [1000, 1001, 1002, 1003]
    (tested,) = (call.body for call in server.calls if call.number == 1000)
    assert json.loads(json.dumps(tested).replace("1000", "0")) == tuned
    assert evald.load(tmp_path / "run-test")["correct"].to_list() == [True] * 4


def test_a_small_lead_is_within_noise_and_equal_arms_keep_the_grid_s_order(server, tune):
    server.respond = lambda call: answer(call, call.number < 10 + ("step by step" not in call.prompt))
    tuning = tune(20)
    assert [arm.label for arm in tuning.arms[:3]] == ["no-steps", "all", "no-role"]
    assert [arm.rank.rank for arm in tuning.arms] == [1, 2, 2, 2, 2, 2, 2]
    assert tuning.winner == "no-steps" and len(tuning.within_noise) == 6


@pytest.mark.parametrize("metric", ["accuracy", "brier"])
def test_an_arm_cannot_win_by_answering_only_what_it_knows(server, tune, metric):
    def respond(call):
        if "physician" in call.prompt:
            return answer(call, True, 10) if call.number < 5 else "I would rather not say."
        return answer(call, call.number < 12, 6)

    server.respond = respond
    tuning = tune(20, techniques=["all", "no-role"], metric=metric)

    picky, steady = arms_of(tuning)["all"], arms_of(tuning)["no-role"]
    assert tuning.winner == "no-role"
    assert (picky.accuracy.value, picky.brier.value, picky.unanswered) == pytest.approx((0.25, 0.75, 15))
    assert (steady.accuracy.value, steady.brier.value) == pytest.approx((0.6, 0.24))
    assert len(server.calls) == 40


@pytest.mark.parametrize(("lead", "winner"), [(1, "all"), (15, "no-confidence")])
def test_an_arm_without_confidence_is_ranked_on_its_answers(server, tune, lead, winner):
    server.respond = lambda call: answer(call, call.number < 5 + lead * ('"confidence"' not in call.prompt))
    grid = {"techniques": ["all", "no-justify", "no-confidence"]}

    tuning = tune(20, **grid)

    first = tuning.arms[0]
    assert (first.label, first.accuracy.value, first.brier) == ("no-confidence", (5 + lead) / 20, None)
    assert tuning.winner == winner and "asks for no confidence" in tuning.notes[0]
    assert {
        tuple(call.body["response_format"]["json_schema"]["schema"]["required"]) for call in server.calls
    } == {
        ("justification", "answer", "confidence"),
        ("answer", "confidence"),
        ("justification", "answer"),
    }
    assert evald.run(tuning.study_file).complete and len(server.calls) == 60 + 4

    by_brier = tune(20, **grid, metric="brier")
    assert (by_brier.arms[-1].label, by_brier.arms[-1].rank) == ("no-confidence", None)
    assert len(server.calls) == 64


def test_an_arm_whose_cap_cuts_off_its_confidence_does_not_win_by_a_hair(server, tune):
    def respond(call):
        if call.cap == 50:
            return completion(f'{{"answer": "{gold(call.number)}", "confi', finish="length")
        return answer(call, call.number > 0)

    server.respond = respond
    tuning = tune(10, techniques="all", max_tokens=[50, 500])
    assert (tuning.arms[0].label, tuning.arms[0].no_confidence, tuning.winner) == (
        "all cap=50",
        10,
        "all cap=500",
    )


def test_a_brier_winner_that_is_just_knowingly_wrong_is_pointed_out(server, tune):
    server.respond = lambda call: answer(call, True) if "physician" in call.prompt else answer(call, False, 0)
    assert "less accurate than all" in tune(12, techniques=["all", "no-role"], metric="brier").notes[0]


def test_only_the_schema_format_sends_a_schema(server, tune):
    tune(1, techniques="all", format=["schema", "json", "text"])
    assert sorted(("response_format" in call.body, "JSON" in call.prompt) for call in server.calls) == [
        (False, False),
        (False, True),
        (True, True),
    ]


def test_a_wider_grid_pays_only_for_its_new_arms_and_keeps_an_edited_study_file(server, tune, out):
    server.respond = lambda call: answer(call, call.body.get("temperature") == 0)
    first = Path(tune(5, techniques=["all", "no-role"]).study_file)
    first.write_text(edited := first.read_text() + '[[models]]\nmodel = "local/other"\n')
    assert len(tomllib.loads(edited)["models"]) == 2

    for _ in range(2):
        tuning = tune(5, techniques="all", temperature=["default", 0])

    assert len(server.calls) == 15 and [arm.label for arm in tuning.arms] == ["all T=0", "all"]
    assert tomllib.loads(first.read_text())["temperature"] == 0
    assert [path.read_text() for path in out.glob("winner-*")] == [edited]


def test_the_study_file_has_the_endpoint_and_the_columns_but_no_secret(server, tune, tmp_path):
    def renamed(rows):
        return [
            {"Vignette" if name == "question" else name: cell for name, cell in row.items()} for row in rows
        ]

    test = write_questions(tmp_path / 'the "test".jsonl', renamed(questions(2, start=9)))
    endpoints = {"spare": {"provider": "local", "base_url": "http://me:hidden@127.0.0.1:1/v1"}}
    options = {"endpoints": endpoints, "columns": {"question": "Vignette"}, "price": (1, 2), "concurrency": 3}

    tuning = tune(renamed(questions(2)), test=test, base_url=f"{server.url}?key=hidden", **options)

    text = Path(tuning.study_file).read_text()
    assert "hidden" not in text and "query" in tuning.notes[0]
    assert tomllib.loads(text)["endpoints"]["local"] == {"base_url": server.url, "concurrency": 3}
    assert evald.run(tuning.study_file).scores()["cost"].to_list() == pytest.approx([140e-6] * 2)


CASE = "A 54-year-old man has had the patient's usual pain for 3 days. " * 4


@pytest.mark.parametrize(
    ("own", "theirs", "refused"),
    [
        (("Which  is\ntrue?", ["x y", "z"]), ("WHICH IS TRUE ?", ["Z.", "x\u00a0y"]), True),
        ((CASE, ["x", "y"]), (CASE.replace("'", "’").replace("54", "５４"), ["x", "y", "z"]), True),
        (("Which is true?", ["x", "y"]), ("Which is true?", ["x", "z"]), False),
        (("Is pH 7.1 low?", ["x", "y"]), ("Is pH 71 low?", ["x", "y"]), False),
    ],
)
def test_a_question_of_the_test_bank_is_refused_before_any_request(
    server, tune, out, tmp_path, own, theirs, refused
):
    def bank(name, text, options):
        return {"id": name, "question": text, "options": options, "answer": "A"}

    test = write_questions(tmp_path / "t.jsonl", [*questions(2, start=50), bank("t7", *theirs)])
    development = iter([*questions(2), bank("d3", *own)])

    if refused:
        with pytest.raises(evald.InputError, match=r"t\.jsonl also holds 1 .*'d3' is 't7'"):
            tune(development, test=test)
        assert not server.calls and not out.exists()
    else:
        assert tune(development, test=test).questions == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"temperatures": [1]}, "did you mean 'temperature'"),
        ({"metric": "ece"}, "choose from accuracy, brier"),
        ({"test": questions(1, start=9)}, "must be a file"),
        ({"extra": {"seed": None}}, "cannot be written to a study file"),
        ({"test": "study.toml"}, "no question bank"),
        ({"test": "absent.csv"}, "absent.csv"),
    ],
)
def test_bad_input_costs_nothing(server, tune, out, options, message):
    with pytest.raises(evald.InputError, match=message):
        tune(2, **options)
    assert not server.calls and not out.exists()


def test_a_dry_run_lists_the_arms_and_sends_nothing(server, command, out):
    shown = command("--dry-run", "--price", "1,2").stdout
    assert "no-direct" in shown and "42 requests" in shown
    assert not server.calls and not out.exists()


def test_there_is_no_winner_until_the_capped_run_is_resumed(server, command, out):
    options = ("--price", "local/m=10,10", "--max-tokens", 300, "--json")

    stopped = json.loads(command(*options, "--max-cost", 0.03, status=1).stdout)

    assert 0 < len(server.calls) * 120 * 10e-6 <= 0.03
    assert stopped["winner"] is None and stopped["remaining"] == 42 - len(server.calls)
    assert not (out / "winner.toml").exists()
    done = json.loads(command(*options).stdout)
    jsonschema.validate(done, json.loads((ROOT / "schemas" / "tuning.schema.json").read_text()))
    assert (done["winner"], done["questions"], len(server.calls)) == ("all cap=300", 6, 42)


def test_a_refused_setting_is_shown_and_useless_replies_crown_nobody(server, command, out):
    refusal = "Unsupported parameter: 'temperature' is not supported with this model."
    server.respond = lambda call: (
        error(400, refusal) if "temperature" in call.body else completion("Well,", finish="length")
    )
    shown = command("--temperature", 0.5, "--max-tokens", 20, status=2).stdout
    assert "refused the temperature" in shown and "No winner" in shown
    assert not (out / "winner.toml").exists()


def test_the_how_to(server, tmp_path):
    server.respond = lambda call: answer(call, call.number % 3 or "step by step" not in call.prompt)
    write_questions(tmp_path / "dev.jsonl", questions(9))
    write_questions(tmp_path / "test.jsonl", questions(3, start=100))

    steps = run_page("tune.md", tmp_path, replace={"http://localhost:8000/v1": server.url})

    assert "Winner: no-steps, within noise" in steps[0].stdout
    assert evald.load(tmp_path / "tuning-test").height == 3
    assert steps[-1].variables["tuning"].winner == "no-steps"
