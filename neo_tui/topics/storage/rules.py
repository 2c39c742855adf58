"""Rules about the databases' files and their disk."""

from collections.abc import Iterator

from neo_tui.core.finding import Finding, Level
from neo_tui.core.rule import rule
from neo_tui.core.snapshot import Snapshot
from neo_tui.core.text import MIB, byte_size
from neo_tui.topics.storage.model import DatabaseSize
from neo_tui.topics.storage.settings import CHECKPOINT_BLOCKED_MIB, DISK_LOW_MIB, WAL_OVERSIZED_MIB
from neo_tui.topics.storage.source import STORAGE


def _about(size: DatabaseSize, level: Level, summary: str, advice: str) -> Finding:
    evidence = f"{size.path} is {byte_size(size.file_bytes)}, with a WAL of {byte_size(size.wal_bytes)}"
    return Finding(level, summary, advice, (size.path,), (evidence,), size.path)


@rule("storage.checkpoint-blocked", needs=[STORAGE], evidence="logs", rank=60)
def checkpoint_blocked(snapshot: Snapshot) -> Iterator[Finding]:
    """Much of the WAL stays uncheckpointed, because some reader holds it."""
    for size in snapshot.need(STORAGE):
        if (live := size.live_wal_bytes or 0) > snapshot.settings[CHECKPOINT_BLOCKED_MIB] * MIB:
            summary = f"{byte_size(live)} of the WAL is not checkpointed: some reader holds it"
            advice = "Find the process with a long read open (`fuser -v` on the -shm file), and end that read."
            yield _about(size, Level.WARNING, summary, advice)


@rule("storage.wal-oversized", needs=[STORAGE], evidence="logs", rank=61)
def wal_oversized(snapshot: Snapshot) -> Iterator[Finding]:
    """The WAL file is large and mostly dead."""
    for size in snapshot.need(STORAGE):
        live = size.live_wal_bytes
        if live is not None and size.wal_bytes > max(snapshot.settings[WAL_OVERSIZED_MIB] * MIB, 2 * live):
            summary = f"The WAL file is {byte_size(size.wal_bytes)}, and only {byte_size(live)} of it is live"
            advice = "SQLite reuses this space. Leave the file alone: it holds committed data."
            yield _about(size, Level.INFO, summary, advice)


@rule("storage.disk-low", needs=[STORAGE], evidence="logs", rank=62)
def disk_low(snapshot: Snapshot) -> Iterator[Finding]:
    """Little disk is free for the database."""
    for size in snapshot.need(STORAGE):
        if size.free_disk_bytes < snapshot.settings[DISK_LOW_MIB] * MIB:
            summary = f"Only {byte_size(size.free_disk_bytes)} is free on the database's file system"
            yield _about(size, Level.WARNING, summary, f"Free disk space. {size.pruning_outlook}")
