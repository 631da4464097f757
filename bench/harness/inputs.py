"""Write one input file of `everything.py`: python -m harness.inputs FILE QUESTIONS MODELS.

It is a process of its own, since Linux counts a parent's peak memory in its children's.
"""

import random
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orjson
import polars as pl

from evald.tables.writing import write_table
from harness.varied import Replier, questions


def _pasted(count: int, models: int) -> Iterator[dict[str, Any]]:
    replier = Replier()
    for model in range(models):
        for number in range(count):
            text, _ = replier.reply(f"m{model}", b"Case %d." % number)
            yield {"model": f"m{model}", "question_id": f"q{number}", "reply": text}


def _scores(count: int, models: int) -> Iterator[dict[str, Any]]:
    rng = random.Random(3)
    ease = [rng.random() for _ in range(count)]
    for model in range(models):
        skill, lost = rng.random(), rng.random() ** 4 / 3
        for number in range(count):
            chance = (skill + ease[number] + 0.5) / 2.5
            level = None if rng.random() < lost else min(10, round(3 + 5 * chance + 3 * rng.random()))
            row = {"model": f"m{model}", "question_id": f"q{number}"}
            yield row | {"correct": rng.random() < chance, "confidence": level}


def _with_option_columns(question: dict[str, Any]) -> dict[str, Any]:
    options = question.pop("options")
    return question | options


def _with_one_cell(question: dict[str, Any]) -> dict[str, Any]:
    return question | {"options": "\n".join(f"{key}. {text}" for key, text in question["options"].items())}


def write(path: Path, count: int, models: int) -> None:
    bank = questions(range(count))
    if path.suffix == ".jsonl":
        rows = {"questions": bank, "test": questions(range(count, 2 * count))}[path.stem]
        path.write_bytes(b"".join(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE) for row in rows))
        return
    rows = {
        "questions": map(_with_option_columns, bank),
        "one-cell": map(_with_one_cell, bank),
        "pasted": _pasted(count, models),
        "scores": _scores(count, models),
    }[path.stem]
    write_table(pl.DataFrame(list(rows), infer_schema_length=None), path)


if __name__ == "__main__":
    write(Path(sys.argv[1]), *map(int, sys.argv[2:]))
