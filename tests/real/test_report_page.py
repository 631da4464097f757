"""report.html in Chromium. Needs the extra `browser`, and `chromium` on PATH."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from evald.report.folder import write_report
from evald.report.summary import summarize
from evald.store.sources import load_sources
from tests.report.folder.samples import ODD_NAMES, read_csv, scores, write

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]

# A text's box includes the font's line gap, which is no ink.
FAULTY_LABELS = """() => [...document.querySelectorAll("figure svg")].flatMap(svg => {
  if (!svg.checkVisibility()) return [];
  const frame = svg.getBoundingClientRect(), scale = frame.width / svg.viewBox.baseVal.width;
  const labels = [...svg.querySelectorAll("text")].map(t => [t.textContent, t.getBoundingClientRect()]);
  const slack = 1.5 * scale, figure = svg.closest("figure").id, faults = [];
  if (7 * scale < 8.5) faults.push(`${figure}: too small to read`);
  labels.forEach(([text, a], index) => {
    if (a.left < frame.left || a.right > frame.right || a.top < frame.top || a.bottom > frame.bottom)
      faults.push(`${figure}: ${text} is cut off`);
    for (const [other, b] of labels.slice(index + 1))
      if (Math.min(a.right, b.right) - Math.max(a.left, b.left) > slack &&
          Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > slack)
        faults.push(`${figure}: ${text} overlaps ${other}`);
  });
  return faults;
})"""


@pytest.fixture(scope="module")
def folders(tmp_path_factory, shared_data):
    root, paper = tmp_path_factory.mktemp("reports"), shared_data / "paper"
    table, sources = load_sources([paper / "scores_wide.csv"])
    report = summarize(table, sources, models_file=paper / "published_table1.csv")
    return {
        1: write(root / "one", scores(["openai/gpt-5"])),
        5: write(root / "five", scores(ODD_NAMES, missing=0.09), by=["topic"]),
        48: write_report(report, table, root / "study", runs=[], include_text=False).parent,
    }


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "chromium is not on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def show(browser, folders, tmp_path):
    """Opens a lone copy of a page, offline, and checks afterwards that it fetched and logged nothing."""
    context = browser.new_context(offline=True)
    page, events = context.new_page(), []
    page.on("request", lambda request: events.append(request.url))
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", lambda error: events.append(error))
    page.on("dialog", lambda dialog: (events.append(dialog.message), dialog.dismiss()))
    address = (tmp_path / "report.html").as_uri()

    def show(models, width=1280):
        shutil.copy(folders[models] / "report.html", tmp_path)
        page.set_viewport_size({"width": width, "height": 900})
        page.goto(address)
        return page

    yield show
    context.close()
    assert events == [address]


@pytest.mark.parametrize("width", [360, 700, 1280])
@pytest.mark.parametrize("models", [1, 5, 48])
def test_it_fits_the_screen_and_no_label_overlaps(show, folders, models, width):
    page = show(models, width)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator("figure svg:visible").count() == len(list(folders[models].glob("figures/*.svg")))
    assert page.evaluate(FAULTY_LABELS) == []


def test_names_are_shown_as_typed(show):
    assert sorted(show(5).locator("#table_1_results tbody bdi").all_inner_texts()) == sorted(ODD_NAMES)


def test_a_heading_sorts_up_then_down_then_restores_the_families(show, folders):
    page = show(48)
    table, rows = page.locator("#table_1_results"), read_csv(folders[48] / "tables/table_1_results.csv")
    heading = table.get_by_role("button", name="AUROC")
    for sign in (1, -1):
        heading.press("Enter")
        ordered = sorted(rows, key=lambda row: (row["excluded"] == "true", sign * float(row["auroc"])))
        assert table.locator("bdi").all_inner_texts() == [row["model"] for row in ordered]
    heading.click()
    assert table.locator("bdi").all_inner_texts() == [row["model"] for row in rows]
    assert table.locator(".group").first.inner_text() == "GPT"


def test_in_print_it_fits_the_paper_and_unfolds_its_tables(show):
    page = show(48, 680)  # A4, less the margins
    page.emulate_media(media="print")
    assert not page.locator("#table_2_ranking table").is_visible()
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator("#table_2_ranking table").is_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 680
    assert max(figure.bounding_box()["height"] for figure in page.locator("figure").all()) < 1000
    assert page.evaluate(FAULTY_LABELS) == []
