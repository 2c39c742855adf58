"""One day of a write-ahead log: its records, and a file of markers for each step.

A record runs to several kilobytes and starts with its id and time. So only that start is looked at, and a line is
parsed only when there is cause to doubt it.
"""

import json
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from pathlib import Path

import orjson

from neo_tui.core import values
from neo_tui.core.times import HOUR
from neo_tui.io.growing_file import GrowingFile
from neo_tui.topics.memory.model import DRAIN_BATCH, Step, Tear

MOST_TEARS = 100

_LONGEST_ID = 80
_TIME_KEYS = {Step.EMBED: "embeddedAt", Step.GRAPH: "projectedAt"}
_RECORD_START = re.compile(rb'\{"id": ?"([^"]{1,80})", ?"timestamp": ?([0-9]{13}),')
_PLAIN_MARKER = re.compile(rb'\{"id": ?"([^"]{1,80})", ?"[a-z]+At": ?([0-9]{13})\}\n')
_CLOSING_BRACE = ord("}")
_PADDING = b"\xef\xbb\xbf \t\r\n"


def _parse(line: bytes | bytearray) -> values.Json | None:
    try:
        value = orjson.loads(line)
    except orjson.JSONDecodeError:
        try:  # orjson refuses half a surrogate pair and bad UTF-8, both of which Neo reads
            value = json.loads(line.strip(_PADDING).decode(errors="replace"))
        except (ValueError, RecursionError):
            return None
    return value if isinstance(value, dict) and values.text(value.get("id")) else None


def _id_of(fields: values.Json) -> bytes:
    return str(fields["id"]).encode(errors="replace")[:_LONGEST_ID]


def _latest(times: list[int]) -> list[int]:
    """The last hour's, and at least a few batches."""
    times.sort()
    return times[min(bisect_left(times, times[-1] - HOUR), max(0, len(times) - 2 * DRAIN_BATCH)) :] if times else []


class Markers:
    """One step's markers for one day, and the records that still lack one."""

    def __init__(self, path: Path, step: Step, until: int | None) -> None:
        self.file = GrowingFile(path)
        self.pending: dict[bytes, int] = {}
        self.unmatched: set[bytes] = set()
        """Markers whose records have not been seen."""
        self.done_at: list[int] = []
        self._time_key = _TIME_KEYS[step]
        self._until = until

    def catch_up(self) -> None:
        if not self.file.has_changed():
            return
        for text, end in self.file.new_lines():
            found = _PLAIN_MARKER.findall(text, 0, end)
            is_plain = len(found) == text.count(b"\n", 0, end) == text.count(b"{", 0, end)
            self._add(found if is_plain else list(self._parse_each(text[:end].split(b"\n"))))
        if last := list(self._parse_each([self.file.unfinished_line])):
            self.file.accept_unfinished_line()
            self._add(last)

    def _parse_each(self, lines: Sequence[bytes | bytearray]) -> Iterator[tuple[bytes, int]]:
        for marker in filter(None, map(_parse, filter(None, lines))):
            yield _id_of(marker), values.instant(marker.get(self._time_key)) or 0

    def _add(self, markers: Sequence[tuple[bytes, bytes | int]]) -> None:
        if not markers:
            return
        ids, spelled = zip(*markers, strict=True)
        times = list(map(int, spelled))
        if self._until is not None and max(times) > self._until:
            ids = tuple(each for each, at in zip(ids, times, strict=True) if at <= self._until)
            times = [at for at in times if at <= self._until]
        self.done_at = _latest(self.done_at + times)
        self.unmatched.update(ids)
        self.settle(self.pending.keys() & self.unmatched)

    def settle(self, ids: set[bytes]) -> None:
        """Forget these records, which have their markers."""
        self.unmatched = self.unmatched - ids  # a new set, since an emptied one keeps its memory
        for each in ids & self.pending.keys():
            del self.pending[each]


class Segment:
    """Follows one day's files. It keeps nothing of a record that every step has marked."""

    def __init__(self, path: Path, day_start: int, steps: Sequence[Step], until: int | None) -> None:
        self.markers = {step: Markers(path.with_suffix(f".{step}.jsonl"), step, until) for step in steps}
        self.records = 0
        self.written_at: list[int] = []
        self.tears: list[Tear] = []
        self._file = GrowingFile(path)
        self._day_start = day_start
        self._until = until
        self._lines = 0
        self._parses_all = False

    def has_changed(self) -> bool:
        return self._file.has_changed() or any(markers.file.has_changed() for markers in self.markers.values())

    def caught_up(self) -> "Segment":
        """This segment with what was appended, or one that has read the day anew."""
        self._read_markers()  # first, to know which lines need no parsing
        marked_before = [set(markers.unmatched) for markers in self.markers.values()] if not self._lines else []
        if self._file.has_changed():
            self._read_records()
        self._read_markers()  # and last, so that a record that was drained meanwhile does not show as pending
        # A marker is written after its record. If no line starts with its id, that record is glued to a torn one.
        pairs = zip(marked_before, self.markers.values(), strict=False)
        if not self._parses_all and any(before & markers.unmatched for before, markers in pairs):
            anew = Segment(self._file.path, self._day_start, list(self.markers), self._until)
            anew._parses_all = True
            return anew.caught_up()
        self._parses_all = True  # what is appended from now on is little
        return self

    def _read_markers(self) -> None:
        for markers in self.markers.values():
            markers.catch_up()

    def _read_records(self) -> None:
        records: dict[bytes, int] = {}
        without_graph: set[bytes] = set()
        # The graph step is done within the call that wrote the record, and only if the write succeeded.
        trusted = set() if self._parses_all else self.markers[Step.GRAPH].unmatched
        match_start, number = _RECORD_START.match, self._lines
        for text, end in self._file.new_lines():
            start, find = 0, text.find
            while start < end:
                stop = find(b"\n", start)
                number += 1
                head = match_start(text, start, stop)
                if head and (record_id := head[1]) in trusted and text[stop - 1] == _CLOSING_BRACE:
                    records[record_id] = int(head[2])
                elif not self._take(text[start:stop], records, without_graph):
                    self._note_tear(text[start:stop], number, int(head[2]) if head else None, records)
                start = stop + 1
        self._lines = number
        if self._take(self._file.unfinished_line, records, without_graph):
            self._file.accept_unfinished_line()
        self._add(records, without_graph)

    def _take(self, line: bytes | bytearray, records: dict[bytes, int], without_graph: set[bytes]) -> bool:
        if not line or (record := _parse(line)) is None:
            return False
        records[_id_of(record)] = values.instant(record.get("timestamp")) or self._day_start
        if record.get("graphProjectionVersion") != 1:
            without_graph.add(_id_of(record))
        return True

    def _note_tear(self, line: bytearray, number: int, at: int | None, records: dict[bytes, int]) -> None:
        if len(self.tears) < MOST_TEARS and line.strip(_PADDING):
            before = next(reversed(records.values()), self.written_at[-1] if self.written_at else self._day_start)
            self.tears.append(Tear(at or before, self._file.path.name, number))

    def _add(self, records: dict[bytes, int], without_graph: set[bytes]) -> None:
        if self._until is not None and max(records.values(), default=0) > self._until:
            records = {record_id: at for record_id, at in records.items() if at <= self._until}
        self.records += len(records)
        self.written_at = _latest([*self.written_at, *records.values()])
        ids = set(records)
        for step, markers in self.markers.items():
            waiting = ids - markers.unmatched - (without_graph if step is Step.GRAPH else set())
            markers.unmatched = markers.unmatched - ids
            markers.pending.update((record_id, records[record_id]) for record_id in waiting)
