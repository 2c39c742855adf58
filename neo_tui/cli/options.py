"""The options that every command takes, and what a command gets for them."""

import functools
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from neo_tui.cli.output import warn
from neo_tui.config.locate import Deployment, locate
from neo_tui.core.errors import UsageError
from neo_tui.core.times import parse_duration, parse_time
from neo_tui.io.clock import wall_clock

if TYPE_CHECKING:
    from neo_tui.services.journal import Journal

Command = Callable[..., int | None]

_PATHS = {
    "root": "A Neo checkout or its .neo-ai-data. Default: the nearest one, from here upward.",
    "db": "The graph and telemetry database, or off.",
    "kb_db": "The database with the question and action logs, or off.",
    "runs": "The REM run folder, or off.",
    "repair_dir": "The folder of repair markers, or off.",
    "handoff": "The handoff file, or off.",
    "concepts": "The concepts folder, or off.",
    "orchestrator_dir": "The orchestrator's folder, or off.",
    "chroma": "Chroma's file or URL, or off.",
    "state_dir": "Our ledger, archives and caches. Default: .neo-ai-data/neo-tui.",
    "config": "A TOML file. Default: $XDG_CONFIG_HOME/neo-tui/config.toml.",
}


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


class Parsed(click.ParamType[int]):
    def __init__(self, name: str, parse: Callable[[str], int]) -> None:
        self.name = name
        self._parse = parse

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        try:
            return value if isinstance(value, int) else self._parse(value)
        except UsageError as error:
            self.fail(str(error), param, ctx)


DURATION = Parsed("duration", parse_duration)
POSITIVE = click.IntRange(min=1)

yes_option = click.option("--yes", "-y", is_flag=True, help="Go ahead without asking.")
note_option = click.option("--note", required=True, help="Why, for the ledger.")


@dataclass(frozen=True)
class Invocation:
    flags: dict[str, Any]
    as_json: bool
    operator: str | None

    def locate(self, *, required: bool = True, **settings: object) -> Deployment:
        deployment = locate(self.flags | settings, os.environ, Path.cwd(), required=required)
        for warning in deployment.warnings:
            warn(warning)
        return deployment

    def journal(self, deployment: Deployment | None = None) -> "Journal":
        from neo_tui.services.journal import Journal, operator_name

        return Journal(deployment or self.locate(), operator_name(self.operator, os.environ))

    @property
    def place_arguments(self) -> list[str]:
        """The arguments that lead another neo-tui process to the same deployment."""
        return [f"{_flag(name)}={self.flags[name]}" for name in _PATHS if self.flags[name] is not None]


def common_options(command: Command) -> Command:
    """Adds the shared options, and passes them to the command as its first argument."""

    @functools.wraps(command)
    def with_invocation(as_json: bool, operator: str | None, **given: Any) -> int | None:
        flags = {name: given.pop(name) for name in (*_PATHS, "at")} | {"read_only": given.pop("read_only") or None}
        return command(Invocation(flags, as_json, operator), **given)

    time = Parsed("time", lambda text: parse_time(text, wall_clock()))
    options = [
        *(click.option(_flag(name), type=click.Path(readable=False), help=text) for name, text in _PATHS.items()),
        click.option("--at", type=time, help="As of an ISO time, or a time ago such as 2h. Actions are off."),
        click.option("--read-only", is_flag=True, help="Offer no action, and write nothing."),
        click.option("--operator", help="Who acts. Default: NEO_TUI_OPERATOR, SUDO_USER, then the login name."),
        click.option("--json", "as_json", is_flag=True, help="Print the result as one JSON document."),
    ]
    decorated: Command = with_invocation
    for option in reversed(options):
        decorated = option(decorated)
    return decorated
