"""Removes old run files, by when each cycle ended rather than by a file's mtime."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from neo_tui.config.locate import Deployment
from neo_tui.core.errors import NeoTuiError
from neo_tui.core.retention import beyond_limit
from neo_tui.io import durable
from neo_tui.services.journal import Journal
from neo_tui.topics.history.model import Kind
from neo_tui.topics.rem.runs_source import list_run_files, read_run_file


class OldRun(NamedTuple):
    name: str
    ended_at: int
    readable: bool
    size: int
    modified_ns: int


@dataclass(frozen=True)
class RunsPlan:
    folder: Path
    runs: tuple[OldRun, ...]
    """Every run file, before the limit is applied."""
    keep: int

    @property
    def removed(self) -> list[OldRun]:
        return beyond_limit(self.runs, self.keep, lambda run: (run.ended_at, run.name))


def plan_prune_runs(deployment: Deployment, keep: int) -> RunsPlan:
    if (folder := deployment.runs) is None:
        raise NeoTuiError("the run folder is off; name it with --runs")
    runs = []
    for name, status in list_run_files(folder).items():
        cycle = read_run_file(folder / name, deployment.settings.overflow_threshold).cycle
        ended_at = cycle.completed_at if cycle else status.st_mtime_ns // 1_000_000
        runs.append(OldRun(name, ended_at, cycle is not None, status.st_size, status.st_mtime_ns))
    return RunsPlan(folder, tuple(runs), keep)


def _still_as_planned(plan: RunsPlan) -> list[str]:
    """The names left to remove. Neo's own retention may have taken some, which changes nothing."""
    present, removed = list_run_files(plan.folder), plan.removed
    for run in removed:
        if (status := present.get(run.name)) and (status.st_size, status.st_mtime_ns) != (
            run.size,
            run.modified_ns,
        ):
            raise NeoTuiError(f"{run.name} changed since the plan was made; nothing was removed")
    names = [run.name for run in removed if run.name in present]
    if names and len(present) - len(names) < plan.keep:
        raise NeoTuiError("runs that the plan would keep have gone since it was made; nothing was removed")
    return names


def _write_archive(path: Path, folder: Path, names: list[str]) -> None:
    import tarfile

    with (
        durable.written_whole(path, durable.PRIVATE) as file,
        tarfile.open(fileobj=file, mode="w:gz", dereference=True) as archive,
    ):
        for name in names:
            archive.add(folder / name, arcname=name)


def apply_prune_runs(journal: Journal, plan: RunsPlan, *, archive: bool) -> tuple[list[str], Path | None]:
    """The names removed, and the archive that holds them."""
    state_dir = journal.writable_state_dir()
    if not plan.removed:
        return [], None
    if not os.access(plan.folder, os.W_OK):
        raise NeoTuiError(f"no permission to remove files in {plan.folder}")
    with journal.locked() as record:
        if not (names := _still_as_planned(plan)):
            return [], None
        path = durable.archive_path(state_dir, "rem-runs", journal.clock(), "tar.gz") if archive else None
        if path:
            _write_archive(path, plan.folder, names)
            _still_as_planned(plan)
        record(Kind.PRUNE_RUNS, {"keep": plan.keep, "files": names, "archive": path and str(path)})
        for name in reversed(names):
            (plan.folder / name).unlink(missing_ok=True)
        durable.sync_folder(plan.folder)
        return names, path
