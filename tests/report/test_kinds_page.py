import polars as pl
import pytest
from sklearn.metrics import brier_score_loss

import evald
from evald.report.content.blocks import Figure
from evald.report.content.sections.kinds import kinds
from evald.report.content.subject import Subject
from evald.report.figures.files import own_settings
from evald.report.figures.style import PAGE_WIDTH, PHONE_WIDTH
from tests.report.folder.samples import ODD_NAMES, page, read_csv
from tests.report.folder.test_figures import assert_legible
from tests.report.test_kinds import respond, simulated
from tests.support import cli


def section(table):
    return kinds(Subject.of(evald.summarize(table), table, [], False))


def test_a_run_s_report_has_the_tables_the_figure_and_the_method(server, ask, out, tmp_path):
    server.respond = respond
    scores = ask(20, ["local/full", "local/refuses"], logprobs=True, samples=3).scores()

    cli.evald("report", out, "--out", tmp_path)

    rows = {(row["model"], row["kind"]): row for row in read_csv(tmp_path / "tables" / "table_5_kinds.csv")}
    assert len(rows) == 5
    own = scores.filter(model="local/full", sample=0)
    assert float(rows["local/full", "token"]["brier"]) == pytest.approx(
        brier_score_loss(own["token_correct"], own["token_confidence"])
    )
    assert len(read_csv(tmp_path / "tables" / "table_6_kinds_against_stated.csv")) == 3
    assert "Agreement" in (tmp_path / "figures" / "figure_8_kinds.svg").read_text()
    assert "unavailable for local/refuses: the endpoint gives no logprobs." in page(tmp_path).text
    assert "request for the letter alone" in (tmp_path / "methods_paragraph.md").read_text()


@pytest.mark.parametrize("count", [4, 80])
def test_the_figure_is_legible(count):
    table = pl.concat(simulated(count).with_columns(model=pl.lit(name)) for name in ODD_NAMES)
    (figure,) = (block for block in section(table).blocks if isinstance(block, Figure))
    with own_settings():
        for width in (PAGE_WIDTH, PHONE_WIDTH):
            assert_legible(figure, width)


def test_stated_confidence_alone_has_no_section():
    assert not section(simulated().drop("^(token|agreement)_.*$")).blocks
