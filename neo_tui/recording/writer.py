"""Writes that fail open: a bounded wait, no exception, and a bounded queue for second tries."""

import atexit
import logging
import sqlite3
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from pathlib import Path

from neo_tui.recording.connection import SharedConnection
from neo_tui.recording.schema import Table, columns_of

log = logging.getLogger("neo_tui.recording")

LOCK_WAIT_SECONDS = 0.045  # with the last sleep's overshoot, under Neo's 50 ms
_POLL_SECONDS = 0.002
_RETRY_SECONDS = 0.25
_GAP_SECONDS = 0.025
_RETRY_THREAD = "neo-tui-recorder"
_SET_AT_THE_START = ("id", "agent_id", "user_id", "session_id", "sequence_id", "timestamp", "tool")
_FAULTS_OF_THE_ROW = (sqlite3.IntegrityError, sqlite3.DataError, OverflowError)

Row = Mapping[str, object]
Prepare = Callable[[sqlite3.Connection], None]


def _is_process_ending() -> bool:
    """Whether only the threads that retry keep the process alive."""
    others = (thread for thread in threading.enumerate() if thread.name != _RETRY_THREAD)
    return not any(thread.is_alive() and not thread.daemon for thread in others)


class Writer:
    """Writes rows to one table. A row that cannot be written now waits in a queue, which a thread works off."""

    def __init__(self, path: Path, table: Table, prepare: Prepare, queue_size: int) -> None:
        """`prepare` runs on each new connection, once the table exists."""
        self.dropped = 0
        self.columns: set[str] = set()
        self._path = path.absolute()  # it is opened again after a fork, and a daemon changes its folder
        self._table = table
        self._prepare = prepare
        self._queue_size = queue_size
        self._statements: dict[tuple[str, ...], str] = {}
        self._has_warned = False
        self._queue: deque[Row] = deque()
        self._queue_lock = threading.RLock()
        self._is_retrying = False
        self._closed = threading.Event()
        self._connection = SharedConnection(self._connect, self._resume_in_child)

    @property
    def pending(self) -> int:
        return len(self._queue)

    def attempt(self, work: Callable[[sqlite3.Connection], object]) -> bool:
        """Whether `work` went through. One deadline covers the waits for other threads and for other processes."""
        deadline = time.monotonic() + LOCK_WAIT_SECONDS
        while True:
            try:
                self._connection.use(work, deadline)
                return True
            except (sqlite3.Error, OSError, ValueError, OverflowError) as error:
                is_busy = getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY")
                if not is_busy or time.monotonic() + _POLL_SECONDS > deadline:
                    self._warn_once(error)
                    return False
            time.sleep(_POLL_SECONDS)

    def upsert(self, connection: sqlite3.Connection, row: Row) -> None:
        """Inserts the row, or completes the one with its id, whether or not the start was ever written."""
        names = tuple(row)
        if (statement := self._statements.get(names)) is None:
            known = [name for name in names if name in self.columns]
            updates = [f"{name} = excluded.{name}" for name in known if name not in _SET_AT_THE_START]
            statement = self._statements[names] = (
                f"INSERT INTO {self._table.name} ({', '.join(known)}) VALUES (:{', :'.join(known)}) "
                f"ON CONFLICT (id) DO UPDATE SET {', '.join(updates)}"
            )
        try:
            connection.execute(statement, row)
        except _FAULTS_OF_THE_ROW as error:
            # No second try would cure it, and at the head of the queue it would hold up every other row.
            self.count_drop()
            self._warn_once(error)

    def write(self, row: Row) -> None:
        """Now if the lock comes in time, else later from the queue."""
        if self.attempt(lambda connection: self.upsert(connection, row)):
            return
        with self._queue_lock:
            if self._closed.is_set() or len(self._queue) >= self._queue_size:
                self.dropped += 1
            else:
                self._queue.append(row)
                self._start_retrying()

    def count_drop(self) -> None:
        self._connection.notice_fork()
        with self._queue_lock:
            self.dropped += 1

    def repeat(self, batch: Callable[[sqlite3.Connection], bool], waits_out_failures: bool = True) -> bool:
        """Run `batch` until it finds no more work, with gaps for other writers. False if it stopped short."""
        has_more = True

        def step(connection: sqlite3.Connection) -> None:
            nonlocal has_more
            has_more = batch(connection)

        while (went_through := self.attempt(step)) or waits_out_failures:
            if not has_more or self._closed.wait(_GAP_SECONDS if went_through else _RETRY_SECONDS):
                break
        return not has_more

    def close(self) -> None:
        self._connection.notice_fork()
        self._flush()
        self._closed.set()
        self._connection.close()
        atexit.unregister(self.close)
        with self._queue_lock:
            self.dropped += len(self._queue)
            self._queue.clear()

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
        return connection

    def _resume_in_child(self) -> None:
        """A child has its parent's queue, but none of the threads that may have held a lock.

        Both keep the queued rows, since either may exit at once. A row that both write is still one row.
        """
        was_closed = self._closed.is_set()
        self._queue_lock, self._closed, self._is_retrying = threading.RLock(), threading.Event(), False
        if was_closed:
            self._closed.set()
        elif self._queue:
            self._start_retrying()

    def _start_retrying(self) -> None:
        if self._is_retrying:
            return
        atexit.register(self.close)
        try:
            # Not a daemon: a `multiprocessing` worker waits for its threads when it ends, but runs no `atexit`.
            threading.Thread(target=self._retry, name=_RETRY_THREAD, daemon=False).start()
            self._is_retrying = True
        except RuntimeError as error:  # no thread is to be had, so the rows wait for the next miss or for `close`
            self._warn_once(error)

    def _retry(self) -> None:
        while not self._closed.wait(_RETRY_SECONDS):
            is_last_try = _is_process_ending()
            self._flush()
            with self._queue_lock:
                if not self._queue:
                    atexit.unregister(self.close)
                if is_last_try or not self._queue:
                    self._is_retrying = False
                    return

    def _flush(self) -> None:
        def write_first(connection: sqlite3.Connection) -> None:
            # While the connection is held, so that `close` and the thread never take the same row.
            if self._queue:
                self.upsert(connection, self._queue[0])
                self._queue.popleft()

        while self._queue and self.attempt(write_first):
            pass

    def _warn_once(self, error: Exception) -> None:
        if not self._has_warned:
            self._has_warned = True
            log.warning("cannot record to %s (%s); calls go on, and `dropped` counts what is lost", self._path, error)
