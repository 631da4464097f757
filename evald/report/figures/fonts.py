"""Fonts for whatever letters a name has, and the room that a text takes in them."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache

from matplotlib import font_manager
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

# Journals ask for Arial, and Liberation Sans has its widths. matplotlib brings the last, which is wider.
SANS_SERIF = ["Arial", "Liberation Sans", "Helvetica", "DejaVu Sans"]
_PIECE = re.compile(r"[^\s/_-]*(?:[\s/_-]+|$)")


@cache
def _installed() -> dict[str, str]:
    """A regular font of each family: the preferred first, then sans-serif ones, Simplified Chinese first."""
    entries = sorted(
        (
            entry
            for entry in font_manager.fontManager.ttflist
            if (entry.style, entry.weight) == ("normal", 400)
        ),
        key=lambda entry: (
            entry.name != SANS_SERIF[-1],
            "Sans" not in entry.name,
            " SC" not in entry.name,
            entry.name,
        ),
    )
    # Last Resort has a placeholder for every character.
    return {entry.name: entry.fname for entry in entries if not entry.name.startswith("Last Resort")}


@cache
def _characters(family: str) -> frozenset[int]:
    try:
        path = _installed().get(family) or font_manager.findfont(FontProperties(family=[family]))
        return frozenset(font_manager.get_font(path).get_charmap())
    except (OSError, RuntimeError):  # removed since matplotlib listed it, or not a font that it reads
        return frozenset()


@cache
def _family_with(char: str) -> str | None:
    return next(
        (family for family in ("sans-serif", *_installed()) if ord(char) in _characters(family)), None
    )


def undrawable(texts: Iterable[str]) -> set[str]:
    return {char for text in texts if not text.isascii() for char in text if _family_with(char) is None}


def _families(text: str) -> tuple[str, ...]:
    found = (_family_with(char) for char in text if not char.isascii())
    return tuple(dict.fromkeys(filter(None, ("sans-serif", *found))))


def embeds_as_truetype(texts: Iterable[str]) -> bool:
    """A PDF's text stays editable only so. Most CJK fonts have other outlines, and would come out wrong."""
    fallbacks = {family for text in texts for family in _families(text)[1:]}
    return all(_installed()[family].lower().endswith(".ttf") for family in fallbacks)


def font(text: str, size: float, bold: bool) -> FontProperties:
    return _font(_families(text), size, bold)


@cache
def _font(families: tuple[str, ...], size: float, bold: bool) -> FontProperties:
    # Many fallback fonts have no bold, which matplotlib would log for each.
    weight = "bold" if bold and families[1:] in ((), (SANS_SERIF[-1],)) else "normal"
    return FontProperties(family=list(families), size=size, weight=weight)


@lru_cache(maxsize=1 << 14)
def width(text: str, size: float, bold: bool = False) -> float:
    """With a little to spare, for a browser's own font."""
    return 1.03 * float(text_to_path.get_text_width_height_descent(text, font(text, size, bold), False)[0])


def wrap(text: str, room: float, size: float, bold: bool = False) -> list[str]:
    """Broken after a space, slash, hyphen or underscore where that is enough. Nothing is cut off."""
    if width(text, size, bold) <= room:
        return [text]
    lines = [""]
    for piece in _PIECE.findall(text):
        for part in [piece] if width(piece.rstrip(), size, bold) <= room else piece:
            if lines[-1] and width((lines[-1] + part).rstrip(), size, bold) > room:
                lines.append("")
            lines[-1] += part
    return [line.strip() for line in lines if line.strip()]
