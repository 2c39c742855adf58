"""One tool's finished calls over time, and the buckets that a chart or a document shows of them."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import compress
from typing import NamedTuple

from neo_tui.core.times import DAY, HOUR, MINUTE

_BUCKET_SIZES = {3 * HOUR: MINUTE, 12 * HOUR: 5 * MINUTE, 2 * DAY: 15 * MINUTE, 31 * DAY: HOUR}
_MOST_DAILY_BUCKETS = 750


class Series(NamedTuple):
    """Finished calls, oldest first. They are kept as columns, since a month has hundreds of thousands."""

    starts: Sequence[int] = ()
    durations: Sequence[int] = ()
    failed: Sequence[int] = ()
    """1 for a call that threw, else 0."""
    rowids: Sequence[int] = ()
    """Where the rest of each call can be read."""

    def positions(self, start: int, end: int) -> range:
        """Of the calls that began at or after `start`, and before `end`."""
        return range(bisect_left(self.starts, start), bisect_left(self.starts, end))

    def between(self, start: int, end: int) -> "Series":
        found = self.positions(start, end)
        return Series(*(column[found.start : found.stop] for column in self))

    def where(self, wanted: Iterable[bool]) -> "Series":
        selectors = list(wanted)
        return Series(*(list(compress(column, selectors)) for column in self))


class Bucket(NamedTuple):
    """The calls that began in one stretch of time. One without calls has no percentiles."""

    at: int
    calls: int
    failures: int
    p50_ms: int | None
    p95_ms: int | None


def percentile(durations: Iterable[int], percent: int) -> int:
    """By nearest rank, so the answer is always a duration that some call had."""
    ranked = sorted(durations)
    return ranked[-(-len(ranked) * percent // 100) - 1]


def bucket_size(length: int) -> int:
    """A round stretch that cuts `length` into some dozens or hundreds of buckets."""
    fitting = (size for longest, size in _BUCKET_SIZES.items() if length <= longest)
    return next(fitting, -(-length // (DAY * _MOST_DAILY_BUCKETS)) * DAY)


def buckets(series: Series, start: int, end: int, size: int) -> list[Bucket]:
    """Buckets begin on round times, so the first and the last can cover only a part of their stretch."""
    found = []
    for at in range(start - start % size, end, size):
        inside = series.positions(max(at, start), min(at + size, end))
        if ranked := sorted(series.durations[inside.start : inside.stop]):
            failures = sum(series.failed[inside.start : inside.stop])
            found.append(Bucket(at, len(ranked), failures, percentile(ranked, 50), percentile(ranked, 95)))
        else:
            found.append(Bucket(at, 0, 0, None, None))
    return found
