"""`evald extract`."""

from pathlib import Path
from typing import Any

import click

from evald.cli.batch import show_results, work_remains
from evald.cli.run_options import endpoint_options, extractor_option


@click.command("extract")
@click.argument("run", type=click.Path(path_type=Path))
@extractor_option
@endpoint_options
def command(run: Path, **options: Any) -> None:
    """Read a run's replies again, sending no question.

    Today's rules go first, then the extractor, if one is named. What people have checked stays as it is.
    """
    from evald.cli.progress import watch
    from evald.engine.batch import reextract
    from evald.study.resolve import Options, Resolver

    resolver = Resolver(Options(**options))  # type: ignore[typeddict-item]
    extractor = resolver.extractor()
    resolver.check_all_used()
    end = watch(lambda observer: reextract(run, extractor, resolver.file.max_cost, observer))
    show_results(run)
    work_remains(end.remaining)
