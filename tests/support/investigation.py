"""Builds call logs with shapes, callers, errors and freezes, and a week with a regression and its stalls."""

import json
import random
import uuid
from typing import NamedTuple

from neo_tui.core.times import DAY, HOUR, MINUTE, SECOND, iso
from tests.support.neo import NOW

CULPRIT = "@SECRET-heron"
CALLERS = ("@SECRET-ibis", "@SECRET-crane", "@SECRET-stork", CULPRIT)
USUAL_SHAPE = {"values": {"box": "inbox", "limit": 50}, "keys": []}
SLOW_SHAPE = {"values": {"box": "inbox", "limit": 500}, "keys": []}


def call(start, tool="healthcheck", took=20, *, caller=CALLERS[0], shape=None, error=None, **columns):
    """One row of the call log. `took=None` leaves it unfinished, and `error` is the code with which it failed."""
    return {
        "id": str(uuid.uuid4()),
        "agent_id": caller,
        "user_id": "SECRET",
        "session_id": "SECRET",
        "sequence_id": "SECRET",
        "timestamp": start,
        "tool": tool,
        "success": int(took is not None and error is None),
        "duration_ms": took,
        "completed_at": None if took is None else start + took,
        "args_shape": shape if shape is None or isinstance(shape, str) else json.dumps(shape),
        "failure_stage": error and "dispatch",
        "error_code": error,
        "error_name": error and "Error",
        "error_message": error and "SECRET",
        "args_bytes": 40,
        "result_bytes": 900,
    } | columns


def record(neo, rows):
    """Writes the columns that this deployment's table has, and gives the ids."""
    rows = list(rows)
    names = [name for _, name, *_ in neo.sql("PRAGMA table_info(mc_tool_call_log)")]
    neo.sql(f"INSERT INTO mc_tool_call_log ({', '.join(names)}) VALUES (:{', :'.join(names)})", *rows)
    return [row["id"] for row in rows]


def steady(start, end, every=20 * SECOND, tool="healthcheck", took=20, **options):
    return [call(at, tool, took, **options) for at in range(start, end, every)]


def outside(rows, *periods):
    return [row for row in rows if not any(start <= row["timestamp"] < end for start, end in periods)]


def freeze(neo, start, took, *work):
    neo.sql("CREATE TABLE IF NOT EXISTS mc_event_loop_block (id, ended_at, duration_ms, gc_ms, call_ids)")
    neo.sql(
        "INSERT INTO mc_event_loop_block VALUES (?, ?, ?, 0, ?)",
        (str(uuid.uuid4()), start + took, took, json.dumps(work)),
    )


def restart(neo, at):
    service = {"serviceKey": "mc-server", "status": "available", "observedAt": NOW}
    service["inspect"] = {"restartCount": 1, "currentRun": {"status": "running", "startedAt": iso(at)}}
    snapshot = {
        "schemaVersion": 1,
        "recordType": "deployment-state-snapshot",
        "generatedAt": NOW,
        "services": [service],
    }
    neo.write("deployment-state/snapshot.json", snapshot)


class Wedge(NamedTuple):
    at: int
    healthcheck: str
    culprit: str
    write: str


class TroubledWeek(NamedTuple):
    stepped_at: int
    wedges: list[Wedge]
    """Oldest first. The last one is still under way."""


def troubled_week(neo, now=NOW, every=2 * MINUTE):
    """From one afternoon on, one caller in four lists 500 messages, which wedges the server three times."""
    chance, stepped_at = random.Random(7), now - 3 * DAY + 2 * HOUR + 10 * MINUTE
    outages = [(now - 50 * HOUR, now - 50 * HOUR + 9 * MINUTE), (now - 20 * HOUR, now - 20 * HOUR + 4 * MINUTE)]
    outages.append((now - 6 * MINUTE, now + DAY))
    rows = steady(now - 7 * DAY + 7 * SECOND, now, every // 2) + steady(
        now - 7 * DAY + 11 * SECOND, now, 5 * every, "add_memory", 250
    )
    for at in range(now - 7 * DAY + 13 * SECOND, now, every):
        caller = chance.choice(CALLERS)
        is_slow = caller == CULPRIT and at >= stepped_at
        took = int((4000 if is_slow else 120) * chance.lognormvariate(0, 0.3))
        rows.append(call(at, "list_messages", took, caller=caller, shape=SLOW_SHAPE if is_slow else USUAL_SHAPE))
    rows, wedges = outside(rows, *outages), []
    for at, _ in outages:
        hung = [
            call(at, took=None),
            call(at + 600, "list_messages", None, caller=CULPRIT, shape=SLOW_SHAPE),
            call(at + 25 * SECOND, "add_memory", None),
        ]
        rows += hung
        wedges.append(Wedge(at, *(row["id"] for row in hung)))
    record(neo, sorted(rows, key=lambda row: row["timestamp"]))
    return TroubledWeek(stepped_at, wedges)


def record_series(neo, tools):
    """Writes only what a search for steps reads, which is several times quicker than `record`."""
    rows = sorted((at, tool, took) for tool, each in tools.items() for at, took in zip(*each[:2], strict=True))
    neo.sql("INSERT INTO mc_tool_call_log (timestamp, tool, duration_ms, success) VALUES (?, ?, ?, 1)", *rows)
