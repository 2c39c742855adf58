"""The commands that read: their options, JSON and exit codes."""

import json

import pytest

from neo_tui.recording import CycleRecorder, QueryRecorder, ToolCallRecorder

from . import shapes
from .support import BACKUPS, HOUR, MEMORY, MINUTE, NOON, NOON_MS, ROTATE, ROTATE_AGAIN, includes, mismatches, now, run

PATH_FLAGS = "--root --db --kb-db --runs --repair-dir --handoff --concepts --orchestrator-dir --chroma --state-dir"
COMMON_OPTIONS = [
    *(word for flag in PATH_FLAGS.split() for word in (flag, "off")),
    *["--config", "config.toml", "--at", "2h", "--read-only", "--operator", "ops", "--json"],
]
QUESTION_OPTIONS = "--min-count 2 --threshold 0.8 --embedder off --model name"
OWN_OPTIONS = {
    "sources": "",
    "status": "",
    "calls": "--since 1h --limit 5",
    "rem": "--session id --limit 5",
    "cycle": "",
    "residue": "",
    "history": "",
    "report": "",
    "faqs": f"{QUESTION_OPTIONS} --limit 5 --save --allow-skipped --yes -y",
    "gaps": QUESTION_OPTIONS,
    "calibrate": "--embedder off --model name",
    "ack": "--fingerprint ab --note why --accept-systemic",
    "revoke": "--note why",
    "policy": "--note why --yes -y",
    "settle": "--yes -y",
    "prune runs": "--keep 5 --no-archive --yes -y",
    "prune telemetry": "--older-than 30d --table kb_query_log --no-archive --yes -y",
    "restore": "--yes -y",
    "watch": "--theme light --ascii",
    "demo": "--dir folder --write-only --theme light --ascii",
    "mcp": "",
    "metrics": "--listen 9477",
}
SOURCE_NAMES = {
    *("calls", "blocks", "runs", "active_call", "chroma", "graph", "handoff", "orchestrator", "lease", "repair"),
    *("kb_repair", "auto_accepted", "ledger", "questions", "concepts", "grouping", "storage"),
}


@pytest.mark.parametrize("command", OWN_OPTIONS)
def test_each_command_knows_its_options(cli, released, command):
    """An unknown option is refused before `--help` is looked at."""
    words = [*command.split(), *OWN_OPTIONS[command].split(), *COMMON_OPTIONS]
    assert cli(*words, "--help").code == 0
    assert cli(*words, "--no-such-option", "--help").code == (3 if command == "status" else 2)


@pytest.mark.parametrize("option", ["--version", "--help", "-h"])
def test_the_program_describes_itself(cli, option):
    result = cli(option)
    assert result.code == 0
    assert "neo-tui" in result.out


@pytest.mark.parametrize(
    ("command", "shape", "code"),
    [
        ("sources", shapes.SOURCES, 0),
        ("calls", shapes.CALLS, 0),
        ("rem", shapes.REM, 0),
        ("rem --session session-0", shapes.REM_SESSION, 0),
        ("cycle rem-4", shapes.CYCLE, 0),
        ("residue", shapes.RESIDUE, 0),
        ("history", shapes.HISTORY, 0),
        ("report", {"markdown": str}, 0),
        ("faqs", shapes.FAQS, 0),
        ("gaps", shapes.GAPS, 0),
        ("policy", {"terminalReasons": [str]}, 0),
    ],
)
def test_json_keeps_its_keys_and_types(cli, released, command, shape, code):
    result = cli(*command.split(), "--at", NOON, "--json")
    assert result.code == code
    assert mismatches(result.json, shape) == []
    assert cli(*command.split(), "--at", NOON).out.strip()


def test_status_keeps_its_keys_and_types(cli, released):
    status = cli("status", "--at", NOON, "--json").json
    assert mismatches(status, shapes.STATUS) == []
    assert status["at"] == "2025-06-02T12:00:00.000Z"


def test_rem_describes_a_cycle_in_progress(cli, released):
    released.start_a_cycle()
    with CycleRecorder(released.runs).active_call("session-3", [{"role": "user", "content": "Digest this."}]):
        rem = cli("rem", "--json").json
    assert mismatches(rem, shapes.REM_DURING_A_CYCLE) == []


def test_sources_keep_their_names_and_states(cli, released):
    (released.data / "concepts/nodes.jsonl").unlink()
    released.marker.write_text("{ cut short")
    states = {each["name"]: each["state"] for each in cli("sources", "--handoff", "off", "--json").json["sources"]}
    assert states.keys() >= SOURCE_NAMES
    expected = {"runs": "ok", "lease": "empty", "concepts": "missing", "repair": "unreadable", "handoff": "off"}
    assert includes(states, expected)


def test_calls_takes_a_window_and_a_limit(cli, released):
    calls = cli("calls", "--since", "45m", "--limit", "1", "--at", NOON, "--json").json
    assert includes(calls, {"status": "ok", "sinceMs": 45 * MINUTE, "limit": 1, "olderUnfinished": 1})
    assert [tool["tool"] for tool in calls["tools"]] == ["add_memory"]


def test_an_unfinished_call_has_exactly_four_keys(cli, released):
    (call,) = cli("calls", "--at", NOON, "--json").json["unfinishedCalls"]
    assert call.keys() == {"callId", "tool", "startedAt", "elapsedMs"}


def test_calls_that_cannot_be_read_give_nulls_and_a_problem(cli, released):
    released.db.write_text("not a database" * 100)
    calls = cli("calls", "--json").json
    assert includes(calls, {"status": "unavailable", "totalCalls": None, "tools": [], "unfinishedCalls": []})
    assert calls["problems"]


def test_rem_counts_and_takes_a_limit(cli, released):
    rem = cli("rem", "--limit", "1", "--session", "session-0", "--at", NOON, "--json").json
    assert includes(rem, {"undigested": 3, "pending": 2, "parked": 1, "digested": 3, "sessionNodes": 2})
    assert includes(rem["perSession"], {"sessionId": "session-0", "entityCount": 3})
    assert [cycle["runId"] for cycle in rem["recentCycles"]] == ["rem-4000"]


def test_faqs_take_a_limit_and_a_minimum(cli, released):
    assert cli("faqs", "--min-count", "99", "--json").json["faqs"] == []
    assert cli("faqs", "--limit", "1", "--json").json["count"] == 1


def test_a_gap_has_neos_tag(cli, released):
    (gap,) = cli("gaps", "--json").json["gaps"]
    assert includes(gap, {"tag": "[KB_DEMAND_GAP]", "canonicalQuery": ROTATE, "relatedConceptIds": ["signing-key"]})


def test_calibrate_scores_each_threshold(cli, endpoint, tmp_path):
    rows = [("keys", ROTATE), ("keys", ROTATE_AGAIN), ("backups", BACKUPS), ("backups", "Where do the backups live?")]
    labelled = tmp_path / "labelled.jsonl"
    labelled.write_text("".join(json.dumps({"group": group, "text": text}) + "\n" for group, text in rows))
    scores = cli("calibrate", labelled, "--json").json
    assert mismatches(scores, shapes.CALIBRATE) == []
    assert scores["best"] in scores["thresholds"]


def test_residue_exits_1_when_a_collection_escalates(cli, released):
    released.lose(5, NOON_MS)
    result = cli("residue", "--json")
    assert result.code == 1
    (collection,) = result.json["collections"]
    expected = {"outcome": "escalate", "reasonCode": "unacknowledged-or-stale-terminal-residue", "residueCount": 5}
    assert includes(collection, {"collectionName": MEMORY, **expected})


def test_residue_exits_1_when_a_marker_is_unreadable(cli, released):
    released.marker.write_text("{ cut short")
    result = cli("residue", "--json")
    assert result.code == 1
    assert result.json["collections"] is None


@pytest.mark.parametrize(("level", "code"), [("ok", 0), ("warning", 1), ("critical", 2), ("unknown", 3)])
def test_status_exits_by_its_level(cli, tmp_path, level, code):
    """The deployment is a Python producer, watched without a root."""
    database, runs = tmp_path / "calls.sqlite", tmp_path / "runs"
    with CycleRecorder(runs).cycle(), QueryRecorder(database) as queries, queries.call("list_documents"):
        pass
    with ToolCallRecorder(database, clock=lambda: now() - 2 * MINUTE) as recorder:
        took = 2 * MINUTE if level == "warning" else 5
        recorder.complete(tool="search", started_at=now() - 2 * MINUTE - took)
        if level == "critical":
            recorder.start("search")
    if level == "unknown":
        database.write_text("not a database" * 100)
    result = cli("status", "--db", database, "--kb-db", database, "--runs", runs, "--json")
    assert result.json["level"] == level
    assert result.code == code


@pytest.mark.parametrize(
    ("command", "code"),
    [
        ("no-such-command", 2),
        ("calls --since soon", 2),
        ("calls --at never", 2),
        ("cycle", 2),
        ("cycle rem-9999", 1),
        ("prune telemetry", 2),
        ("prune telemetry --older-than 30d --table Nodes", 2),
        ("metrics --listen nowhere", 2),
        ("status --at never", 3),
    ],
)
def test_failure_exits_1_and_bad_usage_2_but_status_3(cli, released, command, code):
    result = cli(*command.split())
    assert result.code == code
    assert result.err


def test_status_is_unknown_where_there_is_no_deployment(cli, tmp_path):
    assert cli("status", "--root", tmp_path).code == 3


def test_at_takes_a_time_ago(cli, empty):
    empty.calls([now() - 3 * HOUR, now() - MINUTE])
    assert cli("calls", "--at", "2h", "--json").json["totalCalls"] == 1


def test_the_demo_writes_a_deployment(cli, tmp_path):
    assert includes(
        cli("demo", "--dir", tmp_path / "demo", "--write-only", "--json").json, {"root": str(tmp_path / "demo")}
    )
    assert cli("calls", "--root", tmp_path / "demo", "--json").json["totalCalls"] > 0


def test_with_no_command_it_is_the_monitor_which_needs_a_terminal(released):
    assert run("--root", released.root, "--theme", "light").returncode == 2


def test_shell_completion_gives_a_script(cli, monkeypatch):
    monkeypatch.setenv("_NEO_TUI_COMPLETE", "zsh_source")
    assert "_NEO_TUI_COMPLETE" in cli().out
