"""Every figure draws from odd data, with each label whole and clear of the others."""

import random
from itertools import combinations

import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from evald.report.content.blocks import Figure, LeftOut
from evald.report.content.outline import outline
from evald.report.content.subject import Subject
from evald.report.figures import forests, labels
from evald.report.figures.canvas import Canvas
from evald.report.figures.files import Drawings, own_settings
from evald.report.figures.style import PAGE_WIDTH, PHONE_WIDTH
from evald.report.page import render_page
from tests.report.folder.samples import ODD_NAMES, load, scores

NUMBERS = {"1", "2", "3A", "3B", "4", "5", "6", "7", *(f"S{number}" for number in range(1, 9))}


def changed(rows, **values):
    return [row | values for row in rows]


CASES = {
    "one question": scores(["a"], 1, missing=0),
    "one question each": scores("abc", 1, missing=0),
    "all right": changed(scores("ab", 20), correct=True),
    "all wrong and sure": changed(scores("ab", 20), correct=False, confidence=1.0),
    "all right and unsure": changed(scores("a", 20), correct=True, confidence=0.0),
    "one model without a confidence": scores("a", 20) + changed(scores("b", 20), confidence=None),
    "no shared question": scores("a", 9)
    + [row | {"question_id": "x" + row["question_id"]} for row in scores("b", 9)],
    "continuous": scores("ab", 300, levels=10_000),
    "odd names": scores([*ODD_NAMES, "W" * 150, "tab\tand\x00null"], 30),
    "twelve alike": [row | {"model": f"copy {copy}"} for copy in range(12) for row in scores("a", 20)],
}


def blocks(subject):
    return [block for section in outline(subject) for block in section.blocks]


def assert_legible(figure, width):
    canvas = Canvas(width)
    figure.draw(canvas)
    sheet = canvas.figure()
    sheet.set_dpi(144)
    renderer = FigureCanvasAgg(sheet).get_renderer()
    boxes = [(text.get_text(), text.get_window_extent(renderer).padded(-1)) for text in canvas.texts]
    for text, box in boxes:
        assert sheet.bbox.contains(*box.min) and sheet.bbox.contains(*box.max), (figure.label, width, text)
    extents = [(text, *box.extents.tolist()) for text, box in boxes]
    for (first, a, b, c, d), (second, e, f, g, h) in combinations(extents, 2):
        assert not (a < g and e < c and b < h and f < d), (figure.label, width, first, second)


@pytest.mark.parametrize("case", CASES)
def test_each_figure_is_legible_or_left_out_with_a_reason(tmp_path, case):
    subject = Subject.of(*load(tmp_path, CASES[case]), [], False)
    found = blocks(subject)
    figures = [block for block in found if isinstance(block, Figure)]
    explained = [block for block in found if isinstance(block, LeftOut) and block.reason.endswith(".")]
    assert {block.label[7:] for block in (*figures, *explained) if block.label[0] == "F"} == NUMBERS
    with own_settings():
        for figure in figures:
            for width in (PAGE_WIDTH, PHONE_WIDTH):
                assert_legible(figure, width)
    blank = dict.fromkeys((figure.file for figure in figures), "")
    assert "None" not in render_page(subject, outline(subject), Drawings(blank, blank)).replace("None of", "")


def test_more_models_than_a_page_holds_come_in_parts(tmp_path):
    names = [f"model {number}" for number in range(70)]
    found = blocks(Subject.of(*load(tmp_path, scores(names, 30, missing=0)), [], False))
    figures = {block.label: block for block in found if isinstance(block, Figure)}
    drawn = []
    with own_settings():
        assert_legible(figures["Figure 2"], PAGE_WIDTH)
        for part in (1, 2):
            canvas = Canvas(PAGE_WIDTH)
            figures[f"Figure S4, part {part} of 2"].draw(canvas)
            drawn += [text.get_text() for text in canvas.texts if text.get_text().startswith("model")]
    assert sorted(drawn) == sorted(names)


def test_a_point_stands_at_its_value_on_the_labelled_axis(tmp_path):
    rows = scores("ab", 50, missing=0)
    found = blocks(Subject.of(*load(tmp_path, rows), [], False))
    canvas = Canvas(PAGE_WIDTH)
    with own_settings():
        next(block for block in found if getattr(block, "label", "") == "Figure S4").draw(canvas)
        lines = [artist for artist in canvas.figure().artists if hasattr(artist, "get_marker")]
    at = {text.get_text(): text.get_position() for text in canvas.texts}
    zero, fifth = (
        next(at[text][0] for text in spellings if text in at)
        for spellings in (("0.0", "0.00"), ("0.2", "0.20"))
    )
    (marks,) = (line for line in lines if line.get_marker() == forests.ESTIMATE.shape)
    for name in "ab":
        x, _ = min(
            marks.get_xydata()[1:], key=lambda point: abs(point[1] - at[name][1])
        )  # the first is the key
        brier = sum((row["confidence"] - row["correct"]) ** 2 for row in rows if row["model"] == name) / 50
        assert 0.2 * (x - zero) / (fifth - zero) == pytest.approx(brier)


@pytest.mark.parametrize("seed", range(3))
def test_labels_cover_no_point_and_no_other_label(seed):
    draw = random.Random(seed)
    points = [(draw.gauss(240, 70), draw.gauss(170, 45)) for _ in range(35)]
    sizes = [(draw.uniform(20, 70), 8) for _ in points]
    spots = labels.place(points, sizes, (0, 0, 480, 340))
    boxes = [(*spot.centre, *size) for spot, size in zip(spots, sizes, strict=True)]
    for index, (x, y, width, height) in enumerate(boxes):
        for u, v, other_width, other_height in [*boxes[:index], *((*point, 5, 5) for point in points)]:
            assert abs(x - u) >= (width + other_width) / 2 or abs(y - v) >= (height + other_height) / 2
    assert labels.place(points, sizes, (0, 0, 10, 10)) is None
