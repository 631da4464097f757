"""Workbooks as a person edits them, through a library that evald does not use."""

from contextlib import contextmanager

import openpyxl


@contextmanager
def editing(path):
    """Gives each row as its cells by heading, and saves the changes."""
    book = openpyxl.load_workbook(path)
    headings, *rows = book.active.iter_rows()
    yield [{heading.value: cell for heading, cell in zip(headings, row, strict=True)} for row in rows]
    book.save(path)
