"""How large the deployment's folders are, and how much room their disks have."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from neo_tui.core.deployment import STATE_DIR, Place
from neo_tui.core.errors import cause_of
from neo_tui.core.reading import Found
from neo_tui.core.source import Moment, Pace, Source
from neo_tui.core.text import counted
from neo_tui.core.times import MINUTE
from neo_tui.io.reader import Reader
from neo_tui.io.readers import Readers
from neo_tui.topics.backups.source import BACKUP_DIR
from neo_tui.topics.databases import GRAPH_DB
from neo_tui.topics.logs.source import LOGS_DIR
from neo_tui.topics.memory.source import MEMORY_WAL_DIR
from neo_tui.topics.rem.runs_source import RUN_FOLDER
from neo_tui.topics.storage.archive import ARCHIVE_FOLDER
from neo_tui.topics.storage.disks import steady_disk_of
from neo_tui.topics.storage.model import BACKUPS, DATABASE, FolderSize

_MOST_FILES = 20_000
_WALK_EVERY = 5 * MINUTE
_WHOLE_FOLDERS = {BACKUPS: BACKUP_DIR, "logs": LOGS_DIR, "memory-wal": MEMORY_WAL_DIR, "runs": RUN_FOLDER}


def _file_sizes(folder: Path) -> Iterator[int]:
    """Links are not followed, and no file is opened."""
    waiting = [str(folder)]
    while waiting:
        try:
            with os.scandir(waiting.pop()) as entries:
                for entry in entries:
                    if entry.is_dir(follow_symlinks=False):
                        waiting.append(entry.path)
                    yield _size_of(entry)
        except FileNotFoundError:  # Neo removed it meanwhile
            continue


def _size_of(entry: os.DirEntry[str]) -> int:
    try:
        return entry.stat().st_size if entry.is_file(follow_symlinks=False) else 0
    except FileNotFoundError:
        return 0


def _measure(name: str, folder: Path) -> FolderSize:
    total = 0
    try:
        for seen, size in enumerate(_file_sizes(folder)):
            if seen == _MOST_FILES:
                return FolderSize(name, str(folder), total, f"at least; it has over {_MOST_FILES:,} files")
            total += size
    except OSError as error:
        return FolderSize(name, str(folder), None, cause_of(error))
    return FolderSize(name, str(folder), total)


def _database_files(path: Path) -> FolderSize:
    """Not its whole folder, which may be any folder at all."""
    real = path.resolve()
    total = 0
    for suffix in ("", "-wal", "-shm"):
        with contextlib.suppress(FileNotFoundError):
            total += os.path.getsize(f"{real}{suffix}")
    return FolderSize(DATABASE, str(real), total)


class _FoldersReader(Reader[tuple[FolderSize, ...]]):
    """Free space is read each time. A folder is walked again when its own entries change, or after a while."""

    def __init__(self, readers: Readers) -> None:
        super().__init__(readers.deployment.label)
        self._readers = readers
        self._walked: dict[Path, tuple[tuple[int, int], list[FolderSize]]] = {}

    def read(self, moment: Moment) -> Found[tuple[FolderSize, ...]]:
        sizes = []
        if database := self._existing(GRAPH_DB):
            sizes.append(_database_files(database)._replace(disk=steady_disk_of(database)))
        for name, folder in self._folders():
            mark = folder.stat().st_mtime_ns, moment.now // _WALK_EVERY
            if folder not in self._walked or self._walked[folder][0] != mark:
                parts: list[FolderSize] = []
                self._walked[folder] = mark, [_measure(name, folder), *parts]
            whole, *parts = self._walked[folder][1]
            sizes += [whole._replace(disk=steady_disk_of(folder)), *parts]
        problems = [f"the size of {size.path} is unknown: {size.remark}" for size in sizes if size.bytes is None]
        return self.unless_unchanged(Found(tuple(sizes), counted(len(sizes), "folder"), not sizes, problems))

    def _existing(self, place: Place, inside: str = "") -> Path | None:
        return next(filter(os.path.exists, self._readers.paths(place, inside)), None)

    def _folders(self) -> Iterator[tuple[str, Path]]:
        for name, place in _WHOLE_FOLDERS.items():
            if folder := self._existing(place):
                yield name, folder
        if archives := self._existing(STATE_DIR, ARCHIVE_FOLDER):
            yield "archives", archives


FOLDERS: Source[tuple[FolderSize, ...]] = Source(
    "folders",
    "The size of each folder, and the room on its disk",
    GRAPH_DB,
    _FoldersReader,
    Pace.SLOW,
    other_places=(*_WHOLE_FOLDERS.values(),),
)
