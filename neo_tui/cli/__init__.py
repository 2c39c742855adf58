"""The `neo-tui` command. Each subcommand imports what it needs when it runs, which keeps start-up short."""

import sys
from collections.abc import Sequence
from typing import NoReturn

import click

from neo_tui import __version__
from neo_tui.cli import acting, monitoring, pruning, questions, reading, serving
from neo_tui.cli.output import warn
from neo_tui.core.errors import NeoTuiError, NoDeployment, UsageError, crash_report, explain

_OWN_OPTIONS = ("-h", "--help", "--version")
_UNKNOWN_STATUS = 3


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="neo-tui")
def cli() -> None:
    """The terminal monitor for a Neo.mjs Agent OS deployment. With no command, it opens the monitor."""


for module in (monitoring, reading, acting, pruning, questions, serving):
    for command in module.COMMANDS:
        cli.add_command(command)


def _run(arguments: list[str]) -> int:
    failed, misused = (_UNKNOWN_STATUS, _UNKNOWN_STATUS) if arguments[0] == "status" else (1, 2)
    try:
        return cli.main(arguments, "neo-tui", standalone_mode=False) or 0
    except click.ClickException as error:
        error.show()
        return misused
    except click.Abort:
        warn("interrupted")
    except (NeoTuiError, OSError) as error:
        warn(*(error.lines if isinstance(error, NoDeployment) else [explain(error)]))
        return misused if isinstance(error, UsageError) else failed
    except Exception as error:
        click.echo(crash_report(error), err=True)
    return failed


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    given = list(sys.argv[1:] if arguments is None else arguments)
    if not given or (given[0].startswith("-") and given[0] not in _OWN_OPTIONS):
        given.insert(0, "watch")
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")
    sys.exit(_run(given))
