"""How an input was understood. Part of the report's JSON, so it imports nothing heavy."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

# Each scale's lowest and highest value. The study reads 1-10, like 0-10, as tenths.
SCALES = {"0-1": (0, 1), "0-10": (0, 10), "1-10": (1, 10), "0-100": (0, 100)}


class Source(Struct, frozen=True, kw_only=True):
    """One run folder, table file or sheet."""

    path: Annotated[str, Meta(description="The folder or file, as it was given.")]
    sheet: Annotated[str | None, Meta(description="The sheet, for a workbook.")] = None
    form: Annotated[
        Literal["run", "long", "wide"],
        Meta(description="A run folder, a table with a row per answer, or one with columns per model."),
    ]
    rows: Annotated[int, Meta(description="The rows that it gave to the scores table.")]
    scale: Annotated[
        str | None,
        Meta(description="The confidence scale read from a table, such as 0-10. Null for a run folder."),
    ] = None
    scale_from: Annotated[
        Literal["option", "heading", "values"] | None,
        Meta(description="Whether --scale, the column's heading or the values told the scale."),
    ] = None
    renamed: Annotated[
        dict[str, str],
        Meta(description="Models whose name is in another input too, and the name that each has here."),
    ] = {}

    @property
    def name(self) -> str:
        return self.path if self.sheet is None else f"{self.path}, sheet {self.sheet}"
