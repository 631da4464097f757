"""Which column of a score table is which, in the long form and in the study's wide form."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import polars as pl

from evald.errors import InputError
from evald.study.bank.names import is_share
from evald.tables.table import Table
from evald.tables.text import name_key

# The scores table's leading columns, each with its other usual headings. The first one present is taken.
_HEADINGS = {
    "model": "model model_name model_id llm llm_name language_model ai_model chatbot system",
    "question_id": "question_id qid id item_id question_number question_no doc_id sample_id item question "
    "question_num question_index q_no q_num q_number q question_text",
    "sample": "sample sample_index repeat repetition replicate trial epoch attempt iteration run_number",
    "answer": "model_answer predicted_answer prediction predicted pred extracted_answer answer choice",
    "gold": "gold gold_answer correct_answer answer_key key ground_truth truth target reference label answer",
    "correct": "correct is_correct correctness was_correct accuracy acc",
    "confidence": "confidence confidence_score conf stated_confidence model_confidence self_confidence "
    "confidence_level certainty probability prob",
    "status": "status",
}
COLUMNS = tuple(_HEADINGS)
_KEYS = {role: [name_key(name) for name in names.split()] for role, names in _HEADINGS.items()}
_KNOWN = {key for keys in _KEYS.values() for key in keys}
_ROLE = r"(?:is[ _])?(?P<role>confidence|conf|correctness|correct|answer)(?:[ _](?:score|level))?"
_WIDE = re.compile(rf"(?P<model>.+?)[\s_.:-]+{_ROLE}", re.IGNORECASE)
# "confidence_gpt4" and "Confidence (GPT-4)".
_ROLE_FIRST = re.compile(rf"{_ROLE}(?:\s*(\()|[\s_.:-]+)(?P<model>.+)(?(2)\))", re.IGNORECASE)
_WIDE_ROLES = {"conf": "confidence", "correctness": "correct"}
_UNIT = re.compile(
    r"[\s_]*(?:[(（\[]([^()\[\]]*)[)）\]]|(%|pct|percent|(?<!\d)[01][-_–](?:1|10|100)))$", re.IGNORECASE
)
_OF_PEOPLE = re.compile("%|percent|human|respondent", re.IGNORECASE)
_MAX_HEADING = 300


@dataclass(frozen=True)
class Cells:
    """A table's texts, a row per answer, under the names in COLUMNS. Absent columns are absent."""

    table: Table
    form: Literal["long", "wide"]
    texts: pl.DataFrame
    others: pl.DataFrame  # A row per row of the table.
    units: frozenset[str]  # What the confidence headings add, such as "0-10".

    def error(self, index: int, cause: str) -> InputError:
        if self.form == "wide":
            cause = f"for model {self.texts['model'][index]!r}, {cause}"
        return self.table.error(index % self.table.frame.height, cause)

    def place(self, index: int) -> str:
        return self.table.place(index % self.table.frame.height)

    def refuse(self, faulty: pl.Series, cause: str) -> None:
        """Raise for the first faulty row. In `cause`, {name} stands for that row's cell."""
        if faulty.any():
            index = faulty.arg_true()[0]
            row = {name: repr((text or "")[:80]) for name, text in self.texts.row(index, named=True).items()}
            raise self.error(index, cause.format_map(defaultdict(lambda: "''", row)))


def _split_unit(heading: str) -> tuple[str, str]:
    if len(heading) > _MAX_HEADING:
        return "", ""
    unit = _UNIT.search(heading)
    return (heading[: unit.start()], unit[1] or unit[2] or "") if unit else (heading, "")


def is_header(cells: Sequence[str]) -> bool:
    names = {_split_unit(cell)[0] for cell in cells}
    known = sum(name_key(name) in _KNOWN or bool(_WIDE.fullmatch(name)) for name in names)
    return known >= 2 or bool(_named_after_roles(cells))


def _named_after_roles(headings: Sequence[str]) -> dict[str, re.Match[str]]:
    """The headings that give the role and then a model. A model is what follows two roles alike."""
    found = {
        heading: match
        for heading in headings
        if len(heading) <= _MAX_HEADING
        and (match := _ROLE_FIRST.fullmatch(_split_unit(heading)[0]) or _ROLE_FIRST.fullmatch(heading))
        and name_key(heading) not in _KNOWN
        and any(map(str.isalpha, match["model"]))  # "Correct (0-1)" names no model.
    }
    counts = Counter(match["model"].casefold() for match in found.values())
    found = {heading: match for heading, match in found.items() if counts[match["model"].casefold()] > 1}
    return found if any(match["role"].lower().startswith("conf") for match in found.values()) else {}


def is_export(table: Table) -> bool:
    return tuple(table.headings[: len(COLUMNS)]) == COLUMNS


def find_cells(table: Table) -> Cells:
    role_first = _named_after_roles(table.headings)
    is_long = any(name_key(heading) in _KEYS["confidence"] + _KEYS["model"] for heading in table.headings)
    if role_first and not is_long:
        return _wide(table, _pairs(table, role_first.get))
    found = _roles(table, COLUMNS)
    if "confidence" not in found and (pairs := _pairs(table, _named_before_role)):
        return _wide(table, pairs)
    if "confidence" not in found or not ("correct" in found or {"answer", "gold"} <= found.keys()):
        lacks = (
            "a header row"
            if not table.has_header
            else "a column for " + ("correctness" if "confidence" in found else "confidence")
        )
        seen = f" Its columns: {table.frame.columns[:20]}." if table.has_header else ""
        raise InputError(
            f"{table.name}: it lacks {lacks} that evald knows. A score table has the columns model, "
            "question_id, confidence, and correct (or answer and gold); or MODEL_confidence and "
            f"MODEL_correctness for each model.{seen}"
        )
    texts = pl.DataFrame({role: table.frame[name] for role, name in found.items()})
    units = frozenset([_split_unit(found["confidence"])[1]])
    return Cells(table, "long", texts, table.frame.drop(found.values()), units)


def _roles(table: Table, roles: Sequence[str], taken: Sequence[str] = ()) -> dict[str, str]:
    by_key = defaultdict(list)
    for name, heading in zip(table.frame.columns, table.headings, strict=True):
        if not is_share(heading) and name not in taken:
            by_key[name_key(_split_unit(heading)[0])].append(name)
    # An export's columns come first, under their exact names. Whatever follows is the question's own.
    if is_export(table):
        return {role: role for role in roles}
    found = {}
    for role in roles:
        if key := next((key for key in _KEYS[role] if key in by_key), None):
            first, *more = by_key.pop(key)
            if more:
                raise InputError(f"{table.name}: both {first!r} and {more[0]!r} could be {role}. Rename one")
            found[role] = first
    return found


def _named_before_role(heading: str) -> re.Match[str] | None:
    return _WIDE.fullmatch(_split_unit(heading)[0])


def _pairs(table: Table, parse: Callable[[str], re.Match[str] | None]) -> dict[str, dict[str, str]]:
    """Each model's columns by role, if this is the wide form."""
    spellings: dict[str, str] = {}
    models: dict[str, dict[str, str]] = defaultdict(dict)
    for name, heading in zip(table.frame.columns, table.headings, strict=True):
        if match := parse(heading):
            model = spellings.setdefault(match["model"].casefold(), match["model"])
            role = _WIDE_ROLES.get(match["role"].lower(), match["role"].lower())
            if role in models[model]:
                raise InputError(f"{table.name}: model {model!r} has two {role} columns. Rename one")
            models[model][role] = name
    if not any("confidence" in columns for columns in models.values()):
        return {}
    # "Correct Answer" and "% of respondents correct" describe the question.
    return {
        name: columns
        for name, columns in models.items()
        if "confidence" in columns or ("correct" in columns and not _OF_PEOPLE.search(name))
    }


def _wide(table: Table, models: dict[str, dict[str, str]]) -> Cells:
    frame = table.frame
    own = [name for columns in models.values() for name in columns.values()]
    shared = _roles(table, ("question_id", "sample", "gold"), taken=own)
    nothing = pl.repeat(None, frame.height, dtype=pl.String, eager=True)
    parts = []
    for model, columns in models.items():
        if "confidence" not in columns or not (
            "correct" in columns or ("gold" in shared and "answer" in columns)
        ):
            lacking = "correctness" if "confidence" in columns else "confidence"
            raise InputError(
                f"{table.name}: there is a column {next(iter(columns.values()))!r} but none "
                f"named {f'{model}_{lacking}'!r}. Add that, or rename the first if it is not a model's"
            )
        part = {"answer": nothing, "correct": nothing} | {
            role: frame[name] for role, name in (shared | columns).items()
        }
        parts.append(pl.DataFrame(part).with_columns(model=pl.lit(model)))
    units = frozenset({_split_unit(columns["confidence"])[1] for columns in models.values()} - models.keys())
    return Cells(table, "wide", pl.concat(parts, how="diagonal"), frame.drop(*shared.values(), *own), units)
