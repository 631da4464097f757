"""From a bank's records to its questions."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, partial
from itertools import islice

from evald.errors import InputError
from evald.study.bank import difficulty, doubts, fields, giveaways, implied
from evald.study.bank.cells import RowError, quoted, text_of
from evald.study.bank.columns import Layout, find_column, find_layout, named_columns, no_column
from evald.study.bank.hints import BankHints
from evald.study.bank.keys import KeyColumn, key_text
from evald.study.bank.names import FALLBACK_KEYS, field_name, key_of
from evald.study.bank.options import Options, from_cells, from_labelled, read_options
from evald.study.bank.rows import Record, Rows
from evald.study.bank.splitting import split_question
from evald.study.question import LETTERS, FieldValue, Question

MAX_QUESTION_CHARACTERS = 1_000_000
MAX_SHAPES = 10_000  # different sets of field names among a JSON bank's records
_SAMPLE = 200


class BankReader:
    """One reading of a bank. Afterwards its attributes say how the bank was understood."""

    def __init__(self, rows: Rows, hints: BankHints) -> None:
        self.rows, self._hints = rows, hints
        self.layouts: dict[tuple[str, ...], Layout] = {}
        self.keys: dict[str, KeyColumn] = {}
        self.scales: dict[str, difficulty.Scale] = {}
        self.dropped: dict[str, str | None] = {}  # each other column, and why it is left out
        self.options_from = ""  # where no column holds them

    def __iter__(self) -> Iterator[Question]:
        seen: dict[str, int] = {}
        number = 0
        try:
            sample = []
            for number, record in islice(self.rows.records(), _SAMPLE):
                if layout := self._layout(record):
                    sample.append((record, layout, self._question(number, record, layout, "", {})))
            self._judge_columns(sample)
            for number, record in self.rows.records():
                if (layout := self._layout(record)) is None:
                    continue
                name = record[layout.id] if layout.id else None
                name = text_of(int(name) if type(name) is float and name % 1 == 0 else name, "the id")
                name = name or f"q{len(seen) + 1}"
                if name in seen:
                    raise RowError(
                        f"the id {quoted(name)} is also that of {self.rows.unit} {seen[name]}. Give each "
                        "question its own, or name another column with --column id=NAME"
                    )
                seen[name] = number
                extra = self._fields(record, layout) if layout.others or layout.difficulty else {}
                yield self._question(number, record, layout, name, extra)
        except RowError as error:
            of_header = self.rows.is_table and not self.layouts
            place = "" if of_header else f", {self.rows.unit} {number}"
            raise InputError(f"{self.rows.name}{place}: {error}") from None
        if not seen:
            raise InputError(f"{self.rows.name} holds no questions")
        for role, given in named_columns(self._hints).items():
            for name in given:
                if not any(find_column(name, columns) for columns in self.layouts):
                    raise InputError(f"{self.rows.name}: there is no column {name!r}, named for the {role}")

    def _layout(self, record: Record) -> Layout | None:
        """None for an empty record."""
        if type(inner := record.get("question")) is dict and "stem" in inner:  # As ARC and its kin have it.
            record.update(question=inner["stem"], choices=inner.get("choices"))
        if "answers" in record and not self._hints.options and implied.has_flags(record["answers"]):
            record.setdefault("options", record.pop("answers"))
        columns = tuple(record)
        if (layout := self.layouts.get(columns)) is None and columns:
            if len(self.layouts) >= MAX_SHAPES:
                raise RowError(f"the questions have over {MAX_SHAPES:,} different sets of fields")
            layout = self.layouts[columns] = find_layout(columns, self._hints)
        return layout

    def _question(
        self, number: int, record: Record, layout: Layout, name: str, extra: dict[str, FieldValue]
    ) -> Question:
        if layout.doubts:
            doubts.refuse_filled(record, layout.doubts)
        text, options = self._text_and_options(record, layout)
        context = (
            doubts.context_of(record, layout.contexts, is_named=bool(self._hints.context))
            if layout.contexts
            else ""
        )
        if len(text) + len(context) + sum(map(len, options[0])) > MAX_QUESTION_CHARACTERS:
            raise RowError(f"the question is longer than the limit of {MAX_QUESTION_CHARACTERS:,} characters")
        if self.rows.mangled and (cells := self.rows.mangled.intersection((text, *options[0]))):
            raise RowError(
                f"a spreadsheet has made {quoted(min(cells))} of what was typed, as it does with 1-2, 1/2, "
                "1:2 or a leading - or +. Format the cell as Text and type it again"
            )
        giveaways.check_unsolved(text)
        if layout.distractors:
            gold = options[0].index(text_of(record[layout.keys[0]], "the right answer"))
        else:
            gold = self._gold(number, record, layout, options)
        return Question(name, text, giveaways.unmarked(options[0], gold), LETTERS[gold], context, extra)

    def _text_and_options(self, record: Record, layout: Layout) -> tuple[str, Options]:
        text = text_of(record[layout.question], "the question")
        if not text:
            raise RowError(f"{quoted(layout.question)} is empty. Fill it in, or remove the {self.rows.unit}")
        if layout.distractors:
            if not (right := text_of(record[layout.keys[0]], "the right answer")):
                raise _empty_key(layout)
            self.options_from = "the answer and its distractors, in a fixed order that hides which is which"
            wrong = [record[column] for column in layout.distractors]
            return text, (implied.with_distractors(text, right, wrong), ())
        cells = [record[column] for column in layout.options]
        if len(cells) > 1 and any(cell not in (None, "") for cell in cells):
            return text, from_cells(cells, layout.labels)
        if len(cells) == 1 and cells[0] and cells[0] != "[]":
            return text, read_options(cells[0])
        if (split := split_question(text)) and split[0]:
            self.options_from = "at the end of the question"
            return split[0], from_labelled(split[1])
        key = key_text(record[layout.keys[0]]) if layout.keys else ""
        # An "F" in a bank that has no "T" is a letter whose options are missing.
        if (verdict := implied.verdict_of(key)) and (key.casefold() != "f" or "t" in self._verdicts):
            self.options_from = "implied by the keys, where a question has none"
            if verdict in ("true", "false"):
                return text, (implied.TRUE_OR_FALSE, ())
            return text, (("yes", "no", "maybe") if "maybe" in self._verdicts else ("yes", "no"), ())
        raise RowError(
            "it has no options, in a column or at the end of the question. Add them, or name their "
            "column with --column options=NAME (repeated, if each has its own)"
        )

    @cached_property
    def _verdicts(self) -> set[str]:
        """The bank's keys that are words for yes or no. PubMedQA has "maybe" even where a sample lacks it."""
        found = set()
        for _, record in self.rows.records():
            with suppress(RowError):
                if (layout := self._layout(record)) and layout.keys:
                    if key_of(layout.keys[0]) == "finaldecision":
                        return {"maybe"}
                    if implied.verdict_of(key := key_text(record[layout.keys[0]])):
                        found.add(key.casefold().removesuffix("."))
        return found

    def _gold(self, number: int, record: Record, layout: Layout, options: Options) -> int:
        flags = implied.flagged(record[layout.options[0]], options) if len(layout.options) == 1 else None
        if not layout.keys:
            if flags is None and (flags := implied.marked(options[0])) is None:
                raise no_column("answer", list(record))
            return implied.only_one(flags)
        keys, agreed = {}, None
        for column in layout.keys:
            if key := _key(record[column], layout, options):
                reader = self.keys.get(column) or self._key_column(column, record, layout)
                meant = reader.read(number, key, options)
                keys[column] = key
                agreed = meant if agreed is None else agreed & meant
        if agreed is None:
            raise _empty_key(layout)
        if not agreed:
            both = " and ".join(f"{quoted(key)} in {quoted(column)}" for column, key in keys.items())
            raise RowError(f"the keys {both} disagree. Correct one, or choose with --column answer=NAME")
        if flags and not (agreed := agreed & {implied.only_one(flags)}):
            raise RowError("its key is not the option that is flagged as correct. Correct one of them")
        if len(agreed) > 1:
            column, key = next(iter(keys.items()))
            raise self.keys[column].doubt(key, options)
        gold = agreed.pop()
        if len(keys) > 1:
            for column, key in keys.items():
                self.keys[column].confirm(number, key, options, gold)
        return gold

    def _key_column(self, column: str, record: Record, layout: Layout) -> KeyColumn:
        # In the plain form, the answer is a letter by definition.
        plain = (layout.keys, layout.options) == (("answer",), ("options",)) and type(
            record["options"]
        ) is dict
        stated = self._hints.key_base
        self.keys[column] = KeyColumn(partial(self._keys_in, column), self.rows.unit, stated, plain=plain)
        return self.keys[column]

    def _keys_in(self, column: str) -> Iterator[tuple[int, str, Options]]:
        for number, record in self.rows.records():
            with suppress(RowError):  # It is reported when its turn comes.
                if layout := self._layout(record):
                    options = self._text_and_options(record, layout)[1]
                    if key := _key(record.get(column), layout, options):
                        yield number, key, options

    def _judge_columns(self, sample: list[tuple[Record, Layout, Question]]) -> None:
        values: dict[str, list[tuple[object, Question]]] = {}
        for record, layout, question in sample:
            for column in layout.others:
                if record[column] not in (None, ""):
                    values.setdefault(column, []).append((record[column], question))
        for column, filled in values.items():
            self.dropped[column] = fields.dropped_by_name(column) or fields.dropped_by_values(filled)
            rival = key_of(column) in FALLBACK_KEYS and sample[0][1].keys and not self._hints.answer
            if rival and fields.is_other_key(filled):
                raise InputError(
                    f"{self.rows.name}: both {quoted(sample[0][1].keys[0])} and {quoted(column)} could be "
                    "the key, and they disagree. Name one with --column answer=NAME"
                )

    def _fields(self, record: Record, layout: Layout) -> dict[str, FieldValue]:
        kept: dict[str, FieldValue] = {}
        from_text = self.rows.is_table
        for column in layout.others:
            if column not in self.dropped:
                self.dropped[column] = fields.dropped_by_name(column)
            if not self.dropped[column]:
                value = fields.field_value(record[column], from_text=from_text)
                if value is not None:
                    kept[field_name(column)] = value
        if column := layout.difficulty or "":
            if column not in self.scales:
                self.scales[column] = difficulty.find_scale(column, self.rows.values(column))
            if self.scales[column] == "rating":
                name, value = field_name(column), fields.field_value(record[column], from_text=from_text)
            else:
                name, value = "difficulty", difficulty.share(record[column], self.scales[column])
            if value is not None:
                kept[name] = value
        return kept


def _empty_key(layout: Layout) -> RowError:
    return RowError(f"the key {quoted(layout.keys[0])} is empty. Fill it in, or remove the question")


def _key(value: object, layout: Layout, options: Options) -> str:
    """A key such as "option2" that names an option's column stands for that option's letter."""
    key = key_text(value)
    if len(options[0]) <= 3 and (verdict := implied.verdict_of(key)) and key not in options[0]:
        return next((text for text in options[0] if text.casefold() == verdict), key)
    if 3 < len(key) < 30 and len(layout.options) > 1 and not layout.labels and key not in options[0]:
        for letter, column in zip(LETTERS, layout.options, strict=False):
            if key_of(column) == key_of(key) != "":
                return f"Option {letter}"
    return key
