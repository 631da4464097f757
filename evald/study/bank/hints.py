"""What the user says about a question bank, where its columns do not speak for themselves."""

from typing import Annotated, Literal

from msgspec import Meta, Struct


class BankHints(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """Columns by name, or by number from 1. Those left out are found by their usual names."""

    id: Annotated[str | None, Meta(description="The column of question ids.")] = None
    question: Annotated[str | None, Meta(description="The column of the questions' text.")] = None
    options: Annotated[
        str | tuple[str, ...] | None,
        Meta(description="The one column that holds all options, or the options' columns in order."),
    ] = None
    answer: Annotated[str | None, Meta(description="The column of the answer key.")] = None
    context: Annotated[str | None, Meta(description="The column of a passage shown above the question.")] = (
        None
    )
    difficulty: Annotated[
        str | None, Meta(description="The column of the share of people who answered correctly.")
    ] = None
    key_base: Annotated[
        Literal[0, 1, "letter", "text"] | None,
        Meta(description="What a key is: a position counted from 0 or 1, a letter, or the option's text."),
    ] = None
    sheet: Annotated[str | None, Meta(description="The workbook's sheet that holds the questions.")] = None
