"""Numbers and truth values as people spell them."""

import polars as pl

from evald.tables.text import MISSING as MISSING

_DECIMAL = r"(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?"
_NUMBER = rf"^(?<value>[+-]?{_DECIMAL})\s*(?:(?<percent>%)|(?:/|out of)\s*(?<out_of>\d+))?$"
_TRUTHS = {
    **dict.fromkeys(("1", "1.0", "1,0", "1.00", "1,00", "true", "t", "yes", "y"), True),
    **dict.fromkeys(("0", "0.0", "0,0", "0.00", "0,00", "false", "f", "no", "n"), False),
}


def folded(texts: pl.Series) -> pl.Series:
    """Unpadded, in lower case, and with full-width characters as plain ones."""
    if (texts.str.len_bytes() != texts.str.len_chars()).any():
        texts = texts.str.normalize("NFKC")
    return texts.str.strip_chars().str.to_lowercase()


def read_numbers(texts: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Each cell's finite number, or null; and what it says it is out of: 100 in "74,5 %", 10 in "8/10".

    A comma is a decimal comma. A number with grouped thousands, such as 1.234,5, is not read.
    """
    values = texts.cast(pl.Float64, strict=False)
    out_of = pl.repeat(None, len(texts), dtype=pl.Float64, eager=True)
    spelled = texts.filter(values.is_null()).drop_nulls().unique()
    if len(spelled):
        parts = folded(spelled).str.replace("−", "-").str.extract_groups(_NUMBER).struct.unnest()
        numbers = parts["value"].str.replace(",", ".").cast(pl.Float64, strict=False)
        wholes = parts["percent"].str.replace("%", "100").fill_null(parts["out_of"])
        values = values.fill_null(texts.replace_strict(spelled, numbers, default=None))
        out_of = texts.replace_strict(spelled, wholes.cast(pl.Float64, strict=False), default=None)
    return values.set(~values.is_finite().fill_null(True), None), out_of


def read_truths(texts: pl.Series, more: dict[str, bool]) -> pl.Series:
    """Null where a cell is none of 1 and 0, true and false, yes and no, and the caller's `more`."""
    spelled = texts.drop_nulls().unique()
    truths = folded(spelled).str.strip_suffix(".").replace_strict(_TRUTHS | more, default=None)
    return texts.replace_strict(spelled, truths, default=None, return_dtype=pl.Boolean)


def retyped(texts: pl.Series) -> pl.Series:
    """As whole numbers, decimals or truth values where no cell would lose anything: "007" stays text."""
    present = texts.drop_nulls()
    forms = {
        pl.Int64: r"^(?:0|-?[1-9]\d{0,17})$",
        pl.Float64: r"^-?(?:0|[1-9]\d{0,14})(?:\.0|\.\d*[1-9])?(?:e[+-]?\d+)?$",
        pl.Boolean: "^(?:true|false)$",
    }
    for dtype, form in forms.items():
        if len(present) and present.head(20).str.contains(form).all() and present.str.contains(form).all():
            typed = texts == "true" if dtype is pl.Boolean else texts.cast(dtype, strict=False)
            if typed.null_count() == texts.null_count():
                return typed
    return texts
