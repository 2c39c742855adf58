"""Rules about Memory Core's tool calls."""

from collections.abc import Iterator, Sequence

from neo_tui.core.finding import Finding, Level
from neo_tui.core.rule import rule
from neo_tui.core.snapshot import Snapshot
from neo_tui.core.text import counted
from neo_tui.core.times import latency, roughly, stamp
from neo_tui.topics.calls.model import CallLog, UnfinishedCall
from neo_tui.topics.calls.settings import (
    ABANDONED_AFTER,
    FAILING_MIN_CALLS,
    FAILING_SHARE,
    FAILING_WITHIN,
    SILENT_AFTER,
    SLOW_AFTER,
    SLOW_WITHIN,
    STEADY_FOR,
    STEADY_GAP,
)
from neo_tui.topics.calls.source import CALLS
from neo_tui.topics.questions.source import QUESTIONS

_EVIDENCE_LINES = 5


def _last_kb_call(snapshot: Snapshot) -> int:
    questions = snapshot[QUESTIONS].value
    return (questions.last_call_at if questions else None) or 0


def _overdue(snapshot: Snapshot, calls: Sequence[UnfinishedCall]) -> list[UnfinishedCall]:
    return [call for call in calls if snapshot.now - call.started_at >= snapshot.settings[SLOW_AFTER]]


def _stalled_calls(snapshot: Snapshot, log: CallLog) -> list[UnfinishedCall]:
    last_sign_of_life = max(log.last_started_at or 0, _last_kb_call(snapshot))
    if snapshot.now - last_sign_of_life > snapshot.settings[ABANDONED_AFTER]:
        return []
    candidates = _overdue(snapshot, log.older_unfinished + log.unfinished)
    return [call for call in candidates if log.nothing_finished_since(call)]


def _about(level: Level, calls: list[UnfinishedCall], now: int, rest: str, advice: str) -> Finding:
    others = f" (and {len(calls) - 1:,} more)" if len(calls) > 1 else ""
    return Finding(
        level,
        f"{calls[0].tool} unfinished for {roughly(now - calls[0].started_at)}{others}; {rest}",
        advice,
        tuple(call.call_id for call in calls),
        tuple(f"{c.tool} {c.call_id} started {stamp(c.started_at)}" for c in calls[:_EVIDENCE_LINES]),
    )


@rule("calls.stalled", needs=[CALLS], evidence="unfinished", rank=10)
def stalled(snapshot: Snapshot) -> Iterator[Finding]:
    """A call is overdue, and no later call has finished."""
    log = snapshot.need(CALLS)
    if stalled := _stalled_calls(snapshot, log):
        advice = (
            "Memory Core is probably wedged, or died in this call. "
            "Look at its process and keep its log, then restart it."
        )
        yield _about(Level.CRITICAL, stalled, snapshot.now, "nothing has finished since", advice)


@rule("calls.unfinished", needs=[CALLS], evidence="unfinished", rank=20)
def unfinished(snapshot: Snapshot) -> Iterator[Finding]:
    """Another call is overdue."""
    log = snapshot.need(CALLS)
    blamed = set(_stalled_calls(snapshot, log))
    if others := [call for call in _overdue(snapshot, log.unfinished) if call not in blamed]:
        quiet = log.nothing_finished_since(others[0])
        rest = "all has been quiet since" if quiet else "later calls finished"
        advice = (
            "The call hung, its process died, or its completion lost the write lock. "
            "Compare its start with the server's last restart."
        )
        yield _about(Level.WARNING, others, snapshot.now, rest, advice)


@rule("calls.silent", needs=[CALLS], evidence="tools", rank=12)
def silent(snapshot: Snapshot) -> Iterator[Finding]:
    """Steady traffic has stopped."""
    log, settings = snapshot[CALLS].value, snapshot.settings
    if log is None or log.last_finished_at is None or log.last_finished_start is None:
        return
    quiet = snapshot.now - log.last_finished_at
    if quiet < settings[SILENT_AFTER] or _stalled_calls(snapshot, log):
        return
    last = log.last_finished_start
    if any(gap.overlap(last - settings[STEADY_FOR], last) > settings[STEADY_GAP] for gap in log.gaps):
        return
    awake = snapshot.now - _last_kb_call(snapshot) <= settings[SILENT_AFTER]
    evidence = [f"The last call finished {stamp(log.last_finished_at)}"]
    if awake:
        evidence.append(f"The Knowledge Base logged a call {stamp(_last_kb_call(snapshot))}")
    yield Finding(
        Level.CRITICAL if awake else Level.WARNING,
        f"No call has finished for {roughly(quiet)}, after {roughly(settings[STEADY_FOR])} of steady traffic"
        + ("; agents are awake" if awake else ""),
        "Send Memory Core a healthcheck, and restart it if it does not answer."
        + ("" if log.records_starts else " This version of Neo cannot record a call that hangs."),
        evidence=tuple(evidence),
    )


@rule("calls.slow", needs=[CALLS], evidence="slow", rank=22)
def slow(snapshot: Snapshot) -> Iterator[Finding]:
    """A call outlasted its client."""
    log, within = snapshot[CALLS].value, snapshot.settings[SLOW_WITHIN]
    if calls := [call for call in (log.slow if log else ()) if snapshot.now - call.completed_at <= within]:
        worst = max(calls, key=lambda call: call.duration_ms)
        others = f" ({len(calls):,} slow calls in {roughly(within)})" if len(calls) > 1 else ""
        yield Finding(
            Level.WARNING,
            f"{worst.tool} took {latency(worst.duration_ms)}, past the client's deadline{others}",
            "Its client has probably given up, but its write may have landed. Check before anyone retries.",
            tuple(call.call_id for call in calls),
            tuple(
                f"{call.tool} {call.call_id} took {latency(call.duration_ms)}, to {stamp(call.completed_at)}"
                for call in calls[:_EVIDENCE_LINES]
            ),
        )


@rule("calls.failing", needs=[CALLS], evidence="tools", rank=16)
def failing(snapshot: Snapshot) -> Iterator[Finding]:
    """A tool fails often."""
    log, settings = snapshot[CALLS].value, snapshot.settings
    for tool, (calls, failures) in sorted(log.recent.items()) if log else ():
        if calls >= settings[FAILING_MIN_CALLS] and failures >= calls * settings[FAILING_SHARE]:
            yield Finding(
                Level.WARNING,
                f"{tool} failed {failures:,} of {counted(calls, 'call')} in {roughly(settings[FAILING_WITHIN])}",
                "Read Memory Core's own log for the error. Its text can hold arguments, so it is not shown here.",
                (tool,),
                (f"{failures / calls:.0%} of the calls since {stamp(snapshot.now - settings[FAILING_WITHIN])}",),
                scope=tool,
            )
