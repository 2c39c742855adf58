import gzip
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from neo_tui.core.errors import NeoTuiError
from neo_tui.core.times import DAY
from neo_tui.topics.storage.prune_telemetry import apply_prune_telemetry, plan_prune_telemetry
from tests.support.neo import NOW

PRUNE = ("prune", "telemetry", "--older-than", "30d", "--json")
OLD = NOW - 400 * DAY
FUTURE = NOW + 9000 * DAY


def dump(neo, db=None):
    with closing(sqlite3.connect(db or neo.db)) as connection:
        connection.text_factory = bytes
        tables = [
            name.decode() for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        ]
        return {table: sorted(connection.execute(f"SELECT * FROM {table}"), key=repr) for table in tables}


def remaining(neo):
    return {row[0] for row in neo.sql("SELECT id FROM mc_tool_call_log")}


def test_old_finished_rows_go_into_a_private_archive_and_come_back_whole(neo, cli, tmp_path):
    home = tmp_path / "home/.neo-ai-data/memory-core.sqlite"
    home.parent.mkdir(parents=True)
    neo.ask("old", "older", at=OLD, db=home)
    neo.sql("UPDATE kb_query_log SET args = CAST(x'ff00fe' AS TEXT), result = x'0102', duration_ms = 1.5", db=home)
    neo.nodes(["kept"])
    old, kept = neo.calls([OLD] * 300), {neo.call(OLD, duration=None), neo.call(FUTURE)}
    before = dump(neo), dump(neo, home)

    planned = cli(*PRUNE)
    assert "lowers FAQ counts" in planned.err
    assert (dump(neo), neo.state.exists()) == (before[0], False)
    tables = cli(*PRUNE, "--yes").json["tables"]
    assert [(t["rows"], t["unfinishedKept"], t["database"]) for t in tables] == [
        (300, 1, str(neo.db)),
        (2, 0, str(home)),
    ]
    assert remaining(neo) == kept
    assert dump(neo) | {"mc_tool_call_log": []} == before[0] | {"mc_tool_call_log": []}
    archive = Path(tables[0]["archive"])
    assert archive.stat().st_mode & 0o777 == 0o600
    assert sorted(json.loads(line)["id"] for line in gzip.decompress(archive.read_bytes()).splitlines()) == sorted(old)
    assert [entry["outcome"] for entry in neo.ledger()] == ["started", "finished"]

    for expected in ([300, 2], [0, 0]):
        assert [cli("restore", t["archive"], "--yes", "--json").json["rows"] for t in tables] == expected
    assert (dump(neo), dump(neo, home)) == before


def test_one_table_without_an_archive(neo, cli):
    neo.ask("old", at=OLD)
    neo.call(OLD)
    (table,) = cli(*PRUNE, "--table", "kb_query_log", "--no-archive", "--yes").json["tables"]
    assert (table["rows"], table["archive"], len(remaining(neo))) == (1, None, 1)
    assert "no database holds nl_action_log" in cli(*PRUNE, "--table", "nl_action_log").err


def test_a_version_1_archive_with_a_torn_last_batch_restores(neo, cli):
    whole = gzip.compress(b'{"id":"a","timestamp":1,"tool":"t","duration_ms":2}\n')
    archive = neo.root / "mc_tool_call_log-20261201T120000Z-abcdef.v1.jsonl.gz"
    archive.write_bytes(whole + whole[:15])
    assert cli("restore", archive, "--yes").code == 0
    assert remaining(neo) == {"a"}


@pytest.mark.anyio
async def test_cancelling_stops_after_a_batch_and_only_planned_rows_go(neo):
    neo.calls([OLD] * 200)
    plan, progress = plan_prune_telemetry(neo.deployment(), NOW), [0]
    late = neo.call(OLD - 1)
    options = {"archive": True, "on_progress": progress.append}
    result = await apply_prune_telemetry(neo.journal(), plan, **options, is_cancelled=lambda: progress[-1] > 0)
    assert (result.outcome, neo.ledger()[-1]["outcome"]) == ("cancelled", "cancelled")
    assert 1 < len(remaining(neo)) == 201 - progress[-1] < 201
    await apply_prune_telemetry(neo.journal(), plan, **options)
    assert remaining(neo) == {late}


@pytest.mark.anyio
async def test_a_replaced_database_is_not_pruned(neo):
    neo.call(OLD)
    plan = plan_prune_telemetry(neo.deployment(), NOW)
    neo.sql(f"VACUUM INTO '{neo.root / 'copy'}'")
    (neo.root / "copy").replace(neo.db)
    with pytest.raises(NeoTuiError, match="was replaced"):
        await apply_prune_telemetry(neo.journal(), plan, archive=True)
    assert len(remaining(neo)) == 1
