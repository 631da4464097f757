"""Made-up questions, and a run folder read without evald's help."""

import json


def questions(count, start=0):
    return [
        {
            "id": f"c{number}",
            "question": f"Case {number}: which finding fits?",
            "options": {letter: f"finding {letter.lower()}{number}" for letter in "ABCD"},
            "answer": gold(number),
        }
        for number in range(start, start + count)
    ]


def gold(number):
    return "ABCD"[number % 4]


def write_questions(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def journal(folder, kind=None):
    records = [json.loads(line) for line in (folder / "replies.jsonl").read_bytes().splitlines()]
    return [record for record in records if kind in (None, record["type"])]


def manifest(folder):
    return json.loads((folder / "manifest.json").read_bytes())


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}
