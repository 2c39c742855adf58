"""Times each statement that the product runs on a database."""

from contextlib import contextmanager
from unittest.mock import patch

from benchmarks.figures import Figure, milliseconds
from neo_tui.io.database import Database


@contextmanager
def timed_reads(path):
    """Gives a list, which gains the milliseconds and the text of each read of that file."""
    reads, rows = [], Database.rows

    def timed(database, sql, parameters=()):
        found = []
        with database.lock:  # waiting for another thread's read holds nothing open
            took = milliseconds(lambda: found.extend(rows(database, sql, parameters)))
        if database.path == path:
            reads.append((took, " ".join(sql.split())))
        return found

    with patch.object(Database, "rows", timed):
        yield reads


def longest(name, reads, limit_ms):
    took, sql = max(reads)
    return Figure(name, took, "ms", ("<=", limit_ms), f"of {len(reads):,}: {sql[:40]} … {sql[40:][-100:]}")
