import json

from tests.support.cli import evald

BANK = "Nr,Item,First,Second,Third,Key,Explanation,topic\n1,Which\x1b[2J?,x,y,x,2,Secret,liver\n"
NAMED = [f"--column=options={name}" for name in ("First", "Second", "Third")]


def test_it_shows_the_columns_and_the_first_question(tmp_path):
    (tmp_path / "b.csv").write_text(BANK)
    shown = evald("check", tmp_path / "b.csv", *NAMED, "--key-base", 1).stdout
    for part in (
        "b.csv: 1 question\n",
        "answer (a position counted from 1)",
        "  B. y\n",
        "Key: B",
        "same text",
    ):
        assert part in shown
    assert "Secret" not in shown
    assert "\x1b" not in shown


def test_json_from_a_pipe():
    summary = json.loads(evald("check", "/dev/stdin", *NAMED, "--key-base", 0, "--json", input=BANK).stdout)
    assert (summary["questions"], summary["key_counts"]) == (1, {"C": 1})
    assert summary["first"]["fields"] == {"topic": "liver"}
    roles = "id question options options options answer dropped field"
    assert [column["role"] for column in summary["columns"]] == roles.split()


def test_a_fault_names_the_row_and_the_remedy(tmp_path):
    (tmp_path / "b.csv").write_text(BANK)
    errors = evald("check", tmp_path / "b.csv", *NAMED, status=2).stderr
    assert "b.csv, row 2" in errors
    assert "--key-base 1" in errors
    assert "ROLE=NAME" in evald("check", tmp_path / "b.csv", "--column", "gold=Key", status=2).stderr
