"""Where a deployment's files are, and the settings that it runs with."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from neo_tui.core.settings import READ_ONLY, Setting, Settings

if TYPE_CHECKING:
    from pathlib import Path


@dataclass(frozen=True, eq=False)
class Place:
    """A file or folder that the operator can name. Its flag, config key and variable follow from this."""

    name: str
    """`repair_dir` gives the flag `--repair-dir` and the config key `repair_dir`."""
    help: str
    defaults: tuple[str, ...]
    """Where to look when it is not named. Each starts with `{data}`, `{checkout}`, `{home}` or a place's name."""
    variable: str | None = None
    made_on_first_use: bool = False
    """Whether Neo creates it only once it has something to put there, so that it may rightly be absent."""
    port: Setting[int] | None = None
    """For a place that can be a server: it then takes a URL, and its variable names a host."""

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")


class Location(NamedTuple):
    """Where a `Place` is in one deployment. With neither paths nor a URL, it is off."""

    paths: tuple["Path", ...] = ()
    """The candidates, likeliest first."""
    url: str | None = None
    named_by: str | None = None
    """The flag, variable or config key that named it, if one did."""


STATE_DIR = Place(
    "state_dir", "Our ledger, archives and caches", ("{data}/neo-tui",), "NEO_TUI_STATE_DIR", made_on_first_use=True
)


@dataclass(frozen=True)
class Deployment:
    """One Neo deployment, as the operator's flags, variables and files describe it."""

    root: "Path | None"
    """The checkout. It is None when only single places were named."""
    locations: Mapping[str, Location]
    settings: Settings
    secrets: Settings = field(default_factory=Settings, repr=False)
    at: int | None = None
    """The instant that takes the place of now, under `--at`."""
    is_demo: bool = False
    warnings: tuple[str, ...] = ()
    name: str | None = None
    host: str = ""

    def location(self, place: Place) -> Location:
        return self.locations.get(place.name, Location())

    def paths(self, place: Place) -> tuple["Path", ...]:
        return self.location(place).paths

    def path(self, place: Place) -> "Path | None":
        """Its likeliest path, or None when it is off."""
        return next(iter(self.paths(place)), None)

    def with_settings(self, changes: Mapping[Setting[Any], object]) -> "Deployment":
        return replace(self, settings=self.settings.changed(changes))

    @property
    def state_dir(self) -> "Path | None":
        return self.path(STATE_DIR)

    @property
    def read_only(self) -> bool:
        return self.settings[READ_ONLY]

    @property
    def label(self) -> str:
        """A path by which the operator recognises it."""
        places = ("db", "runs", "repair_dir", *self.locations)
        paths = (path for name in places for path in self.locations.get(name, Location()).paths)
        return str(self.root or next(paths, ""))

    @property
    def why_no_actions(self) -> str | None:
        if self.read_only:
            return "actions are off under --read-only"
        if self.at is not None:
            return "actions are off under --at"
        if self.state_dir is None:
            return "actions are recorded in a ledger, so without a root they need --state-dir"
        return None
