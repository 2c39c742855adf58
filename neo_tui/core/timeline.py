"""What to steer by when rewinding: the stretch of time around the instant on screen."""

from collections.abc import Sequence
from typing import NamedTuple

from neo_tui.topics.calls.model import CallLog, Rate
from neo_tui.topics.rem.cycles import Cycle


class Timeline(NamedTuple):
    start: int
    end: int
    rate: Rate | None
    stalls: tuple[tuple[int, int], ...]
    cycles: Sequence[Cycle]


def timeline_end(at: int, present: int, window_ms: int) -> int:
    """The present while it is in reach. Beyond, it moves by half windows, so small steps keep their map."""
    if present - window_ms <= at <= present:
        return present
    half = max(1, window_ms // 2)
    return at + half + (present - at) % half


def build_timeline(end: int, window_ms: int, calls: CallLog | None, cycles: Sequence[Cycle]) -> Timeline:
    stalls = []
    if calls:
        stalls = [(call.started_at, call.completed_at) for call in calls.slow]
        stalls += [
            (call.started_at, end if calls.nothing_finished_since(call) else call.started_at)
            for call in calls.unfinished
        ]
    return Timeline(end - window_ms, end, calls.rate if calls else None, tuple(stalls), cycles)
