"""What `everything.py` times: each feature, through each interface that has it."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass

import orjson

from harness.daemon import Daemon
from harness.workspace import Workspace

Calls = Callable[[Daemon, Workspace], None]
COMMAND, PYTHON, HTTP = "command", "Python", "HTTP"
STATUS_CALLS = 200
TENFOLD, MOST_COMPARED = 480, 200  # models; a comparison takes no more than the second


@dataclass(frozen=True)
class Feature:
    name: str
    interface: str
    action: str | Calls  # arguments or a program, for `Workspace.fill`; or calls to the daemon
    expect: str  # in the output, so that work left undone is not taken for speed
    needs: tuple[str, ...] = ()  # files that another feature makes, or else `harness.inputs`
    makes: str = "out"  # removed beforehand
    wide: int | None = None  # where pairs of models matter, how many models it is also timed with
    million: bool = False


def _submit(daemon: Daemon, space: Workspace) -> None:
    lines = (space.folder / "questions.jsonl").read_bytes().rstrip().replace(b"\n", b",")
    models = orjson.dumps([f"mock/m{number}" for number in range(space.size.models)])
    run = daemon.submit(b'{"models":%b,"questions":[%b]}' % (models, lines))
    _call(f"/v1/runs/{run}/events")(daemon, space)  # to a file, so that this process stays small
    status = daemon.status(run)
    space.output.write_text(f"{status['state']} {status['done']}")


def _call(path: str, upload: str | None = None, times: int = 1) -> Calls:
    def calls(daemon: Daemon, space: Workspace) -> None:
        body = (space.folder / upload).read_bytes() if upload else None
        target = path.replace("RUN", next(daemon.runs.iterdir()).name) if "/RUN" in path else path
        for _ in range(times):
            with (
                daemon.response("POST" if upload else "GET", target, body) as response,
                space.output.open("wb") as output,
            ):
                shutil.copyfileobj(response, output)

    return calls


def _correct(daemon: Daemon, space: Workspace) -> None:
    reading = {"model": f"mock/m{space.size.models - 1}", "question_id": "q1", "sample": 0}
    body = orjson.dumps(reading | {"answer": "A", "confidence": 0.123})
    run = next(daemon.runs.iterdir()).name
    space.output.write_bytes(daemon.call("POST", f"/v1/runs/{run}/corrections", body))


BANK, RUN, SERVED, TABLE = ("questions.jsonl",), ("run",), ("data/runs",), ("scores.csv",)
_BATCH = "batch questions.jsonl {all} {mock}"
_RUN = "print(evald.run('questions.jsonl', {names}[:%s], {mock_options}, out=%r, no_report=True).complete)"
_LAST = "m{last}"
_RULE = "brier <= 0.5"

FEATURES = [
    *(
        Feature(f"check {name}", COMMAND, f"check {name}", "{questions:,} questions", (name,))
        for name in ("questions.jsonl", "questions.xlsx", "one-cell.csv")
    ),
    Feature(
        "check questions.xlsx",
        HTTP,
        _call("/v1/banks?name=q.xlsx", "questions.xlsx"),
        ":{questions},",
        ("questions.xlsx",),
    ),
    Feature("dry run", COMMAND, f"{_BATCH} --dry-run", _LAST, BANK),
    Feature("batch", COMMAND, f"{_BATCH} --out run --no-report", _LAST, BANK, "run", million=True),
    Feature("batch, 8 models", PYTHON, _RUN % (8, "out"), "True", BANK),
    Feature("batch", HTTP, _submit, "done {rows}", BANK, "data/runs"),
    Feature("batch with report", COMMAND, f"{_BATCH} --out out", "report.html", BANK),
    Feature(
        "samples and logprobs, 2 models",
        COMMAND,
        "batch questions.jsonl -m local/m0 -m local/m1 {mock} --samples 5 --shuffle --logprobs "
        "--out kinds --no-report",
        "local/m0",
        BANK,
        "kinds",
    ),
    Feature("samples and logprobs, report", COMMAND, "report kinds --json", '"agreement"', ("kinds",)),
    Feature("resume", COMMAND, f"{_BATCH} --out run --no-report", _LAST, RUN, million=True),
    Feature("resume", PYTHON, _RUN % ("{models}", "run"), "True", RUN),
    Feature(
        f"status, {STATUS_CALLS} calls",
        HTTP,
        _call("/v1/runs/RUN", times=STATUS_CALLS),
        '"done":{rows}',
        SERVED,
    ),
    Feature("replies, one page", HTTP, _call("/v1/runs/RUN/replies"), '"total":{rows}', SERVED),
    Feature("correction", HTTP, _correct, "0.123", SERVED),
    Feature(
        "prompts",
        COMMAND,
        "prompts questions.jsonl -m chat --out out.xlsx",
        "{questions} prompts",
        BANK,
        "out.xlsx",
    ),
    Feature(
        "import with report",
        COMMAND,
        "import pasted.csv --questions questions.jsonl --out out",
        "Added {rows}",
        (*BANK, "pasted.csv"),
    ),
    Feature(
        "import",
        PYTHON,
        "print(evald.import_replies('pasted.csv', 'out', questions='questions.jsonl').added)",
        "{rows}",
        (*BANK, "pasted.csv"),
    ),
    Feature("extract with report", COMMAND, "extract run", "changed 0 readings", RUN),
    Feature("extract", PYTHON, "print(evald.reextract('run').complete)", "True", RUN),
    Feature("audit", COMMAND, "audit run --out audit.xlsx", "Wrote", RUN, "audit.xlsx"),
    Feature(
        "audit, read back",
        COMMAND,
        "audit run --read audit.xlsx --all-checked",
        "100.0%",
        (*RUN, "audit.xlsx"),
    ),
    *(
        Feature(
            f"export {suffix}",
            COMMAND,
            f"export run --out export.{suffix}",
            "{rows:,} rows",
            RUN,
            f"export.{suffix}",
            million=suffix in ("csv", "parquet"),
        )
        for suffix in ("csv", "tsv", "xlsx", "json", "jsonl", "parquet")
    ),
    Feature("export", PYTHON, "print(len(evald.load('run')))", "{rows}", RUN),
    Feature("export csv", HTTP, _call("/v1/runs/RUN/scores"), _LAST, SERVED),
    Feature("report", COMMAND, "report run", _LAST, RUN),
    Feature("report json", COMMAND, "report run --json", _LAST, RUN, million=True),
    Feature("report json", PYTHON, "print(len(evald.summarize('run').models))", "{models}", RUN),
    Feature("report json", HTTP, _call("/v1/runs/RUN/report?format=json"), _LAST, SERVED),
    Feature("report folder", COMMAND, "report run --out out", "report.html", RUN, million=True),
    Feature("report page", HTTP, _call("/v1/runs/RUN/report"), "</html>", SERVED),
    Feature(
        "report json of an export", COMMAND, "report export.csv --json", _LAST, ("export.csv",), million=True
    ),
    Feature("report json of a table", COMMAND, "report scores.csv --json", _LAST, TABLE, wide=TENFOLD),
    Feature(
        "report json of a table",
        HTTP,
        _call("/v1/score?name=scores.csv", "scores.csv"),
        _LAST,
        TABLE,
        wide=TENFOLD,
    ),
    Feature(
        "report folder of a table", COMMAND, "report scores.csv --out out", "report.html", TABLE, wide=TENFOLD
    ),
    Feature("compare", COMMAND, "compare scores.csv", _LAST, TABLE, wide=MOST_COMPARED),
    Feature(
        "compare",
        PYTHON,
        "print(len(evald.compare('scores.csv').pairs))",
        "{pairs}",
        TABLE,
        wide=MOST_COMPARED,
    ),
    Feature("calibrate", COMMAND, "calibrate run --target-error 0.2", _LAST, RUN),
    Feature("calibrate", PYTHON, "print(len(evald.calibrate('run').models))", "{models}", RUN),
    Feature("gate", COMMAND, f"gate run --require '{_RULE}' --min-usable 0.8", _LAST, RUN),
    Feature("gate", PYTHON, f"print(len(evald.gate('run', require=['{_RULE}']).models))", "{models}", RUN),
    Feature(
        "tune, 7 arms",
        COMMAND,
        "tune questions.jsonl -m local/m0 {mock} --test test.jsonl --out out",
        "winner.toml",
        (*BANK, "test.jsonl"),
    ),
    Feature(
        "tune, 7 arms",
        PYTHON,
        "tuning = evald.tune('questions.jsonl', 'local/m0', test='test.jsonl', out='out', {mock_options})\n"
        "print(len(tuning.arms))",
        "7",
        (*BANK, "test.jsonl"),
    ),
]
