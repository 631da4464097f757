"""The workbook of prompts to paste into a chat page."""

from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from evald.errors import InputError
from evald.extraction.scales import Scale
from evald.store.questions import keyed
from evald.study.bank import BankHints, QuestionSource, read_questions
from evald.study.file import checked
from evald.study.prompt import DEFAULT_TEMPLATE, check_template, render
from evald.tables.writing import write_table


def write_prompts(
    questions: QuestionSource,
    path: Path,
    *,
    models: Sequence[str] = (),
    columns: Mapping[str, Any] | None = None,
    limit: int | None = None,
    scale: Scale = "0-10",
    template: str = DEFAULT_TEMPLATE,
) -> int:
    """Returns the number of rows. The workbook does not hold the key."""
    if path.exists():
        raise InputError(f"{path} exists and may hold pasted replies; name another file")
    check_template(template)
    asked = list(
        islice(keyed(read_questions(questions, checked(columns or {}, BankHints, "--column"))), limit)
    )
    rows = [
        (model, stored.question.id, render(template, scale, stored.question), None, f"{scale}/{stored.key}")
        for model in dict.fromkeys(models) or [None]
        for stored in asked
    ]
    schema = dict.fromkeys(("model", "question_id", "prompt", "reply", "ref"), pl.String)
    write_table(pl.DataFrame(rows, schema=schema, orient="row"), path, roomy=("prompt", "reply"))
    return len(rows)
