"""Places for the labels of crowded points, where none covers a point, a label or a leader line."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evald.report.figures.canvas import Point
from evald.stats.inputs import Floats

Bounds = tuple[float, float, float, float]  # left, top, right, bottom

_POINT = 3.4  # half the side of the square kept free around a point
_DISTANCES = (5.5, 10, 15, 21, 28, 36, 46, 58, 72)
_ANGLES = np.radians(np.arange(0, 360, 15))
_ALONG = np.linspace(0, 1, 24)
_ROUNDS = 8


@dataclass(frozen=True)
class Spot:
    centre: Point
    leader: Point | None  # where a line from the point meets the label, unless it is plain whose label it is


def place(
    points: Sequence[Point], sizes: Sequence[Point], bounds: Bounds, lines: Sequence[tuple[Point, Point]] = ()
) -> list[Spot] | None:
    """None if some label finds no place. Labels keep off the `lines` where they can.

    The most hemmed in go first, and one that fails goes first in the next round.
    """
    ends = np.array(lines).reshape(-1, 2, 1, 2)
    avoided = (ends[:, 0] + (ends[:, 1] - ends[:, 0]) * np.linspace(0, 1, 60)[:, None]).reshape(-1, 2)
    at = np.array(points)
    gaps = np.linalg.norm(at[:, None] - at, axis=2)
    order = np.argsort(-(gaps < 35).sum(1), kind="stable").tolist()
    for _ in range(_ROUNDS):
        spots = _in_order(at, np.array(sizes) / 2, bounds, avoided, order)
        if len(spots) == len(order):
            return [spots[index] for index in range(len(order))]
        order.insert(0, order.pop(len(spots)))
    return None


def _in_order(
    at: Floats, halves: Floats, bounds: Bounds, avoided: Floats, order: list[int]
) -> dict[int, Spot]:
    directions = np.tile(np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], 1), (len(_DISTANCES), 1))
    distances = np.repeat(_DISTANCES, len(_ANGLES))
    centres, extents = at, np.full_like(at, _POINT)  # of what is taken: the points, then the labels
    leaders = np.empty((0, 2))
    spots: dict[int, Spot] = {}
    for index in order:
        half = halves[index]
        ends = at[index] + directions * distances[:, None]
        options = ends + half * np.clip(directions * 3, -1, 1)
        free = ((options - half >= bounds[:2]) & (options + half <= bounds[2:])).all(1)
        free &= ~_meets(options, centres, half + extents).any(1) & ~_meets(options, leaders, half).any(1)
        options, ends, far = options[free], ends[free], distances[free]
        paths = at[index] + (ends - at[index])[:, None] * _ALONG[:, None]
        crossed = _meets(paths, centres, extents - 0.5).max(1)
        allowed = ~crossed[:, len(at) :].any(1)
        if not allowed.any():
            break
        rivals = _meets(options, at, half + 7).sum(1) - (far < 7)  # other points that it may seem to name
        tangled = _meets(paths[:, 6:], leaders, np.full(2, 1.5)).any((1, 2))
        cost = far + 14 * crossed.sum(1) + 4 * rivals + 18 * tangled + 2 * np.abs(directions[free, 1])
        cost += 40 * _meets(options, avoided, half + 0.5).any(1)
        best = int(np.where(allowed, cost, np.inf).argmin())
        led = far[best] > _DISTANCES[0] or rivals[best] > 0
        spots[index] = Spot(tuple(options[best]), tuple(ends[best]) if led else None)
        centres, extents = np.vstack([centres, options[best]]), np.vstack([extents, half])
        leaders = np.vstack([leaders, paths[best, 4:]]) if led else leaders
    return spots


def _meets(first: Floats, second: Floats, reach: Floats) -> NDArray[np.bool_]:
    """For each pair, whether they are nearer than `reach` in both directions."""
    across, down = (np.abs(first[..., None, side] - second[:, side]) < reach[..., side] for side in (0, 1))
    return across & down
