"""Figures as SVG, PDF and PNG files, and as drawings for the page."""

import io
import re
import threading
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import matplotlib
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.figure import Figure as Sheet
from PIL import Image

from evald.report.content.blocks import Figure
from evald.report.figures import fonts
from evald.report.figures.canvas import Canvas
from evald.report.figures.style import PAGE_WIDTH, PHONE_WIDTH

FORMATS = {"svg": "SVG", "pdf": "PDF", "png": "PNG"}
DPI = 300

# matplotlib's settings belong to the process.
_SETTINGS_LOCK = threading.Lock()
_GROUP_ID = re.compile(r'<g id="[^"]*"')
_FONT_FAMILY = re.compile(r'(<text [^>]*?)font-family: [^;"]*;? ?')
_TAG = re.compile(r"<[^<>]*>")
_FINE_DIGITS = re.compile(r"(?<=\.\d\d)\d+")


@dataclass
class Drawings:
    """SVG elements for a page to hold, by the figure's file name."""

    wide: dict[str, str] = field(default_factory=dict)
    narrow: dict[str, str] = field(default_factory=dict)
    undrawable: set[str] = field(default_factory=set)  # characters that no font on this machine has


@contextmanager
def own_settings() -> Iterator[None]:
    """All drawing and measuring happens in here, whatever style a notebook or matplotlibrc has set."""
    with _SETTINGS_LOCK, matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update({"font.sans-serif": fonts.SANS_SERIF, "svg.fonttype": "none"})
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # the page says so once
        yield


def write_figures(figures: Sequence[Figure], folder: Path) -> Drawings:
    folder.mkdir(exist_ok=True)
    drawings = Drawings()
    # Compressing releases the interpreter's lock, so a PNG is written while the next figure is drawn.
    with own_settings(), ThreadPoolExecutor(1) as compressor:
        saved = None
        for figure in figures:
            wide, narrow = Canvas(PAGE_WIDTH), Canvas(PHONE_WIDTH)
            figure.draw(wide)
            figure.draw(narrow)
            sheet, path = wide.figure(), folder / figure.file
            texts = [text.get_text() for text in wide.texts]
            drawings.undrawable |= fonts.undrawable(texts)
            svg = _svg(sheet, figure.file)
            path.with_suffix(".svg").write_bytes(svg.encode())
            drawings.wide[figure.file] = _inline(svg, wide.width / PAGE_WIDTH)
            drawings.narrow[figure.file] = _inline(_svg(narrow.figure(), f"{figure.file} narrow"), 1)
            matplotlib.rcParams["pdf.fonttype"] = 42 if fonts.embeds_as_truetype(texts) else 3
            sheet.savefig(path.with_suffix(".pdf"), metadata={"CreationDate": None})
            image = _pixels(sheet)
            if saved:
                saved.result()
            saved = compressor.submit(_save_png, image, path.with_suffix(".png"))
        if saved:
            saved.result()
    return drawings


def _pixels(sheet: Sheet) -> Image.Image:
    """The sheet's last use: it is emptied, or its cycles would hold the pixels until they are collected."""
    sheet.set_dpi(DPI)
    size = round(sheet.bbox.width), round(sheet.bbox.height)
    renderer = RendererAgg(*size, DPI)  # type: ignore[no-untyped-call]
    sheet.draw(renderer)
    for artist in list(sheet.artists):
        artist.remove()
    return Image.frombuffer("RGBA", size, renderer.buffer_rgba(), "raw", "RGBA", 0, 1)  # type: ignore[no-untyped-call]


def _save_png(image: Image.Image, path: Path) -> None:
    image.convert("RGB").save(path, dpi=(DPI, DPI), compress_level=3)  # journals refuse an alpha channel


def _svg(sheet: Sheet, salt: str) -> str:
    matplotlib.rcParams["svg.hashsalt"] = salt  # ids that stay the same, and differ between figures
    text = io.StringIO()
    sheet.savefig(text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return text.getvalue()


def _inline(svg: str, share_of_width: float) -> str:
    """Without what would repeat or leak on a page: group ids, font lists and the style sheet."""
    body = svg[svg.index("</defs>") + len("</defs>") :]
    view = re.findall(r'viewBox="[^"]*"', svg)[0]
    body = _FONT_FAMILY.sub(r"\1", _GROUP_ID.sub("<g", body))
    body = _TAG.sub(lambda tag: _FINE_DIGITS.sub("", tag[0]), body)
    return f'<svg {view} style="width: {share_of_width:.1%}">' + re.sub(r"\s*\n\s*", " ", body)
