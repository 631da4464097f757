import polars as pl
import pytest

from evald.tables.values import read_numbers, retyped

SPELLINGS = {
    "0.745": (0.745, None),
    " 74,5 %": (74.5, 100),
    "74.5\u00a0%": (74.5, 100),
    "８": (8, None),
    "8/10": (8, 10),
    "8 out of 10": (8, 10),
    "−,5": (-0.5, None),
    "8,5E-01": (0.85, None),
    **dict.fromkeys(["1.234,5", "1,234.5", "7-8", "8?", "nan", "inf", "", None], (None, None)),
}


def test_number_spellings():
    values, out_of = read_numbers(pl.Series(list(SPELLINGS)))
    assert dict(zip(SPELLINGS, zip(values, out_of, strict=True), strict=True)) == SPELLINGS


@pytest.mark.parametrize("texts", [["007", "1"], ["1.10", "1.1"], ["1", "x"], ["9" * 20]])
def test_text_that_a_number_would_change_stays_text(texts):
    assert retyped(pl.Series(texts)).to_list() == texts
