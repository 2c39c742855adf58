"""Tool calls."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from neo_tui.core.screen import Page
from neo_tui.core.snapshot import Snapshot
from neo_tui.core.text import counted, listed
from neo_tui.core.times import MINUTE, elapsed, latency, roughly, stamp
from neo_tui.core.view.chart import bar_glyph, resample
from neo_tui.core.view.model import Cell, Column, Line, Listing, Row, Span, Tone
from neo_tui.core.view.parts import MOST_ROWS, field, figure, identifier, muted, trouble, when
from neo_tui.topics.calls.blocks_source import BLOCKS
from neo_tui.topics.calls.model import CallLog, LoopBlock, Rate, SlowCall, ToolStats, UnfinishedCall
from neo_tui.topics.calls.settings import FAILING_WITHIN, SLOW_AFTER, WINDOW
from neo_tui.topics.calls.source import CALLS

_RATE_ROWS = 2
_UNFINISHED_COLUMNS = (
    Column("Tool"),
    Column("Call", 8, wide=36),
    Column("Started", 11),
    Column("Elapsed", 9, numeric=True),
    Column("Since then", 22),
)
_TOOL_COLUMNS = (
    Column("Tool"),
    Column("Calls", 7, numeric=True),
    Column("Failed", 6, numeric=True),
    Column("p50", 6, numeric=True),
    Column("p95", 6, numeric=True),
    Column("p99", 6, numeric=True),
    Column("Max", 8, numeric=True, needs=90),
    Column("Average", 8, numeric=True, needs=100),
    Column("Total", 9, numeric=True),
    Column("Last seen", 11, needs=110),
)
_SLOW_COLUMNS = (
    Column("What"),
    Column("Call", 8, wide=36),
    Column("Ended", 11),
    Column("Took", 9, numeric=True),
    Column("Outcome", 22),
)


def _since_then(snapshot: Snapshot, log: CallLog, call: UnfinishedCall) -> Span:
    """Never "running": the log cannot tell a call that hangs from one whose process died."""
    if snapshot.now - call.started_at < snapshot.settings[SLOW_AFTER]:
        return muted("within the deadline")
    if log.nothing_finished_since(call):
        return Span("nothing finished since", Tone.CRITICAL)
    return Span("later calls finished", Tone.WARNING)


def unfinished_listing(snapshot: Snapshot, limit: int = MOST_ROWS) -> Listing:
    log, now = snapshot[CALLS].shown, snapshot.now
    notes = trouble(snapshot[CALLS], now)
    if log is None:
        return Listing("Unfinished calls", notes=notes)
    rows = [
        Row(
            call.call_id,
            (
                call.tool,
                identifier(call.call_id),
                when(call.started_at, now),
                figure(now - call.started_at, elapsed),
                _since_then(snapshot, log, call),
            ),
        )
        for call in log.unfinished[:limit]
    ]
    status = "no call has finished"
    if log.last_finished_at is not None:
        status = f"last finished {roughly(now - log.last_finished_at)} ago"
    if log.older_unfinished:
        status = f"{len(log.older_unfinished):,} older · {status}"
    if log.records_starts:
        return Listing(
            f"Unfinished calls {len(log.unfinished):,}", _UNFINISHED_COLUMNS, rows, notes, muted("None"), status
        )
    if rows:
        notes.append(muted("Only calls that ended later: this version records no starts"))
    empty = muted("Not recorded by this version: it logs a call only once it returns")
    return Listing("Unfinished calls", _UNFINISHED_COLUMNS, rows, notes, empty, status)


def _tool_row(tool: ToolStats, now: int) -> Row:
    failures = figure(tool.failures, tone=Tone.WARNING if tool.failures else Tone.MUTED)
    times = (tool.p50_ms, tool.p95_ms, tool.p99_ms, tool.max_ms, tool.average_ms, tool.total_ms)
    cells: tuple[Cell, ...] = (tool.tool, figure(tool.calls), failures, *(figure(each, latency) for each in times))
    return Row(tool.tool, (*cells, when(tool.last_seen_at, now)))


def tools_listing(snapshot: Snapshot, limit: int = MOST_ROWS) -> Listing:
    """By total time, which is where the server's time goes; a count would put healthchecks first."""
    log, window = snapshot[CALLS].shown, roughly(snapshot.settings[WINDOW])
    notes = trouble(snapshot[CALLS], snapshot.now)
    if log is None:
        return Listing("Tools", notes=notes)
    rows = [_tool_row(tool, snapshot.now) for tool in sorted(log.tools, key=lambda tool: -tool.total_ms)[:limit]]
    status = f"{counted(log.total_calls, 'call')} in {window}"
    return Listing("Tools", _TOOL_COLUMNS, rows, notes, muted(f"No call finished in the last {window}"), status)


def _slow_row(call: SlowCall, now: int) -> Row:
    failed = f"failed at {call.failure_stage}" if call.failure_stage else "failed"
    outcome = Span("succeeded") if call.success else Span(failed, Tone.WARNING)
    took = figure(call.duration_ms, latency)
    return Row(call.call_id, (call.tool, identifier(call.call_id), when(call.completed_at, now), took, outcome))


def _block_key(block: LoopBlock) -> str:
    return f"block-{block.ended_at}"


def _block_row(block: LoopBlock, now: int) -> Row:
    cells = (when(block.ended_at, now), figure(block.duration_ms, latency), block.attribution)
    return Row(_block_key(block), (Span("event loop blocked", Tone.WARNING), "", *cells))


def blocks_in_window(snapshot: Snapshot) -> list[LoopBlock]:
    start = snapshot.now - snapshot.settings[WINDOW]
    return [block for block in snapshot[BLOCKS].shown or () if block.ended_at >= start]


def slow_listing(snapshot: Snapshot, limit: int = MOST_ROWS) -> Listing:
    log, now, title = snapshot[CALLS].shown, snapshot.now, "Slow calls and event-loop blocks"
    if log is None:
        return Listing(title, empty=muted("Unknown"))
    dated = [(call.completed_at, _slow_row(call, now)) for call in log.slow[:limit]]
    dated += [(block.ended_at, _block_row(block, now)) for block in blocks_in_window(snapshot)[:limit]]
    rows = [row for _, row in sorted(dated, key=lambda pair: -pair[0])]
    empty = muted(f"No call took {roughly(snapshot.settings[SLOW_AFTER])} or more")
    status = (
        muted(f"blocks: {snapshot[BLOCKS].detail or snapshot[BLOCKS].state}") if snapshot[BLOCKS].shown is None else ""
    )
    return Listing(title, _SLOW_COLUMNS, rows, empty=empty, status=status)


@dataclass(frozen=True)
class _RateRow:
    """A drawing that equals the last one while the rate does, so its pane can rest."""

    rate: Rate
    row: int

    def __call__(self, width: int) -> Line:
        columns = zip(resample(self.rate.calls, width), resample(self.rate.failures, width), strict=True)
        top = max(self.rate.calls)
        # A column in which a fifth of the calls failed is drawn as a warning.
        bars = [
            (sum(failed) * 5 > sum(calls), bar_glyph(sum(calls) / len(calls), top, self.row, _RATE_ROWS))
            for calls, failed in columns
        ]
        runs = groupby(bars, key=lambda bar: bar[0])
        return [Span("".join(glyph for _, glyph in run), Tone.WARNING if bad else Tone.ACCENT) for bad, run in runs]


def rate_listing(snapshot: Snapshot) -> Listing:
    log, window = snapshot[CALLS].shown, roughly(snapshot.settings[WINDOW])
    title = f"Call rate over {window}"
    if log is None or not any(log.rate.calls):
        return Listing(title, notes=[muted("Unknown" if log is None else "No calls")])
    peak = max(log.rate.calls) * MINUTE / log.rate.bucket_ms
    return Listing(
        title,
        notes=[_RateRow(log.rate, row) for row in reversed(range(_RATE_ROWS))],
        status=f"peak {peak:,.1f} a minute",
    )


def _call_lines(call: UnfinishedCall | SlowCall) -> list[Line]:
    return [field("Tool", call.tool), field("Call", call.call_id), field("Started", f"{stamp(call.started_at)} UTC")]


def _blocks_during(call_id: str, blocks: Sequence[LoopBlock]) -> list[Line]:
    return [
        field("Loop blocked", f"{latency(block.duration_ms)}, to {stamp(block.ended_at)} ({block.attribution})")
        for block in blocks
        if call_id in block.candidates
    ]


def call_page(snapshot: Snapshot, key: str) -> Page | None:
    log, blocks = snapshot[CALLS].shown, snapshot[BLOCKS].shown or ()
    if log is None:
        return None
    private: list[Cell] = [
        "",
        muted("Arguments, results and error text are never shown. Look for the id in Memory Core's log."),
    ]
    for call in log.unfinished:
        if call.call_id == key:
            state = [field("Elapsed", elapsed(snapshot.now - call.started_at))]
            state.append(field("Since then", _since_then(snapshot, log, call)))
            return Page("Unfinished call", [*_call_lines(call), *state, *_blocks_during(key, blocks), *private], key)
    for slow in log.slow:
        if slow.call_id == key:
            outcome = "succeeded" if slow.success else f"failed at {slow.failure_stage or 'an unknown stage'}"
            state = [field("Took", latency(slow.duration_ms)), field("Outcome", outcome)]
            return Page("Slow call", [*_call_lines(slow), *state, *_blocks_during(key, blocks), *private], key)
    for block in blocks:
        if _block_key(block) == key:
            lines = [
                field("Ended", f"{stamp(block.ended_at)} UTC"),
                field("Lasted", f"{latency(block.duration_ms)}, of which {latency(block.gc_ms)} in garbage collection"),
                field("Cause", block.attribution),
                field("Under way", listed(block.candidates, 50) or "nothing that Neo tracks"),
            ]
            return Page("Event-loop block", lines)
    return None


def tool_page(snapshot: Snapshot, name: str) -> Page | None:
    log = snapshot[CALLS].shown
    tool = next((tool for tool in log.tools if tool.tool == name), None) if log else None
    if log is None or tool is None:
        return None
    recent = log.recent.get(name, (0, 0))
    times = {"Fastest": tool.min_ms, "p50": tool.p50_ms, "p95": tool.p95_ms, "p99": tool.p99_ms}
    times |= {"Slowest": tool.max_ms, "Average": round(tool.average_ms), "Total": tool.total_ms}
    lines = [
        field(f"Last {roughly(snapshot.settings[WINDOW])}", f"{counted(tool.calls, 'call')}, {tool.failures:,} failed"),
        field(
            f"Last {roughly(snapshot.settings[FAILING_WITHIN])}",
            f"{counted(recent[0], 'call')}, {recent[1]:,} failed",
        ),
        *(field(label, latency(length)) for label, length in times.items()),
        field("Last seen", f"{stamp(tool.last_seen_at)} UTC"),
    ]
    return Page(f"Tool {name}", lines, name)
