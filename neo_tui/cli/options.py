"""The options that every command takes, and what a command gets for them."""

import functools
import os
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from neo_tui.catalogue import CATALOGUE
from neo_tui.cli.fields import Parsed, click_type
from neo_tui.cli.output import warn
from neo_tui.config.locate import locate
from neo_tui.core import kinds
from neo_tui.core.context import Progress
from neo_tui.core.deployment import Deployment
from neo_tui.core.kinds import Kind
from neo_tui.core.settings import READ_ONLY, Setting
from neo_tui.core.times import parse_time
from neo_tui.io.clock import wall_clock
from neo_tui.services.context import Job, open_job

Command = Callable[..., int | None]

SETTING_FLAGS: Mapping[str, Setting[Any]] = {"read_only": READ_ONLY}
"""The settings for which every command has a flag, by the flag's name."""

_PATH_FLAGS = {
    "root": "A Neo checkout or its .neo-ai-data. Default: the nearest one, from here upward.",
    **{place.name: f"{place.help}, or off." for place in CATALOGUE.places},
    "config": "A TOML file. Default: $XDG_CONFIG_HOME/neo-tui/config.toml.",
}
_TIME = Kind("time", lambda given: parse_time(str(given), wall_clock()))

yes_option = click.option("--yes", "-y", is_flag=True, help="Go ahead without asking.")


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


@dataclass(frozen=True)
class Invocation:
    """The common options that a command was given."""

    flags: dict[str, Any]
    """By config key."""
    as_json: bool
    operator_flag: str | None

    @property
    def operator(self) -> str:
        from neo_tui.io.journal import operator_name

        return operator_name(self.operator_flag, os.environ)

    def locate(self, settings: Mapping[Setting[Any], object] | None = None, *, required: bool = True) -> Deployment:
        """`settings` are the command's own flags, where None means that one was not given."""
        flags = self.flags | {setting.key: value for setting, value in (settings or {}).items()}
        deployment = locate(flags, os.environ, Path.cwd(), required=required)
        for warning in deployment.warnings:
            warn(warning)
        return deployment

    def context(
        self, deployment: Deployment | None = None, on_progress: Progress | None = None
    ) -> AbstractContextManager[Job]:
        return open_job(deployment or self.locate(), operator=self.operator, on_progress=on_progress)

    @property
    def place_arguments(self) -> list[str]:
        """The arguments that lead another neo-tui process to the same deployment."""
        return [f"{_flag(name)}={self.flags[name]}" for name in _PATH_FLAGS if self.flags[name] is not None]


def _setting_option(name: str, setting: Setting[Any]) -> Callable[[Command], Command]:
    if setting.kind is kinds.SWITCH:
        return click.option(_flag(name), is_flag=True, default=None, help=f"{setting.help}.")
    return click.option(_flag(name), type=click_type(setting.kind), help=f"{setting.help}.")


def common_options(command: Command) -> Command:
    """Adds the shared options, and passes them to the command as its first argument."""

    @functools.wraps(command)
    def with_invocation(as_json: bool, operator: str | None, **given: Any) -> int | None:
        flags = {name: given.pop(name) for name in (*_PATH_FLAGS, "at")}
        flags |= {setting.key: given.pop(name) for name, setting in SETTING_FLAGS.items()}
        return command(Invocation(flags, as_json, operator), **given)

    options = [
        *(click.option(_flag(name), type=click_type(kinds.PATH), help=text) for name, text in _PATH_FLAGS.items()),
        click.option("--at", type=Parsed(_TIME), help="As of an ISO time, or a time ago such as 2h. Actions are off."),
        *(_setting_option(name, setting) for name, setting in SETTING_FLAGS.items()),
        click.option("--operator", help="Who acts. Default: NEO_TUI_OPERATOR, SUDO_USER, then the login name."),
        click.option("--json", "as_json", is_flag=True, help="Print the result as one JSON document."),
    ]
    decorated: Command = with_invocation
    for option in reversed(options):
        decorated = option(decorated)
    return decorated
