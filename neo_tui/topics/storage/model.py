"""The size and state of the databases."""

from dataclasses import dataclass
from typing import NamedTuple

_FRAME_HEADER_BYTES = 24
_GRAPH_LOG_ROW_BYTES = 60  # an entity id, its type, and SQLite's overhead


class LogSize(NamedTuple):
    table: str
    rows: int
    oldest_at: int | None


@dataclass(frozen=True)
class DatabaseSize:
    path: str
    page_bytes: int
    pages: int
    free_pages: int
    file_bytes: int
    wal_bytes: int
    live_frames: int | None
    """WAL frames that no checkpoint has copied yet."""
    free_disk_bytes: int
    logs: tuple[LogSize, ...]
    graph_log_rows: int | None
    """An estimate, from the range of its ids."""

    @property
    def live_wal_bytes(self) -> int | None:
        return None if self.live_frames is None else self.live_frames * (self.page_bytes + _FRAME_HEADER_BYTES)

    @property
    def graph_log_bytes(self) -> int:
        return min((self.graph_log_rows or 0) * _GRAPH_LOG_ROW_BYTES, self.pages * self.page_bytes)

    @property
    def graph_log_dominates(self) -> bool:
        return self.graph_log_bytes * 2 > (self.pages - self.free_pages) * self.page_bytes

    @property
    def pruning_outlook(self) -> str:
        if self.graph_log_dominates:
            return (
                "GraphLog is most of this file, so pruning telemetry will not help. "
                "Neo's `npm run ai:compact-graphlog` will."
            )
        return (
            "Pruning telemetry frees pages inside the file, which new rows reuse. "
            "It does not shrink the file or the WAL, and gives no disk back."
        )
