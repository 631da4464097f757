"""Question banks, in the formats and shapes that people keep them in."""

from collections.abc import Iterator

from evald.study.bank.hints import BankHints
from evald.study.bank.reader import BankReader
from evald.study.bank.rows import QuestionSource, open_rows
from evald.study.bank.summary import BankSummary, describe_bank
from evald.study.question import Question

__all__ = ["BankHints", "BankSummary", "QuestionSource", "describe_bank", "read_questions"]


def read_questions(source: QuestionSource, hints: BankHints = BankHints()) -> Iterator[Question]:  # noqa: B008
    """Yield questions one at a time, so that a JSON Lines bank is never held in memory.

    A later row can show that the bank is faulty, so act on none before the last has come.
    """
    yield from BankReader(open_rows(source, hints), hints)
