"""Numbers as a sheet shows them. Excel stores a typed "50%" as 0.5 and a format."""

import re
from decimal import Decimal
from html import unescape
from typing import NamedTuple

# ECMA-376 part 1, 18.8.30.
_BUILT_IN = {b"2": "0.00", b"3": "#,##0", b"4": "#,##0.00", b"9": "0%", b"10": "0.00%"}
_CUSTOM = re.compile(rb"<numFmt ([^<>]*)>")
_STYLE = re.compile(rb"<xf\b([^<>]*)>")
_ID = re.compile(rb'numFmtId="(\d+)"')
_CODE = re.compile(rb'formatCode="([^"]{1,200})"')
_SIMPLE = re.compile(r"([$€£¥]?)(#,##)?(0+)(?:\.(0+))?( ?(?:%|[$€£¥])?)")
_NUMBER_CELL = re.compile(
    rb'(<c r="\w+") s="(\d+)"(?: t="n")?><v>(-?\d{1,20}(?:\.\d{1,30})?(?:[eE][+-]?\d\d?)?)</v>'
)


class NumberFormat(NamedTuple):
    before: str
    grouped: bool
    digits: int
    decimals: int
    after: str

    def show(self, stored: float) -> str:
        """Never rounded: digits that the format hides are kept."""
        value = Decimal(f"{stored:.15g}").scaleb(2 if "%" in self.after else 0).normalize()
        whole, _, fraction = format(abs(value), ",f" if self.grouped else "f").partition(".")
        number = f"{whole.zfill(self.digits)}.{fraction.ljust(self.decimals, '0')}".removesuffix(".")
        return f"{'-' * (value < 0)}{self.before}{number}{self.after}"


def number_formats(styles: bytes) -> dict[bytes, NumberFormat]:
    """By the number of the cell style, for those styles that add something to a number."""
    codes = dict(_BUILT_IN)
    for attributes in _CUSTOM.findall(styles):
        if (number := _ID.search(attributes)) and (code := _CODE.search(attributes)):
            codes[number[1]] = unescape(code[1].decode(errors="replace"))
    formats = {}
    cell_styles = styles.partition(b"<cellXfs")[2].partition(b"</cellXfs>")[0]
    for index, attributes in enumerate(_STYLE.findall(cell_styles)):
        number = _ID.search(attributes)
        text = codes.get(number[1], "") if number else ""
        if parts := _SIMPLE.fullmatch(re.sub(r'_.|["\\]', "", text.partition(";")[0])):
            before, grouped, digits, decimals, after = parts.groups("")
            formats[b"%d" % index] = NumberFormat(before, bool(grouped), len(digits), len(decimals), after)
    return formats


def with_numbers_as_shown(sheet: bytes, formats: dict[bytes, NumberFormat]) -> bytes:
    def shown(cell: re.Match[bytes]) -> bytes:
        if cell[2] not in formats:
            return cell[0]
        return b'%s t="str"><v>%s</v>' % (cell[1], formats[cell[2]].show(float(cell[3])).encode())

    return _NUMBER_CELL.sub(shown, sheet)
