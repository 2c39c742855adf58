"""Keeps a snapshot of the present up to date."""

import threading
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from neo_tui.catalogue import CATALOGUE
from neo_tui.core.deployment import Deployment
from neo_tui.core.memo import Memo
from neo_tui.core.reading import Reading, State
from neo_tui.core.snapshot import Snapshot
from neo_tui.core.source import Moment, Pace, Source
from neo_tui.core.times import SECOND
from neo_tui.io.clock import Clock, wall_clock
from neo_tui.io.database import Databases
from neo_tui.io.readers import Readers
from neo_tui.services.file_events import FileEvents
from neo_tui.services.snapshots import Readings, assemble, moment_of


class Schedule(NamedTuple):
    """When a source of one pace is read again."""

    interval_seconds: float
    rest_factor: float = 0
    """After a costly read, wait this many times its CPU time."""


# A file event can arrive before its commit is visible, and many mounts give none. So every pace has a timer.
SCHEDULES = {
    Pace.LIVE: Schedule(1 / 6),
    Pace.FILES: Schedule(3),
    Pace.COSTLY: Schedule(3, rest_factor=30),
    Pace.SLOW: Schedule(30),
}
_LONGEST_REST_SECONDS = 15.0


class Monitor:
    """Reads each source in a thread of its own, so that none can hold up another, and publishes frozen snapshots."""

    def __init__(self, deployment: Deployment, clock: Clock = wall_clock) -> None:
        self.deployment = deployment
        self.clock = clock
        self.on_snapshot: Callable[[], None] = lambda: None
        """Is called from any thread after `snapshot` has changed. It must not block."""
        self.crash: Exception | None = None
        """A bug that stopped a thread. Whoever shows the snapshot must raise it."""
        self.databases = Databases()
        self._readers = Readers(deployment, self.databases)
        self.readings: Readings = {source: self._readers[source].reading for source in CATALOGUE.sources}
        """As they were read, with no record hidden."""
        self._wakers: dict[Source[Any], threading.Event] = {}
        self._reading_since: dict[Source[Any], float] = {}
        self._has_started = False
        self._memo = Memo()
        self._lock = threading.Lock()
        self._stopping = threading.Event()
        self._events = FileEvents(self._watched_folders(), self._wake)
        self.snapshot: Snapshot = assemble(deployment.settings, self._moment(), self.readings, self._memo)

    def start(self, *, panes_only: bool = False) -> None:
        """With `panes_only`, costly sources wait for another call, so as not to compete with the first frame."""
        is_first_call, self._has_started = not self._has_started, True
        for source, reading in self.readings.items():
            is_due = not panes_only or source.pace in (Pace.LIVE, Pace.FILES)
            if is_due and reading.state is not State.OFF and source not in self._wakers:
                self._wakers[source] = threading.Event()
                self._spawn(f"read-{source.name}", self._follow, source)
        if is_first_call:
            self._spawn("deadlines", self._watch_deadlines)
            self._events.start()

    def stop(self) -> None:
        self._stopping.set()
        self.refresh()
        self._events.stop()
        self.databases.close()

    def refresh(self) -> None:
        self._wake(self.readings)

    def _wake(self, sources: Iterable[Source[Any]]) -> None:
        for source in sources:
            if waker := self._wakers.get(source):
                waker.set()

    def _watched_folders(self) -> dict[Path, list[Source[Any]]]:
        watched: dict[Path, list[Source[Any]]] = {}
        for source in self.readings:
            for path in self.deployment.paths(source.place) if source.pace is Pace.FILES else ():
                watched.setdefault(path.absolute(), []).append(source)
        return watched

    def _moment(self) -> Moment:
        """In whole seconds, so that a quiet deployment gives one snapshot a second and no more."""
        return moment_of(self.deployment, lambda: self.clock() // SECOND * SECOND)

    def _spawn(self, name: str, work: Callable[..., None], *arguments: object) -> None:
        def run() -> None:
            try:
                work(*arguments)
            except Exception as error:  # a thread that died quietly would leave a frozen picture that looks live
                self.crash = error
                self.on_snapshot()

        # A daemon, so that a read that is stuck on a dead mount cannot keep the process alive.
        threading.Thread(target=run, name=name, daemon=True).start()

    def _follow(self, source: Source[Any]) -> None:
        opened, waker, schedule = self._readers[source], self._wakers[source], SCHEDULES[source.pace]
        while not self._stopping.is_set():
            waker.clear()
            moment, cpu_before = self._moment(), time.thread_time()
            self._reading_since[source] = time.monotonic()
            reading = opened.read(moment)
            del self._reading_since[source]
            rest = min((time.thread_time() - cpu_before) * schedule.rest_factor, _LONGEST_REST_SECONDS)
            if source.pace is Pace.LIVE or reading is not self.readings[source]:
                self._publish({source: reading})
            while not waker.wait(max(rest, _until_next(schedule.interval_seconds))):
                if self._moment() != moment or not opened.looks_current():
                    break
        self.databases.close()

    def _watch_deadlines(self) -> None:
        """Marks the reads that are overdue. It also keeps the clock going when the call log is off, or hangs."""
        while not self._stopping.wait(_until_next(1, offset=0.5)):
            with self._lock:
                under_way = list(self._reading_since.items())
            late = (source for source, since in under_way if (time.monotonic() - since) * SECOND > source.deadline_ms)
            self._publish({source: self._readers[source].overdue() for source in late}, only_if_under_way=True)

    def _publish(self, readings: dict[Source[Any], Reading[Any]], *, only_if_under_way: bool = False) -> None:
        with self._lock:
            if only_if_under_way:  # a read that has ended meanwhile has published its own answer
                readings = {source: each for source, each in readings.items() if source in self._reading_since}
            moment = self._moment()
            if any(self.readings[source] is not reading for source, reading in readings.items()):
                self.readings = {**self.readings, **readings}
            elif moment.now == self.snapshot.now:
                return
            self.snapshot = assemble(self.deployment.settings, moment, self.readings, self._memo)
        self.on_snapshot()


def _until_next(interval: float, offset: float = 0.002) -> float:
    """Seconds until the clock next passes a multiple of the interval. Threads that wake together cost less."""
    return interval - (time.time() - offset) % interval
