"""The command line. Each command's module imports its heavy dependencies only when it runs."""

import os
import sys
from importlib import import_module

import click

from evald.errors import EvaldError, InputError
from evald.version import __version__

WORK_REMAINS = 1
BAD_INPUT = 2
INTERRUPTED = 130

# Each is the `command` of the module of that name.
COMMANDS = (
    "demo",
    "check",
    "init",
    "tune",
    "batch",
    "prompts",
    "import",
    "extract",
    "audit",
    "report",
    "compare",
    "calibrate",
    "gate",
    "export",
    "providers",
    "serve",
    "submit",
    "status",
    "cancel",
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"evald.cli.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except EvaldError as error:
            click.echo(f"evald: {error}", err=True)
            ctx.exit(BAD_INPUT if isinstance(error, InputError) else WORK_REMAINS)
        except KeyboardInterrupt:
            ctx.exit(INTERRUPTED)
        except BrokenPipeError:
            discard_output()
            ctx.exit(0)
        except OSError as error:
            discard_output()
            place = f"{error.filename}: " if error.filename else ""
            click.echo(f"evald: {place}{error.strerror or error}", err=True)
            ctx.exit(WORK_REMAINS)


def discard_output(*, err: bool = False) -> None:
    """Its reader, such as `head`, has gone, or its disk is full. Python would complain again at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), (sys.stderr if err else sys.stdout).fileno())


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="evald")
def main() -> None:
    """Measure whether a language model's stated confidence can be trusted.

    \b
    Exit status: 0 complete; 1 work remains (the same command resumes);
    2 bad input; 130 interrupted.
    """
