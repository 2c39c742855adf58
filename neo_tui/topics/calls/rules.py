"""Rules about Memory Core's tool calls."""

from collections.abc import Iterator, Sequence

from neo_tui.core.finding import Finding, Level
from neo_tui.core.snapshot import Snapshot
from neo_tui.core.text import counted
from neo_tui.core.times import latency, roughly, stamp
from neo_tui.topics.calls.model import CallLog, UnfinishedCall

_EVIDENCE_LINES = 5


def _last_kb_call(snapshot: Snapshot) -> int:
    questions = snapshot.questions.value
    return (questions.last_call_at if questions else None) or 0


def _overdue(snapshot: Snapshot, calls: Sequence[UnfinishedCall]) -> list[UnfinishedCall]:
    return [call for call in calls if snapshot.now - call.started_at >= snapshot.settings.slow_after_ms]


def _stalled_calls(snapshot: Snapshot, log: CallLog) -> list[UnfinishedCall]:
    last_sign_of_life = max(log.last_started_at or 0, _last_kb_call(snapshot))
    if snapshot.now - last_sign_of_life > snapshot.settings.abandoned_after_ms:
        return []
    candidates = _overdue(snapshot, log.older_unfinished + log.unfinished)
    return [call for call in candidates if log.nothing_finished_since(call)]


def _about(code: str, level: Level, calls: list[UnfinishedCall], now: int, rest: str, advice: str) -> Finding:
    others = f" (and {len(calls) - 1:,} more)" if len(calls) > 1 else ""
    return Finding(
        code,
        level,
        f"{calls[0].tool} unfinished for {roughly(now - calls[0].started_at)}{others}; {rest}",
        advice,
        tuple(call.call_id for call in calls),
        tuple(f"{c.tool} {c.call_id} started {stamp(c.started_at)}" for c in calls[:_EVIDENCE_LINES]),
    )


def stalled_or_unfinished(snapshot: Snapshot) -> Iterator[Finding]:
    if (log := snapshot.calls.value) is None:
        return
    if stalled := _stalled_calls(snapshot, log):
        advice = (
            "Memory Core is probably wedged, or died in this call. "
            "Look at its process and keep its log, then restart it."
        )
        yield _about("calls.stalled", Level.CRITICAL, stalled, snapshot.now, "nothing has finished since", advice)
    blamed = set(stalled)
    if others := [call for call in _overdue(snapshot, log.unfinished) if call not in blamed]:
        quiet = log.nothing_finished_since(others[0])
        rest = "all has been quiet since" if quiet else "later calls finished"
        advice = (
            "The call hung, its process died, or its completion lost the write lock. "
            "Compare its start with the server's last restart."
        )
        yield _about("calls.unfinished", Level.WARNING, others, snapshot.now, rest, advice)


def silent(snapshot: Snapshot) -> Iterator[Finding]:
    log, settings = snapshot.calls.value, snapshot.settings
    if log is None or log.last_finished_at is None or log.last_finished_start is None:
        return
    quiet = snapshot.now - log.last_finished_at
    if quiet < settings.silent_after_ms or _stalled_calls(snapshot, log):
        return
    last = log.last_finished_start
    if any(gap.overlap(last - settings.steady_for_ms, last) > settings.steady_gap_ms for gap in log.gaps):
        return
    awake = snapshot.now - _last_kb_call(snapshot) <= settings.silent_after_ms
    evidence = [f"The last call finished {stamp(log.last_finished_at)}"]
    if awake:
        evidence.append(f"The Knowledge Base logged a call {stamp(_last_kb_call(snapshot))}")
    yield Finding(
        "calls.silent",
        Level.CRITICAL if awake else Level.WARNING,
        f"No call has finished for {roughly(quiet)}, after {roughly(settings.steady_for_ms)} of steady traffic"
        + ("; agents are awake" if awake else ""),
        "Send Memory Core a healthcheck, and restart it if it does not answer."
        + ("" if log.records_starts else " This version of Neo cannot record a call that hangs."),
        evidence=tuple(evidence),
    )


def slow(snapshot: Snapshot) -> Iterator[Finding]:
    log, within = snapshot.calls.value, snapshot.settings.slow_within_ms
    if calls := [call for call in (log.slow if log else ()) if snapshot.now - call.completed_at <= within]:
        worst = max(calls, key=lambda call: call.duration_ms)
        others = f" ({len(calls):,} slow calls in {roughly(within)})" if len(calls) > 1 else ""
        yield Finding(
            "calls.slow",
            Level.WARNING,
            f"{worst.tool} took {latency(worst.duration_ms)}, past the client's deadline{others}",
            "Its client has probably given up, but its write may have landed. Check before anyone retries.",
            tuple(call.call_id for call in calls),
            tuple(
                f"{call.tool} {call.call_id} took {latency(call.duration_ms)}, to {stamp(call.completed_at)}"
                for call in calls[:_EVIDENCE_LINES]
            ),
        )


def failing(snapshot: Snapshot) -> Iterator[Finding]:
    log, settings = snapshot.calls.value, snapshot.settings
    for tool, (calls, failures) in sorted(log.recent.items()) if log else ():
        if calls >= settings.failing_min_calls and failures >= calls * settings.failing_share:
            yield Finding(
                "calls.failing",
                Level.WARNING,
                f"{tool} failed {failures:,} of {counted(calls, 'call')} in {roughly(settings.failing_within_ms)}",
                "Read Memory Core's own log for the error. Its text can hold arguments, so it is not shown here.",
                (tool,),
                (f"{failures / calls:.0%} of the calls since {stamp(snapshot.now - settings.failing_within_ms)}",),
                scope=tool,
            )


RULES = (stalled_or_unfinished, silent, slow, failing)
