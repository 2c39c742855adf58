"""Every screen and dialog as a picture, at both sizes. Look at a changed one before you accept it."""

import random
import shutil
import uuid
from dataclasses import replace
from pathlib import Path

import pytest

from neo_tui.config.locate import locate
from neo_tui.core.settings import MIB
from neo_tui.core.times import HOUR, MINUTE, SECOND
from neo_tui.demo import Demo
from neo_tui.services.journal import Journal
from neo_tui.services.snapshots import read_snapshot
from neo_tui.topics.residue.acknowledge import acknowledge
from neo_tui.topics.storage.source import StorageSource
from neo_tui.ui.commands import SCREEN_TITLES
from tests.support.app import until
from tests.support.neo import NOW, Neo, lost

ROOT = Path("srv/neo")  # relative, so that no temporary path gets into a picture
DATA = ROOT / ".neo-ai-data"
sizes = pytest.mark.parametrize("size", [(80, 24), (120, 40)], ids=["80x24", "120x40"])


def deployment(**flags):
    return locate({"root": str(ROOT), **flags}, {"HOME": "home"}, Path())


@pytest.fixture(scope="module")
def incident(tmp_path_factory):
    """The demo, a minute in."""
    root, time, chance = tmp_path_factory.mktemp("incident"), [NOW - MINUTE], random.Random(1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(uuid, "uuid4", lambda: uuid.UUID(int=chance.getrandbits(128), version=4))
        demo = Demo(root, lambda: time[0])
        demo.write_history(live=True)
        for second in range(1, 60):
            time[0] += SECOND
            demo.step(second)
        demo.stop()
    return root


def busy(incident):
    shutil.copytree(incident, ROOT)


def empty(incident):
    Neo(ROOT).ask()


def failed(incident):
    busy(incident)
    shutil.rmtree(DATA / "rem-runs")
    for broken in (
        "sqlite/memory-core-graph.sqlite",
        "chroma/unified/chroma.sqlite3",
        "maintenance/defrag-state/memory-core.json",
    ):
        (DATA / broken).write_text('{"half": ' + " " * 200)
    (DATA / "neo-tui/ledger.jsonl").write_text('{"schemaVersion": 9}')


def accepted(incident):
    busy(incident)
    for each in read_snapshot(deployment()).judgements:
        acknowledge(Journal(deployment(), "ops", lambda: NOW - HOUR), each.collection, each.verdict.fingerprint, "Gone")


def systemic(incident):
    Neo(ROOT).marker(lost(140))


def blocked(incident):
    Neo(ROOT).marker(lost(2, "document-missing"))


@pytest.fixture
def picture(snap_compare, app_for, incident, monkeypatch):
    measure = StorageSource._measure
    steady = {"file_bytes": 52 * MIB, "pages": 13_312, "free_pages": 96, "wal_bytes": 4 * MIB, "live_frames": 12}
    steady["free_disk_bytes"] = 81_000 * MIB
    monkeypatch.setattr(StorageSource, "_measure", lambda *arguments: replace(measure(*arguments), **steady))

    def compare(state, size, steps, **flags):
        """A step is a key, or `?text` to wait for."""
        state(incident)

        async def prepare(pilot):
            for step in steps:
                await (until(pilot, step[1:]) if step.startswith("?") else pilot.press(step))
            await until(pilot, lambda: not pilot.app.snapshot.is_loading)
            for field in pilot.app.screen.query("Input"):
                field.cursor_blink = False

        return snap_compare(app_for(deployment(**flags)), terminal_size=size, run_before=prepare)

    return compare


@sizes
@pytest.mark.parametrize("state", [busy, empty, failed])
@pytest.mark.parametrize("title", SCREEN_TITLES)
def test_screen(picture, title, state, size):
    assert picture(state, size, [str(SCREEN_TITLES.index(title) + 1)])


SCENES = {
    "evidence": (busy, ["enter"]),
    "rewound": (busy, ["left_curly_bracket", "?REWOUND 1h"]),
    "filter": (busy, ["2", "slash", *"query"]),
    "help": (busy, ["f1"]),
    "palette": (busy, ["ctrl+p", "?Settle the repair"]),
    "time": (busy, ["t", *"37m"]),
    "cycle": (busy, ["3", "enter"]),
    "cycle-end": (busy, ["3", "enter", "G"]),
    "call": (busy, ["tab", "enter"]),
    "residue": (busy, ["4", "j", "enter"]),
    "ack": (busy, ["4", "j", "a", "?Fingerprint", *"Seen"]),
    "ack-systemic": (systemic, ["a", "?Fingerprint", "tab", "enter", "?type its number"]),
    "policy": (blocked, ["4", "p", "?Policy after"]),
    "revoke": (accepted, ["4", "r", "?Take back"]),
    "settle": (accepted, ["4", "S", "?marker aside"]),
    "settle-refused": (busy, ["4", "S", "?cannot be settled"]),
    "prune-runs": (busy, ["X", "?Remove the oldest"]),
    "prune-runs-empty": (empty, ["X", "?Nothing to remove"]),
    "prune-runs-failed": (failed, ["X", "?No such file"]),
    "prune-telemetry": (busy, ["6", "X", "?will not shrink"]),
    "prune-telemetry-failed": (failed, ["6", "X", "?Cannot read"]),
    "embed": (busy, ["5", "e", "?another process"]),
    "save": (busy, ["5", "W", "?Replace kb_query_faqs"]),
    "save-empty": (empty, ["5", "W", "?nothing to save"]),
}


@sizes
@pytest.mark.parametrize("scene", SCENES)
def test_scene(picture, scene, size):
    state, steps = SCENES[scene]
    assert picture(state, size, steps)


@sizes
@pytest.mark.parametrize("flags", [{"theme": "light"}, {"ascii": True, "read_only": True}], ids=["light", "ascii"])
def test_look(picture, flags, size):
    assert picture(busy, size, [], **flags)
