"""Synthetic deployments at the usual size and at ten times."""

import json
import random
import sqlite3
from contextlib import closing
from typing import NamedTuple

from neo_tui.core.times import DAY, HOUR, MINUTE
from neo_tui.io.clock import wall_clock
from neo_tui.recording import schema
from tests.support.neo import Neo, lost

TOOLS = 24


class Size(NamedTuple):
    name: str
    calls: int
    calls_a_day: int
    nodes: int
    summaries: int
    runs: int


USUAL = Size("usual size", 630_000, 21_000, 240_000, 2_600, 200)
TEN_TIMES = Size("ten times", 2_100_000, 210_000, 2_400_000, 26_000, 2_000)

_NUMBERS = "WITH RECURSIVE numbers(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < {})"
_UUID = "lower(hex(randomblob(18)))"


def _fill_database(neo, size, now):
    with closing(sqlite3.connect(neo.db, isolation_level=None)) as connection:
        create_calls, *index_calls = schema.CALLS.statements
        start = f"{now - 7 * MINUTE} - ({size.calls} - n) * {DAY} / {size.calls_a_day}"
        connection.executescript(f"""
            PRAGMA journal_mode = OFF; PRAGMA cache_size = -1000000;
            DROP TABLE mc_tool_call_log; {create_calls};
            {_NUMBERS.format(size.calls)}
            INSERT INTO mc_tool_call_log (id, agent_id, session_id, sequence_id, timestamp, tool, success,
                                          duration_ms, completed_at, args_bytes, result_bytes)
            SELECT {_UUID}, 'agent', 'session-' || (n / 300), {_UUID} || {_UUID}, {start}, 'tool_' || (n * 7 % {TOOLS}),
                   n % 41 > 0, n * 7919 % 4000, {start} + n * 7919 % 4000, 200, 2000 FROM numbers;
            {";".join([*index_calls, *schema.QUERIES.statements])};
            {_NUMBERS.format(size.nodes - size.summaries)}
            INSERT INTO Nodes SELECT 'memory:' || {_UUID}, NULL,
                json_object('label', 'MEMORY', 'properties', json_object('name', hex(randomblob(60)))) FROM numbers;
            {_NUMBERS.format(size.summaries)}
            INSERT INTO Nodes SELECT 'session:digested-' || n, NULL, '{{"label": "SESSION"}}' FROM numbers;
            {_NUMBERS.format(size.nodes)}
            INSERT INTO Edges SELECT printf('%012d', n), NULL, 'memory', 'session:digested-' || (n % {size.summaries}),
                'ORIGINATES_IN', '{{}}' FROM numbers;
            {_NUMBERS.format(size.summaries)}
            INSERT INTO kb_query_log SELECT {_UUID}, 'agent', NULL, 's', {now - HOUR} - n * 60000, 'query_documents',
                'How does feature ' || (n % (n / 5 + 1)) || ' work?', '{{}}', hex(randomblob(1000)), 1, 9 FROM numbers;
            PRAGMA journal_mode = WAL;
        """)


def build(folder, size):
    """With ten sessions in each cycle, and two unfinished calls."""
    neo, now, chance = Neo(folder), wall_clock(), random.Random(1)
    _fill_database(neo, size, now)
    neo.call(now - 75 * MINUTE, "abandoned_call", None)
    neo.call(now - 6 * MINUTE, "wedged_call", None)
    neo.summaries(size.summaries - 20, "digested", graphDigested=True)
    neo.summaries(20, "pending", at=now)
    neo.marker(lost(4))
    neo.concepts(*((f"c{n}", f"Concept {n}", f"What feature {n} does.", n % 2) for n in range(64)))
    for back in range(1, size.runs + 1):
        entry = neo.cycle(now - back * HOUR, chance.randint(9, 12) * MINUTE, digested=10)
        phases = ["memorySessionIngest", "triVector", "topology", "gapSession"] * 10
        entry["perPhaseStates"] = [
            {"phase": name, "startedAt": entry["startedAt"] + n * 9000, "wallClockMs": 9000, "status": "completed"}
            for n, name in enumerate(phases)
        ]
        (neo.runs / f"{entry['runId']}.jsonl").write_text(json.dumps(entry) + "\n")
    return neo
