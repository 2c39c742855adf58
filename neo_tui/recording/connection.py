"""The one SQLite connection that a recorder's threads share, and that never crosses a fork.

A child inherits SQLite's belief that it holds its parent's file locks, but not the locks. Another process would then
delete the WAL that the child writes, or cut the shared memory that it has mapped. So every connection is closed
before a fork, and each side opens its own when it next writes.
"""

import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Callable
from typing import ClassVar


class SharedConnection:
    """Opens on first use, and lets one thread at a time use it."""

    _all: ClassVar["weakref.WeakSet[SharedConnection]"] = weakref.WeakSet()
    _all_lock = threading.RLock()
    _held_for_fork: ClassVar[list["SharedConnection"]] = []

    def __init__(self, connect: Callable[[], sqlite3.Connection], on_fork: Callable[[], None]) -> None:
        """`on_fork` runs once in a child, before the child first uses this."""
        self._connect = connect
        self._on_fork = on_fork
        self._connection: sqlite3.Connection | None = None
        self._process = os.getpid()
        # Reentrant, because a signal handler or a generator's finaliser may record while this thread holds it.
        self._lock = threading.RLock()
        self._was_forked_in_use = False
        with self._all_lock:
            self._all.add(self)

    def use(self, work: Callable[[sqlite3.Connection], object], deadline: float) -> None:
        """Raises `TimeoutError` when other threads hold it until the deadline, which is by `time.monotonic`."""
        self.notice_fork()
        if self._was_forked_in_use:
            raise ValueError("the process was forked in the middle of a write, by code outside Python")
        if not self._lock.acquire(timeout=max(0.0, deadline - time.monotonic())):
            raise TimeoutError("other threads held the connection")
        try:
            if self._connection is None:
                self._connection = self._connect()
            work(self._connection)
        finally:
            self._lock.release()

    def close(self) -> None:
        """The next use opens it again."""
        with self._lock:
            if self._connection and not self._was_forked_in_use:
                self._connection.close()
                self._connection = None

    def notice_fork(self) -> None:
        """A server written in C can fork without Python's hooks. Its child closes what it inherited."""
        if self._process != os.getpid():
            # Closing a connection in the middle of a write would undo, in shared memory, the parent's write.
            self._was_forked_in_use |= not self._lock.acquire(blocking=False)
            self._process, self._lock = os.getpid(), threading.RLock()
            self.close()
            self._on_fork()

    @classmethod
    def _before_fork(cls) -> None:
        cls._all_lock.acquire()
        for shared in list(cls._all):
            shared.notice_fork()
            shared._lock.acquire()
            cls._held_for_fork.append(shared)
            shared.close()

    @classmethod
    def _after_fork_in_parent(cls) -> None:
        while cls._held_for_fork:
            cls._held_for_fork.pop()._lock.release()
        cls._all_lock.release()

    @classmethod
    def _after_fork_in_child(cls) -> None:
        cls._all_lock = threading.RLock()
        cls._held_for_fork.clear()
        for shared in list(cls._all):
            shared.notice_fork()


os.register_at_fork(
    before=SharedConnection._before_fork,
    after_in_parent=SharedConnection._after_fork_in_parent,
    after_in_child=SharedConnection._after_fork_in_child,
)
