"""Signs of the key that come along when a solved question is pasted into a bank."""

import re

from evald.study.bank.cells import RowError, quoted

_TICKS = "*✓✔✅"
_MARKED = re.compile(
    r"\A[*✓✔✅]++|(?<![*✓✔✅])[*✓✔✅]++\ufe0f?\Z|[(\[](?:correct(?: answer)?|answer|key)[)\]]\Z",
    re.IGNORECASE,
)
_CHOSEN_BY = re.compile(r"\((\d{1,3}(?:\.\d+)?) ?%\)\Z")
_SOLVED = re.compile(
    r"\n(?:correct )?answer: ?\(?[A-Z][.)]?\s*+(?:\Z|(?:explanation|rationale):)", re.IGNORECASE
)
_TELLING = ("answer", "option", "choice", "explanation:", "rationale:")
_EXPLAINED = re.compile(
    r"(?i:\b(?:correct|right|best) (?:answer|option|choice)(?: is|:) ?(?:option )?)\(?[A-H]\b"
    r"|^(?i:explanation|rationale):|^(?i:answer): ?\(?[A-H][.)]?$",
    re.MULTILINE,
)


def is_marked(option: str) -> bool:
    return bool(_MARKED.search(option))


def explains_answer(context: str) -> bool:
    folded = context.lower()  # The pattern is slow on long passages, and few have one of its words.
    return any(word in folded for word in _TELLING) and bool(_EXPLAINED.search(context))


def unmarked(options: tuple[str, ...], gold: int) -> tuple[str, ...]:
    """Without the star, tick or "(correct)" that only the right option has."""
    right = options[gold]
    if right[0] not in _TICKS and right[-1] not in f"{_TICKS}\ufe0f)]":
        return options
    shares = [float(found[1]) for option in options if (found := _CHOSEN_BY.search(option))]
    if len(shares) == len(options) > 2 and abs(sum(shares) - 100) <= 3:
        raise RowError(
            f"each option ends with the share of people who chose it, as {quoted(right)} does, "
            "which gives the answer away. Remove the shares"
        )
    bare = _MARKED.sub("", right).strip()
    if not bare or bare in options or sum(bool(_MARKED.search(option)) for option in options) > 1:
        return options
    return (*options[:gold], bare, *options[gold + 1 :])


def check_unsolved(question: str) -> None:
    if "\n" in question and (solved := _SOLVED.search(question)):
        raise RowError(
            f"the question ends with its answer, {quoted(question[solved.start() + 1 :])}. Remove that"
        )
