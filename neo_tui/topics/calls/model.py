"""What the tool-call log says at one instant."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple


class UnfinishedCall(NamedTuple):
    started_at: int
    call_id: str
    tool: str


class SlowCall(NamedTuple):
    started_at: int
    call_id: str
    tool: str
    completed_at: int
    duration_ms: int
    success: bool
    failure_stage: str | None


class ToolStats(NamedTuple):
    tool: str
    calls: int
    failures: int
    min_ms: int
    p50_ms: int
    p95_ms: int
    p99_ms: int
    max_ms: int
    total_ms: int
    last_seen_at: int

    @property
    def average_ms(self) -> float:
        """To two places with halves rounded up, as SQLite does for Neo."""
        return (self.total_ms * 200 + self.calls) // (2 * self.calls) / 100


class Tally(NamedTuple):
    calls: int
    failures: int


class Gap(NamedTuple):
    """A stretch in which no call started. The one before the log's first call starts at 0."""

    start: int
    end: int

    def overlap(self, start: int, end: int) -> int:
        return max(0, min(self.end, end) - max(self.start, start))


class Rate(NamedTuple):
    """Finished calls by their start, in equal buckets."""

    start: int
    bucket_ms: int
    calls: tuple[int, ...]
    failures: tuple[int, ...]


@dataclass(frozen=True)
class CallLog:
    records_starts: bool
    """False on Neo 13.1, which writes a row only when a call returns."""
    window_start: int
    tools: tuple[ToolStats, ...]
    unfinished: tuple[UnfinishedCall, ...]
    """Those in the window, oldest first."""
    older_unfinished: tuple[UnfinishedCall, ...]
    slow: tuple[SlowCall, ...]
    """Newest first."""
    recent: Mapping[str, Tally]
    """By tool, over the span that `calls.failing` looks at."""
    rate: Rate
    gaps: tuple[Gap, ...]
    last_started_at: int | None
    last_finished_start: int | None
    last_finished_at: int | None

    @property
    def total_calls(self) -> int:
        return sum(tool.calls for tool in self.tools)

    def nothing_finished_since(self, call: UnfinishedCall) -> bool:
        return self.last_finished_start is None or self.last_finished_start <= call.started_at


class LoopBlock(NamedTuple):
    """A freeze of Memory Core's event loop, and the work that was under way."""

    ended_at: int
    duration_ms: int
    gc_ms: int
    candidates: tuple[str, ...]

    @property
    def attribution(self) -> str:
        return ("unattributed", "one candidate", "ambiguous")[min(len(self.candidates), 2)]


def percentile(ranked: Sequence[int], percent: int) -> int:
    """Nearest rank, so the answer is always a duration that some call had."""
    return ranked[-(-len(ranked) * percent // 100) - 1]
