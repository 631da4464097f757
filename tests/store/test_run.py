import json

import pytest

import evald
from tests.support.runs import contents, journal, manifest, questions
from tests.support.server import FakeServer, completion, error, verdict


def test_the_manifest_says_what_was_asked_of_whom(server, ask, out):
    ask(2)
    found = manifest(out)
    entry = found["models"]["local/m"]
    assert (found["format"], found["evald_version"], found["questions"]) == (1, evald.__version__, 2)
    assert (entry["served_model"], entry["base_url"]) == ("served-1", server.url)
    assert found["created"] <= entry["first_reply"] <= entry["last_reply"]
    assert server.calls[0].prompt.startswith(entry["method"]["template"].partition("{")[0])
    assert (
        found["reply_schemas"]["0-10/4/justification+answer+confidence"]
        == server.calls[0].body["response_format"]["json_schema"]["schema"]
    )


def test_the_journal_holds_the_servers_own_json(server, ask, out):
    server.respond = lambda call: completion("Ответ\nAnswer: C\nConfidence: 3", odd_field=[1])
    ask(1)
    [reply] = journal(out)
    assert reply["raw"]["choices"][0]["message"]["odd_field"] == [1]
    assert reply["text"][slice(*reply["answer_span"])] == "C"


def test_a_finished_run_asks_nothing_under_other_pacing_or_another_address(server, ask):
    ask(5)
    with FakeServer() as moved:
        assert ask(5, base_url=moved.url, concurrency=1, rpm=6, tpm=100).complete
    assert (len(server.calls), moved.calls) == (5, [])


def test_more_models_and_questions_extend_a_run(server, ask):
    ask(3)
    table = ask(questions(2, start=3) + questions(3), ["local/m", "local/n"]).scores()
    assert len(server.calls) == 10
    assert table["question_id"].to_list() == ["c3", "c4", "c0", "c1", "c2"] * 2
    assert set(table["status"]) == {"ok"}


def test_a_model_left_out_of_the_command_keeps_its_rows(ask):
    ask(2)
    result = ask(3, "local/n")
    assert result.complete
    assert result.scores()["status"].to_list() == ["ok", "ok", "error", "ok", "ok", "ok"]


def test_a_mistyped_model_leaves_no_rows(server, ask):
    server.respond = lambda call: error(404, "no such model") if call.model == "typo" else verdict()
    assert not ask(2, "local/typo").complete
    assert set(ask(2).scores()["model"]) == {"local/m"}


def test_a_limit_never_hides_what_was_answered(server, ask):
    assert ask(9, limit=2).scores().height == 2
    assert ask(9, limit=5).scores().height == 5
    assert ask(9, limit=1).scores().height == 5
    assert len(server.calls) == 5


def test_a_corrected_key_rescores_without_a_request(server, ask):
    bank = questions(2)
    assert ask(bank).scores()["correct"].to_list() == [False, True]
    bank[0]["answer"], bank[1]["answer"] = "B", "D"
    assert ask(bank).scores()["correct"].to_list() == [True, False]
    assert len(server.calls) == 2


def test_replies_follow_questions_that_have_no_id(server, ask):
    server.respond = lambda call: verdict(confidence=call.number)
    bank = [{name: value for name, value in row.items() if name != "id"} for row in questions(4)]
    ask(bank[1:])
    assert ask(bank[::-1]).scores()["confidence"].to_list() == [0.3, 0.2, 0.1, 0.0]
    assert len(server.calls) == 4


def test_a_repeated_question_is_asked_each_time(server, ask):
    [row] = questions(1)
    assert ask([row, row | {"id": "again"}]).scores()["question_id"].to_list() == ["c0", "again"]
    assert len(server.calls) == 2


@pytest.mark.parametrize(
    "edit", [{"question": "Case 1: reworded?"}, {"options": {"A": "finding b1", "B": "finding a1"}}]
)
def test_an_edited_question_is_never_mixed_with_its_old_reply(server, ask, out, edit):
    bank = questions(3)
    ask(bank)
    before = contents(out)
    edited = [bank[0], bank[1] | edit, bank[2]]
    with pytest.raises(evald.RunConflictError, match=r"'c1'.*--accept-changes"):
        ask(edited)
    assert contents(out) == before
    server.respond = lambda call: verdict("A")
    assert ask(edited, accept_changes=True).scores()["answer"].to_list() == ["B", "A", "B"]
    assert manifest(out)["retired_questions"] == 1
    assert ask(edited).complete
    assert ask(bank, accept_changes=True).scores()["answer"].to_list() == ["B", "B", "B"]
    assert len(server.calls) == 4


def test_a_changed_prompt_is_refused(server, ask, out):
    ask(1)
    stored = manifest(out)
    stored["models"]["local/m"]["method"]["template"] = "{question} {options}"
    (out / "manifest.json").write_text(json.dumps(stored))
    with pytest.raises(evald.RunConflictError, match="prompt template"):
        ask(2)
    assert len(server.calls) == 1


def test_a_journal_torn_in_its_last_line_resumes(server, ask, out):
    ask(3, concurrency=1)
    path = out / "replies.jsonl"
    whole = path.read_bytes()
    last = whole.rindex(b"\n", 0, -1) + 1
    for size in [last, last + 1, last + 60, len(whole) - 2, len(whole) - 1]:
        path.write_bytes(whole[:size])
        server.calls.clear()
        lost = size < len(whole) - 1
        assert (evald.load(out)["status"] == "error").sum() == lost
        assert ask(3).complete
        assert len(server.calls) == lost
        assert len(journal(out)) == 3
        assert path.read_bytes().endswith(b"}\n")


def test_damage_inside_the_journal_is_named_and_left_alone(ask, out):
    ask(3)
    lines = (out / "replies.jsonl").read_bytes().splitlines(keepends=True)
    (out / "replies.jsonl").write_bytes(lines[0] + b"\0\0\0\n" + lines[2])
    before = contents(out)
    with pytest.raises(evald.InputError, match=r"replies\.jsonl, line 2"):
        ask(3)
    assert contents(out) == before


def test_a_newer_format_is_refused(ask, out):
    ask(1)
    (out / "manifest.json").write_text('{"format": 99}')
    with pytest.raises(evald.InputError, match="newer evald"):
        evald.load(out)


def test_someone_elses_files_are_not_overwritten(ask, out):
    out.mkdir()
    (out / "replies.jsonl").write_text("mine")
    with pytest.raises(evald.InputError, match="another --out"):
        ask(1)
    assert contents(out) == {"replies.jsonl": b"mine"}


def test_a_questions_own_fields_become_columns(ask):
    bank = [
        row | {"topic": "liver", "status": "draft", "year": year}
        for row, year in zip(questions(2), (2020, "n/a"), strict=True)
    ]
    table = ask(bank).scores()
    assert table.select("status", "topic", "question_status", "year").row(0) == (
        "ok",
        "liver",
        "draft",
        "2020",
    )


def test_a_setting_that_is_stored_as_another_type_still_resumes(ask):
    ask(1, extra={"stop": ("END",)})
    assert ask(2, extra={"stop": ("END",)}).complete
