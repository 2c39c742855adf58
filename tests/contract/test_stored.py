"""What the release stored opens whole, and can be added to."""

import json
import os
import shutil

import pytest

from neo_tui.recording import ActionRecorder, CycleRecorder, QueryRecorder, ToolCallRecorder

from .support import BACKUPS, HOUR, MEMORY, NOON, NOON_MS, ROTATE, ROTATE_AGAIN, includes, now, sql

ENTRY_TYPES = {
    *("accepted-loss-ack", "accepted-loss-revoke", "policy-change", "settle"),
    *("prune-runs", "prune-telemetry", "restore-telemetry", "save-faqs"),
}


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_history_gives_every_entry_with_every_value(cli, released):
    stored, history = lines(released.ledger), cli("history", "--json").json
    assert {entry["type"] for entry in stored} == ENTRY_TYPES
    assert history["problems"] == []
    assert [
        {key: found.get(key) for key in entry} for entry, found in zip(stored, history["entries"], strict=True)
    ] == stored


def test_the_policy_stands(cli, released):
    assert cli("policy", "--json").json["terminalReasons"] == ["document-absent", "document-missing"]


def test_the_acknowledgement_stands_with_the_same_fingerprint(cli, released):
    (collection,) = cli("residue", "--json").json["collections"]
    assert collection["fingerprint"] == "a6b4557f5cac5d2c880d899346d05fc6d3ac7a074827c4f4e5d796915afe8340"
    assert includes(collection, {"outcome": "accepted-loss", "reasonCode": "terminal-residue-acknowledged"})


def test_the_ledger_is_added_to_and_never_rewritten(cli, released):
    before = released.ledger.read_bytes()
    assert cli("revoke", MEMORY, "--note", "Looked at again").code == 0
    assert released.ledger.read_bytes().startswith(before)
    history = cli("history", "--json").json
    assert history["problems"] == []
    assert "Looked at again" in [entry.get("note") for entry in history["entries"][len(before.splitlines()) :]]
    assert cli("residue", "--json").json["collections"][0]["ack"] is None


@pytest.mark.parametrize(("table", "rows"), [("mc_tool_call_log", 25), ("kb_query_log", 3), ("nl_action_log", 2)])
def test_a_telemetry_archive_is_restored_whole(cli, released, table, rows):
    before = released.count(table)
    result = cli("restore", released.archive(table), "--yes", "--json")
    assert result.code == 0
    assert result.json["rows"] == rows
    assert released.count(table) == before + rows


def test_restored_values_are_as_they_were(cli, released):
    for table in ("kb_query_log", "nl_action_log"):
        cli("restore", released.archive(table), "--yes")
    assert ("Wie groß darf eine Übersicht sein?",) in sql(released.db, "SELECT query_text FROM kb_query_log")
    assert (b"\x00\xff\x10",) in sql(released.db, "SELECT result FROM nl_action_log")


def test_an_archive_is_restored_without_the_ledger_that_names_it(cli, released, tmp_path):
    copy = shutil.copy(released.archive("mc_tool_call_log"), tmp_path)
    shutil.rmtree(released.state)
    result = cli("restore", copy, "--yes", "--json")
    assert result.code == 0
    assert result.json["rows"] == 25


def test_a_run_archive_unpacks_into_runs_that_can_be_read(cli, released):
    shutil.unpack_archive(released.archive("rem-runs"), released.runs)
    cycles = cli("rem", "--json").json["recentCycles"]
    assert [cycle["runId"] for cycle in cycles] == [f"rem-{number}000" for number in (4, 3, 2, 1, 0)]


def test_later_actions_leave_the_archives_and_the_settled_marker_alone(cli, released):
    kept = {
        path: path.read_bytes() for folder in ("archive", "settled") for path in (released.state / folder).iterdir()
    }
    for command in ("settle", "prune runs --keep 1", "prune telemetry --older-than 30d"):
        assert cli(*command.split(), "--yes").code == 0
    assert {path: path.read_bytes() for path in kept} == kept


def test_cached_vectors_are_not_embedded_again(cli, released, endpoint):
    os.remove(released.state / "cache/grouping.json")
    faqs = cli("faqs", "--json").json
    assert faqs["method"] == "semantic"
    assert [faq["variants"] for faq in faqs["faqs"]] == [[ROTATE, ROTATE_AGAIN], [BACKUPS]]
    assert endpoint == []


def test_the_vector_cache_is_added_to(cli, released, endpoint):
    released.ask("How do I deploy?", NOON_MS, times=3)
    for _ in range(2):
        assert cli("faqs", "--json").json["count"] == 3
    assert [request["input"] for request in endpoint] == [["How do I deploy?"]]


def test_the_config_file_with_every_key_is_read(cli, released, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    result = cli("calls", "--config", released.config, "--at", NOON, "--json")
    assert result.code == 0
    assert includes(result.json, {"sinceMs": 12 * HOUR, "limit": 20, "slowAfterMs": 80_000, "totalCalls": 14})


def test_recorded_calls_are_read(cli, released):
    calls = cli("calls", "--at", NOON, "--json").json
    assert includes(calls, {"totalCalls": 14, "totalUnfinished": 1})
    durations = {"minDurationMs": 100, "avgDurationMs": 550, "maxDurationMs": 1000, "totalDurationMs": 5500}
    percentiles = {"p50DurationMs": 500, "p95DurationMs": 1000, "p99DurationMs": 1000}
    assert includes(calls["tools"][0], {"tool": "add_memory", "calls": 10, "failures": 1, **durations, **percentiles})


def test_a_recorded_cycle_is_read_whole(cli, released):
    (stored,) = lines(released.runs / "rem-4000.jsonl")
    cycle = cli("cycle", "rem-4000", "--json").json
    assert includes(cycle, stored)
    assert cycle["phaseTotalsMs"] == {"sessionQuery": 1000, "triVector": 540_000, "topology": 59_000}


@pytest.mark.parametrize(
    ("kind", "table"),
    [(ToolCallRecorder, "mc_tool_call_log"), (QueryRecorder, "kb_query_log"), (ActionRecorder, "nl_action_log")],
)
def test_recorded_tables_are_added_to(released, kind, table):
    before = released.count(table)
    with kind(released.db) as recorder, recorder.call("search", {"query": "later"}):
        pass
    assert recorder.dropped == 0
    assert released.count(table) == before + 1


def test_the_run_folder_is_added_to(cli, released):
    with CycleRecorder(released.runs, clock=lambda: now() - HOUR).cycle(run_id="rem-later"):
        pass
    cycles = cli("rem", "--json").json["recentCycles"]
    assert [cycle["runId"] for cycle in cycles] == ["rem-later", "rem-4000", "rem-3000", "rem-2000"]
