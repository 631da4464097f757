"""Keeping text from being run as a formula when a CSV file is opened in a spreadsheet."""

import polars as pl

# Text that already starts with apostrophes gets one more, so that `unguard` has one answer.
_RISKY = r"^('*[=+\-@\t\r])"


def guard(texts: pl.Series) -> pl.Series:
    return texts.str.replace(_RISKY, "'$1")


def unguard(texts: pl.Series) -> pl.Series:
    return texts.str.replace("^'" + _RISKY[1:], "$1") if texts.str.starts_with("'").any() else texts
