"""Database sizes."""

from neo_tui.core.snapshot import Snapshot
from neo_tui.core.text import byte_size
from neo_tui.core.times import roughly, stamp
from neo_tui.core.view.model import Cell, Column, Line, Listing, Row, Span
from neo_tui.core.view.parts import PRESENT_DAY, field, figure, muted, trouble
from neo_tui.topics.storage.model import DatabaseSize
from neo_tui.topics.storage.source import STORAGE

_LOG_COLUMNS = (Column("Table", 16), Column("Rows", 11, numeric=True), Column("Oldest", 22), Column("File"))


def _file_name(size: DatabaseSize) -> str:
    return size.path.rpartition("/")[2]


def _lines(size: DatabaseSize) -> list[Line]:
    free = f"{size.free_pages:,} free pages ({byte_size(size.free_pages * size.page_bytes)})"
    frames = f"{figure(size.live_frames).text} live frames ({figure(size.live_wal_bytes, byte_size).text})"
    return [
        field("Database", f"{byte_size(size.file_bytes)}, {free}  ", muted(_file_name(size))),
        field("WAL", f"{byte_size(size.wal_bytes)}, {frames}; {byte_size(size.free_disk_bytes)} free on its disk"),
    ]


def storage_listing(snapshot: Snapshot) -> Listing:
    sizes = snapshot[STORAGE].shown or ()
    notes: list[Cell] = [*trouble(snapshot[STORAGE], snapshot.now), *(line for size in sizes for line in _lines(size))]
    if sizes:
        notes.append(muted(sizes[0].pruning_outlook))
    return Listing("Storage", notes=notes, status=PRESENT_DAY if snapshot.is_past else "")


def logs_listing(snapshot: Snapshot) -> Listing:
    rows = []
    for size in snapshot[STORAGE].shown or ():
        for log in size.logs:
            oldest = muted("-")
            if log.oldest_at is not None:
                oldest = Span(
                    f"{stamp(log.oldest_at)[:10]}, {roughly(snapshot.now - log.oldest_at)} ago", rank=log.oldest_at
                )
            rows.append(
                Row(log.table, (log.table, figure(log.rows), oldest, muted(_file_name(size).removesuffix(".sqlite"))))
            )
        if size.graph_log_rows is not None:
            estimate = figure(size.graph_log_rows, "~{:,}".format)
            about = muted(f"about {byte_size(size.graph_log_bytes)}")
            rows.append(Row("GraphLog", ("GraphLog", estimate, about, muted(_file_name(size).removesuffix(".sqlite")))))
    return Listing("Logs", _LOG_COLUMNS, rows, empty=muted("Unknown" if snapshot[STORAGE].shown is None else "None"))
