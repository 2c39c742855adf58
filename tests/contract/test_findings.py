"""Each finding code, on a deployment that plainly calls for it, and the settings that move its threshold."""

import sqlite3
from contextlib import closing

import pytest

from neo_tui.recording import CycleRecorder

from .support import DAY, HOUR, MINUTE, ROTATE, SECOND, now

CASES = {}


def case(code, level):
    def register(build):
        CASES[code] = (level, build)
        return build

    return register


def codes(cli, *options):
    return {(finding["code"], finding["level"]) for finding in cli("status", *options, "--json").json["findings"]}


def busy_all_day(neo, at):
    neo.calls(range(at - DAY, at, MINUTE))


@case("calls.stalled", "critical")
def _(neo, at):
    neo.calls([at - 12 * MINUTE])
    neo.calls([at - 10 * MINUTE], took=None)


@case("calls.unfinished", "warning")
def _(neo, at):
    neo.calls([at - 10 * MINUTE], took=None)
    neo.calls(range(at - 10 * MINUTE + SECOND, at, 10 * SECOND))


@case("calls.silent", "warning")
def _(neo, at):
    neo.calls(range(at - 5 * HOUR, at - 20 * MINUTE, 30 * SECOND))


@case("calls.slow", "warning")
def _(neo, at):
    neo.calls([at - 20 * MINUTE], took=2 * MINUTE)


@case("calls.failing", "warning")
def _(neo, at):
    neo.calls(range(at - 3 * MINUTE, at - 2 * MINUTE, 2 * SECOND), success=0)
    neo.calls(range(at - 4 * MINUTE, at - 3 * MINUTE, 10 * SECOND))


@case("rem.overflow", "critical")
def _(neo, at):
    neo.cycle(at - MINUTE, took=90 * MINUTE)


@case("rem.overflow-forecast", "warning")
def _(neo, at):
    for number in range(12):
        neo.cycle(at - (11 - number) * HOUR - MINUTE, took=(22 + 2 * number) * MINUTE)


@case("rem.failed", "warning")
def _(neo, at):
    neo.cycle(at - MINUTE, session=None, outcome="failed", reasonCode="extraction-failed")


@case("rem.active-call-stale", "info")
def _(neo, at):
    with CycleRecorder(neo.runs, clock=lambda: at - 3 * HOUR).active_call("session-0", []):
        left_over = (neo.runs / "active-rem-call.json").read_bytes()
    (neo.runs / "active-rem-call.json").write_bytes(left_over)
    neo.cycle(at - MINUTE)


@case("rem.stalled", "critical")
def _(neo, at):
    busy_all_day(neo, at)
    neo.summaries(5, at - DAY)
    neo.cycle(at - 9 * HOUR)


@case("rem.catching-up", "info")
def _(neo, at):
    neo.calls([*range(at - DAY, at - 9 * HOUR, MINUTE), *range(at - 5 * MINUTE, at, 10 * SECOND)])
    neo.summaries(5, at - DAY)
    neo.cycle(at - 9 * HOUR)


@case("rem.backlog", "warning")
def _(neo, at):
    neo.summaries(100, at - 2 * HOUR)
    neo.cycle(at - MINUTE)


@case("rem.false-idle", "warning")
def _(neo, at):
    neo.summaries(5, at - 5 * HOUR)
    for ended in (at - HOUR - MINUTE, at - MINUTE):
        neo.cycle(ended, took=100, session=None, outcome="skipped", reasonCode="no-undigested-sessions")


@case("rem.divergence", "critical")
def _(neo, at):
    neo.summaries(50, at - DAY, digested=True)
    neo.node("session-0")


@case("rem.empty-extraction", "info")
def _(neo, at):
    neo.summaries(1, at - HOUR, digested=True)
    neo.node("session-0")
    neo.cycle(at - MINUTE)


@case("residue.escalate", "critical")
def _(neo, at):
    neo.lose(4, at - HOUR)


@case("residue.accepted", "info")
def _(neo, at):
    loss = {"collectionName": "neo-agent-memory", "fingerprint": "ab" * 32, "residueCount": 1, "collectionSize": 900}
    neo.write("maintenance/defrag-state/auto-accepted-loss-state.json", {"settledAt": at - HOUR, "collections": [loss]})


@case("repair.blocked", "warning")
def _(neo, at):
    neo.lose(4, at - HOUR)


@case("kb.demand-gap", "info")
def _(neo, at):
    neo.ask(ROTATE, at - HOUR, times=5)


@case("source.unreadable", "unknown")
def _(neo, at):
    neo.marker.write_text("{ cut short")


@pytest.mark.parametrize("code", CASES)
def test_a_finding_keeps_its_code_and_level(cli, empty, code):
    level, build = CASES[code]
    assert (code, level) not in codes(cli)
    build(empty, now())
    assert (code, level) in codes(cli)


@pytest.mark.parametrize(
    ("code", "setting"),
    [
        ("calls.slow", 'calls.slow_within = "5m"'),
        ("calls.silent", 'calls.silent_after = "2h"'),
        ("calls.failing", "calls.failing_min_calls = 500"),
        ("calls.failing", "calls.failing_share = 1.0"),
        ("calls.failing", 'calls.failing_within = "30s"'),
        ("rem.overflow-forecast", "rem.overflow_threshold = 5"),
        ("rem.overflow-forecast", "NEO_ORCHESTRATOR_DREAM_OVERFLOW_THRESHOLD=5"),
        ("rem.stalled", 'rem.stalled_after = "3d"'),
        ("rem.stalled", f"NEO_REM_CONSOLIDATION_STALL_THRESHOLD_MS={3 * DAY}"),
        ("rem.backlog", "rem.backlog_batches = 50"),
        ("rem.backlog", "rem.batch = 50"),
        ("rem.backlog", "NEO_REM_SLEEP_BATCH_LIMIT=50"),
    ],
)
def test_a_setting_moves_a_threshold(cli, empty, monkeypatch, code, setting):
    level, build = CASES[code]
    build(empty, now())
    empty.config.write_text("" if setting.startswith("NEO_") else setting)
    if setting.startswith("NEO_"):
        monkeypatch.setenv(*setting.split("="))
    assert (code, level) not in codes(cli, "--config", empty.config)


def test_low_disk_is_a_finding(cli, empty):
    empty.config.write_text("storage.disk_low_mib = 1_000_000_000")
    assert "storage.disk-low" in {code for code, _ in codes(cli, "--config", empty.config)}


@pytest.fixture
def writer(empty):
    """A connection that stays open, as Neo's does, so that the WAL stays too."""
    with closing(sqlite3.connect(empty.db, isolation_level=None)) as connection:
        connection.executescript("PRAGMA synchronous = OFF; CREATE TABLE filler (data)")
        yield connection


def test_a_reader_that_holds_the_wal_is_a_finding(cli, empty, writer):
    empty.config.write_text("storage.checkpoint_blocked_mib = 1")
    with closing(sqlite3.connect(empty.db, isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM filler").fetchall()
        writer.execute("INSERT INTO filler VALUES (zeroblob(6000000))")
        assert ("storage.checkpoint-blocked", "warning") in codes(cli, "--config", empty.config)


def test_a_large_dead_wal_is_a_finding(cli, empty, writer):
    empty.config.write_text("storage.wal_oversized_mib = 1")
    writer.execute("INSERT INTO filler VALUES (zeroblob(6000000))")
    writer.execute("PRAGMA wal_checkpoint").fetchall()
    writer.execute("INSERT INTO filler VALUES (1)")
    assert ("storage.wal-oversized", "info") in codes(cli, "--config", empty.config)
