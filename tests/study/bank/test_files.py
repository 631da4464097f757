import csv
import datetime
import json
import subprocess
import sys

import numpy as np
import openpyxl
import polars as pl
import pytest

from evald.errors import InputError
from evald.study.bank import BankHints, read_questions
from evald.study.question import Question

ROWS = [
    {
        "id": "007",
        "question": 'Is "é", ok?\nSay.',
        "options": ["-1", "=x", "肝"],
        "answer": "C",
        "year": 2020,
    },
    {"id": "8", "question": "And so?", "options": ["None", "1,5"], "answer": "A", "year": 2021},
]
EXPECTED = [
    Question(row["id"], row["question"], tuple(row["options"]), row["answer"], fields={"year": row["year"]})
    for row in ROWS
]
TABLE = [["ID", "Question", "A", "B", "C", "Correct answer (A-C)", "year"]] + [
    [row["id"], row["question"], *[*row["options"], None][:3], row["answer"], row["year"]] for row in ROWS
]


def delimited(path, rows, **dialect):
    with path.open("w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file, **dialect).writerows(rows)
    return path


def workbook(path, formats=None, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cell in (cell for row in sheet for cell in row if cell.data_type == "f"):
            cell.data_type = "s"
        for place, code in (formats or {}).items():
            sheet[place].number_format = code
    book.save(path)
    return path


WRITERS = {
    "b.csv": lambda path: delimited(path, [["My bank"], [], *TABLE], delimiter=";"),
    "b.tsv": lambda path: delimited(path, TABLE, delimiter="\t"),
    "b.xlsx": lambda path: workbook(path, notes=[["Read me"]], bank=[["My bank"], *TABLE]),
    "b.json": lambda path: path.write_text(json.dumps({"questions": ROWS}, indent=1)),
    "b.jsonl": lambda path: path.write_text("\n\n".join(map(json.dumps, ROWS)), encoding="utf-8-sig"),
    "b.txt": lambda path: path.write_text("\n".join(map(json.dumps, ROWS))),
    "wide.jsonl": lambda path: path.write_text("\r\n".join(map(json.dumps, ROWS)), encoding="utf-16"),
    "pandas.json": lambda path: path.write_text(
        json.dumps({name: {n: row[name] for n, row in enumerate(ROWS)} for name in ROWS[0]})
    ),
    "b.parquet": lambda path: pl.DataFrame(ROWS).write_parquet(path),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_questions(tmp_path, name):
    WRITERS[name](tmp_path / name)
    assert list(read_questions(tmp_path / name)) == EXPECTED


def test_questions_from_memory():
    arrays = (row | {"options": np.array(row["options"]), "year": np.int64(row["year"])} for row in ROWS)
    for source in (ROWS, arrays, pl.DataFrame(ROWS), pl.LazyFrame(ROWS)):
        assert list(read_questions(source)) == EXPECTED


def test_the_study_workbook(tmp_path):
    header = ["Question", "Options", "Correct Answer", "% of Respondents Answered Correctly"]
    rows = [header, ["Which?", "A. One\nB. Two", "B", 0.745], ["What?", "A. Six B. Ten", "A. Six", "60 %"]]
    assert list(read_questions(workbook(tmp_path / "b.xlsx", {"D2": "0%"}, bank=rows))) == [
        Question("q1", "Which?", ("One", "Two"), "B", fields={"difficulty": 0.745}),
        Question("q2", "What?", ("Six", "Ten"), "A", fields={"difficulty": 0.6}),
    ]


def test_a_workbook_gives_numbers_as_it_shows_them(tmp_path):
    rows = [["question", *"ABCDE", "answer"], ["How much?", 0.07, 1, 25000, 0.1 + 0.2, 50, 0.07]]
    formats = {"B2": "0%", "C2": "0.0", "D2": "#,##0", "F2": '"$"#,##0', "G2": "0%"}
    (question,) = read_questions(workbook(tmp_path / "b.xlsx", formats, bank=rows))
    assert (question.options, question.gold) == (("7%", "1.0", "25,000", "0.3", "$50"), "A")


@pytest.mark.parametrize("cell", [datetime.date(2024, 1, 2), datetime.time(1, 2), "#NAME?"])
def test_an_option_that_excel_changed_is_refused(tmp_path, cell):
    rows = [["question", "A", "B", "answer"], ["How long?", "None", cell, "A"]]
    with pytest.raises(InputError, match=r"sheet 'bank', row 2: a spreadsheet has made .* as Text"):
        list(read_questions(workbook(tmp_path / "b.xlsx", bank=rows)))


def test_a_merged_passage_belongs_to_each_of_its_questions(tmp_path):
    rows = [["passage", "question", "A", "B", "answer"]]
    rows += [[passage, "Which?", "x", "y", "A"] for passage in ("Shared.", None, None, "Own.", None)]
    book = openpyxl.load_workbook(path := workbook(tmp_path / "b.xlsx", bank=rows))
    book["bank"].merge_cells("A2:A4")
    book.save(path)
    assert [question.context for question in read_questions(path)] == [*["Shared."] * 3, "Own.", ""]


@pytest.mark.parametrize(
    ("content", "context"),
    [
        ("Question #,Question,option1,option2,answer\n1,Which one?,x,y,Option 2\n", ""),
        ("Question,Question Text,A,B,C,D,answer\n1,Which one?,x,y,-,-,B\n", ""),
        ("Question stem,Lead-in,A,B,C,answer\nHe coughs.,Which one?,x,y,nan,B\n", "He coughs."),
        ("```csv\nquestion,options,A,B,answer\nWhich one?,x|y,10,90,B\n```\n", ""),
        ("Which one?,x,y,y\n", ""),
    ],
)
def test_headings_as_people_choose_them(tmp_path, content, context):
    (tmp_path / "b.csv").write_text(content)
    (q,) = read_questions(tmp_path / "b.csv")
    assert (q.context, q.text, q.options, q.gold, q.fields) == (context, "Which one?", ("x", "y"), "B", {})


def test_two_sheets_of_questions_need_a_choice(tmp_path):
    path = workbook(tmp_path / "b.xlsx", Draft=TABLE[:2], Final=TABLE)
    with pytest.raises(InputError, match="--sheet among 'Draft', 'Final'"):
        list(read_questions(path))
    assert list(read_questions(path, BankHints(sheet="final"))) == EXPECTED


def test_columns_by_name_or_number(tmp_path):
    rows = [["k1", "Mikä on?", "yksi", "kaksi", "B"]]
    expected = [Question("k1", "Mikä on?", ("yksi", "kaksi"), "B")]
    headed = delimited(tmp_path / "a.csv", [["Tunnus", "Kysymys", "Eka", "Toka", "Vastaus"], *rows])
    hints = BankHints(id="tunnus", question="Kysymys", options=("Eka", "Toka"), answer="5")
    assert list(read_questions(headed, hints)) == expected
    hints = BankHints(id="1", question="2", options=("3", "4"), answer="5")
    assert list(read_questions(delimited(tmp_path / "b.csv", rows), hints)) == expected


def test_without_a_header_the_key_is_the_last_cell(tmp_path):
    rows = [["My bank"], ["Which one?", "x", "y", "B"], ["And now?", "x", "y", "z", "C"]]
    questions = read_questions(delimited(tmp_path / "b.csv", rows))
    assert [(q.options, q.gold) for q in questions] == [(("x", "y"), "B"), (("x", "y", "z"), "C")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("b.csv", "k1,Which one?,x,y,B\nk2,And now?,x,y,A\n", "first column does not look like questions"),
        ("b.csv", "Liver disease,Which one?,x,y,B\n", "first column does not look like questions"),
        ("b.csv", "Kysymys,Eka,Toka,Vastaus\nMikä on?,x,y,B\n", "no header row that evald knows"),
        ("b.csv", "".join(f"Is {n}?,x,y,z,As it is,{'ABC'[n % 3]}\n" for n in range(60)), "never the answer"),
        ("b.csv", "question,A,B\nWhich?,x,y\n", "no column for the answer.*'question', 'A', 'B'"),
        ("b.csv", "question,A,B,answer,answer\nWhich?,x,y,A,B\n", "row 2: the keys .* disagree"),
        ("b.csv", "question,A,B,B,answer\nWhich?,x,y,z,B\n", "skip or repeat a letter"),
        ("b.csv", "question,A,B,answer\nWhich?,x,y,A\n\n,x,y,A\n", "row 4: 'question' is empty"),
        ("b.csv", "question,A,B,answer\nWhich?,x,1,5,A\n", "row 2: it has more cells than the header"),
        ("b.json", '{"7": {"question": "a"}, "7": {"question": "b"}}', "uses the name '7' twice"),
        ("b.jsonl", '{}\n{"options": {"A": "x", "B": "y", "B": "z"}}', "line 2 uses the name 'B' twice"),
        ("b.json", '[{"answer": "A", "answer": "B"}]', "uses the name 'answer' twice, first for 'A'"),
        ("b.json", "[]", "holds no questions"),
        ("b.json", "[" * 100_000, "nests too deeply"),
        ("b.jsonl", json.dumps(ROWS[0]) + "\n[1]\n", "line 2 is not an object"),
        ("b.jsonl", json.dumps(ROWS[0]).encode() + b'\n{"question": "\xe9"}\n', "line 2 is not UTF-8"),
        ("b.jsonl", json.dumps(ROWS[0] | {"question": "x" * 1_000_001}), "limit of 1,000,000 characters"),
        ("b.docx", "", "must end in"),
        ("b.jsonl", None, "No such file"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, name, content, message):
    if content is not None:
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        list(read_questions(tmp_path / name))


def test_json_lines_stream_without_heavy_imports(tmp_path):
    row = {"question": "Which? " * 1500, "options": ["x", "y"], "answer": 0, "difficulty": 74.5}
    (tmp_path / "b.jsonl").write_text((json.dumps(row) + "\n") * 2000)
    program = (
        "import sys, tracemalloc; from evald.study.bank import read_questions; tracemalloc.start();"
        "count = sum(1 for _ in read_questions(sys.argv[1]));"
        "print(count, tracemalloc.get_traced_memory()[1] < 8e6, {'polars', 'numpy'} & set(sys.modules))"
    )
    printed = subprocess.check_output([sys.executable, "-c", program, tmp_path / "b.jsonl"], text=True)
    assert printed == "2000 True set()\n"
