"""A sheet of a fixed width that grows downwards, in points from its top left corner.

Figures lay themselves out from measured text, so no label is cut off or overlaps another. Marks of one style
become one matplotlib artist: a grid of 48 `Axes` takes several times as long to draw.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Affine2D

from evald.report.figures import fonts
from evald.report.figures.style import INK, LEADING, MARGIN, PAGE_WIDTH, TEXT, WHITE

Point = tuple[float, float]
Align = Literal["left", "center", "right"]

_HALF_CAPITAL = 0.35  # of the font size: from a line's middle to its baseline


class Pen(NamedTuple):
    colour: str
    width: float = 1.0
    dashed: bool = False
    layer: float = 3


class Fill(NamedTuple):
    colour: str
    layer: float = 2


class Mark(NamedTuple):
    colour: str
    shape: str = "o"
    size: float = 5
    hollow: bool = False
    layer: float = 4


class Canvas:
    def __init__(self, width: float) -> None:
        self.width = width
        self.narrow = width < PAGE_WIDTH
        self.left, self.right = MARGIN, width - MARGIN
        self.bottom = MARGIN  # of what is drawn so far: whoever draws lower moves it
        self.texts: list[Text] = []
        self._lines: dict[Pen, list[Point]] = defaultdict(list)
        self._areas: dict[Fill, list[Path]] = defaultdict(list)
        self._marks: dict[Mark, list[Point]] = defaultdict(list)

    def shrink(self, width: float) -> None:
        """Before anything is drawn, for a figure that has no use for the whole width."""
        self.width = min(self.width, width)
        self.right = self.width - MARGIN

    def line(self, points: Iterable[Point], pen: Pen) -> None:
        self._lines[pen] += [*points, (math.nan, math.nan)]

    def area(self, corners: Sequence[Point], fill: Fill) -> None:
        self._areas[fill].append(Path([*corners, corners[0]], closed=True))

    def box(self, left: float, top: float, right: float, bottom: float, style: Fill | Pen) -> None:
        corners = [(left, top), (right, top), (right, bottom), (left, bottom)]
        if isinstance(style, Fill):
            self.area(corners, style)
        else:
            self.line([*corners, corners[0]], style)

    def mark(self, point: Point, mark: Mark) -> None:
        self._marks[mark].append(point)

    def text(
        self,
        point: Point,
        lines: str | Sequence[str],
        align: Align = "left",
        *,
        size: float = TEXT,
        colour: str = INK,
        bold: bool = False,
        upright: bool = False,
    ) -> None:
        """The lines are centred on the point's height or, if `upright`, side by side on its x."""
        lines = [lines] if isinstance(lines, str) else lines
        for index, line in enumerate(lines):
            shift = size * (_HALF_CAPITAL + LEADING * (index - (len(lines) - 1) / 2))
            text = Text(
                point[0] + shift * upright,
                point[1] + shift * (not upright),
                line,
                color=colour,
                horizontalalignment=align,
                fontproperties=fonts.font(line, size, bold),
                rotation=90 * upright,
                rotation_mode="anchor",
                parse_math=False,
                zorder=9,
            )
            self.texts.append(text)

    def figure(self) -> Figure:
        height = math.ceil(self.bottom + MARGIN)
        figure = Figure((self.width / 72, height / 72), dpi=72, facecolor=WHITE)
        to_sheet = Affine2D().translate(0, -height).scale(1 / 72, -1 / 72) + figure.dpi_scale_trans
        areas = [
            PathPatch(Path.make_compound_path(*paths), facecolor=fill.colour, linewidth=0, zorder=fill.layer)
            for fill, paths in self._areas.items()
        ]
        lines = [
            Line2D(
                [x for x, _ in points],
                [y for _, y in points],
                color=pen.colour,
                linewidth=pen.width,
                linestyle=(0, (4, 3)) if pen.dashed else "-",
                solid_capstyle="butt",
                zorder=pen.layer,
            )
            for pen, points in self._lines.items()
        ]
        marks = [
            Line2D(
                [x for x, _ in points],
                [y for _, y in points],
                linestyle="none",
                marker=mark.shape,
                markersize=mark.size - mark.hollow,
                markerfacecolor=WHITE if mark.hollow else mark.colour,
                markeredgecolor=mark.colour if mark.hollow else WHITE,
                markeredgewidth=0.9 if mark.hollow else 0.4,
                zorder=mark.layer,
            )
            for mark, points in self._marks.items()
        ]
        for artist in (*areas, *lines, *marks, *self.texts):
            artist.set_transform(to_sheet)
            figure.add_artist(artist)
        return figure
