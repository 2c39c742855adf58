"""Keeps a current snapshot. Sources are read in lanes, so a slow one never delays a quick one."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

from neo_tui.config.locate import Deployment
from neo_tui.core.reading import Reading
from neo_tui.core.snapshot import Snapshot
from neo_tui.core.timeline import build_timeline, timeline_end
from neo_tui.core.times import SECOND
from neo_tui.io.clock import Clock, wall_clock
from neo_tui.io.database import Databases
from neo_tui.io.reader import Moment
from neo_tui.services.alarm import Alarm
from neo_tui.services.file_events import FileEvents
from neo_tui.services.snapshots import QUESTION_SOURCES, RESIDUE_SOURCES, assemble
from neo_tui.sources.catalogue import all_sources
from neo_tui.topics.calls.model import CallLog
from neo_tui.topics.calls.source import CallsSource

RESCAN_SECONDS = 2.4
_LONGEST_REST_SECONDS = 15.0


class Lane(NamedTuple):
    sources: tuple[str, ...]
    interval: float
    rest: float = 0
    """After a costly read, wait this many times its CPU time."""
    glances: int = 0
    """Skip up to this many reads in a row, while its first source looks current."""


# Calls are polled, since a file event can arrive before its commit is visible.
_CALLS = Lane(("calls",), 0.16, glances=6)
_FILES = Lane(("runs", "active_call", "handoff", "orchestrator", "lease", *RESIDUE_SOURCES), RESCAN_SECONDS)
_LANES = (
    _CALLS,
    _FILES,
    Lane(("chroma",), RESCAN_SECONDS, rest=30),
    Lane(("graph", "blocks", *QUESTION_SOURCES, "storage"), RESCAN_SECONDS, rest=30),
)
_READ_AS_OF_AN_INSTANT = ("calls", "blocks", "questions")


class Monitor:
    def __init__(self, deployment: Deployment, clock: Clock = wall_clock) -> None:
        self.deployment = deployment
        self.clock = clock
        self.on_snapshot: Callable[[], None] = lambda: None
        """Called from a lane's thread after `snapshot` has changed. It must not block."""
        self.crash: Exception | None = None
        """A bug that stopped a lane. Whoever shows the snapshot must raise it."""
        self._databases = Databases()
        self._sources = all_sources(deployment, self._databases)
        self._readings = {name: source.reading for name, source in self._sources.items()}
        self._at = deployment.at
        self._calls_at = self._at
        self._left_present_at: int | None = None
        self._map: tuple[int, CallLog | None] | None = None
        self._lock = threading.Lock()
        self._stopping = threading.Event()
        self._alarms = {lane: Alarm() for lane in _LANES}
        self._started: set[Lane] = set()
        self._events = FileEvents(deployment, self._alarms[_FILES].ring)
        self.snapshot: Snapshot = assemble(deployment, self._moment(), self._readings)

    @property
    def present(self) -> int:
        """In whole seconds, so that a quiet deployment gives one snapshot a second and no more."""
        return self.clock() // SECOND * SECOND if self.deployment.at is None else self.deployment.at

    @property
    def instant(self) -> int:
        """The instant on screen, or about to be."""
        return self.present if self._at is None else self._at

    @property
    def is_rewound(self) -> bool:
        return self._at != self.deployment.at

    def start(self, *, panes_only: bool = False) -> None:
        """With `panes_only`, the rest waits for another call: it would compete with the first frame for the GIL."""
        for lane in (_CALLS, _FILES) if panes_only else _LANES:
            if lane not in self._started:
                self._started.add(lane)
                # Daemons, so that a read stuck on a dead mount cannot keep the process alive.
                threading.Thread(target=self._run, args=(lane,), name=f"read-{lane.sources[0]}", daemon=True).start()
                if lane is _FILES:
                    self._events.start()

    def stop(self) -> None:
        self._stopping.set()
        self.refresh()
        self._events.stop()

    def refresh(self) -> None:
        for alarm in self._alarms.values():
            alarm.ring()

    def travel(self, at: int | None) -> None:
        """Show that instant. `None`, or a time that has not come yet, returns to the present."""
        with self._lock:
            self._at = self.deployment.at if at is None or at >= self.clock() // SECOND * SECOND else at
            self._left_present_at = (self._left_present_at or self.present) if self.is_rewound else None
            for name in ("blocks", "questions"):
                self._readings[name] = Reading(name)
        self.refresh()

    @contextmanager
    def between_reads(self) -> Iterator[None]:
        """Holds every reader back. A process suspended in the middle of a read would pin the WAL."""
        with ExitStack() as held:
            for database in self._databases.opened.values():
                held.enter_context(database.lock)
            yield

    def _moment(self) -> Moment:
        return Moment(self.instant, self._at is not None)

    def _run(self, lane: Lane) -> None:
        try:
            self._follow(lane)
        except Exception as error:
            # A lane that died quietly would leave a frozen picture that looks live.
            self.crash = error
            self.on_snapshot()
        finally:
            self._databases.close()

    def _follow(self, lane: Lane) -> None:
        while not self._stopping.is_set():
            moment, started = self._moment(), time.thread_time()
            readings = {name: self._sources[name].read(moment) for name in lane.sources}
            if lane is _CALLS:
                self._map = self._read_map(moment)
            self._publish(moment, readings)
            self._rest(lane, moment, time.thread_time() - started)

    def _rest(self, lane: Lane, read_at: Moment, cost: float) -> None:
        alarm, watched = self._alarms[lane], self._sources[lane.sources[0]]
        seconds = min(max(lane.interval, cost * lane.rest), _LONGEST_REST_SECONDS)
        for _ in range(1 + lane.glances):
            if alarm.sleep(seconds) or self.instant != read_at.now or not watched.looks_current():
                return

    def _read_map(self, moment: Moment) -> tuple[int, CallLog | None] | None:
        """The calls on both sides of a past instant, for the timeline."""
        if (present := self._left_present_at) is None:
            return None
        settings, path = self.deployment.settings, self.deployment.db
        end = timeline_end(moment.now, present, settings.window_ms)
        if self._map and self._map[0] == end:
            return self._map
        source = CallsSource(self._databases.get(path) if path else None, settings)
        return end, source.read(Moment(end, is_past=True)).value

    def _publish(self, read_at: Moment, readings: dict[str, Reading[Any]]) -> None:
        with self._lock:
            if read_at.until != self._at:
                readings = {name: each for name, each in readings.items() if name not in _READ_AS_OF_AN_INSTANT}
            elif "calls" in readings:
                self._calls_at = self._at
            changed = any(self._readings[name] is not reading for name, reading in readings.items())
            self._readings.update(readings)
            moment = self._moment()
            # One instant's calls are never shown under another's clock. The calls lane alone ticks it.
            ticked = "calls" in readings and moment != (self.snapshot.now, self.snapshot.is_past)
            if self._calls_at != self._at or not (changed or ticked):
                return
            snapshot = assemble(self.deployment, moment, self._readings)
            if (steer_by := self._map) and self.is_rewound:
                window, cycles = self.deployment.settings.window_ms, self._readings["runs"].value or ()
                snapshot = replace(snapshot, timeline=build_timeline(steer_by[0], window, steer_by[1], cycles))
            self.snapshot = snapshot
        self.on_snapshot()
