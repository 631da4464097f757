import pytest

import evald
from evald import InputError
from evald.store.audit_workbook import read_audit, write_audit
from evald.store.audits import audit_counts
from tests.support import cli
from tests.support.runs import contents, journal
from tests.support.server import verdict
from tests.support.workbooks import editing


@pytest.fixture
def workbook(server, ask, out, tmp_path):
    server.respond = lambda call: "=1+1 is all I know" if call.number < 3 else verdict("B", 8)
    ask(40, ["local/m", "local/n"], follow_up=False)
    write_audit(out, tmp_path / "audit.xlsx")
    return tmp_path / "audit.xlsx"


def picked(path):
    with editing(path) as rows:
        return [(row["model"].value, row["question_id"].value, row["picked"].value) for row in rows]


def test_it_holds_a_seeded_sample_and_all_unresolved_replies_as_text(workbook, out, tmp_path):
    rows = picked(workbook)
    assert [model for model, _, why in rows if why == "random"] == ["local/m"] * 5 + ["local/n"] * 5
    assert {(model, f"c{n}") for model in ("local/m", "local/n") for n in range(3)} <= {
        row[:2] for row in rows
    }
    for seed in (0, 1):
        write_audit(out, tmp_path / f"{seed}.xlsx", seed=seed)
    assert rows == picked(tmp_path / "0.xlsx") != picked(tmp_path / "1.xlsx")
    with editing(workbook) as rows:
        assert {row["reply"].data_type for row in rows} == {"s"}
    with pytest.raises(InputError, match="exists"):
        write_audit(out, workbook)


def test_corrections_stand_beside_the_replies_and_only_the_sample_gives_the_accuracy(workbook, out):
    before = (out / "replies.jsonl").read_bytes()
    with editing(workbook) as rows:
        for row in rows:
            row["checked"].value = "X"
        sampled = next(row for row in rows if row["status"].value == "ok")
        sampled["confidence"].value = "7,5"
        rows[-1]["answer"].value, rows[-1]["confidence"].value = "c", "90%"
    for _ in range(2):
        assert "both values 9 of 10, 90.0%" in cli.evald("audit", out, "--read", workbook).stdout
    evald.reextract(out)
    corrected = evald.load(out).filter(confidence_by="person")
    assert corrected.select("answer", "confidence", "status", "answer_by").sort("answer").rows() == [
        ("B", 0.75, "ok", "rules"),
        ("C", 0.9, "ok", "person"),
    ]
    assert (out / "replies.jsonl").read_bytes().startswith(before)
    assert len(journal(out, "reading")) == 2


def test_the_runs_report_is_written_again_with_the_corrections(workbook, out):
    (out / "report").mkdir(exist_ok=True)
    with editing(workbook) as rows:
        rows[0]["answer"].value = "D"
    assert "1 reading corrected" in cli.evald("audit", out, "--read", workbook).stdout
    assert "corrected the reading of 1 reply" in (out / "report/methods_paragraph.md").read_text()


def test_a_percentage_typed_in_a_spreadsheet_is_read_as_it_is_shown(workbook, out):
    with editing(workbook) as rows:
        for row, stored in zip(rows[-2:], (1, 0.85), strict=True):
            row["answer"].value, row["confidence"].value, row["confidence"].number_format = "A", stored, "0%"
    read_audit(out, workbook)
    assert evald.load(out).filter(confidence_by="person")["confidence"].to_list() == [1.0, 0.85]


def test_a_row_that_nobody_marked_is_not_counted_as_right(workbook, out):
    with editing(workbook) as rows:
        rows[0]["checked"].value = "yes"
    assert read_audit(out, workbook).unchecked_random == 9
    assert [count.checked for count in audit_counts(out).values()] == [1]


def test_a_second_audit_does_not_credit_the_extraction_with_a_correction(workbook, out, tmp_path):
    with editing(workbook) as rows:
        rows[0]["answer"].value = "D"
    read_audit(out, workbook, all_checked=True)
    write_audit(out, tmp_path / "again.xlsx")
    read_audit(out, tmp_path / "again.xlsx", all_checked=True)
    assert audit_counts(out)["local/m"].answer_right == 4


@pytest.mark.parametrize(
    ("column", "value"),
    [("answer", "E"), ("confidence", 0.85), ("confidence", 11), ("checked", "hm"), ("ref", "r")],
)
def test_a_bad_row_is_named_and_changes_nothing(workbook, out, column, value):
    with editing(workbook) as rows:
        rows[0]["answer"].value = "D"
        rows[2][column].value = value
    before = contents(out)
    with pytest.raises(InputError, match=f"audit.xlsx.*row 4.*{column}"):
        read_audit(out, workbook)
    assert contents(out) == before


def test_shuffled_options_are_shown_and_corrected_as_the_model_saw_them(server, ask, out, tmp_path):
    ask(5, shuffle=True)
    write_audit(out, path := tmp_path / "audit.xlsx")
    with editing(path) as rows:
        assert {row["answer"].value for row in rows} == {"B"}
        for row in rows:
            row["answer"].value = "A"
        shown_first = [row["options"].value.removeprefix("A. finding ")[0].upper() for row in rows]
    read_audit(out, path)
    assert evald.load(out)["answer"].to_list() == shown_first != ["A"] * 5
