"""The tool-call log, kept in step with the database by reading only what changed."""

from bisect import bisect_left
from collections.abc import Iterable

from neo_tui.core.neo import CALL_LOG
from neo_tui.core.reading import Found
from neo_tui.core.settings import Settings
from neo_tui.core.source import Moment, Pace, Source
from neo_tui.core.text import counted
from neo_tui.core.times import END_OF_TIME, roughly
from neo_tui.io.database import Anchor, Database, Version, advance_anchor
from neo_tui.io.reader import Reader
from neo_tui.topics.calls.model import CallLog, Gap, SlowCall, UnfinishedCall
from neo_tui.topics.calls.queries import CHUNK_ROWS, Batch, CallQueries
from neo_tui.topics.calls.settings import FAILING_WITHIN, SLOW_AFTER, STEADY_FOR, STEADY_GAP, TELEMETRY_ENABLED, WINDOW
from neo_tui.topics.calls.window import CallWindow
from neo_tui.topics.databases import GRAPH_DB
from neo_tui.topics.rem.settings import REM_STALLED_AFTER

AUDIT_ROWS = 25_000


class _Mirror:
    """The window's calls in memory.

    Inserts show as higher rowids, and completions among the rows known to be unfinished. SQLite leaves
    no trace of a delete, so each refresh also counts up to `AUDIT_ROWS` index entries against the
    mirror: the whole window at the usual size, and the next slice of a larger one.
    """

    def __init__(self, database: Database, settings: Settings, until: int | None, floor: int) -> None:
        self._database = database
        self._settings = settings
        self.queries = CallQueries(database, settings[SLOW_AFTER], until)
        self.floor = floor
        self._anchor, _ = advance_anchor(database, CALL_LOG, Anchor())
        self._window = CallWindow()
        self._unfinished: dict[int, UnfinishedCall] = {}
        self._slow: list[SlowCall] = []
        self._audit_from = floor
        self.slices_to_audit = 0
        self._take(self.queries.unfinished_before(floor, self._anchor.rowid))
        self._take(self.queries.window(floor, self._anchor.rowid))
        self._read_rhythm()

    def _take(self, batches: Iterable[Batch]) -> None:
        for batch in batches:
            self._window.add(batch.finished[bisect_left(batch.finished, (self.floor,)) :])
            self._unfinished.update(batch.unfinished)
            if slow := [call for call in batch.slow if call.started_at >= self.floor]:
                self._slow = sorted(self._slow + slow)

    def _read_rhythm(self) -> None:
        settings = self._settings
        self._last_start = self.queries.last_start()
        self._last_finished = self.queries.last_finished()
        self._gaps: tuple[Gap, ...] = ()
        if self._last_start is not None:
            last = self._last_finished[0] if self._last_finished else self._last_start
            since = last - max(settings[STEADY_FOR], settings[REM_STALLED_AFTER])
            self._gaps = self.queries.gaps(since, self._last_start, settings[STEADY_GAP])

    def expire(self, floor: int) -> None:
        if floor > self.floor:
            self.floor = floor
            self._window.expire(floor)
            del self._slow[: bisect_left(self._slow, (floor,))]

    def catch_up(self) -> bool:
        """False when the table changed in a way that only a fresh read can follow."""
        known = self._anchor
        self._anchor, stands = advance_anchor(self._database, CALL_LOG, known)
        if not stands or self._anchor.rowid - known.rowid > CHUNK_ROWS:
            return False
        waiting, self._unfinished = list(self._unfinished), {}
        self._take(self.queries.at_rowids(waiting))
        if self._anchor != known:
            self._take([self.queries.added(known.rowid, self._anchor.rowid)])
        self._read_rhythm()
        if len(self._window) <= AUDIT_ROWS:
            self._audit_from, self.slices_to_audit = self.floor, 1
        else:
            self.slices_to_audit = len(self._window) // AUDIT_ROWS + 2
        return True

    def passes_audit(self) -> bool:
        if not self.slices_to_audit:
            return True
        self.slices_to_audit -= 1
        start = max(self._audit_from, self.floor)
        end = self._window.start_after(start, AUDIT_ROWS) or END_OF_TIME
        self._audit_from = self.floor if end == END_OF_TIME else end
        unfinished = sum(start <= call.started_at < end for call in self._unfinished.values())
        return self.queries.count(start, end, self._anchor.rowid) == self._window.count_between(start, end) + unfinished

    def log(self, now: int) -> CallLog:
        settings = self._settings
        unfinished = sorted(self._unfinished.values())
        older = bisect_left(unfinished, (self.floor,))
        last_start = last_end = None
        if self._last_finished:
            # A call that started earlier than this and ended later would be one of the slow ones.
            last_start = self._last_finished[0]
            recent_end = self._window.last_end(last_start - settings[SLOW_AFTER])
            last_end = max(sum(self._last_finished), recent_end, *(call.completed_at for call in self._slow))
        return CallLog(
            records_starts=self.queries.records_starts,
            window_start=self.floor,
            tools=self._window.tools(),
            unfinished=tuple(unfinished[older:]),
            older_unfinished=tuple(unfinished[:older]),
            slow=tuple(reversed(self._slow)),
            recent=self._window.tallies_since(now - settings[FAILING_WITHIN]),
            rate=self._window.rate(now, settings[WINDOW]),
            gaps=self._gaps,
            last_started_at=self._last_start,
            last_finished_start=last_start,
            last_finished_at=last_end,
        )


class CallsReader(Reader[CallLog]):
    def __init__(self, database: Database, settings: Settings) -> None:
        super().__init__(database.path)
        self._database = database
        self._settings = settings
        self._mirror: _Mirror | None = None
        self._seen: tuple[Version, Moment] | None = None

    def looks_current(self) -> bool:
        if not (self._mirror and self._seen):
            return False
        return not self._mirror.slices_to_audit and self._database.is_still_at(self._seen[0])

    def read(self, moment: Moment) -> Found[CallLog]:
        # Taken out for the duration, so a read that fails half-way leaves no half-updated mirror.
        mirror, self._mirror = self._mirror, None
        version = self._database.version()
        floor = max(0, moment.now - self._settings[WINDOW])
        if not (mirror and self._follows(mirror, version, moment, floor)):
            del mirror  # two mirrors at once would double the peak memory
            mirror, self._seen = _Mirror(self._database, self._settings, moment.until, floor), None
        self._mirror = mirror
        if self.previous and self._seen == (version, moment):
            return self.previous
        self._seen = version, moment
        log = mirror.log(moment.now)
        detail = f"{counted(log.total_calls, 'call')} in {roughly(self._settings[WINDOW])}"
        if not log.records_starts:
            detail += "; starts are not recorded by this version"
        return Found(log, detail, empty=log.last_started_at is None)

    def _follows(self, mirror: _Mirror, version: Version, moment: Moment, floor: int) -> bool:
        assert self._seen
        known = self._seen[0]
        if version.layout != known.layout or moment.until != mirror.queries.until or floor < mirror.floor:
            return False
        mirror.expire(floor)
        return (version == known or mirror.catch_up()) and mirror.passes_audit()


CALLS = Source(
    "calls",
    "Memory Core's log of tool calls",
    GRAPH_DB,
    lambda readers: CallsReader(readers.database(GRAPH_DB), readers.settings),
    Pace.LIVE,
    reads_history=True,
    newest=lambda log: log.last_started_at,
    why_off=lambda settings: None if settings[TELEMETRY_ENABLED] else "tool telemetry is disabled",
    why_expected=lambda snapshot: "every deployment has it",
)
