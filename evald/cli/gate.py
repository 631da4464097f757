"""`evald gate`."""

import sys
from pathlib import Path

import click

from evald.cli import discard_output, report
from evald.remedy.options import KINDS, MIN_USABLE

EXIT_STATUSES = {"pass": 0, "fail": 1, "inconclusive": 3}


@click.command("gate")
@report.inputs_argument
@click.option(
    "--require",
    "texts",
    metavar="RULE",
    multiple=True,
    help="Such as 'brier <= 0.2' or 'accuracy >= baseline - 0.03'; repeatable.",
)
@click.option(
    "--baseline",
    metavar="RUN_OR_TABLE",
    type=click.Path(path_type=Path),
    help="What the rules call baseline. It is compared on the questions that both have.",
)
@click.option("-m", "--model", "models", metavar="MODEL", multiple=True, help="Only this model; repeatable.")
@click.option(
    "--baseline-model",
    metavar="MODEL",
    help="The model to compare with: in --baseline, or else in the input.",
)
@click.option(
    "--kind",
    type=click.Choice(KINDS, case_sensitive=False),
    default="stated",
    show_default=True,
    help="The confidence to judge, each with its own answers.",
)
@click.option(
    "--min-usable",
    metavar="SHARE",
    type=click.FloatRange(0, 1),
    default=MIN_USABLE,
    show_default=True,
    help="Fail if a smaller share of the replies has an answer and a confidence.",
)
@report.json_option
@report.scale_option
def command(
    inputs: tuple[Path, ...],
    texts: tuple[str, ...],
    baseline: Path | None,
    models: tuple[str, ...],
    baseline_model: str | None,
    kind: str,
    min_usable: float,
    as_json: bool,
    scale: str | None,
) -> None:
    """Pass or fail models on rules, for CI.

    A rule passes or fails only if its whole 95% interval does. The metrics are accuracy, accuracy_answered,
    mean_confidence, brier, ece and auroc. Prints a summary in Markdown.

    \b
    Exit status: 0 pass; 1 fail; 2 bad input; 3 inconclusive.
    """
    from evald.remedy.rules import parse_rules

    rules = parse_rules(texts, has_baseline=baseline is not None or baseline_model is not None)
    with report.collector_paused():
        given, earlier = report.load(inputs, scale), report.load((baseline,), scale) if baseline else None
        from evald.remedy.gating import gate_tables
        from evald.report.terminal import show

        result = gate_tables(
            given,
            earlier,
            rules,
            models=models,
            baseline_model=baseline_model,
            kind=kind,
            min_usable=min_usable,
        )
    try:
        if as_json:
            report.print_json(result)
        else:
            show(lambda _: result.markdown())
    except BrokenPipeError:
        # Other commands end with 0 when their reader leaves, which here would be a pass.
        discard_output()
    sys.exit(EXIT_STATUSES[result.verdict])
