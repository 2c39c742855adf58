"""Resolves each option: a flag beats the environment, then the config file, then `.env`."""

import io
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from neo_tui.core.errors import Unreadable, UsageError
from neo_tui.core.kinds import ALL_OPTIONS, SETTINGS, Option
from neo_tui.core.settings import Settings
from neo_tui.io.files import read_text
from neo_tui.io.reader import cause_of

CONFIG_VERSION = 1
FLAG, ENVIRONMENT, CONFIG_FILE, DOT_ENV = "flag", "environment", "config file", ".env"


class Given(NamedTuple):
    value: object
    layer: str
    spelled: str


def _flatten(table: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in table.items():
        if isinstance(value, dict) and not prefix:
            yield from _flatten(value, f"{key}.")
        else:
            yield prefix + key, value


def read_config(path: Path) -> dict[str, object]:
    """Parsed values by option name."""
    import tomllib

    try:
        text = read_text(path).replace("\r\n", "\n").replace("\r", "\n")
        try:
            table = tomllib.loads(text)
        except tomllib.TOMLDecodeError:
            table = tomllib.loads(text.replace("\xa0", " "))  # pasted from a web page
    except (OSError, Unreadable) as error:
        raise UsageError(f"cannot read the config file {path}: {cause_of(error)}") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not valid TOML: {error}") from None
    if table.pop("version", CONFIG_VERSION) not in (CONFIG_VERSION, str(CONFIG_VERSION)):
        raise UsageError(f"{path}: this neo-tui reads only version = {CONFIG_VERSION}")
    options = {option.key: option for option in ALL_OPTIONS if option.key}
    parsed = {}
    for key, value in _flatten(table):
        if (option := options.get(key.lower().replace("-", "_"))) is None:
            import difflib

            hint = "".join(f"; did you mean {near}?" for near in difflib.get_close_matches(key, options, 1))
            raise UsageError(f"{path}: unknown key {key}{hint}")
        try:
            parsed[option.name] = option.parse(value)
        except UsageError as error:
            raise UsageError(f"{path}: {key}: {error}") from None
    return parsed


class Layers:
    def __init__(self, flags: Mapping[str, object], environ: Mapping[str, str], config: Mapping[str, object]) -> None:
        self._flags = flags
        self._environ = environ
        self._config = config
        self._dot_env: dict[str, str] = {}
        self.warnings: list[str] = []

    def add_dot_env(self, path: Path) -> None:
        """Keeps only the names that we use: the file holds API keys too."""
        try:
            text = read_text(path)
        except FileNotFoundError:
            return
        except (OSError, Unreadable) as error:
            self.warnings.append(f"cannot read {path}: {cause_of(error)}; paths and fingerprints may not be Neo's")
            return
        from dotenv.parser import parse_stream

        wanted = {option.variable for option in ALL_OPTIONS}
        for line in parse_stream(io.StringIO(text)):
            if line.key and line.key in wanted:
                self._dot_env[line.key] = line.value or ""

    def get(self, option: Option) -> Given | None:
        if (flag := self._flags.get(option.name)) is not None:
            return Given(flag, FLAG, "--" + option.name.replace("_", "-"))
        if given := self._variable(option, self._environ, ENVIRONMENT):
            return given
        if self._config.get(option.name, "") != "":
            return Given(self._config[option.name], CONFIG_FILE, option.key or "")
        return self._variable(option, self._dot_env, DOT_ENV)

    def _variable(self, option: Option, variables: Mapping[str, str], layer: str) -> Given | None:
        if not option.variable or not (text := variables.get(option.variable)):
            return None
        try:
            return Given(option.parse_variable(text), layer, option.variable)
        except UsageError as error:
            if option.variable.startswith("NEO_TUI_"):
                raise UsageError(f"{option.variable} in the {layer}: {error}") from None
            # Neo warns and carries on without it, so that is what the deployment runs with.
            self.warnings.append(f"ignoring {option.variable} in the {layer}, as Neo does: {error}")
            return None

    def settings(self) -> Settings:
        given = {option.name: found for option in SETTINGS if (found := self.get(option))}
        origins = {name: f"{found.layer}, {found.spelled}" for name, found in given.items()}
        return Settings(**{name: found.value for name, found in given.items()}, origins=origins)  # type: ignore[arg-type]
