import shutil
import sqlite3
import subprocess
import time
from contextlib import closing

import pytest

from neo_tui.core.times import HOUR, MINUTE
from neo_tui.services import monitor as monitor_module
from neo_tui.services.file_events import FileEvents
from neo_tui.services.monitor import Monitor
from neo_tui.topics.calls.source import CALLS
from neo_tui.topics.rem.runs_source import RUNS
from tests.support.neo import NOW, lost
from tests.support.tools import contents, eventually


@pytest.fixture
def start(neo):
    monitors = []

    def started():
        monitors.append(monitor := Monitor(neo.deployment(), lambda: NOW))
        monitor.start()
        eventually(lambda: not monitor.snapshot.is_loading)
        return monitor

    yield started
    for monitor in monitors:
        monitor.stop()


def fill(neo, count):
    neo.calls([NOW - MINUTE] * count)
    neo.ask(*["why"] * count)
    neo.nodes(neo.summaries(count, "s"))
    neo.marker(lost(count))
    neo.concepts(*((f"c{n}", "name", "", True) for n in range(count)))
    neo.write("orchestrator-daemon/orchestrator-state.json", {"dream": {"lastRunAt": count}})
    (neo.data / "handoff").mkdir(exist_ok=True)
    (neo.data / "handoff/sandman_handoff.md").write_text("- a (Source Session: x)\r\n" * count)
    for back in range(count):
        neo.cycle(NOW - back * HOUR)


def counts(snapshot):
    measures = {
        "calls": lambda log: log.total_calls,
        "questions": lambda questions: len(questions.wordings[0].asked_at) if questions.wordings else 0,
        "graph": len,
        "chroma": lambda summaries: summaries.undigested,
        "repair": lambda marker: marker.residues[0].total,
        "concepts": lambda index: len(index.concepts),
        "orchestrator": lambda task: task.last_run_at,
        "handoff": int,
        "runs": len,
    }
    return {value and measure(value) for name, measure in measures.items() for value in [getattr(snapshot, name).value]}


def test_without_file_events_every_source_that_is_deleted_and_made_again_recovers(neo, start, monkeypatch):
    monkeypatch.setattr(FileEvents, "start", lambda self: None)
    fill(neo, 2)
    monitor = start()
    assert counts(monitor.snapshot) == {2}
    shutil.rmtree(neo.data)
    eventually(lambda: counts(monitor.snapshot) == {None})
    calls = monitor.snapshot[CALLS]
    assert (calls.state, calls.last_good.total_calls, calls.last_good_at) == ("missing", 2, NOW)
    neo.create_database()
    fill(neo, 3)
    eventually(lambda: counts(monitor.snapshot) == {3})


def test_without_the_timer_file_events_alone_follow_a_folder_that_is_made_again(neo, start, monkeypatch):
    timerless = monitor_module._FILES._replace(interval=1000)
    monkeypatch.setattr(monitor_module, "_LONGEST_REST_SECONDS", 1000)
    monkeypatch.setattr(
        monitor_module, "_LANES", [timerless if e is monitor_module._FILES else e for e in monitor_module._LANES]
    )
    monkeypatch.setattr(monitor_module, "_FILES", timerless)
    monitor = start()
    for ended in (NOW - HOUR, NOW):
        shutil.rmtree(neo.runs)

        def is_seen(ended=ended):
            neo.cycle(ended)
            time.sleep(0.3)
            return [cycle.completed_at for cycle in monitor.snapshot[RUNS].value or ()] == [ended]

        eventually(is_seen)


def test_a_database_copied_over_in_place_is_read_afresh(neo, start, tmp_path):
    neo.calls([NOW - MINUTE] * 2)
    backup = shutil.copy(neo.db, tmp_path / "backup")
    neo.calls([NOW - MINUTE] * 3)
    monitor = start()
    subprocess.run(["cp", backup, neo.db], check=True)
    eventually(lambda: (log := monitor.snapshot[CALLS].value) and log.total_calls == 2)


def test_watching_writes_nothing_and_holds_no_read_open(neo, start):
    fill(neo, 2)
    before = contents(neo.root)
    monitor = start()
    assert contents(neo.root) == before
    with closing(sqlite3.connect(neo.db, isolation_level=None, timeout=0)) as writer, monitor.between_reads():
        neo.call(NOW)
        assert writer.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone() == (0, 0, 0)


def test_travelling_never_shows_one_instants_calls_under_anothers_clock(neo, start):
    neo.calls(range(NOW - 10 * MINUTE + 1, NOW, MINUTE))
    monitor, seen = start(), set()
    monitor.on_snapshot = lambda: seen.add(((shot := monitor.snapshot).now, shot.calls.value.total_calls))
    for minutes in (3, 7, 5, 0):
        monitor.travel(NOW - minutes * MINUTE)
        eventually(lambda minutes=minutes: (NOW - minutes * MINUTE, 10 - minutes) in seen)
        assert (
            monitor.is_rewound == monitor.snapshot.is_past == (monitor.snapshot.timeline is not None) == bool(minutes)
        )
    assert len(seen) == 4
