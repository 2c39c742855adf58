"""Builds REM's files as the real Neo writes them."""

import json
import os
import subprocess
import sys

from neo_tui.core.times import HOUR, MINUTE, SECOND, iso
from tests.support.neo import NOW


def attempt(session, *, error=None, tokens=10_000, took=MINUTE):
    """One session's part in a cycle. With an `error`, its extraction failed."""
    return {"session": session, "error": error, "tokens": tokens, "took": took}


def cycle_of(neo, ended, attempts, *, other_phases=None, names_sessions=True):
    """A completed cycle. Without `names_sessions`, only the order of its phases says whose they are."""
    steps = [(name, took, "completed", {}) for name, took in (other_phases or {}).items()]
    for each in attempts:
        details = {"sessionId": each["session"]} if names_sessions else {}
        steps.append(("memorySessionIngest", SECOND, "completed", details))
        steps.append(("triVector", each["took"] - SECOND, "failed" if each["error"] else "completed", details))
    length = sum(took for _, took, _, _ in steps)
    phases, at = [], ended - length
    for name, took, status, details in steps:
        phases.append({"phase": name, "startedAt": at, "wallClockMs": took, "status": status, "details": details})
        at += took
    phases.append({"phase": "processUndigestedSessions", "startedAt": ended - length, "wallClockMs": length})
    states = [
        {
            "sessionId": each["session"],
            "payloadSizeTokens": each["tokens"],
            "triVector": {"status": "failed" if each["error"] else "completed", "errorKind": each["error"]},
            "topology": {"status": "completed", "conflictCount": 2},
            "graphDigestedFlag": not each["error"],
        }
        for each in attempts
    ]
    return neo.cycle(ended, length, perPhaseStates=phases, perSessionStates=states)


def failed_probe(neo, ended):
    """Neo calls this cycle completed and ok."""
    phases = [
        {"phase": "sessionQuery", "status": "completed", "details": {"sessionsFound": 1}},
        {"phase": "legacyProviderProbe", "status": "failed", "details": {"provider": "openAiCompatible"}},
        {"phase": "processUndigestedSessions", "status": "completed", "details": {"sessionsProcessed": 1}},
    ]
    return neo.cycle(ended, 140, digested=0, perPhaseStates=phases)


def run_file(neo, entry):
    return neo.runs / f"{entry['runId']}.jsonl"


def calls_between(neo, start, end=NOW, every=MINUTE):
    neo.calls(range(start, end, every))


def stored_at(neo, at):
    """Gives every summary the `created_at` that Chroma would have."""
    if "created_at" not in str(neo.sql("PRAGMA table_info(embeddings)", db=neo.chroma)):
        neo.sql("ALTER TABLE embeddings ADD COLUMN created_at TIMESTAMP", db=neo.chroma)
    neo.sql("UPDATE embeddings SET created_at = ?", (iso(at)[:19].replace("T", " "),), db=neo.chroma)


def dream_task(neo, **fields):
    neo.write("orchestrator-daemon/orchestrator-state.json", {"dream": {"running": False, **fields}})


def lease(neo, owner, since, *, is_alive=True):
    """A lease that a process on this host took."""
    if is_alive:
        pid = os.getpid()
    else:
        with subprocess.Popen([sys.executable, "-S", "-c", ""]) as exited:
            pid = exited.pid
    fields = {"owner": owner, "reason": "manual-cli", "pid": pid, "token": "SECRET", "bootId": os.uname().nodename}
    fields |= {"acquiredAt": iso(since), "expiresAt": iso(since + 6 * HOUR)}
    neo.write("orchestrator-daemon/heavy-maintenance-lease.json", fields)


def node_with(neo, session, *, memories, extracted):
    node = f"session:{session}"
    neo.sql("INSERT OR REPLACE INTO Nodes VALUES (?, NULL, ?)", (node, json.dumps({"id": node, "label": "SESSION"})))
    for kind, count in {"ORIGINATES_IN": memories, "DISCUSSED_IN": extracted}.items():
        for number in range(count):
            edge = f"{session}-{kind}-{number}"
            neo.sql("INSERT OR REPLACE INTO Edges VALUES (?, NULL, ?, ?, ?, '{}')", (edge, edge, node, kind))


def levels(neo, now=NOW, **flags):
    """The level of each finding about REM, the store or the evidence itself."""
    found = neo.findings(now, **flags).items()
    return {
        code: each.level for code, each in found if code.startswith(("rem.", "store.", "source.", "check.", "clock."))
    }
