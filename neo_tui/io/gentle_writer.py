"""Writes to a live database without costing Neo a write.

Neo waits 50 ms for the lock and never retries. So each transaction here is one statement, which SQLite
runs and commits without needing the GIL or the event loop; batches are sized by the time that the last
one took; and the gap between two is longer than any sleep of SQLite's busy handler in those 50 ms.
"""

import asyncio
import contextlib
import signal
import sqlite3
import threading
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import aiosqlite

from neo_tui.core.errors import NeoTuiError, Unreadable
from neo_tui.io.database import check_owner, describe_failure

_TARGET_SECONDS = 0.006
_GAP_SECONDS = 0.022
_PATIENCE_SECONDS = 10
_FIRST_BATCH, _LARGEST_BATCH = 10, 2000
_CHECKPOINT_EVERY = 4


@contextlib.contextmanager
def _no_suspending() -> Iterator[None]:
    """Ctrl+Z in the middle of a transaction would hold the lock until someone typed `fg`."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTSTP, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGTSTP, before)


class GentleWriter:
    def __init__(self, connection: aiosqlite.Connection) -> None:
        self.batch_size = _FIRST_BATCH
        self.longest_lock = 0.0
        self._connection = connection
        self._released_at = 0.0
        self._writes = 0

    async def rows(self, sql: str, parameters: Sequence[object] = ()) -> list[Any]:
        """A statement that needs no write lock on the database."""
        return await self._patiently(lambda: self._connection.execute_fetchall(sql, parameters))

    async def columns(self, table: str) -> list[str]:
        return [name for (name,) in await self.rows("SELECT name FROM pragma_table_info(?)", (table,))]

    async def stage(self, columns: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
        """Put rows in `temp.staged`, from where one statement can write them all."""
        names = ", ".join(map(quoted, columns))
        await self._connection.executescript(f"DROP TABLE IF EXISTS temp.staged; CREATE TEMP TABLE staged ({names})")
        # Text goes in as bytes, so that a value which was not valid UTF-8 returns as it was.
        marks = ", ".join(["coalesce(CAST(? AS TEXT), ?)"] * len(columns))
        bound = [[half for value in row for half in _as_text_or_other(value)] for row in rows]
        await self._connection.executemany(f"INSERT INTO temp.staged VALUES ({marks})", bound)

    async def write(self, sql: str, parameters: Sequence[object] = ()) -> int:
        """Run one statement as one transaction, and return how many rows it changed."""
        await asyncio.sleep(max(0.0, self._released_at + _GAP_SECONDS - time.perf_counter()))
        started = 0.0

        async def attempt() -> list[Any]:
            nonlocal started
            started = time.perf_counter()
            return list(await self._connection.execute_fetchall(sql, parameters))

        await self._patiently(attempt)
        self._released_at = time.perf_counter()
        held = self._released_at - started
        self.longest_lock = max(self.longest_lock, held)
        # Grow slowly and shrink at once: only a batch that is too large does harm.
        scale = min(1.25, _TARGET_SECONDS / held)
        self.batch_size = max(1, min(_LARGEST_BATCH, int(self.batch_size * scale) + (scale > 1)))
        changed: int = (await self.rows("SELECT changes()"))[0][0]
        self._writes += 1
        if self._writes % _CHECKPOINT_EVERY == 0:
            # Blocks nobody, and spares Neo's next commit from copying our pages.
            await self.rows("PRAGMA wal_checkpoint(PASSIVE)")
        return changed

    @staticmethod
    async def _patiently(attempt: Callable[[], Awaitable[Iterable[Any]]]) -> list[Any]:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while True:
            try:
                return list(await attempt())
            except sqlite3.OperationalError as error:
                if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > deadline:
                    raise
                await asyncio.sleep(0.005)


def _as_text_or_other(value: object) -> tuple[bytes | None, object]:
    return (value.encode(errors="surrogateescape"), None) if isinstance(value, str) else (None, value)


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


@contextlib.asynccontextmanager
async def gentle_writer(path: Path) -> AsyncIterator[GentleWriter]:
    try:
        check_owner(path)
        uri = f"{path.absolute().as_uri()}?mode=rw"
        with _no_suspending():
            async with aiosqlite.connect(uri, uri=True, timeout=0, isolation_level=None) as connection:
                connection.text_factory = lambda data: data.decode(errors="surrogateescape")
                writer = GentleWriter(connection)
                # A commit then neither checkpoints nor syncs its pages under the lock. A lost delete is done again.
                for pragma in ("synchronous = NORMAL", "wal_autocheckpoint = 0", "temp_store = MEMORY"):
                    await writer.rows(f"PRAGMA {pragma}")
                yield writer
    except sqlite3.Error as error:
        raise NeoTuiError(f"cannot write {path}: {describe_failure(error)}") from None
    except Unreadable as error:
        raise NeoTuiError(f"cannot write {path}: {error}") from None
