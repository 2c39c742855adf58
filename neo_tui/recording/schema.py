"""Neo's three log tables, and the migration that lets the call log record starts."""

import sqlite3
from collections.abc import Mapping
from typing import NamedTuple

from neo_tui.core.neo import ACTION_LOG, CALL_LOG, QUERY_LOG


class Table(NamedTuple):
    """A log table, as Neo creates it."""

    name: str
    columns: Mapping[str, str]
    indexes: Mapping[str, str]
    """Neo's name for each index, and its column."""

    @property
    def statements(self) -> list[str]:
        columns = ", ".join(f"{name} {kind}" for name, kind in self.columns.items())
        return [f"CREATE TABLE IF NOT EXISTS {self.name} ({columns})", *map(self.create_index, self.indexes)]

    def create_index(self, name: str) -> str:
        return f"CREATE INDEX IF NOT EXISTS idx_{self.name}_{name} ON {self.name}({self.indexes[name]})"


_IDENTITY = {
    "id": "TEXT PRIMARY KEY",
    "agent_id": "TEXT NOT NULL",
    "session_id": "TEXT",
    "sequence_id": "TEXT NOT NULL",
    "timestamp": "INTEGER NOT NULL",
    "tool": "TEXT NOT NULL",
}
_PAYLOADS = {"args": "TEXT NOT NULL", "result": "TEXT"}
_OUTCOME = {"success": "INTEGER DEFAULT 0", "duration_ms": "INTEGER"}
_INDEXES = {"timestamp": "timestamp", "session": "session_id"}

CALLS = Table(
    CALL_LOG,
    {
        **_IDENTITY,
        "agent_id": "TEXT",
        "user_id": "TEXT",
        **_OUTCOME,
        "completed_at": "INTEGER",
        **dict.fromkeys(("failure_stage", "error_code", "error_name", "error_message"), "TEXT"),
        **dict.fromkeys(("args_bytes", "result_bytes"), "INTEGER DEFAULT 0"),
    },
    {**_INDEXES, "tool": "tool", "success": "success", "completed_at": "completed_at"},
)
QUERIES = Table(
    QUERY_LOG,
    {**_IDENTITY, "query_text": "TEXT", **_PAYLOADS, **_OUTCOME},
    {**_INDEXES, "sequence": "sequence_id", "tool": "tool", "query": "query_text"},
)
ACTIONS = Table(
    ACTION_LOG,
    {**_IDENTITY, **_PAYLOADS, **_OUTCOME, "app_name": "TEXT", "reward": "REAL DEFAULT NULL"},
    {**_INDEXES, "sequence": "sequence_id"},
)

_BACKFILL_ROWS = 1000


def columns_of(connection: sqlite3.Connection, table: Table) -> set[str]:
    return {name for (name,) in connection.execute("SELECT name FROM pragma_table_info(?)", (table.name,))}


def add_completed_at(connection: sqlite3.Connection) -> None:
    """Old rows keep their `duration_ms`, so they count as finished before, during and after this."""
    try:
        connection.execute(f"ALTER TABLE {CALL_LOG} ADD COLUMN completed_at INTEGER")
    except sqlite3.OperationalError:
        if "completed_at" not in columns_of(connection, CALLS):  # else another process was first
            raise


def backfill_batch(connection: sqlite3.Connection) -> bool:
    """Whether it found work. What is left to do is read from the rows, so a crash loses no progress."""
    return bool(
        connection.execute(
            f"UPDATE {CALL_LOG} SET completed_at = timestamp + duration_ms WHERE rowid IN "
            f"(SELECT rowid FROM {CALL_LOG} WHERE completed_at IS NULL AND duration_ms IS NOT NULL "
            f"AND timestamp IS NOT NULL LIMIT {_BACKFILL_ROWS})"
        ).rowcount
    )
