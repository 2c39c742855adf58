"""A stand-in for Neo's recorder, in a process of its own: it waits 50 ms for the lock and never retries."""

import json
import select
import sqlite3
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager

from benchmarks.filling import TOOLS

START = "INSERT INTO mc_tool_call_log (id, sequence_id, timestamp, tool) VALUES (?1, ?1, ?2, ?3)"
COMPLETE = "UPDATE mc_tool_call_log SET success = 1, duration_ms = ?2, completed_at = timestamp + ?2 WHERE id = ?1"


def connect(database):
    connection = sqlite3.connect(database, timeout=0.05, isolation_level=None)
    connection.execute("PRAGMA synchronous = NORMAL")
    return connection


def _write_until_stdin_closes(database, rate):
    connection, commits, lost, began = connect(database), 0, 0, time.monotonic()
    while commits % 2 or not select.select([sys.stdin], [], [], 0)[0]:
        time.sleep(max(0, began + commits / rate - time.monotonic()))
        try:
            if commits % 2 == 0:
                call = str(uuid.uuid4())
                connection.execute(START, (call, time.time_ns() // 10**6, f"tool_{commits // 2 % TOOLS}"))
            else:
                connection.execute(COMPLETE, (call, commits % 50))
        except sqlite3.OperationalError:
            lost += 1
        commits += 1
    print(json.dumps({"commits": commits, "lost": lost, "rate": commits / (time.monotonic() - began)}))


@contextmanager
def writing(database, rate):
    """Gives a dict, which has `commits`, `lost` and `rate` once the block has ended."""
    command, tally = [sys.executable, "-m", __name__, str(database), str(rate)], {}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        try:
            yield tally
        finally:
            tally |= json.loads(writer.communicate()[0])


if __name__ == "__main__":
    _write_until_stdin_closes(sys.argv[1], int(sys.argv[2]))
