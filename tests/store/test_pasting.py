import pytest

import evald
from evald import InputError
from tests.support import cli
from tests.support.runs import contents, manifest, questions, write_questions
from tests.support.workbooks import editing


@pytest.fixture
def take(tmp_path, out):
    def take(text, **options):
        (tmp_path / "replies.csv").write_text(text, encoding="utf-8")
        return evald.import_replies(tmp_path / "replies.csv", out, **{"questions": questions(3), **options})

    return take


def test_a_workbook_goes_out_and_comes_back_in_parts(server, ask, tmp_path, out):
    bank, workbook = write_questions(tmp_path / "bank.jsonl", questions(3)), tmp_path / "prompts.xlsx"
    cli.evald("prompts", bank, "-m", "Chat page", "--out", workbook, "--scale", "0-100")
    with editing(workbook) as rows:
        rows[0]["reply"].value = "- Answer: A\n- Confidence: 80"
        prompt = rows[0]["prompt"].value
    assert (
        "Chat page"
        in cli.evald("import", workbook, "--questions", bank, "--out", out, "--date", "2024-05-01").stdout
    )
    assert evald.load(out)["status"].to_list() == ["ok", "error", "error"]
    assert manifest(out)["models"]["Chat page"]["first_reply"].startswith("2024-05-01")
    with editing(workbook) as rows:
        rows[1]["reply"].value, rows[2]["reply"].value = "Answer: D", "No idea."
    done = evald.import_replies(workbook, out)
    assert (done.added, done.repeated) == (2, 1)
    assert ask(3, scale="0-100", concurrency=1).scores().select("status", "correct", "confidence").rows()[
        :3
    ] == [
        ("ok", True, 0.8),
        ("no_confidence", False, None),
        ("no_answer", None, None),
    ]
    assert server.calls[0].prompt == prompt
    assert "exists" in cli.evald("prompts", bank, "--out", workbook, status=2).stderr


@pytest.mark.parametrize(
    "text",
    [
        'model,question_id,reply\nX,c1,"Answer: B\nConfidence: 9"\n',
        'Our replies\n\nModel;Question;Raw reply\nX;Case 1:  which finding fits?;"B. Confidence: 9/10"\n\n',
        'model,id,sample,question,reply\nX,c1,0.00E+00,CASE 1: which finding…,"B. Confidence: 9/10"\n',
        'Response,LLM,Question\n"The answer is B, confidence 90%", X ,c1\n',
    ],
)
def test_any_table_of_question_model_and_reply_is_taken(take, out, text):
    take(text)
    assert evald.load(out).select("model", "answer", "confidence").row(1) == ("X", "B", 0.9)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("X,c9,,Answer: A", "no question of the bank"),
        ("X,c1,Case 2: which finding fits?,Answer: A", "its text is that of question 'c2'"),
        ("X,c1,A question of another bank?,Answer: A", "its text is not that question's"),
        ("X,c2,,Answer: B", "twice"),
        ("X,c0,,Answer: B", "never replaced"),
        (",c1,,Answer: B", "names no model"),
        ("X,c1,,#NAME?", "paste it again"),
        ("local/m,c1,,Answer: B", "another name"),
    ],
)
def test_a_bad_row_is_named_and_changes_nothing(take, ask, out, rows, message):
    ask(1)
    take("model,id,reply\nX,c0,Answer: A\n")
    before = contents(out)
    with pytest.raises(InputError, match=f"replies.csv, row 3: .*{message}"):
        take(f"model,id,question,reply\nX,c2,,Answer: A\n{rows}\n")
    assert contents(out) == before


def test_the_prompt_that_was_pasted_is_recorded_and_an_edited_question_is_refused(take, out, tmp_path):
    options = "\n".join(f"{letter}. finding {letter.lower()}0" for letter in "ABCD")
    take(f'id,prompt,reply\nc0,"Quick! Case 0: which finding fits?\n{options}",A\n', model="X")
    assert manifest(out)["models"]["X"]["method"]["template"] == "Quick! {question}\n{options}"
    with pytest.raises(InputError, match="edited"):
        take("id,reply,ref\nc1,A,0-10/0123456789abcdef0123\n", model="X")
