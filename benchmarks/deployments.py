"""Healthy synthetic deployments, at the usual size and at ten times.

A deployment is built once. Each later use adds what Neo would have written since, so it can be used for days.
"""

import json
import os
import random
import shutil
import threading
from contextlib import contextmanager
from typing import NamedTuple

from benchmarks import filling
from neo_tui.core.text import MIB
from neo_tui.core.times import DAY, HOUR, MINUTE, SECOND, from_iso
from neo_tui.io.clock import wall_clock
from tests.support import backups, operations
from tests.support.neo import Neo, lost

_HEARTBEAT_SECONDS = 10
_BEATS_FOR_A_SNAPSHOT = 3
_SERVERS = ("mc-server", "kb-server")
_TASKS = {"dream": HOUR, "summary": HOUR, "kbSync": HOUR, "backup": DAY}
_SERVICES_STARTED = "2025-01-01T00:00:00Z"
_CAUGHT_UP = "caught-up.json"


class Size(NamedTuple):
    name: str
    calls: int
    calls_a_day: int
    nodes: int
    summaries: int
    runs: int
    memories: int
    model_calls: int
    bundles: int
    vectors: int
    log_bytes: int

    @property
    def folder_name(self):
        return self.name.replace(" ", "-")


USUAL = Size("usual size", 630_000, 21_000, 240_000, 2_600, 200, 30_000, 240_000, 30, 50_000, 100 * MIB)
TEN_TIMES = Size("ten times", 2_100_000, *(10 * count for count in USUAL[2:]))


class Deployment(Neo):
    """One that may exist already, and whose present is the wall clock's."""

    def create_database(self):
        if not self.db.exists():
            super().create_database()

    def context(self, operator="ops", now=None, **flags):
        return super().context(operator, now or wall_clock(), **flags)


def up_to_date(folder, size):
    """The deployment in the folder, which is built first unless an earlier run finished doing so."""
    if not (folder / _CAUGHT_UP).exists():
        shutil.rmtree(folder, ignore_errors=True)
        _build(Deployment(folder), size)
        os.sync()
    catch_up(neo := Deployment(folder), size)
    _beat(neo, 0)
    for database in (neo.db, neo.chroma):
        shutil.copyfile(database, os.devnull)  # into the page cache, where a running Neo keeps it
    return neo


def _build(neo, size):
    now = wall_clock()
    filling.fill_database(neo, size, now)
    neo.summaries(size.summaries - 5, "digested", graphDigested=True)
    neo.summaries(5, "pending", at=now)
    filling.add_vectors(neo, size.vectors)
    neo.concepts(*((f"c{n}", f"Concept {n}", f"What feature {n} does.", True) for n in range(64)))
    filling.add_memories(neo, filling.ticks(now - 30 * DAY, now - MINUTE, 30 * DAY // size.memories))
    filling.add_log(neo, now, size.log_bytes)
    _add_cycles(neo, now - size.runs * HOUR, now)
    _add_bundles(neo, now - size.bundles * DAY, now)
    _note_caught_up(neo, now)


def catch_up(neo, size):
    """It also takes back whatever a benchmark added."""
    last, now = json.loads((neo.root / _CAUGHT_UP).read_text()), wall_clock()
    neo.sql("DELETE FROM mc_tool_call_log WHERE rowid > ?", (last["rowid"],))
    neo.marker_path.unlink(missing_ok=True)
    filling.add_rows(neo, size, last["at"], now)
    filling.add_memories(neo, filling.ticks(last["at"] - MINUTE, now - MINUTE, 30 * DAY // size.memories))
    _add_cycles(neo, last["at"], now)
    _add_bundles(neo, last["at"], now)
    _note_caught_up(neo, now)


def _note_caught_up(neo, now):
    ((rowid,),) = neo.sql("SELECT max(rowid) FROM mc_tool_call_log")
    (neo.root / _CAUGHT_UP).write_text(json.dumps({"at": now, "rowid": rowid}))


def _add_cycles(neo, since, until):
    """One an hour, with ten sessions in each."""
    phases = ["memorySessionIngest", "triVector", "topology", "gapSession"] * 10
    for ended in filling.ticks(since, until, HOUR):
        entry = neo.cycle(ended, random.Random(ended).randint(9, 12) * MINUTE, digested=10)
        entry["perPhaseStates"] = [
            {"phase": name, "startedAt": entry["startedAt"] + n * 9000, "wallClockMs": 9000, "status": "completed"}
            for n, name in enumerate(phases)
        ]
        (neo.runs / f"{entry['runId']}.jsonl").write_text(json.dumps(entry) + "\n")
    for name, cadence in _TASKS.items():
        operations.task(neo, name, until // cadence * cadence, cadence=cadence)


def _add_bundles(neo, since, until):
    for ended in filling.ticks(since, until, DAY):
        neo.write("backups/last-backup-receipt.json", backups.receipt(ended, backups.bundle(neo, ended - 2 * MINUTE)))


def _beat(neo, number):
    now, started = wall_clock(), from_iso(_SERVICES_STARTED)
    operations.pulse(neo, now, started)
    for server in _SERVERS:
        operations.heartbeat(neo, server, now)
    if number % _BEATS_FOR_A_SNAPSHOT == 0:
        containers = (operations.container(name, started=started) for name in (*_SERVERS, "chroma", "local-model"))
        operations.deployment_state(neo, *containers, at=now)


@contextmanager
def alive(neo):
    """Writes the heartbeats and the snapshot as a Neo with nothing to do does. Without them it would seem down."""
    stop = threading.Event()

    def beat():
        number = 0
        while not stop.wait(_HEARTBEAT_SECONDS):
            _beat(neo, number := number + 1)

    _beat(neo, 0)
    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield neo
    finally:
        stop.set()
        thread.join()


def troubled(neo, unfinished=2):
    """With calls that have been unfinished for some minutes, and four rows that a repair lost."""
    now = wall_clock()
    neo.calls([now - 6 * MINUTE - number * 77 * SECOND for number in range(unfinished)], "wedged_call", None)
    neo.marker(lost(4))
    return neo
