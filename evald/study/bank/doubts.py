"""Columns whose role is in doubt, where a wrong guess would lose an option or give the answer away."""

from collections.abc import Sequence
from difflib import SequenceMatcher

from evald.study.bank import names
from evald.study.bank.cells import RowError, passage_of, quoted
from evald.study.bank.giveaways import explains_answer
from evald.study.bank.labels import ALPHABETS
from evald.study.bank.rows import Record

_ADVICE = (
    "Rename it Context if models should see it, or Explanation if not. Or name the one column "
    "that they should see with --column context=NAME, where the name none means no column"
)


def refuse_filled(record: Record, doubts: dict[str, str]) -> None:
    for column, doubt in doubts.items():
        cell = "" if record[column] is None else str(record[column]).strip()
        # A number under "article" is the article's number.
        if cell and not (cell.isdecimal() and names.is_unsure_context(column)):
            raise RowError(doubt)


def context_of(record: Record, columns: Sequence[str], *, is_named: bool) -> str:
    passages = {column: passage_of(record[column]) for column in columns}
    for column, passage in passages.items():
        if not is_named and explains_answer(passage):
            raise RowError(f"{quoted(column)} seems to explain the answer. {_ADVICE}")
    # A number under "case" is the case's number.
    return "\n\n".join(passage for passage in passages.values() if passage and not passage.isdecimal())


def unsure_contexts(free: Sequence[str]) -> dict[str, str]:
    return {
        name: f"{quoted(name)} could be a passage that the question needs, or explain its answer. " + _ADVICE
        for name in free
        if names.is_unsure_context(name)
    }


def stray_options(columns: Sequence[str], options: Sequence[str], free: Sequence[str]) -> dict[str, str]:
    """Those that may be the next option under a misspelt or missing heading."""
    label = (names.option_column(options[-1]) or ("", ""))[1]
    count = len(options)
    alphabet = next((known for known in ALPHABETS if known[count - 1 : count] == (label,)), ())
    following = "".join(alphabet[count : count + 1]).casefold()
    if not following:
        return {}
    expected = following.join(names.key_of(options[-1]).rsplit(label.casefold(), 1))
    beside = columns[columns.index(options[-1]) + 1 :][:1]

    def is_stray(name: str) -> bool:
        key = names.key_of(name)
        if name in beside and (
            names.is_unnamed(name)
            or len(key) == 1
            or set(key) == {following}
            or names.words(name).split()[-1:] == [following]
        ):
            return True
        shares_an_end = key[:1] == expected[:1] or key[-1:] == expected[-1:]
        close = abs(len(key) - len(expected)) <= 2 and SequenceMatcher(None, key, expected).ratio() >= 0.7
        return shares_an_end and close

    return {
        name: f"{quoted(name)} could be the option after {quoted(options[-1])}. If it is, head it as the "
        "others are headed. If not, list the options with --column options=NAME for each"
        for name in filter(is_stray, free)
    }
