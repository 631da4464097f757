"""What a section is made of. All text here is plain: each format escapes it in its own way."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from evald.report.content.tables import Table

if TYPE_CHECKING:
    from evald.report.figures.canvas import Canvas


@dataclass(frozen=True)
class Figure:
    label: str  # Figure 2
    file: str  # without a suffix
    title: str
    caption: str
    draw: Callable[["Canvas"], None]  # called for each width


@dataclass(frozen=True)
class LeftOut:
    label: str
    title: str
    reason: str


@dataclass(frozen=True)
class Prose:
    paragraphs: Sequence[str] = ()
    bullets: Sequence[str] = ()
    heading: str = ""


@dataclass(frozen=True)
class Quotation:
    """Texts shown letter for letter, each under its own heading."""

    heading: str
    texts: Sequence[tuple[str, str]]
    folded: bool = False


Block = Figure | Table | LeftOut | Prose | Quotation


@dataclass(frozen=True)
class Section:
    anchor: str
    title: str
    blocks: Sequence[Block] = ()
    file: str = ""  # if named, its text is also written as Markdown


@dataclass(frozen=True)
class Finding:
    claim: str
    evidence: str
    caution: bool = False
