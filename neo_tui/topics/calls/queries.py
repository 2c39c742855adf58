"""The SQL on `mc_tool_call_log`, for each of its shapes.

Every statement covers a bounded range of the timestamp index or of rowids. A `+` before a column keeps
the planner off that column's index. No statement names a column that can hold a payload.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import orjson

from neo_tui.core.neo import CALL_LOG
from neo_tui.core.times import END_OF_TIME
from neo_tui.io.database import Database
from neo_tui.topics.calls.model import Gap, SlowCall, UnfinishedCall

CHUNK_ROWS = 20_000
_SCAN_ROWS = 100_000
_LONGEST_MS = 10**12


class Batch(NamedTuple):
    finished: list[tuple[int, str, int, int]]
    unfinished: dict[int, UnfinishedCall]
    slow: list[SlowCall]


class CallQueries:
    def __init__(self, database: Database, slow_after_ms: int, until: int | None) -> None:
        """With `until`, later calls do not exist, and one that ended later is unfinished."""
        columns = database.require(CALL_LOG, "id", "timestamp", "tool", "success", "duration_ms")
        self.records_starts = "completed_at" in columns
        self.until = until
        self._database = database
        self._slow_after_ms = slow_after_ms
        self._end = END_OF_TIME if until is None else until + 1
        self._stage = "CAST(failure_stage AS TEXT)" if "failure_stage" in columns else "NULL"
        derived = "completed_at - timestamp" if self.records_starts else "0"
        self._duration = f"max(0, min(CAST(coalesce(duration_ms, {derived}) AS INTEGER), {_LONGEST_MS}))"
        if until is not None:
            self._duration = f"iif(timestamp + {self._duration} <= {until}, {self._duration}, NULL)"

    def _batch(self, where: str, parameters: Sequence[object]) -> Batch:
        done = "FILTER (WHERE duration IS NOT NULL)"
        starts, tools, durations, successes, notable = self._database.arrays(
            f"""
            SELECT json_group_array(start) {done}, json_group_array(tool) {done},
                   json_group_array(duration) {done}, json_group_array(success) {done},
                   json_group_array(json_array(position, start, id, tool, duration, success, stage))
                       FILTER (WHERE duration IS NULL OR duration >= {self._slow_after_ms})
            FROM (SELECT rowid AS position, CAST(timestamp AS INTEGER) AS start,
                         coalesce(CAST(id AS TEXT), '?') AS id, coalesce(CAST(tool AS TEXT), '?') AS tool,
                         {self._duration} AS duration, success IS NOT 0 AS success, {self._stage} AS stage
                  FROM {CALL_LOG}
                  WHERE {where} AND +timestamp >= 0 AND +timestamp < {self._end}
                  LIMIT -1)  -- a limit stops SQLite from evaluating these columns once per aggregate
            """,
            parameters,
        )
        batch = Batch(sorted(zip(starts, tools, durations, successes, strict=True)), {}, [])
        for rowid, start, call_id, tool, duration, success, stage in notable:
            if duration is None:
                batch.unfinished[rowid] = UnfinishedCall(start, call_id, tool)
            else:
                batch.slow.append(SlowCall(start, call_id, tool, start + duration, duration, bool(success), stage))
        return batch

    def window(self, start: int, last_rowid: int) -> Iterator[Batch]:
        while start < self._end:
            boundary = self._database.value(
                f"SELECT timestamp FROM {CALL_LOG} WHERE timestamp >= ? AND timestamp < ? "
                f"ORDER BY timestamp LIMIT 1 OFFSET {CHUNK_ROWS}",
                (start, self._end),
            )
            end = self._end if boundary is None else int(boundary) + 1
            yield self._batch("timestamp >= ? AND timestamp < ? AND +rowid <= ?", (start, end, last_rowid))
            start = end

    def unfinished_before(self, start: int, last_rowid: int) -> Iterator[Batch]:
        if self.until is not None:
            condition = f"{self._duration} IS NULL"
        elif self.records_starts:
            condition = "completed_at IS NULL AND duration_ms IS NULL"
        else:
            return
        # By rowid ranges, since a half-migrated table has no index that narrows this down.
        first = self._database.value(f"SELECT min(rowid) FROM {CALL_LOG}")
        while first is not None and first <= last_rowid:
            last = min(first + _SCAN_ROWS, last_rowid)
            yield self._batch(f"rowid BETWEEN ? AND ? AND +timestamp < ? AND {condition}", (first, last, start))
            first = self._database.value(f"SELECT min(rowid) FROM {CALL_LOG} WHERE rowid > ?", (last,))

    def added(self, after_rowid: int, last_rowid: int) -> Batch:
        return self._batch("rowid > ? AND rowid <= ?", (after_rowid, last_rowid))

    def at_rowids(self, rowids: list[int]) -> Iterator[Batch]:
        for first in range(0, len(rowids), CHUNK_ROWS):
            chunk = orjson.dumps(rowids[first : first + CHUNK_ROWS]).decode()
            yield self._batch("rowid IN (SELECT value FROM json_each(?))", (chunk,))

    def count(self, start: int, end: int, last_rowid: int) -> int:
        """From the index alone. Rows beyond `last_rowid` are few, so they are counted apart and taken off."""
        counted: int = self._database.value(
            f"SELECT (SELECT count(*) FROM {CALL_LOG} WHERE timestamp >= :start AND timestamp < :end) - "
            f"(SELECT count(*) FROM {CALL_LOG} WHERE rowid > :last AND +timestamp >= :start AND +timestamp < :end)",
            {"start": start, "end": min(end, self._end), "last": last_rowid},
        )
        return counted

    def last_start(self) -> int | None:
        found = self._database.value(f"SELECT max(timestamp) FROM {CALL_LOG} WHERE timestamp < ?", (self._end,))
        return None if found is None else int(found)

    def last_finished(self) -> tuple[int, int] | None:
        """The start and the duration of the finished call that started last."""
        found = self._database.rows(
            f"SELECT CAST(timestamp AS INTEGER), {self._duration} AS duration FROM {CALL_LOG} "
            "WHERE timestamp < ? AND duration IS NOT NULL ORDER BY timestamp DESC LIMIT 1",
            (self._end,),
        )
        return found[0] if found else None

    def gaps(self, start: int, last_start: int, longer_than: int) -> tuple[Gap, ...]:
        """Hops back through the index as far as one allowed gap at a time, so busy hours cost no more."""
        (found,) = self._database.arrays(
            f"""
            WITH RECURSIVE hop(here, came_from) AS (
                SELECT :last, :last
                UNION ALL
                SELECT coalesce(
                    (SELECT min(timestamp) FROM {CALL_LOG} WHERE timestamp >= here - :gap AND timestamp < here),
                    (SELECT max(timestamp) FROM {CALL_LOG} WHERE timestamp < here),
                    0), here
                FROM hop WHERE here > :start
            )
            SELECT json_group_array(json_array(CAST(here AS INTEGER), CAST(came_from AS INTEGER)))
            FROM hop WHERE came_from - here > :gap
            """,
            {"last": last_start, "start": max(start, 0), "gap": longer_than},
        )
        return tuple(Gap(*gap) for gap in found)
