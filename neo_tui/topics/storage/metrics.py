"""Prometheus metrics for the databases."""

from collections.abc import Callable, Iterator

from neo_tui.core.metric import Metric, age_seconds
from neo_tui.core.snapshot import Snapshot
from neo_tui.topics.rem.graph_source import GRAPH
from neo_tui.topics.storage.model import DatabaseSize
from neo_tui.topics.storage.source import STORAGE


def _labelled(snapshot: Snapshot) -> Iterator[tuple[str, DatabaseSize]]:
    for size in snapshot.need(STORAGE):
        yield "graph" if size.path == snapshot[GRAPH].path else "knowledge", size


def _by_database(name: str, help: str, measure: Callable[[DatabaseSize], int | None]) -> Metric:
    return Metric(
        name,
        help,
        lambda snapshot: [(label, measure(size)) for label, size in _labelled(snapshot)],
        [STORAGE],
        ["database"],
    )


def _rows(snapshot: Snapshot) -> Iterator[tuple[str, str, int | None]]:
    for label, size in _labelled(snapshot):
        yield label, "GraphLog", size.graph_log_rows
        yield from ((label, log.table, log.rows) for log in size.logs)


def _oldest_ages(snapshot: Snapshot) -> Iterator[tuple[str, str, float | None]]:
    for label, size in _labelled(snapshot):
        yield from ((label, log.table, age_seconds(snapshot, log.oldest_at)) for log in size.logs)


METRICS = (
    _by_database("neo_database_size_bytes", "Size of the database file.", lambda size: size.file_bytes),
    _by_database(
        "neo_database_free_bytes",
        "Free pages inside the database file.",
        lambda size: size.free_pages * size.page_bytes,
    ),
    _by_database(
        "neo_database_disk_free_bytes", "Free space on the database's file system.", lambda size: size.free_disk_bytes
    ),
    _by_database("neo_wal_size_bytes", "Size of the WAL file.", lambda size: size.wal_bytes),
    _by_database(
        "neo_wal_live_bytes", "WAL frames that no checkpoint has copied yet.", lambda size: size.live_wal_bytes
    ),
    Metric("neo_log_rows", "Rows in a log table; an estimate for GraphLog.", _rows, [STORAGE], ["database", "table"]),
    Metric(
        "neo_log_oldest_row_age_seconds",
        "Age of a log table's oldest row.",
        _oldest_ages,
        [STORAGE],
        ["database", "table"],
    ),
)
