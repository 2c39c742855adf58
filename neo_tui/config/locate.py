"""Where a deployment's files are, in either generation."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from neo_tui.config.layers import CONFIG_FILE, FLAG, Layers, read_config
from neo_tui.core.errors import NoDeployment, UsageError
from neo_tui.core.kinds import CHROMA_PORT, PLACES, READ_ONLY
from neo_tui.core.settings import Settings

DATA_FOLDER = ".neo-ai-data"
DEMO_LABEL_FILE = "neo-tui-demo"
_SIGNS = ("sqlite", "rem-runs", "maintenance")
_HOME_DATABASE = "memory-core.sqlite"
_OPTIONS = {option.name: option for option in PLACES}


@dataclass(frozen=True)
class Deployment:
    """A path of `None`, or no candidates, means that the source is off."""

    root: Path | None
    db: Path | None
    kb_dbs: tuple[Path, ...]
    runs: Path | None
    repair_dir: Path | None
    handoffs: tuple[Path, ...]
    concepts: Path | None
    orchestrator_dir: Path | None
    chroma: Path | str | None
    state_dir: Path | None
    settings: Settings
    at: int | None = None
    read_only: bool = False
    is_demo: bool = False
    warnings: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        return str(self.root or self.db or self.runs or self.repair_dir or "")

    @property
    def why_no_actions(self) -> str | None:
        if self.read_only:
            return "actions are off under --read-only"
        if self.at is not None:
            return "actions are off under --at"
        if self.state_dir is None:
            return "actions are recorded in a ledger, so without a root they need --state-dir"
        return None


def _holds_deployment(folder: Path) -> bool:
    return any(os.path.isdir(folder / sign) for sign in _SIGNS)


def _data_under(root: Path) -> Path:
    data = root if root.name == DATA_FOLDER else root / DATA_FOLDER
    # A named root may still be filling up. But 13.1 keeps one in $HOME that is no deployment.
    if _holds_deployment(data) or (os.path.isdir(data) and not os.path.exists(data / _HOME_DATABASE)):
        return data
    if _holds_deployment(root):
        return root
    raise NoDeployment(list(dict.fromkeys([data, root])))


class _Places:
    def __init__(self, layers: Layers, cwd: Path, home: Path, config_folder: Path) -> None:
        self._layers = layers
        self._home = home
        self._cwd = cwd
        self._config_folder = config_folder
        self.checkout: Path | None = None

    def is_given(self, name: str) -> bool:
        return self._layers.get(_OPTIONS[name]) is not None

    def path(self, name: str, default: Path | None = None) -> Path | None:
        if (given := self._layers.get(_OPTIONS[name])) is None:
            return default
        text = str(given.value)
        if not text:
            raise UsageError(f"{given.spelled} is empty; give a path, or off")
        if text == "off":
            return None
        if text == "~" or text.startswith("~/"):
            return self._home / text[2:]
        # Neo runs in its checkout, so that is what its variables are relative to.
        variables_base = self._cwd if given.spelled.startswith("NEO_TUI_") else self.checkout or self._cwd
        base = {FLAG: self._cwd, CONFIG_FILE: self._config_folder}.get(given.layer, variables_base)
        return Path(os.path.normpath(base / text))

    def candidates(self, name: str, *defaults: Path | None) -> tuple[Path, ...]:
        paths = [self.path(name)] if self.is_given(name) else defaults
        return tuple(path for path in paths if path)

    def chroma(self, default: Path | None) -> Path | str | None:
        given = self._layers.get(_OPTIONS["chroma"])
        text = str(given.value).strip() if given else ""
        if "://" in text:
            if not text.startswith(("http://", "https://")) or "@" in text:
                raise UsageError("a Chroma URL starts with http:// or https://, and holds no password")
            return text.rstrip("/")
        if given and given.layer not in (FLAG, CONFIG_FILE):
            port = self._layers.get(CHROMA_PORT)
            host = f"[{text}]" if text.count(":") > 1 and "[" not in text else text
            return f"http://{host}:{port.value if port else 8000}"
        path = self.path("chroma", default)
        if path and os.path.isdir(path):
            return (path / "unified" if os.path.isdir(path / "unified") else path) / "chroma.sqlite3"
        return path


def locate(flags: Mapping[str, object], environ: Mapping[str, str], cwd: Path, *, required: bool = True) -> Deployment:
    """`flags` holds command-line values by option name, with `config` and `at` among them."""
    home = Path(environ.get("HOME") or os.path.expanduser("~"))
    config_path = Path(environ.get("XDG_CONFIG_HOME") or home / ".config") / "neo-tui" / "config.toml"
    if named := flags.get("config"):
        config_path = cwd / str(named)
    layers = Layers(flags, environ, read_config(config_path) if named or os.path.exists(config_path) else {})
    places = _Places(layers, cwd, home, config_path.parent)

    if places.is_given("root"):
        root = places.path("root")
        data = _data_under(root) if root else None
    else:
        above = [folder / DATA_FOLDER for folder in (cwd, *cwd.parents)]
        data = next(filter(_holds_deployment, above), None)
        if data is None and required and not any(places.is_given(n) for n in _OPTIONS if n != "state_dir"):
            raise NoDeployment(above)
    if data:
        places.checkout = data.parent
        layers.add_dot_env(data.parent / ".env")

    def under_data(relative: str) -> Path | None:
        return data / relative if data else None

    graph_db = under_data("sqlite/memory-core-graph.sqlite")
    db = places.path("db", graph_db)
    concepts = places.path("concepts", under_data("concepts"))
    read_only, at = layers.get(READ_ONLY), flags.get("at")
    return Deployment(
        root=places.checkout,
        db=db,
        kb_dbs=places.candidates("kb_db", *([db or graph_db, home / DATA_FOLDER / _HOME_DATABASE] if data else [])),
        runs=places.path("runs", under_data("rem-runs")),
        repair_dir=places.path("repair_dir", under_data("maintenance/defrag-state")),
        handoffs=places.candidates(
            "handoff",
            under_data("handoff/sandman_handoff.md"),
            data and data.parent / "resources/content/sandman_handoff.md",
        ),
        concepts=concepts.parent if concepts and concepts.suffix == ".jsonl" else concepts,
        orchestrator_dir=places.path("orchestrator_dir", under_data("orchestrator-daemon")),
        chroma=places.chroma(under_data("chroma/unified/chroma.sqlite3")),
        state_dir=places.path("state_dir", under_data("neo-tui")),
        settings=layers.settings(),
        at=at if isinstance(at, int) else None,
        read_only=bool(read_only and read_only.value),
        is_demo=bool(data and os.path.exists(data / DEMO_LABEL_FILE)),
        warnings=tuple(dict.fromkeys(layers.warnings)),
    )
