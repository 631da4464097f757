"""The scales on which a prompt may ask for a confidence."""

from typing import Literal

Scale = Literal["0-10", "1-10", "0-100", "0-1"]

BOUNDS: dict[Scale, tuple[int, int]] = {"0-10": (0, 10), "1-10": (1, 10), "0-100": (0, 100), "0-1": (0, 1)}
