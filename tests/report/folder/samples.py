"""Made-up inputs for the report folder, and the folder read without evald's help."""

import csv
import random
from html.parser import HTMLParser

import polars as pl

from evald.report.folder import write_report
from evald.report.summary import summarize
from evald.store.sources import load_sources

ODD_NAMES = [
    "<script>alert(1)</script> & co",
    "$x_1$ 100% a|b #2 {c} ~^\\",
    "通义千问 Модель",
    "=1+1 *bold* [a](b) --",
    "accounts/fireworks/models/llama-v3p1-405b-instruct-with-a-very-long-name",
]


def scores(names, questions=120, *, seed=0, levels=10, missing=0.05):
    """Rows of a score table. Each model is a little less accurate than the one before."""
    draw = random.Random(seed)
    bank = [
        (draw.random(), draw.randrange(200, 2000), draw.choice(["liver", "gut"])) for _ in range(questions)
    ]
    rows = []
    for place, name in enumerate(names):
        for number, (ease, chars, topic) in enumerate(bank):
            chance = 0.35 + 0.6 * ease - 0.35 * place / len(names)
            stated = round(min(max(draw.gauss(0.55 + 0.4 * chance, 0.1), 0), 1) * levels) / levels
            rows.append(
                {
                    "model": name,
                    "question_id": f"q{number}",
                    "correct": draw.random() < chance,
                    "confidence": None if draw.random() < missing * (place + 1) % 0.7 else stated,
                    "difficulty": round(ease, 2),
                    "question_chars": chars,
                    "topic": topic,
                }
            )
    return rows


def load(folder, rows, **options):
    """The report and the scores table of these rows."""
    folder.mkdir(parents=True, exist_ok=True)
    pl.DataFrame(rows, infer_schema_length=None).write_parquet(folder / "scores.parquet")
    table, sources = load_sources([folder / "scores.parquet"], "0-1")
    return summarize(table, sources, **options), table


def write(folder, rows, **options):
    """Gives the report's folder."""
    return write_report(*load(folder, rows, **options), folder / "report", runs=[], include_text=False).parent


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def files(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


class Page(HTMLParser):
    """An HTML text's tags, and its words."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        if self.lasttag not in ("style", "script") and data.strip():
            self.texts.append(data.strip())

    @property
    def text(self):
        return " ".join(self.texts)


def page(folder):
    return Page((folder / "report.html").read_text("utf-8"))
