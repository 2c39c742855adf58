"""`neo_tui.recording`: its signatures, and what it writes."""

import asyncio
import hashlib
import inspect
import json
import logging
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from mcp import Client
from mcp.server.mcpserver import MCPServer

from neo_tui import recording
from neo_tui.recording import ActionRecorder, Call, CycleRecorder, QueryRecorder, ToolCallRecorder

from . import shapes
from .support import HOUR, NOON_MS, includes, mismatches, sql

TABLES = {ToolCallRecorder: "mc_tool_call_log", QueryRecorder: "kb_query_log", ActionRecorder: "nl_action_log"}
REQUIRED, SOME_DEFAULT = inspect.Parameter.empty, object()
_SHARED = {"enabled": True, "agent_id": None, "queue_size": 1000, "clock": SOME_DEFAULT}
_CALL = {"tool": REQUIRED, "args": None}

# What may be given by position or by name, then what is given by name; each with its default.
SIGNATURES = [
    (ToolCallRecorder, {"db_path": REQUIRED}, _SHARED | {"migrate": False, "error_max_chars": 512}),
    (QueryRecorder, {"db_path": REQUIRED}, _SHARED),
    (ActionRecorder, {"db_path": REQUIRED}, _SHARED),
    *((kind.call, _CALL, {"session_id": None}) for kind in TABLES),
    (ToolCallRecorder.start, _CALL, {"session_id": None}),
    (
        ToolCallRecorder.complete,
        {"call_id": None},
        {"result": None, "error": None, "failure_stage": "dispatch", "tool": None, "args": None, "started_at": None},
    ),
    (Call, {"tool": REQUIRED, "args": REQUIRED, "started_at": REQUIRED, "session_id": None}, {}),
    (
        CycleRecorder,
        {"run_dir": REQUIRED},
        {"cadence_ms": HOUR, "overflow_threshold": 0.8, "retention_limit": 200, "enabled": True, "clock": SOME_DEFAULT},
    ),
    (CycleRecorder.cycle, {"reason": "manual"}, {"run_id": None}),
    (
        CycleRecorder.active_call,
        {"session_id": REQUIRED, "messages": REQUIRED},
        {"phase": "triVector", "provider": None, "model": None}
        | {"chunk_index": 0, "chunk_count": 1, "attempt": 1, "max_retries": None},
    ),
]


class Clock:
    def __init__(self):
        self.now = NOON_MS

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def database(tmp_path):
    return tmp_path / "new" / "calls.sqlite"


def rows(database, table="mc_tool_call_log"):
    with closing(sqlite3.connect(database)) as connection:
        connection.row_factory = sqlite3.Row
        return [dict(row) for row in connection.execute(f"SELECT * FROM {table} ORDER BY rowid")]


def test_the_exported_names_stay():
    assert set(recording.__all__) >= {"ActionRecorder", "Call", "CycleRecorder", "QueryRecorder", "ToolCallRecorder"}


@pytest.mark.parametrize(("function", "positional", "named"), SIGNATURES)
def test_a_signature_takes_what_it_took_and_requires_no_more(function, positional, named):
    parameters = {name: each for name, each in inspect.signature(function).parameters.items() if name != "self"}
    in_order = [name for name, each in parameters.items() if each.kind is each.POSITIONAL_OR_KEYWORD]
    assert in_order[: len(positional)] == list(positional)
    defaults = {name: default for name, default in (positional | named).items() if default is not SOME_DEFAULT}
    assert {name: parameters[name].default for name in defaults} == defaults
    inspect.signature(function).bind(*([] if inspect.isclass(function) else ["self"]), **positional, **named)


def test_importing_it_loads_no_textual():
    code = "import sys, neo_tui.recording; sys.exit('textual' in sys.modules)"
    assert subprocess.run([sys.executable, "-P", "-c", code]).returncode == 0


def test_a_tool_call_is_on_disk_from_its_start_and_holds_no_payload(database, clock):
    with ToolCallRecorder(database, agent_id="agent", clock=clock) as recorder:
        with recorder.call("add_memory", {"text": "SECRET"}, session_id="session") as call:
            (started,) = rows(database)
            clock.now += 250
            call.result = {"stored": "SECRET"}
        (finished,) = rows(database)
    assert isinstance(call, Call)
    identity = {"id": call.id, "tool": "add_memory", "agent_id": "agent", "session_id": "session", "timestamp": NOON_MS}
    assert includes(started, identity | {"success": 0, "duration_ms": None, "completed_at": None})
    assert includes(finished, identity | {"success": 1, "duration_ms": 250, "completed_at": NOON_MS + 250})
    assert includes(finished, {"args_bytes": 17, "result_bytes": 19})
    assert "SECRET" not in str(finished)


def test_a_failure_is_raised_as_it_was_and_stored_without_the_arguments(database):
    failure = ValueError("cannot store the password hunter22")
    with ToolCallRecorder(database) as recorder, pytest.raises(ValueError, match="hunter22") as raised:  # noqa: SIM117
        with recorder.call("add_memory", {"nested": ["hunter22"]}):
            raise failure
    assert raised.value is failure
    stored = {"error_name": "ValueError", "error_message": "cannot store the password [redacted]"}
    assert includes(rows(database)[0], {"success": 0, "failure_stage": "dispatch", **stored})


def test_a_failure_that_raised_nothing_is_stored_and_cut(database):
    with ToolCallRecorder(database, error_max_chars=7) as recorder, recorder.call("add_memory") as call:
        call.error, call.failure_stage = "refused by the gate", "health_gate"
    assert includes(rows(database)[0], {"success": 0, "failure_stage": "health_gate", "error_message": "refused..."})


def test_start_and_complete(database, clock):
    with ToolCallRecorder(database, clock=clock) as recorder:
        call_id = recorder.start("search", {"query": "backups"})
        clock.now += 40
        recorder.complete(call_id, error="timed out", failure_stage="policy")
        recorder.complete(tool="healthcheck", args={}, started_at=NOON_MS + 10, result=True)
    first, second = rows(database)
    assert includes(first, {"tool": "search", "success": 0, "duration_ms": 40, "failure_stage": "policy"})
    assert includes(second, {"tool": "healthcheck", "success": 1, "duration_ms": 30, "timestamp": NOON_MS + 10})


def test_the_metrics_tool_gets_no_start_row(database):
    with ToolCallRecorder(database) as recorder, recorder.call("get_memory_core_tool_metrics"):
        assert rows(database) == []
    assert len(rows(database)) == 1


@pytest.mark.parametrize(
    ("kind", "args", "own_column"),
    [
        (QueryRecorder, {"query": " Why? "}, {"query_text": "Why?"}),
        (ActionRecorder, {"appName": "Portal"}, {"app_name": "Portal"}),
    ],
)
def test_the_payload_logs_hold_arguments_and_results(database, kind, args, own_column):
    with kind(database) as recorder, recorder.call("tool", args) as call:
        call.result = ["answer"]
    (row,) = rows(database, TABLES[kind])
    assert includes(row, {"success": 1, **own_column})
    assert json.loads(row["args"]) == args
    assert json.loads(row["result"]) == ["answer"]


@pytest.mark.parametrize("kind", TABLES)
def test_the_decorator_records_functions_sync_or_async(database, kind):
    with kind(database) as recorder:

        @recorder.record
        def search(query):
            return [query]

        @recorder.record("renamed")
        async def fetch(query):
            return [query]

        assert search("one") == ["one"]
        assert asyncio.run(fetch(query="two")) == ["two"]
    assert inspect.iscoroutinefunction(fetch)
    assert list(inspect.signature(search).parameters) == ["query"]
    assert [(row["tool"], row["success"]) for row in rows(database, TABLES[kind])] == [("search", 1), ("renamed", 1)]


@pytest.mark.parametrize("kind", TABLES)
def test_the_middleware_records_an_mcp_servers_tools(database, kind):
    async def converse(recorder):
        server = MCPServer("memory", middleware=[recorder.middleware], log_level="CRITICAL")

        @server.tool()
        def divide(by: int) -> float:
            return 1 / by

        async with Client(server) as client:
            return [(await client.call_tool("divide", {"by": by})).is_error for by in (2, 0)]

    with kind(database) as recorder:
        assert asyncio.run(converse(recorder)) == [False, True]
    assert [(row["tool"], row["success"]) for row in rows(database, TABLES[kind])] == [("divide", 1), ("divide", 0)]


@pytest.mark.parametrize("kind", TABLES)
def test_a_disabled_recorder_writes_nothing(database, kind):
    with kind(database, enabled=False) as recorder, recorder.call("search"):
        pass
    assert not database.parent.exists()


@pytest.mark.parametrize("kind", TABLES)
def test_a_recorder_fails_open_and_counts_what_it_lost(tmp_path, caplog, kind):
    (tmp_path / "file").write_text("")
    with kind(tmp_path / "file" / "calls.sqlite") as recorder, recorder.call("search"):
        pass
    assert recorder.dropped > 0
    assert ("neo_tui.recording", logging.WARNING) in [(record.name, record.levelno) for record in caplog.records]


@pytest.mark.parametrize("kind", TABLES)
def test_a_row_that_missed_the_lock_waits_and_is_written_later(database, kind):
    with kind(database) as recorder, closing(sqlite3.connect(database, isolation_level=None)) as holder:
        holder.execute("BEGIN IMMEDIATE")
        with recorder.call("search"):
            pass
        assert recorder.pending == 1
        holder.execute("ROLLBACK")
    assert [row["success"] for row in rows(database, TABLES[kind])] == [1]


@pytest.mark.parametrize("migrate", [False, True])
def test_a_table_from_neo_13_1_is_migrated_only_on_request(released, migrate):
    sql(released.db, "DROP INDEX idx_mc_tool_call_log_completed_at")
    sql(released.db, "ALTER TABLE mc_tool_call_log DROP COLUMN completed_at")
    with ToolCallRecorder(released.db, migrate=migrate) as recorder, recorder.call("search"):
        pass
    stored = rows(released.db)
    assert includes(stored[-1], {"tool": "search", "success": 1})
    assert {"completed_at" in row for row in stored} == {migrate}


def test_a_cycle_writes_neos_run_entry(tmp_path, clock):
    recorder = CycleRecorder(tmp_path / "runs", cadence_ms=1000, overflow_threshold=0.5, clock=clock)
    with recorder, recorder.cycle("periodic", run_id="rem-1") as cycle:
        with cycle.phase("sessionQuery", limit=10) as phase:
            phase.details["sessionsFound"] = 1
        with cycle.session("session-1", payload_size_tokens=900) as session:
            with session.phase("triVector"):
                clock.now += 600
            with session.phase("topology", conflictCount=2):
                pass
    entry = json.loads((tmp_path / "runs/rem-1.jsonl").read_text())
    assert entry == cycle.entry
    assert mismatches(entry, shapes.RUN_ENTRY) == []
    assert includes(entry, {"runId": cycle.run_id, "reason": "periodic", "outcome": "completed", "reasonCode": "ok"})
    assert includes(entry, {"wallClockMs": 600, "cycleOverflowRatio": 0.6, "cycleOverflowSignal": True})
    assert entry["perPhaseStates"][0]["details"] == {"limit": 10, "sessionsFound": 1}
    assert entry["perSessionStates"][0]["graphDigestedFlag"] is True
    assert entry["perSessionStates"][0]["topology"]["conflictCount"] == 2


def test_a_cycle_can_be_skipped_or_fail(tmp_path):
    recorder = CycleRecorder(tmp_path)
    with recorder.cycle() as skipped:
        skipped.skip("no-undigested-sessions")
    with recorder.cycle() as failed, failed.session("session-1") as session:
        with session.phase("memorySessionIngest") as phase:
            phase.skip()
        with session.phase("triVector") as phase:
            phase.fail("no answer")
        session.digested = True
        failed.fail("extraction-failed", "no answer")
    with pytest.raises(KeyError), recorder.cycle() as raised, raised.phase("decay"):
        raise KeyError
    assert includes(skipped.entry, {"outcome": "skipped", "reasonCode": "no-undigested-sessions"})
    assert includes(failed.entry, {"outcome": "failed", "failurePhase": "triVector", "failureReason": "no answer"})
    assert includes(failed.entry["perSessionStates"][0], {"graphDigestedFlag": True, "failureReasons": ["no answer"]})
    assert includes(raised.entry, {"outcome": "failed", "reasonCode": "exception", "failurePhase": "decay"})


def test_old_runs_go_beyond_the_retention_limit(tmp_path):
    for _ in range(3):
        with CycleRecorder(tmp_path, retention_limit=1).cycle() as newest:
            pass
    assert [path.stem for path in tmp_path.glob("*.jsonl")] == [newest.run_id]


def test_the_active_call_is_on_disk_while_it_lasts_and_holds_no_content(tmp_path):
    path = tmp_path / "active-rem-call.json"
    with CycleRecorder(tmp_path).active_call("session-1", [{"role": "user", "content": "SECRET"}], model="small"):
        text = path.read_text()
    assert not path.exists()
    assert "SECRET" not in text
    call = json.loads(text)
    assert includes(call, {"sessionId": "session-1", "phase": "triVector", "model": "small", "chunkIndex": 0})
    digest = hashlib.sha256(b"SECRET").hexdigest()[:16]
    assert includes(call["requestMessageFingerprints"][0], {"role": "user", "bytes": 6, "contentSha256Prefix": digest})


def test_a_cycle_recorder_fails_open(tmp_path):
    (tmp_path / "file").write_text("")
    recorder = CycleRecorder(tmp_path / "file" / "runs")
    with recorder.cycle():
        pass
    assert recorder.dropped == 1
