"""The commands that act: their JSON, their exit codes and what they leave in the ledger."""

import gzip
import json
import tarfile
from pathlib import Path

import pytest

from . import shapes
from .support import MEMORY, NOON, NOON_MS, includes, mismatches, sql


def fingerprint(cli):
    return cli("residue", "--json").json["collections"][0]["fingerprint"]


def recorded(cli, kind, **fields):
    """Whether this test's operator left an entry of that type with those values."""
    expected = {"type": kind, "operatorId": "tester", **fields}
    return any(includes(entry, expected) for entry in cli("history", "--json").json["entries"])


def evidence(deployment):
    tables = [deployment.count(table) for table in ("mc_tool_call_log", "kb_query_log", "nl_action_log")]
    return tables, sorted(deployment.runs.iterdir()), deployment.marker.exists(), deployment.ledger.read_bytes()


@pytest.fixture(autouse=True)
def _operator(released, monkeypatch):
    monkeypatch.setenv("NEO_TUI_OPERATOR", "tester")


def test_ack_gives_the_record_written(cli, released):
    released.lose(5, NOON_MS)
    result = cli("ack", MEMORY, "--fingerprint", fingerprint(cli), "--note", "Reviewed", "--json")
    assert result.code == 0
    assert mismatches(result.json, shapes.ACK) == []
    assert recorded(cli, "accepted-loss-ack", note="Reviewed", residueCount=5, fingerprint=fingerprint(cli))
    assert cli("residue").code == 0


def test_ack_refuses_another_fingerprint(cli, released):
    released.lose(5, NOON_MS)
    assert cli("ack", MEMORY, "--fingerprint", "0" * 64, "--note", "Reviewed").code == 1
    assert cli("residue").code == 1


def test_systemic_loss_needs_its_flag(cli, released):
    released.lose(101, NOON_MS)
    command = ["ack", MEMORY, "--fingerprint", fingerprint(cli), "--note", "Reviewed", "--json"]
    assert cli(*command).code == 1
    assert cli(*command, "--accept-systemic").json["systemic"] is True


def test_revoke_gives_the_record_written(cli, empty):
    empty.lose(5, NOON_MS)
    cli("ack", MEMORY, "--fingerprint", fingerprint(cli), "--note", "Reviewed")
    result = cli("revoke", MEMORY, "--note", "A mistake", "--operator", "other", "--json")
    assert mismatches(result.json, shapes.REVOKE) == []
    assert includes(result.json, {"type": "accepted-loss-revoke", "operatorId": "other", "note": "A mistake"})
    assert cli("residue").code == 1
    assert cli("revoke", MEMORY, "--note", "Again").code == 1


def test_policy_adds_and_removes_a_reason_with_no_yes(cli):
    added = cli("policy", "add", "document-empty", "--note", "Nothing to embed", "--json").json
    assert set(added["terminalReasons"]) == {"document-absent", "document-missing", "document-empty"}
    assert recorded(cli, "policy-change", change="add", reason="document-empty", note="Nothing to embed")
    removed = cli("policy", "remove", "document-missing", "--note", "It can be found", "--yes", "--json").json
    assert set(removed["terminalReasons"]) == {"document-absent", "document-empty"}


def test_settle_moves_the_marker_and_needs_no_note(cli, released):
    marker = released.marker.read_bytes()
    settled = cli("settle", "--yes", "--json").json
    assert mismatches(settled, shapes.SETTLE) == []
    assert includes(settled, {"applied": True, "from": str(released.marker), "collections": [MEMORY]})
    assert Path(settled["to"]).read_bytes() == marker
    assert not released.marker.exists()
    assert recorded(cli, "settle", target="memory-core", collections=[MEMORY], to=settled["to"])


def test_a_second_settle_has_nothing_to_do(cli):
    cli("settle", "--yes")
    again = cli("settle", "--yes", "--json")
    assert again.code == 0
    assert again.json["applied"] is False


def test_settle_refuses_loss_that_nobody_accepted(cli, released):
    released.lose(5, NOON_MS)
    assert cli("settle", "--yes").code == 1
    assert released.marker.exists()


def test_prune_runs_archives_what_it_removes(cli, released):
    pruned = cli("prune", "runs", "--keep", "2", "--yes", "--json").json
    assert mismatches(pruned, shapes.PRUNE_RUNS) == []
    assert includes(pruned, {"applied": True, "keep": 2, "removed": ["rem-2000.jsonl"]})
    assert not (released.runs / "rem-2000.jsonl").exists()
    with tarfile.open(pruned["archive"]) as archive:
        assert "rem-2000.jsonl" in archive.getnames()
    assert recorded(cli, "prune-runs", keep=2, files=["rem-2000.jsonl"], archive=pruned["archive"])


def test_prune_runs_can_keep_no_archive(cli):
    pruned = cli("prune", "runs", "--keep", "2", "--no-archive", "--yes", "--json").json
    assert includes(pruned, {"applied": True, "archive": None})


@pytest.mark.parametrize("options", [[], ["--keep", "0"]])
def test_prune_runs_keeps_200_or_all(cli, options):
    result = cli("prune", "runs", *options, "--yes", "--json")
    assert result.code == 0
    assert includes(result.json, {"applied": False, "keep": 0 if options else 200, "removed": [], "archive": None})


def test_prune_telemetry_archives_what_it_removes_and_keeps_unfinished_calls(cli, released):
    result = cli("prune", "telemetry", "--older-than", "30d", "--yes", "--json")
    assert result.code == 0
    assert mismatches(result.json, shapes.PRUNE_TELEMETRY) == []
    assert includes(result.json, {"applied": True, "outcome": "finished"})
    tables = {each["table"]: each for each in result.json["tables"]}
    assert includes(tables["mc_tool_call_log"], {"database": str(released.db), "rows": 14, "unfinishedKept": 1})
    assert released.count("mc_tool_call_log") == 1
    with gzip.open(tables["kb_query_log"]["archive"]) as archive:
        assert [json.loads(line)["tool"] for line in archive] == ["ask_knowledge_base"] * 8
    rows = {"mc_tool_call_log": 14, "kb_query_log": 8, "nl_action_log": 1}
    assert recorded(cli, "prune-telemetry", outcome="started", rows=rows, cutoff=result.json["cutoff"])
    assert recorded(cli, "prune-telemetry", outcome="finished", rows=rows, cutoff=result.json["cutoff"])


def test_prune_telemetry_takes_tables_and_can_keep_no_archive(cli, released):
    tables = ["--table", "kb_query_log", "--table", "nl_action_log"]
    pruned = cli("prune", "telemetry", "--older-than", "30d", *tables, "--no-archive", "--yes", "--json").json
    assert {each["table"]: each["archive"] for each in pruned["tables"]} == {
        "kb_query_log": None,
        "nl_action_log": None,
    }
    assert released.count("kb_query_log") == 0
    assert released.count("mc_tool_call_log") == 15


def test_restore_undoes_a_prune_and_can_be_run_again(cli, released):
    everything = "SELECT * FROM kb_query_log ORDER BY id"
    before = sql(released.db, everything)
    pruned = cli("prune", "telemetry", "--older-than", "30d", "--table", "kb_query_log", "--yes", "--json").json
    archive = pruned["tables"][0]["archive"]
    restored = cli("restore", archive, "--yes", "--json").json
    assert includes(restored, {"applied": True, "table": "kb_query_log", "database": str(released.db), "rows": 8})
    assert recorded(cli, "restore-telemetry", archive=archive, rows={"kb_query_log": 8})
    again = cli("restore", archive, "--yes", "--json")
    assert again.code == 0
    assert again.json["rows"] == 0
    assert sql(released.db, everything) == before


def test_faqs_can_be_saved(cli, released, endpoint):
    sql(released.db, "DELETE FROM kb_query_faqs")
    saved = cli("faqs", "--save", "--yes", "--json").json
    assert mismatches(saved, shapes.FAQS | {"saved": bool}) == []
    assert saved["saved"] is True
    assert released.count("kb_query_faqs") == 2
    assert recorded(cli, "save-faqs", count=2, method="semantic", database=str(released.db))


PLANS = [
    ("settle", shapes.SETTLE, {"applied": False}),
    ("prune runs --keep 2", shapes.PRUNE_RUNS, {"applied": False, "removed": ["rem-2000.jsonl"], "archive": None}),
    ("prune telemetry --older-than 30d", shapes.PRUNE_TELEMETRY, {"applied": False, "outcome": "planned"}),
    ("restore ARCHIVE", shapes.RESTORE, {"applied": False, "table": "mc_tool_call_log", "rows": 25}),
    ("faqs --save --allow-skipped", shapes.FAQS, {"saved": False}),
]


def words(command, deployment):
    return [deployment.archive("mc_tool_call_log") if word == "ARCHIVE" else word for word in command.split()]


@pytest.mark.parametrize(("command", "shape", "values"), PLANS)
def test_without_yes_and_without_a_terminal_it_only_plans(cli, released, command, shape, values):
    before = evidence(released)
    result = cli(*words(command, released), "--json")
    assert result.code == 0
    assert mismatches(result.json, shape) == []
    assert includes(result.json, values)
    assert evidence(released) == before


@pytest.mark.parametrize("guard", [["--read-only"], ["--at", NOON]])
@pytest.mark.parametrize(
    "command",
    [
        "settle --yes",
        "prune runs --keep 2 --yes",
        "prune telemetry --older-than 1h --yes",
        "restore ARCHIVE --yes",
        "faqs --save --allow-skipped --yes",
        "policy add document-empty --note why --yes",
        f"revoke {MEMORY} --note why",
    ],
)
def test_read_only_and_at_refuse_every_action(cli, released, command, guard):
    before = evidence(released)
    assert cli(*words(command, released), *guard).code == 1
    assert evidence(released) == before
