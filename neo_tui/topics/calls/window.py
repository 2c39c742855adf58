"""Exact statistics over a sliding window of finished calls, at a cost that follows what changed."""

from array import array
from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

from neo_tui.topics.calls.model import Rate, Tally, ToolStats, percentile

RATE_BUCKETS = 96


class _Ranked:
    """Sorted integers, eight bytes each: 210,000 calls must not become 210,000 objects."""

    def __init__(self) -> None:
        self.values = array("q")

    def add(self, added: Sequence[int]) -> None:
        added = sorted(added)
        if not added or not self.values or added[0] >= self.values[-1]:
            self.values.extend(added)
        elif len(added) * 20 > len(self.values):  # many newcomers: one merge beats many inserts
            self.values = array("q", sorted([*self.values, *added]))
        else:
            for value in added:
                insort(self.values, value)

    def remove(self, removed: Iterable[int]) -> None:
        for value in removed:
            del self.values[bisect_left(self.values, value)]

    def drop_below(self, floor: int) -> None:
        del self.values[: bisect_left(self.values, floor)]

    def between(self, start: int, end: int) -> int:
        return bisect_left(self.values, end) - bisect_left(self.values, start)

    def since(self, start: int) -> int:
        return len(self.values) - bisect_left(self.values, start)

    def histogram(self, edges: Sequence[int]) -> tuple[int, ...]:
        positions = [bisect_left(self.values, edge) for edge in edges]
        return tuple(after - before for before, after in pairwise(positions))


class _ToolCalls:
    def __init__(self) -> None:
        self.starts = array("q")
        self.durations = array("q")  # parallel to `starts`
        self.ranked = _Ranked()
        self.failed = _Ranked()
        self.total_ms = 0

    def add(self, starts: list[int], durations: list[int], failed: list[int]) -> None:
        if not self.starts or starts[0] >= self.starts[-1]:
            self.starts.extend(starts)
            self.durations.extend(durations)
        else:
            for start, duration in zip(starts, durations, strict=True):
                position = bisect_right(self.starts, start)
                self.starts.insert(position, start)
                self.durations.insert(position, duration)
        self.ranked.add(durations)
        self.failed.add(failed)
        self.total_ms += sum(durations)

    def expire(self, floor: int) -> None:
        expired = bisect_left(self.starts, floor)
        self.ranked.remove(self.durations[:expired])
        self.total_ms -= sum(self.durations[:expired])
        self.failed.drop_below(floor)
        del self.starts[:expired], self.durations[:expired]

    def stats(self, tool: str) -> ToolStats:
        ranked = self.ranked.values
        return ToolStats(
            tool=tool,
            calls=len(ranked),
            failures=len(self.failed.values),
            min_ms=ranked[0],
            p50_ms=percentile(ranked, 50),
            p95_ms=percentile(ranked, 95),
            p99_ms=percentile(ranked, 99),
            max_ms=ranked[-1],
            total_ms=self.total_ms,
            last_seen_at=self.starts[-1],
        )


class CallWindow:
    def __init__(self) -> None:
        self._tools: defaultdict[str, _ToolCalls] = defaultdict(_ToolCalls)
        self._starts = _Ranked()
        self._failed = _Ranked()
        self._stats: dict[str, ToolStats] = {}
        self._rate: Rate | None = None

    def __len__(self) -> int:
        return len(self._starts.values)

    def add(self, calls: Iterable[tuple[int, str, int, int]]) -> None:
        """Take `(start, tool, duration, success)` rows, in order of start."""
        by_tool: defaultdict[str, tuple[list[int], list[int], list[int]]] = defaultdict(lambda: ([], [], []))
        for start, tool, duration, success in calls:
            starts, durations, failed = by_tool[tool]
            starts.append(start)
            durations.append(duration)
            if not success:
                failed.append(start)
        for tool, columns in by_tool.items():
            self._tools[tool].add(*columns)
            self._stats[tool] = self._tools[tool].stats(tool)
            self._rate = None
        self._starts.add([start for starts, _, _ in by_tool.values() for start in starts])
        self._failed.add([start for _, _, failed in by_tool.values() for start in failed])

    def expire(self, floor: int) -> None:
        if not self or self._starts.values[0] >= floor:
            return
        self._rate = None
        self._starts.drop_below(floor)
        self._failed.drop_below(floor)
        for tool, calls in list(self._tools.items()):
            if calls.starts[-1] < floor:
                del self._tools[tool], self._stats[tool]
            elif calls.starts[0] < floor:
                calls.expire(floor)
                self._stats[tool] = calls.stats(tool)

    def count_between(self, start: int, end: int) -> int:
        return self._starts.between(start, end)

    def start_after(self, start: int, calls: int) -> int | None:
        """The instant by which `calls` more calls had started, or None when fewer did."""
        position = bisect_left(self._starts.values, start) + calls
        return self._starts.values[position] + 1 if position < len(self) else None

    def tools(self) -> tuple[ToolStats, ...]:
        return tuple(sorted(self._stats.values(), key=lambda tool: (-tool.calls, tool.tool)))

    def tallies_since(self, start: int) -> dict[str, Tally]:
        return {
            tool: Tally(len(calls.starts) - bisect_left(calls.starts, start), calls.failed.since(start))
            for tool, calls in self._tools.items()
            if calls.starts[-1] >= start
        }

    def last_end(self, started_since: int) -> int:
        """The latest end among calls that started from that instant on, or 0."""
        latest = 0
        for calls in self._tools.values():
            first = bisect_left(calls.starts, started_since)
            latest = max(latest, *map(int.__add__, calls.starts[first:], calls.durations[first:]), 0)
        return latest

    def rate(self, now: int, window_ms: int) -> Rate:
        # Buckets sit on round times, so the chart stands still between them.
        bucket = -(-window_ms // RATE_BUCKETS)
        end = -(-now // bucket) * bucket
        edges = range(end - RATE_BUCKETS * bucket, end + 1, bucket)
        if self._rate is None or (self._rate.start, self._rate.bucket_ms) != (edges[0], bucket):
            self._rate = Rate(edges[0], bucket, self._starts.histogram(edges), self._failed.histogram(edges))
        return self._rate
