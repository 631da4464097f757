"""How large a table file may be."""

MEGABYTE = 2**20
MAX_FILE_BYTES = 1024 * MEGABYTE
MAX_UNPACKED_BYTES = 1024 * MEGABYTE
MAX_COLUMNS = 16_384
# Rows times columns, filled or not: readers allocate the whole rectangle.
MAX_CELLS = 50_000_000
# The header is looked for in this many rows from the top, empty ones aside.
HEADER_SEARCH_ROWS = 50


class UnreadableError(Exception):
    """A fault of a file's content. `read_tables` adds the file's name and raises it as an InputError."""


def check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise UnreadableError(f"it is larger than the limit of {MAX_FILE_BYTES // MEGABYTE:,} MB")


def check_shape(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise UnreadableError(f"it has {columns:,} columns, and the limit is {MAX_COLUMNS:,}")
    if rows * columns > MAX_CELLS:
        raise UnreadableError(
            f"it spans {rows:,} rows by {columns:,} columns, and the limit is {MAX_CELLS:,} cells. "
            "Delete stray cells and unused columns, or split the file"
        )


def check_unpacked(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise UnreadableError(
            f"it unpacks to {size // MEGABYTE:,} MB, and the limit is {MAX_UNPACKED_BYTES // MEGABYTE:,} MB"
        )
