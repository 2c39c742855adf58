"""Tunable values. A topic declares each `Setting`, and `neo_tui.config` works out its value."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from neo_tui.core import kinds
from neo_tui.core.kinds import Kind

Value = TypeVar("Value")


@dataclass(frozen=True, eq=False)
class Setting(Generic[Value]):
    """One tunable value. Its parsing, its error messages and its row in the manual follow from this."""

    key: str
    """Its name in the config file, such as `calls.window`."""
    kind: Kind[Value]
    default: Value
    help: str
    variable: str | None = None
    is_secret: bool = False
    """A secret is kept in `Deployment.secrets`, which no snapshot holds."""
    in_config_file: bool = True


@dataclass(frozen=True)
class Settings:
    """The value of every setting: `settings[WINDOW]`."""

    given: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """By key. A setting that is absent has its default."""
    origins: Mapping[str, str] = field(default_factory=dict)

    def __getitem__(self, setting: Setting[Value]) -> Value:
        value: Value = self.given.get(setting.key, setting.default)
        return value

    def origin(self, setting: Setting[Any]) -> str:
        """Where its value came from, in words for the operator."""
        return self.origins.get(setting.key, "default")

    def changed(self, changes: Mapping[Setting[Any], object]) -> "Settings":
        """A copy with other values. A change of None leaves that setting as it is."""
        given = {setting.key: value for setting, value in changes.items() if value is not None}
        return Settings({**self.given, **given}, {**self.origins, **dict.fromkeys(given, "flag")})


READ_ONLY = Setting("read_only", kinds.SWITCH, False, "Offer no action, and write nothing", "NEO_TUI_READ_ONLY")
