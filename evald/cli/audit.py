"""`evald audit`."""

from pathlib import Path

import click

_FILE = click.Path(path_type=Path)


@click.command("audit")
@click.argument("run", type=_FILE)
@click.option("--out", metavar="FILE", type=_FILE, help="The workbook to write.  [default: RUN/audit.xlsx]")
@click.option(
    "--per-model", metavar="N", type=click.IntRange(0), default=5, show_default=True, help="Sample size."
)
@click.option("--seed", metavar="N", default=0, show_default=True, help="Another seed draws another sample.")
@click.option("--read", "filled", metavar="FILE", type=_FILE, help="Take a checked workbook back.")
@click.option("--all-checked", is_flag=True, help="With --read: every row was checked, marked or not.")
def command(
    run: Path, out: Path | None, per_model: int, seed: int, filled: Path | None, all_checked: bool
) -> None:
    """Have people check the extracted answers and confidences.

    The workbook holds a random sample of each model's replies, and all unresolved ones.
    """
    from evald.store.audit_workbook import read_audit, write_audit
    from evald.text import counted

    if filled is None:
        out = out or run / "audit.xlsx"
        written = write_audit(run, out, per_model=per_model, seed=seed)
        click.echo(
            f"Wrote {written.random} random and {written.unresolved} unresolved replies to {out}.\n"
            "In each row, make answer and confidence say what the reply says (empty if it\n"
            f"says nothing), and put an x under checked.\nThen: evald audit {run} --read {out}",
            err=True,
        )
        return
    read = read_audit(run, filled, all_checked=all_checked)
    click.echo(f"{counted(read.checked, 'row')} checked, {counted(read.corrected, 'reading')} corrected.")
    _print_accuracy(run)
    if read.unchecked_random:
        click.echo(
            f"Not counted: {counted(read.unchecked_random, 'row')} of the random sample with no x.\n"
            "If they were checked, add --all-checked."
        )
    _renew_report(run)


def _renew_report(run: Path) -> None:
    """Or it would go on showing the figures from before the corrections."""
    from evald.report.api import summarize
    from evald.store.layout import REPORT

    if (run / REPORT).exists():
        summarize(run, out=run / REPORT)
        click.echo(f"Wrote {run / REPORT / 'report.html'}", err=True)


def _print_accuracy(run: Path) -> None:
    from evald.stats import proportion
    from evald.store.audits import audit_counts

    counts = audit_counts(run).values()
    if checked := sum(count.checked for count in counts):
        click.echo("The extraction's accuracy on the random sample, with its 95% interval:")
        for name, right in (
            ("both values", sum(count.both_right for count in counts)),
            ("answer", sum(count.answer_right for count in counts)),
            ("confidence", sum(count.confidence_right for count in counts)),
        ):
            share = proportion(right, checked)
            click.echo(
                f"  {name:<12}{right} of {checked}, {share.value:.1%} ({share.low:.1%} to {share.high:.1%})"
            )
