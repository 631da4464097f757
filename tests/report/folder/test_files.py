"""The folder that is written, and what happens to the one that was there."""

import re
from xml.etree import ElementTree

import matplotlib
import openpyxl
import pytest
from markdown_it import MarkdownIt
from PIL import Image

from evald.errors import InputError, StorageError
from evald.report.folder import write_report
from evald.report.sheets import latex
from tests.report.folder.samples import ODD_NAMES, Page, files, load, page, read_csv, scores, write


@pytest.fixture(scope="module")
def five(tmp_path_factory):
    return write(tmp_path_factory.mktemp("five"), scores(ODD_NAMES, missing=0.09), by=["topic"])


def test_each_figure_and_table_comes_in_every_format(five):
    for folder, suffixes in (
        ("figures", {".svg", ".pdf", ".png"}),
        ("tables", {".csv", ".xlsx", ".md", ".tex"}),
    ):
        stems = {path.stem for path in (five / folder).iterdir()}
        assert files(five / folder) == {stem + suffix for stem in stems for suffix in suffixes}
    numbers = {path.name.split("_")[1] for path in (five / "figures").iterdir()}
    assert numbers == {"1", "2", "3a", "3b", "4", "5", "6", "7", "s2", "s3", "s4", "s6", "s7", "s8"}
    for label in ("Figure S1", "Figure S5"):
        assert re.search(rf"{label} \([^)]*\) is left out\. \w", page(five).text)
    with Image.open(five / "figures/figure_4_calibration.png") as image:
        assert (image.mode, round(image.info["dpi"][0])) == ("RGB", 300)
        assert image.width / 300 * 25.4 == pytest.approx(180, abs=0.2)


def test_the_page_fetches_nothing_and_its_links_lead_somewhere(five):
    tags = page(five).tags
    ids = [attrs["id"] for _, attrs in tags if "id" in attrs]
    assert len(ids) == len(set(ids))
    assert [tag for tag, _ in tags].count("script") == 1
    for tag, attrs in tags:
        assert "src" not in attrs
        if (target := attrs.get("href") or attrs.get("xlink:href")) and target != "data:,":
            assert target[1:] in ids if target.startswith("#") else tag == "a" and (five / target).is_file()


def test_names_come_out_as_typed(five):
    assert set(ODD_NAMES) <= set(page(five).texts)
    for path in (five / "figures").glob("figure_[2-7]*.svg"):
        drawn = "".join(text.text for text in ElementTree.parse(path).iterfind(".//{*}text"))
        assert all(name.replace(" ", "") in drawn.replace(" ", "") for name in ODD_NAMES), path
    markdown = (five / "tables/table_1_results.md").read_text("utf-8")
    assert set(ODD_NAMES) <= set(Page(MarkdownIt().enable("table").render(markdown)).texts)
    cells = [row[0] for row in openpyxl.load_workbook(five / "tables/table_1_results.xlsx").active][1:]
    assert {(cell.value, cell.data_type) for cell in cells} == {(name, "s") for name in ODD_NAMES}
    in_csv = {row["model"] for row in read_csv(five / "tables/table_1_results.csv")}
    assert in_csv == {"'" * name.startswith("=") + name for name in ODD_NAMES}
    tex = (five / "tables/table_1_results.tex").read_text("utf-8")
    assert (
        r"\$x\_1\$ 100\% a\textbar{}b \#2 \{c\} \textasciitilde{}\textasciicircum{}\textbackslash{} &" in tex
    )
    assert "通义千问 Модель &" in tex


@pytest.mark.parametrize(
    ("typed", "written"),
    [("a--b---c", "a-{}-b-{}-{}-c"), ("[x]*", "{[}x{]}{*}"), ("<&>", r"\textless{}\&\textgreater{}")],
)
def test_latex_makes_no_ligature_or_argument_of_a_name(typed, written):
    assert latex.escape(typed) == written


def test_table_files_hold_the_unrounded_figures(five):
    rows = scores(ODD_NAMES, missing=0.09)

    def brier(**wanted):
        kept = [row for row in rows if row["confidence"] is not None and wanted.items() <= row.items()]
        return sum((row["confidence"] - row["correct"]) ** 2 for row in kept) / len(kept)

    table = read_csv(five / "tables/table_1_results.csv")
    assert [float(row["brier"]) for row in table] == pytest.approx(sorted(brier(model=m) for m in ODD_NAMES))
    assert all(float(row["brier_low"]) < float(row["brier"]) < float(row["brier_high"]) for row in table)
    groups = read_csv(five / "tables/table_b1_topic.csv")
    assert len(groups) == 10
    for row in groups:
        assert float(row["brier"]) == pytest.approx(brier(model=row["model"].lstrip("'"), topic=row["group"]))


def test_writing_again_removes_stale_files_and_no_others(tmp_path):
    out = write(tmp_path, scores(["a"], 5, missing=0))
    first = files(out)
    own = {"notes.txt", "figures/figure_9_mine.png", "tables/mine.csv"}
    for name in own:
        (out / name).write_text("mine")
    with (out / ".evald-report").open("a") as inventory:
        inventory.write("../outside.csv\n")
    (tmp_path / "outside.csv").write_text("mine")

    write(
        tmp_path, [row | {"confidence": None} for row in scores(["a"], 5)[1:]] + scores(["a"], 1, missing=0)
    )
    assert "figures/figure_4_calibration.png" in first - files(out)
    linked = {attrs["href"] for tag, attrs in page(out).tags if tag == "a" and attrs["href"][0] != "#"}
    assert files(out) == linked | own | {"report.html", ".evald-report"}
    assert {(out / name).read_text() for name in (*own, "../outside.csv")} == {"mine"}


def test_the_same_input_gives_the_same_bytes_whatever_the_users_style(tmp_path):
    rows = scores(["a"], 3, missing=0)
    plain = write(tmp_path / "plain", rows)
    with matplotlib.rc_context({"text.usetex": True, "font.family": "serif", "savefig.bbox": "tight"}):
        styled = write(tmp_path / "styled", rows)
        assert matplotlib.rcParams["text.usetex"]
    for name in files(plain):
        assert name.endswith(".xlsx") or (plain / name).read_bytes() == (styled / name).read_bytes(), name


def test_a_folder_that_cannot_be_written_is_a_clear_error(tmp_path):
    report, table = load(tmp_path, scores(["a"], 3, missing=0), max_missing=0.5)
    (tmp_path / "file").write_text("mine")
    for out in (tmp_path / "file", tmp_path / "file" / "below"):
        with pytest.raises(InputError, match=f"cannot write the report to {re.escape(str(out))}: "):
            write_report(report, table, out, runs=[], include_text=False)
    (tmp_path / "taken" / "report.html").mkdir(parents=True)
    with pytest.raises(StorageError, match=r"report\.html"):
        write_report(report, table, tmp_path / "taken", runs=[], include_text=False)
    assert not list((tmp_path / "taken").glob(".evald-draft*"))


def test_a_letter_that_no_font_has_is_kept_and_reported(tmp_path, recwarn):
    name = "model \U000f1234"  # for private use, so in no font
    out = write(tmp_path, scores([name], 3, missing=0))
    assert name in (out / "figures/figure_s4_brier.svg").read_text("utf-8")
    assert "No installed font has the characters \U000f1234" in page(out).text
    assert not recwarn
