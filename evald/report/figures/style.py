"""Sizes, in points, and colours. The colours are Okabe and Ito's, which colour-blind readers tell apart."""

PAGE_WIDTH = 510.0  # 180 mm: a journal's two columns
PHONE_WIDTH = 260.0
MARGIN = 4.0

TEXT = 8.0
SMALL = 7.0
LEADING = 1.2

INK = "#1b2530"
MUTED = "#56626e"
GUIDE = "#8a949e"
GRID = "#e2e6ea"
STRIPE = "#f4f6f8"
WHITE = "#ffffff"

BLUE = "#0072b2"
VERMILION = "#d55e00"
GREEN = "#009e73"
ORANGE = "#e69f00"
PURPLE = "#cc79a7"
SKY = "#56b4e9"
PALE_BLUE = "#cfe4f2"

ACCURACY = RIGHT = BLUE
CONFIDENCE = WRONG = VERMILION

# Each has its own shape too, for print in grey.
SERIES = (
    *((BLUE, "o"), (VERMILION, "s"), (GREEN, "^"), (PURPLE, "D")),
    *((ORANGE, "v"), (SKY, "P"), (INK, "X"), (BLUE, "<"), (VERMILION, ">"), (GREEN, "p")),
)
