"""A figure with more models than a printed page holds comes in parts."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from evald.report.content.blocks import Figure, LeftOut
from evald.report.figures.canvas import Canvas

Item = TypeVar("Item")


@dataclass(frozen=True)
class Planned:
    """A figure's label, file name and title, before it is known whether there is anything to draw."""

    label: str
    file: str
    title: str

    def left_out(self, reason: str) -> list[Figure | LeftOut]:
        return [LeftOut(self.label, self.title, reason)]

    def drawn(
        self,
        draw: Callable[[Canvas, Sequence[Item]], None],
        items: Sequence[Item],
        caption: str,
        *,
        most: int | None = None,
        otherwise: str,
    ) -> list[Figure | LeftOut]:
        """In parts of at `most` so many items. `otherwise` is the reason to give if there are none."""
        if not items:
            return self.left_out(otherwise)
        count = math.ceil(len(items) / (most or len(items)))
        size = math.ceil(len(items) / count)

        def part(index: int, canvas: Canvas) -> None:
            draw(canvas, items[index * size : (index + 1) * size])

        return [
            Figure(
                self.label + f", part {index + 1} of {count}" * (count > 1),
                self.file + f"_part_{index + 1}" * (count > 1),
                self.title,
                caption,
                partial(part, index),
            )
            for index in range(count)
        ]
