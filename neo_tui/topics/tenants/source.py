"""The orchestrator's record of each tenant repository's last sync."""

from pathlib import Path

from neo_tui.core.reading import Found
from neo_tui.core.source import Source
from neo_tui.core.text import counted
from neo_tui.io.reader import FileReader
from neo_tui.io.records import read_record
from neo_tui.topics.tasks.source import ORCHESTRATOR_DIR
from neo_tui.topics.tenants.model import Repository, parse_repositories

_NONE: Found[tuple[Repository, ...]] = Found((), "no repository has been synced", empty=True)


def _read(path: Path) -> Found[tuple[Repository, ...]]:
    repositories = parse_repositories(read_record(path))
    return Found(repositories, counted(len(repositories), "repository", "repositories")) if repositories else _NONE


TENANT_SYNC: Source[tuple[Repository, ...]] = Source(
    "tenant_sync",
    "How the sync of each tenant repository last went. Their names are not kept",
    ORCHESTRATOR_DIR,
    lambda readers: FileReader(
        readers.paths(ORCHESTRATOR_DIR, "tenant-repo-sync-revisions.json"), _read, when_absent=_NONE
    ),
    as_of=lambda repositories, instant: tuple(each for each in repositories if (each.attempted_at or 0) <= instant),
)
