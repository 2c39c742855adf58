"""How large each database is, and what fills it."""

import os
import struct
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from neo_tui.core import values
from neo_tui.core.errors import Missing
from neo_tui.core.neo import TELEMETRY_TABLES
from neo_tui.core.reading import Found
from neo_tui.core.source import Moment, Pace, Source
from neo_tui.core.text import byte_size
from neo_tui.io.database import Database
from neo_tui.io.reader import Reader
from neo_tui.io.readers import Readers
from neo_tui.topics.databases import GRAPH_DB, KB_DB
from neo_tui.topics.storage.model import DatabaseSize, LogSize

_WAL_INDEX = struct.Struct("=16xI76xI")  # frames written, and frames checkpointed
_PRINT_HEADER = f"import os, sys; os.write(1, os.read(os.open(sys.argv[1], os.O_RDONLY), {_WAL_INDEX.size}))"


def _live_frames(index: Path) -> int | None:
    """Read by another process: closing a descriptor of our own on -shm would drop SQLite's locks."""
    try:
        command = [sys.executable, "-I", "-S", "-c", _PRINT_HEADER, str(index)]
        header = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=5, check=True)
        written, checkpointed = _WAL_INDEX.unpack(header.stdout)
    except (OSError, subprocess.SubprocessError, struct.error):
        return None
    return max(0, int(written) - int(checkpointed))


def _log_size(database: Database, table: str) -> LogSize:
    rows = database.value(f"SELECT count(*) FROM {table}")
    return LogSize(table, rows, values.instant(database.value(f"SELECT min(timestamp) FROM {table}")))


def _graph_log_rows(database: Database) -> int | None:
    if "log_id" not in database.columns("GraphLog"):
        return None
    span = "(SELECT max(log_id) FROM GraphLog) - (SELECT min(log_id) FROM GraphLog) + 1"
    return values.count(database.value(f"SELECT {span}")) or 0


class StorageReader(Reader[tuple[DatabaseSize, ...]]):
    def __init__(self, readers: Readers) -> None:
        paths = [*readers.paths(GRAPH_DB), *readers.paths(KB_DB)]
        super().__init__(paths[0])
        self._databases = list(dict.fromkeys(map(readers.databases.get, paths)))
        self._measured: dict[Database, tuple[object, DatabaseSize]] = {}

    def read(self, moment: Moment) -> Found[tuple[DatabaseSize, ...]]:
        sizes: list[DatabaseSize] = []
        wanted = set(TELEMETRY_TABLES)
        for database in self._databases:
            # A second database that we may not even look at, as in another user's home, is not ours.
            if wanted and (os.path.exists(database.path) if sizes else database.path.exists()):
                self.path = database.path
                size = self._measure(database)
                if not sizes or wanted.intersection(log.table for log in size.logs):
                    sizes.append(size)
                    wanted.difference_update(log.table for log in size.logs)
        if not sizes:
            raise Missing("no such file or directory")
        self.path = sizes[0].path
        found = Found(tuple(sizes), " and ".join(byte_size(size.file_bytes) for size in sizes))
        return self.unless_unchanged(found)

    def _measure(self, database: Database) -> DatabaseSize:
        version, real = database.version(), database.path.resolve()
        wal = Path(f"{real}-wal")
        wal_bytes = wal.stat().st_size if wal.exists() else 0
        disk = os.statvfs(real)
        free_disk = disk.f_bavail * disk.f_frsize >> 20 << 20  # whole MiB, so that a busy disk is not news
        mark = version, wal_bytes
        known_mark, known = self._measured.get(database, (None, None))
        if known is None or known_mark != mark:
            known = DatabaseSize(
                path=str(database.path),
                page_bytes=database.value("PRAGMA page_size"),
                pages=database.value("PRAGMA page_count"),
                free_pages=database.value("PRAGMA freelist_count"),
                file_bytes=real.stat().st_size,
                wal_bytes=wal_bytes,
                live_frames=_live_frames(Path(f"{real}-shm")) if wal_bytes else 0,
                free_disk_bytes=free_disk,
                logs=tuple(_log_size(database, t) for t in TELEMETRY_TABLES if "timestamp" in database.columns(t)),
                graph_log_rows=_graph_log_rows(database),
            )
            self._measured[database] = mark, known
        return replace(known, free_disk_bytes=free_disk)


STORAGE = Source(
    "storage",
    "The size of each database, and what fills it",
    GRAPH_DB,
    StorageReader,
    Pace.COSTLY,
    other_places=(KB_DB,),
)
