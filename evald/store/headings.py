"""Finding named columns in a table that people have filled in."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from evald.errors import InputError
from evald.tables.reading import read_tables
from evald.tables.table import Table

Names = Mapping[str, Sequence[str]]  # by role, folded


def folded(heading: str) -> str:
    return re.sub(r"[\W_]+", "", heading.casefold())


def filled_rows(
    path: Path, names: Names, required: Sequence[str]
) -> Iterator[tuple[Table, int, dict[str, str]]]:
    """Each row of each sheet, with its cells by role. An empty cell is ''; a missing column has no key."""

    def is_header(cells: Sequence[str]) -> bool:
        return all(any(folded(cell) in names[role] for cell in cells) for role in required)

    for table in read_tables(path, is_header, guarded=True, as_shown=True):
        if not is_header(table.headings):
            wanted = ", ".join(repr(role) for role in required)
            raise InputError(f"{table.name}: no row of headings has {wanted}; name the columns so")
        columns = {}
        for role, spellings in names.items():
            places = [place for place, heading in enumerate(table.headings) if folded(heading) in spellings]
            # The first spelling is the role's own name, which settles a table that has several.
            places = [place for place in places if folded(table.headings[place]) == spellings[0]] or places
            if len(places) > 1:
                both = " and ".join(repr(table.headings[place]) for place in places)
                raise InputError(f"{table.name}: {both} could each be the {role}; rename or remove one")
            if places:
                columns[role] = places[0]
        for index, row in enumerate(table.frame.iter_rows()):
            yield table, index, {role: row[place] or "" for role, place in columns.items()}
