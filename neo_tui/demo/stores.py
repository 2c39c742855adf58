"""Writes the files and tables of a deployment that no recorder does."""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path

from neo_tui.core.times import iso
from neo_tui.core.values import Json
from neo_tui.topics.residue.markers import PARTIAL_PROMOTED

_GRAPH = """
    PRAGMA journal_mode = WAL;
    CREATE TABLE IF NOT EXISTS Nodes (id TEXT PRIMARY KEY, user_id TEXT, data TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS Edges (
        id TEXT PRIMARY KEY, user_id TEXT, source TEXT NOT NULL, target TEXT NOT NULL, type TEXT NOT NULL,
        data TEXT NOT NULL);
    CREATE INDEX IF NOT EXISTS idx_edges_target ON Edges(target);
    CREATE TABLE IF NOT EXISTS GraphLog (log_id INTEGER PRIMARY KEY AUTOINCREMENT, entity_id TEXT, entity_type TEXT);
""" + "".join(
    f"CREATE TRIGGER IF NOT EXISTS log_{table}_{event} AFTER {event} ON {table} BEGIN "
    f"INSERT INTO GraphLog (entity_id, entity_type) VALUES ({row}.id, '{table.lower()}'); END;"
    for table in ("Nodes", "Edges")
    for event, row in (("INSERT", "NEW"), ("UPDATE", "NEW"), ("DELETE", "OLD"))
)
_CHROMA = """
    CREATE TABLE IF NOT EXISTS databases (id TEXT PRIMARY KEY, name TEXT);
    CREATE TABLE IF NOT EXISTS collections (id TEXT PRIMARY KEY, name TEXT, database_id TEXT);
    CREATE TABLE IF NOT EXISTS segments (id TEXT PRIMARY KEY, scope TEXT, collection TEXT);
    CREATE TABLE IF NOT EXISTS embeddings (
        id INTEGER PRIMARY KEY, segment_id TEXT, embedding_id TEXT, UNIQUE (segment_id, embedding_id));
    CREATE TABLE IF NOT EXISTS embedding_metadata (
        id INTEGER, key TEXT, string_value TEXT, int_value INTEGER, float_value REAL, bool_value INTEGER,
        PRIMARY KEY (id, key));
    INSERT OR IGNORE INTO databases VALUES ('d', 'default_database');
    INSERT OR IGNORE INTO collections VALUES ('c', 'neo-agent-sessions', 'd');
    INSERT OR IGNORE INTO segments VALUES ('s', 'METADATA', 'c');
"""


def connect(path: Path, schema: str) -> sqlite3.Connection:
    path.parent.mkdir(parents=True, exist_ok=True)
    connection = sqlite3.connect(path, check_same_thread=False)
    connection.executescript(f"PRAGMA synchronous = OFF; {schema}")
    return connection


def write_text(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def write_json(path: Path, document: object) -> None:
    write_text(path, json.dumps(document, indent=2) + "\n")


def write_lines(path: Path, documents: Sequence[Json]) -> None:
    write_text(path, "".join(json.dumps(document) + "\n" for document in documents))


def append_line(path: Path, document: Json) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8") as file:
        file.write(json.dumps(document, separators=(",", ":")) + "\n")


def put_row(connection: sqlite3.Connection, table: str, row: Json) -> None:
    """A row with the same key is updated in place, as Neo completes a call."""
    updates = ", ".join(f"{name} = :{name}" for name in row)
    statement = (
        f"INSERT INTO {table} ({', '.join(row)}) VALUES (:{', :'.join(row)}) ON CONFLICT DO UPDATE SET {updates}"
    )
    connection.execute(statement, row)


def add_session_nodes(database: Path, entities: Mapping[str, int]) -> None:
    with closing(connect(database, _GRAPH)) as connection, connection:
        for session, count in entities.items():
            node = f"session:{session}"
            data = json.dumps({"id": node, "label": "SESSION"})
            connection.execute("INSERT OR REPLACE INTO Nodes VALUES (?, NULL, ?)", (node, data))
            edges = [(f"{session}-{n}", f"memory:{session}-{n}", node) for n in range(count)]
            connection.executemany("INSERT OR REPLACE INTO Edges VALUES (?, NULL, ?, ?, 'ORIGINATES_IN', '{}')", edges)


def put_summaries(chroma: Path, summaries: Sequence[Json]) -> None:
    """Only the tables and columns of Chroma's file that the monitor reads."""
    with closing(connect(chroma, _CHROMA)) as connection, connection:
        for summary in summaries:
            ((row,),) = connection.execute(
                "INSERT INTO embeddings (segment_id, embedding_id) VALUES ('s', ?) "
                "ON CONFLICT DO UPDATE SET segment_id = 's' RETURNING id",
                (summary["sessionId"],),
            ).fetchall()
            for key, value in summary.items():
                column = {bool: "bool_value", int: "int_value", float: "float_value"}.get(type(value), "string_value")
                statement = f"INSERT OR REPLACE INTO embedding_metadata (id, key, {column}) VALUES (?, ?, ?)"
                connection.execute(statement, (row, key, value))


def write_marker(path: Path, residue: Mapping[str, Sequence[Json]], now: int) -> None:
    main, rows = next(iter(residue.items()))
    marker = {
        "targetName": "memory-core",
        "phase": PARTIAL_PROMOTED,
        "collectionName": main,
        "parkingName": f"{main}-parking-5d1c",
        "sourceCount": 18_240,
        "loadedCount": 18_240 - len(rows),
        "unrecoverableCount": len(rows),
        "unrecoverable": rows,
        "unrecoverableByCollection": residue,
        "aborted": [],
        "partialPromoted": list(residue),
        "promoted": list(residue),
        "updatedAt": iso(now),
    }
    write_json(path, marker)
