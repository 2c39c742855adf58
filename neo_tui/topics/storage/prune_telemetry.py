"""Removes old rows from the three logs while Neo runs, and puts them back from an archive."""

import asyncio
import contextlib
import json
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from neo_tui.config.locate import Deployment
from neo_tui.core.errors import NeoTuiError, Unreadable
from neo_tui.core.neo import CALL_LOG, TELEMETRY_TABLES
from neo_tui.core.times import iso
from neo_tui.core.values import Json
from neo_tui.io import durable
from neo_tui.io.database import Database, Databases
from neo_tui.io.gentle_writer import GentleWriter, gentle_writer, quoted
from neo_tui.services.journal import Journal
from neo_tui.topics.history.model import Kind
from neo_tui.topics.storage.telemetry_archive import EXTENSION, ArchiveWriter, read_archive, table_of

_COUNT_CHUNK = 100_000


class TablePlan(NamedTuple):
    table: str
    database: Path
    inode: int
    last_rowid: int
    rows: int
    unfinished_kept: int


@dataclass(frozen=True)
class TelemetryPlan:
    cutoff: int
    tables: tuple[TablePlan, ...]

    @property
    def rows(self) -> int:
        return sum(table.rows for table in self.tables)


@dataclass
class TelemetryResult:
    removed: dict[str, int] = field(default_factory=dict)
    archives: dict[str, Path] = field(default_factory=dict)
    longest_lock: float = 0.0
    outcome: str = "finished"


def _finished(table: str, columns: Sequence[str] | set[str]) -> str:
    records_starts = table == CALL_LOG and "completed_at" in columns
    return "(completed_at IS NOT NULL OR duration_ms IS NOT NULL)" if records_starts else "1"


def _homes(deployment: Deployment, tables: Sequence[str]) -> Iterator[tuple[str, Database]]:
    """Each table with the first database that holds it, which is the one that the monitor reads."""
    main = [deployment.db] if deployment.db else []
    with contextlib.closing(Databases()) as databases:
        for table in tables:
            candidates = main if table == CALL_LOG else deployment.kb_dbs or ([] if deployment.root else main)
            for database in (databases.get(path) for path in candidates if os.path.exists(path)):
                try:
                    holds = "timestamp" in database.columns(table)
                except Unreadable as error:
                    raise NeoTuiError(f"cannot read {database.path}: {error}") from None
                if holds:
                    yield table, database
                    break


def _plan_table(table: str, database: Database, cutoff: int) -> TablePlan:
    finished = _finished(table, database.columns(table))
    last_rowid = database.value(f"SELECT max(rowid) FROM {table}") or 0
    old = removable = start = 0
    while start < cutoff:
        boundary = database.value(
            f"SELECT timestamp FROM {table} WHERE timestamp >= ? AND timestamp < ? "
            f"ORDER BY timestamp LIMIT 1 OFFSET {_COUNT_CHUNK}",
            (start, cutoff),
        )
        end = cutoff if boundary is None else int(boundary) + 1
        ((counted, done),) = database.rows(
            f"SELECT count(*), total({finished}) FROM {table} "
            "WHERE timestamp >= ? AND timestamp < ? AND +rowid <= ? AND +id IS NOT NULL",
            (start, end, last_rowid),
        )
        old, removable, start = old + counted, removable + int(done), end
    return TablePlan(table, database.path, database.path.stat().st_ino, last_rowid, removable, old - removable)


def plan_prune_telemetry(
    deployment: Deployment, cutoff: int, tables: Sequence[str] = TELEMETRY_TABLES
) -> TelemetryPlan:
    plans = tuple(_plan_table(table, database, cutoff) for table, database in _homes(deployment, tables))
    if not plans:
        raise NeoTuiError(f"no database holds {' or '.join(tables)}; see `neo-tui sources`")
    return TelemetryPlan(cutoff, plans)


async def _prune_table(
    writer: GentleWriter,
    plan: TablePlan,
    cutoff: int,
    archive: ArchiveWriter | None,
    advance: Callable[[int], bool],
) -> None:
    columns = await writer.columns(plan.table)
    removable = f"+timestamp < {cutoff} AND +rowid <= {plan.last_rowid} AND {_finished(plan.table, columns)}"
    id_at, time_at = columns.index("id"), columns.index("timestamp")
    start, remaining, fruitless = 0, plan.rows, 0
    while remaining > 0 and advance(0):
        rows = await writer.rows(
            f"SELECT {', '.join(map(quoted, columns))}, rowid FROM {plan.table} "
            f"WHERE timestamp >= ? AND timestamp < {cutoff} AND {removable} AND +id IS NOT NULL "
            "ORDER BY timestamp LIMIT ?",
            (start, min(writer.batch_size, remaining)),
        )
        if not rows:
            return
        if archive:
            await asyncio.to_thread(archive.add, columns, [row[:-1] for row in rows])
        # Rowids find the rows quickly; ids prove that they are the archived ones, even after a VACUUM.
        ids = [row[id_at] for row in rows]
        hexed = [
            (each if isinstance(each, bytes) else str(each).encode(errors="surrogateescape")).hex() for each in ids
        ]
        removed = await writer.write(
            f"DELETE FROM {plan.table} WHERE rowid IN (SELECT value FROM json_each(?)) "
            f"AND hex(id) IN (SELECT value FROM json_each(?)) AND {removable}",
            (json.dumps([row[-1] for row in rows]), json.dumps(hexed).upper()),
        )
        start, remaining = rows[0][time_at], remaining - removed
        fruitless = 0 if removed else fruitless + 1
        if fruitless > 2:
            raise NeoTuiError(f"{plan.table} keeps rows that were deleted; does it have a trigger?")
        advance(removed)


async def apply_prune_telemetry(
    journal: Journal,
    plan: TelemetryPlan,
    *,
    archive: bool,
    on_progress: Callable[[int], None] = lambda rows: None,
    is_cancelled: Callable[[], bool] = lambda: False,
) -> TelemetryResult:
    state_dir, result = journal.writable_state_dir(), TelemetryResult()
    if not (tables := [table for table in plan.tables if table.rows]):
        return result
    for table in tables:
        if table.database.stat().st_ino != table.inode:
            raise NeoTuiError(f"{table.database} was replaced since the plan was made; nothing was removed")
    paths = {t.table: durable.archive_path(state_dir, t.table, journal.clock(), EXTENSION) for t in tables if archive}
    fields: Json = {"cutoff": iso(plan.cutoff), "archives": {name: str(path) for name, path in paths.items()}}
    # Recorded first, so that even a killed prune has left word of where its rows went.
    planned = {table.table: table.rows for table in tables}
    await asyncio.to_thread(journal.record, Kind.PRUNE_TELEMETRY, fields | {"outcome": "started", "rows": planned})
    result.outcome = "failed"
    try:
        for table in tables:

            def advance(rows: int, name: str = table.table) -> bool:
                result.removed[name] = result.removed.get(name, 0) + rows
                on_progress(sum(result.removed.values()))
                return not is_cancelled()

            with contextlib.ExitStack() as stack:
                file = stack.enter_context(contextlib.closing(ArchiveWriter(paths[table.table]))) if archive else None
                async with gentle_writer(table.database) as writer:
                    await _prune_table(writer, table, plan.cutoff, file, advance)
                    result.longest_lock = max(result.longest_lock, writer.longest_lock)
        result.outcome = "cancelled" if is_cancelled() else "finished"
    except asyncio.CancelledError:
        result.outcome = "cancelled"
        raise
    finally:
        result.archives = {name: path for name, path in paths.items() if path.exists()}
        fields["archives"] = {name: str(path) for name, path in result.archives.items()}
        with contextlib.suppress(OSError):  # on a full disk, the first entry has to do
            journal.record(Kind.PRUNE_TELEMETRY, fields | {"outcome": result.outcome, "rows": result.removed})
    return result


class RestorePlan(NamedTuple):
    archive: Path
    table: str
    database: Path
    rows: int


def plan_restore(deployment: Deployment, archive: Path) -> RestorePlan:
    table = table_of(archive)
    if not (homes := [database.path for _, database in _homes(deployment, [table])]):
        raise NeoTuiError(f"no database holds {table}; see `neo-tui sources`")
    return RestorePlan(archive, table, homes[0], sum(1 for _ in read_archive(archive)))


async def apply_restore(journal: Journal, plan: RestorePlan) -> int:
    """How many rows came back. Those that are already there are left alone, so it can be run again."""
    journal.record(Kind.RESTORE, {"archive": str(plan.archive), "rows": {plan.table: plan.rows}})
    restored, rows = 0, read_archive(plan.archive)
    async with gentle_writer(plan.database) as writer:
        known = await writer.columns(plan.table)
        while batch := list(islice(rows, writer.batch_size)):
            columns = list(batch[0])
            if lacking := [column for column in columns if column not in known]:
                raise NeoTuiError(f"{plan.table} has no {', '.join(lacking)} column, which the archive holds")
            await writer.stage(columns, [[row.get(column) for column in columns] for row in batch])
            names = ", ".join(map(quoted, columns))
            restored += await writer.write(f"INSERT OR IGNORE INTO {plan.table} ({names}) SELECT * FROM temp.staged")
    return restored
