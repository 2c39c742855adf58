"""A connection that fails open: a bounded wait, no exception, and a bounded queue for second tries."""

import atexit
import logging
import os
import sqlite3
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from neo_tui.recording.schema import Table, columns_of

log = logging.getLogger("neo_tui.recording")

LOCK_WAIT_SECONDS = 0.045  # with the last sleep's overshoot, under Neo's 50 ms
_POLL_SECONDS = 0.002
_RETRY_SECONDS = 0.25
_GAP_SECONDS = 0.025

Row = Mapping[str, object]
Prepare = Callable[[sqlite3.Connection], None]

_INHERITED: list[sqlite3.Connection | None] = []


class Writer:
    def __init__(self, path: Path, table: Table, prepare: Prepare, queue_size: int) -> None:
        """`prepare` runs on each new connection, once the table exists."""
        self.dropped = 0
        self.columns: set[str] = set()
        self._path = path
        self._table = table
        self._prepare = prepare
        self._queue_size = queue_size
        self._statements: dict[tuple[str, ...], str] = {}
        self._closed = threading.Event()
        self._has_warned = False
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._process = os.getpid()
        self._lock = threading.Lock()
        self._queue_lock = threading.Lock()
        self._queue: deque[Row] = deque()
        self._retrier: threading.Thread | None = None
        self._connection: sqlite3.Connection | None = None

    @property
    def pending(self) -> int:
        return len(self._queue)

    def attempt(self, work: Callable[[sqlite3.Connection], object]) -> bool:
        """One deadline covers the wait for other threads and the wait for other processes."""
        if self._process != os.getpid():
            # A forked child must neither use nor close its parent's connection.
            _INHERITED.append(self._connection)
            self._start_afresh()
        deadline = time.monotonic() + LOCK_WAIT_SECONDS
        while True:
            try:
                with self._turn(deadline):
                    work(self._connection or self._connect())
                return True
            except (sqlite3.Error, OSError, ValueError, OverflowError) as error:
                is_busy = getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY")
                if not is_busy or time.monotonic() + _POLL_SECONDS > deadline:
                    self._warn_once(error)
                    return False
            time.sleep(_POLL_SECONDS)

    @contextmanager
    def _turn(self, deadline: float) -> Iterator[None]:
        if not self._lock.acquire(timeout=max(0.0, deadline - time.monotonic())):
            raise TimeoutError("other threads held the connection")
        try:
            yield
        finally:
            self._lock.release()

    def _connect(self) -> sqlite3.Connection:
        if self._closed.is_set():
            raise ValueError("the recorder is closed")
        self._path.parent.mkdir(parents=True, exist_ok=True)
        connection = sqlite3.connect(self._path, timeout=0, isolation_level=None, check_same_thread=False)
        try:
            connection.execute("PRAGMA journal_mode = WAL").fetchall()
            connection.execute("PRAGMA synchronous = NORMAL")
            if not columns_of(connection, self._table):
                connection.executescript(";".join(["BEGIN IMMEDIATE", *self._table.statements, "COMMIT"]))
            self._prepare(connection)
            self.columns = columns_of(connection, self._table)
        except BaseException:
            connection.close()
            raise
        self._statements.clear()
        self._connection = connection
        return connection

    def upsert(self, connection: sqlite3.Connection, row: Row) -> None:
        """Inserts the row, or completes the one with its id, whether or not the start was ever written."""
        names = tuple(row)
        if (statement := self._statements.get(names)) is None:
            known = [name for name in names if name in self.columns]
            fixed = ("id", "agent_id", "user_id", "session_id", "sequence_id", "timestamp", "tool")
            statement = self._statements[names] = (
                f"INSERT INTO {self._table.name} ({', '.join(known)}) VALUES ({', '.join(':' + n for n in known)}) "
                f"ON CONFLICT (id) DO UPDATE SET {', '.join(f'{n} = excluded.{n}' for n in known if n not in fixed)}"
            )
        connection.execute(statement, row)

    def write(self, row: Row) -> None:
        """Now if the lock comes in time, else later from the queue."""
        if self.attempt(lambda connection: self.upsert(connection, row)):
            return
        with self._queue_lock:
            if self._closed.is_set() or len(self._queue) >= self._queue_size:
                self.dropped += 1
                return
            self._queue.append(row)
            if self._retrier is None:
                self._retrier = threading.Thread(target=self._retry, name="neo-tui-recorder", daemon=True)
                self._retrier.start()
                atexit.register(self.close)

    def count_drop(self) -> None:
        with self._queue_lock:
            self.dropped += 1

    def _flush(self) -> None:
        def write_first(connection: sqlite3.Connection) -> None:
            # Inside the connection's turn, so that `close` and the retrier never take the same row.
            if self._queue:
                self.upsert(connection, self._queue[0])
                self._queue.popleft()

        while self._queue and self.attempt(write_first):
            pass

    def _retry(self) -> None:
        while not self._closed.wait(_RETRY_SECONDS):
            self._flush()
            with self._queue_lock:
                if not self._queue:
                    self._retrier = None
                    atexit.unregister(self.close)
                    return

    def repeat(self, batch: Callable[[sqlite3.Connection], bool], persist: bool = True) -> bool:
        """Run `batch` until it finds no more work, with gaps for other writers. False if it stopped short."""
        has_more = True

        def step(connection: sqlite3.Connection) -> None:
            nonlocal has_more
            has_more = batch(connection)

        while (went_through := self.attempt(step)) or persist:
            if not has_more or self._closed.wait(_GAP_SECONDS if went_through else _RETRY_SECONDS):
                break
        return not has_more

    def _warn_once(self, error: Exception) -> None:
        if not self._has_warned:
            self._has_warned = True
            log.warning("cannot record to %s (%s); calls go on, and `dropped` counts what is lost", self._path, error)

    def close(self) -> None:
        if self._process != os.getpid():
            return
        self._flush()
        self._closed.set()
        atexit.unregister(self.close)
        with self._lock, self._queue_lock:
            self.dropped += len(self._queue)
            self._queue.clear()
            if self._connection:
                self._connection.close()
                self._connection = None
