"""The config file's `[deployments.NAME]` tables."""

import re
import shlex
import sys
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from neo_tui.catalogue import CATALOGUE
from neo_tui.config.file import unknown_key
from neo_tui.core import kinds
from neo_tui.core.deployment import Member
from neo_tui.core.errors import UsageError
from neo_tui.core.text import listed

MOST_DEPLOYMENTS = 100
_SSH_DESTINATION = r"(ssh://)?(\w[\w.@+-]*@)?[\w\[:][\w.:%\[\]-]*"


class Named(NamedTuple):
    """One table, checked."""

    name: str
    places: Mapping[str, str]
    """`root`, `compose` and the path keys, as they were written."""
    ssh: str | None = None
    program: tuple[str, ...] = ("neo-tui",)
    read_only: bool = False

    def member(self, config_file: Path, shared_options: Sequence[str]) -> Member:
        """A host is told where to look by flags, as it has not got our config file."""
        if self.ssh is None:
            options = [f"--config={config_file}", f"--deployment={self.name}", *shared_options]
            return Member(self.name, None, (sys.executable, "-P", "-m", "neo_tui"), tuple(options))
        options = [f"--{key.replace('_', '-')}={value}" for key, value in self.places.items()]
        if self.read_only:
            options.append("--read-only")
        return Member(self.name, self.ssh, self.program, (*options, *shared_options))


def read_named(tables: object, place_keys: Collection[str], config_file: Path) -> dict[str, Named]:
    if not isinstance(tables, dict) or not all(isinstance(table, dict) for table in tables.values()):
        raise UsageError(f"{config_file}: write each deployment as a table with its name, such as [deployments.prod]")
    if len(tables) > MOST_DEPLOYMENTS:
        raise UsageError(f"{config_file} names over {MOST_DEPLOYMENTS} deployments; watch so many with Prometheus")
    found = {}
    for name, table in tables.items():
        try:
            found[name] = _named(name, table, place_keys)
        except UsageError as error:
            raise UsageError(f"{config_file}: [deployments.{name}]: {error}") from None
    return found


def choose(name: str, named: Mapping[str, Named], config_file: Path) -> Named:
    if name not in named:
        others = f"it has {listed(list(named), 10)}" if named else "it names no deployment"
        raise UsageError(f"there is no [deployments.{name}] in {config_file}; {others}")
    return named[name]


def _named(name: str, table: Mapping[str, object], place_keys: Collection[str]) -> Named:
    if not name.strip() or "\0" in name:
        raise UsageError("it needs a name")
    given = {key.lower().replace("-", "_"): value for key, value in table.items()}
    keys = ("ssh", "command", "read_only", *place_keys)
    for key, value in given.items():
        if isinstance(value, dict) and any(each.key.startswith(f"{key}.") for each in CATALOGUE.settings):
            raise UsageError(f"a deployment has no settings of its own; [{key}] applies to all on this machine")
        if isinstance(value, dict):
            raise UsageError(f'a name with a dot needs quotes: [deployments."{name}.{key}"]')
        if key in ("host", "hostname", "user", "port"):
            raise UsageError(f'unknown key {key}; a host is written ssh = "ops@db-1", or "ssh://ops@db-1:2222"')
        if key not in keys:
            raise unknown_key(key, keys)
    try:
        read_only = kinds.SWITCH.parse(given.pop("read_only", False))
    except UsageError as error:
        raise UsageError(f"read_only: {error}") from None
    places = {key: _line(key, value) for key, value in given.items()}
    ssh, command = places.pop("ssh", None), places.pop("command", None)
    if "root" in places and "compose" in places:
        raise UsageError("give root or compose, not both")
    if ssh is None:
        if not places.keys() - {"state_dir"}:
            raise UsageError("it needs ssh, root, compose or a path such as db")
        return Named(name, places, read_only=read_only)
    if not re.fullmatch(_SSH_DESTINATION, ssh := ssh.strip()):
        raise UsageError("ssh must be a host or user@host; options belong in your ssh config")
    return Named(name, places, ssh, _words(command or "neo-tui"), read_only)


def _line(key: str, value: object) -> str:
    if not isinstance(value, str) or not value.strip() or re.search(r"[\x00-\x1f]", value):
        raise UsageError(f"{key} must be one line of text in quotes")
    return value


def _words(command: str) -> tuple[str, ...]:
    """Words, and not a script: no shell interprets them. `env` does what a shell would with a leading `NAME=value`."""
    try:
        words = shlex.split(command.replace("\xa0", " "))  # as pasted from a web page
    except ValueError as error:
        raise UsageError(f"command: {str(error).lower()}") from None
    if not words or words[0].startswith("-") or {"&&", "||", "|", ";"}.intersection(words):
        raise UsageError("command must be one program with its arguments, such as `sudo -n /opt/bin/neo-tui`")
    return ("env", *words) if re.match(r"\w+=", words[0]) else tuple(words)
