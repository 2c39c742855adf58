"""Writes the large tables and files of a synthetic deployment, in bulk."""

import itertools
import json
import random
import sqlite3
import struct
import uuid
from contextlib import ExitStack, closing

from neo_tui.core.times import DAY, HOUR, SECOND, iso
from neo_tui.recording import schema
from tests.support import operations
from tests.support.neo import MEMORY

TOOLS = 24
WORDS = 'It said "done", and went on.\n'

_UUID = "lower(hex(randomblob(18)))"
_LONGEST_CALL = 4 * SECOND
_MODEL_CALLS = """
    CREATE TABLE provider_activity_log (
        activity_id TEXT PRIMARY KEY, service TEXT, operation_stage TEXT, role TEXT, provider TEXT, model TEXT,
        priority TEXT, enqueued_at INTEGER, started_at INTEGER, completed_at INTEGER, queue_disposition TEXT,
        queue_wait_ms INTEGER, execution_ms INTEGER, success INTEGER, failure_stage TEXT, reaped_at INTEGER,
        reap_disposition TEXT)
"""
_MODEL_CALL_INDEXES = [
    f"CREATE INDEX idx_provider_activity_{column} ON provider_activity_log ({column})"
    for column in ("operation_stage", "enqueued_at", "completed_at")
]


def ticks(since, until, every):
    """The multiples of `every` after one time and up to another, so that two spans join without a seam."""
    return range((since // every + 1) * every, until + 1, every)


def _numbers(count):
    later = f"SELECT n + 1 FROM numbers WHERE n + 1 < {count}"
    return f"WITH RECURSIVE numbers(n) AS (SELECT 0 WHERE {count} > 0 UNION ALL {later})"


def _ticking(since, until, every):
    """A table of start times `at`, each with its number `n`. Whatever starts then has ended by `until`."""
    times = ticks(since - _LONGEST_CALL, until - _LONGEST_CALL, every)
    at = f"{times.start} + n * {every}"
    return f"{_numbers(len(times))}, ticks(n, at) AS (SELECT ({at}) / {every}, {at} FROM numbers)"


def _insert_calls(size, since, until):
    took = f"n * 7919 % {_LONGEST_CALL}"
    return f"""{_ticking(since, until, DAY // size.calls_a_day)}
        INSERT INTO mc_tool_call_log (id, agent_id, session_id, sequence_id, timestamp, tool, success,
                                      duration_ms, completed_at, args_bytes, result_bytes)
        SELECT {_UUID}, 'agent', 'session-' || (n / 300), {_UUID} || {_UUID}, at, 'tool_' || (n * 7 % {TOOLS}),
               n % 41 > 0, {took}, at + {took}, 200, 2000 FROM ticks"""


def _insert_model_calls(size, since, until):
    took = "100 + n * 7919 % 900"
    return f"""{_ticking(since, until, 30 * DAY // size.model_calls)}
        INSERT INTO provider_activity_log
        SELECT {_UUID}, 'memory-core', iif(n % 4, 'mc-wal-drain-embedding', 'mc-mini-summary'),
               iif(n % 4, 'embedding', 'chat'), 'openAiCompatible', iif(n % 4, 'small-embedder', 'large-talker'),
               'batch', at, at + 5, at + 5 + {took}, 'neo-queued', 5, {took}, 1, NULL, NULL, NULL FROM ticks"""


def fill_database(neo, size, now):
    create_calls, *index_calls = schema.CALLS.statements
    with closing(sqlite3.connect(neo.db, isolation_level=None)) as connection:
        connection.executescript(f"""
            PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -2000000;
            DROP TABLE mc_tool_call_log; {create_calls}; {_MODEL_CALLS};
            {_insert_calls(size, now - size.calls * DAY // size.calls_a_day, now)};
            {_insert_model_calls(size, now - 30 * DAY, now)};
            {";".join([*index_calls, *_MODEL_CALL_INDEXES, *schema.QUERIES.statements])};
            {_numbers(size.nodes - size.summaries)}
            INSERT INTO Nodes SELECT 'memory:' || {_UUID}, NULL,
                json_object('label', 'MEMORY', 'properties', json_object('name', hex(randomblob(60)))) FROM numbers;
            {_numbers(size.summaries)}
            INSERT INTO Nodes SELECT 'session:digested-' || n, NULL, '{{"label": "SESSION"}}' FROM numbers;
            {_numbers(size.nodes)}
            INSERT INTO Edges SELECT printf('%012d', n), NULL, 'memory', 'session:digested-' || (n % {size.summaries}),
                'ORIGINATES_IN', '{{}}' FROM numbers;
            {_numbers(size.summaries)}
            INSERT INTO kb_query_log SELECT {_UUID}, 'agent', NULL, 's', {now - HOUR} - n * 60000, 'query_documents',
                'How does feature ' || (n % (n / 5 + 1)) || ' work?', '{{}}', hex(randomblob(1000)), 1, 9 FROM numbers;
            PRAGMA journal_mode = WAL;
        """)


def add_rows(neo, size, since, until):
    """The tool calls and the model calls of that span."""
    neo.sql(_insert_calls(size, since, until))
    neo.sql(_insert_model_calls(size, since, until))


def add_memories(neo, times, pending=0):
    """Records of 2 to 18 KB, of which the newest `pending` await embedding."""
    chance, escaped = random.Random(1), json.dumps(WORDS)[1:-1]
    waiting = times[len(times) - pending :]
    for day, written in itertools.groupby(times, lambda at: at // DAY * DAY):
        paths = [operations.memory_file(neo, day, marker) for marker in ("", "graph", "embedded")]
        paths[0].parent.mkdir(exist_ok=True)
        with ExitStack() as files:
            records, projected, embedded = (files.enter_context(path.open("a")) for path in paths)
            for at in written:
                line = operations.memory_line(record := str(uuid.uuid4()), at, "TEXT")
                records.write(line.replace("TEXT", escaped * chance.randint(26, 277)))
                projected.write(f'{{"id":"{record}","projectedAt":{at + 20}}}\n')
                if at not in waiting:
                    embedded.write(f'{{"id":"{record}","embeddedAt":{at + SECOND}}}\n')


def add_log(neo, now, size):
    line = f'{iso(now)} [DEBUG] [MCP] Calling tool: add_memory with args: {{"prompt":"{"Text. " * 150}"}}\n'
    with operations.logged_call(neo, now, "healthcheck").open("a") as log:
        log.writelines(itertools.repeat(line, size // len(line)))


def add_vectors(neo, count):
    """The memories' collection, with those parts of its saved index that the monitor reads.

    A real Chroma would need many minutes for the larger size. The benchmark `vectors` uses one.
    """
    with closing(sqlite3.connect(neo.chroma)) as connection:
        connection.executescript(f"""
            PRAGMA synchronous = OFF; PRAGMA cache_size = -1000000;
            ALTER TABLE embeddings ADD COLUMN seq_id INTEGER;
            CREATE TABLE max_seq_id (segment_id TEXT PRIMARY KEY, seq_id INTEGER);
            INSERT INTO collections (id, name, database_id) VALUES ('memories', '{MEMORY}', 'd');
            INSERT INTO segments VALUES ('rows', 'METADATA', 'memories'), ('vectors', 'VECTOR', 'memories'),
                ('unsaved', 'VECTOR', 'c');
            INSERT INTO max_seq_id VALUES ('vectors', {count});
            {_numbers(count)}
            INSERT INTO embeddings (segment_id, embedding_id, seq_id) SELECT 'rows', {_UUID}, n FROM numbers;
            INSERT INTO embedding_metadata (id, key, string_value)
                SELECT id, 'sessionId', 'digested-' || (id / 20) FROM embeddings WHERE segment_id = 'rows';
        """)
        ids = connection.execute("SELECT CAST(embedding_id AS BLOB) FROM embeddings WHERE segment_id = 'rows'")
        pairs = b"".join(struct.pack("<cI36sci", b"X", 36, each, b"J", label) for label, (each,) in enumerate(ids))
    (index := neo.chroma.with_name("vectors")).mkdir()
    (index / "header.bin").write_bytes(struct.pack("<20xQ", count))
    (index / "data_level0.bin").write_bytes(bytes(count))
    (index / "index_metadata.pickle").write_bytes(b"\x80\x03}(X\x0b\0\0\0id_to_label}(" + pairs + b"uu.")
