"""Rules that compare the cycles with the summaries and the graph."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice

from neo_tui.core.finding import Finding, Level
from neo_tui.core.rule import rule
from neo_tui.core.snapshot import Snapshot
from neo_tui.core.text import counted
from neo_tui.core.times import roughly, stamp
from neo_tui.topics.calls.source import CALLS
from neo_tui.topics.rem.chroma_source import SUMMARIES
from neo_tui.topics.rem.cycles import IDLE_REASON, Cycle
from neo_tui.topics.rem.graph_source import GRAPH
from neo_tui.topics.rem.progress import cadence_ms, sessions_without_node
from neo_tui.topics.rem.runs_source import RUNS
from neo_tui.topics.rem.settings import BACKLOG_BATCHES, BATCH_LIMIT, REM_STALLED_AFTER
from neo_tui.topics.rem.summaries import bare_session_id
from neo_tui.topics.tasks.source import LEASE

_DRAIN_SAMPLE = 5


def _productive(cycles: Sequence[Cycle] | None) -> Iterator[Cycle]:
    return (cycle for cycle in cycles or () if cycle.digested)


def _pending(count: int) -> str:
    return f"{counted(count, 'summary', 'summaries')} pending"


def _resumed_at(snapshot: Snapshot) -> int | None:
    """When calls came back after an absence that fills most of the stall, as when a laptop wakes."""
    log, span = snapshot[CALLS].value, snapshot.settings[REM_STALLED_AFTER]
    for gap in log.gaps if log else ():
        if gap.overlap(snapshot.now - span, snapshot.now) * 2 > span and snapshot.now - gap.end < cadence_ms(snapshot):
            return gap.end
    return None


def _stall(snapshot: Snapshot) -> Iterator[Finding]:
    summaries, cycles, now = snapshot[SUMMARIES].value, snapshot[RUNS].value, snapshot.now
    limit = snapshot.settings[REM_STALLED_AFTER]
    if summaries is None or cycles is None or summaries.oldest_pending_at is None:
        return
    last_digest = next(_productive(cycles), None)
    if now - summaries.oldest_pending_at <= limit or (last_digest and now - last_digest.completed_at < limit):
        return
    if cycles and cycles[0].reason_code == IDLE_REASON and now - cycles[0].completed_at < 2 * cadence_ms(snapshot):
        return
    evidence = [f"The oldest pending session was last active {stamp(summaries.oldest_pending_at)}"]
    pending = _pending(len(summaries.pending))
    if (resumed := _resumed_at(snapshot)) is not None:
        yield Finding(
            Level.INFO,
            f"REM is catching up: {pending}, and calls resumed {roughly(now - resumed)} ago",
            "The host was probably asleep or down. Give it one cycle.",
            evidence=(*evidence, f"Tool calls were absent until {stamp(resumed)}"),
        )
        return
    if last_digest:
        since = f"none digested for {roughly(now - last_digest.completed_at)}"
    elif cycles:
        since = f"none since {stamp(cycles[-1].started_at or cycles[-1].completed_at)}, the oldest retained run"
    else:
        since = "and no cycle is on record"
    holder, advice = "", "Check that the orchestrator runs, and why its last cycles digested nothing."
    if lease := snapshot[LEASE].value:
        held = "held the lease, now expired" if lease.has_expired(now) else "holds the lease"
        holder = f"; {lease.owner} {held}"
        advice = f"Check that {lease.owner} (pid {lease.pid}) is alive and making progress. {advice}"
    summary = f"REM is stalled: {pending}, {since}{holder}"
    yield Finding(Level.CRITICAL, summary, advice, evidence=tuple(evidence))


@rule("rem.stalled", needs=[SUMMARIES, RUNS], evidence="cycles", rank=44)
def stalled(snapshot: Snapshot) -> Iterator[Finding]:
    """A summary has waited for over 6 h, and no cycle has digested a session in that time."""
    return (finding for finding in _stall(snapshot) if finding.level is Level.CRITICAL)


@rule("rem.catching-up", needs=[SUMMARIES, RUNS], evidence="cycles", rank=44)
def catching_up(snapshot: Snapshot) -> Iterator[Finding]:
    """REM is behind, but the host has only just woken."""
    return (finding for finding in _stall(snapshot) if finding.level is Level.INFO)


@rule("rem.backlog", needs=[SUMMARIES], evidence="sessions", rank=45)
def backlog(snapshot: Snapshot) -> Iterator[Finding]:
    """More than six batches of summaries are pending."""
    summaries, settings = snapshot[SUMMARIES].value, snapshot.settings
    if summaries is None or len(summaries.pending) <= settings[BACKLOG_BATCHES] * settings[BATCH_LIMIT]:
        return
    summary = _pending(len(summaries.pending))
    evidence = [f"That is over {settings[BACKLOG_BATCHES]} batches of {settings[BATCH_LIMIT]}"]
    if recent := [cycle.digested for cycle in islice(_productive(snapshot[RUNS].value), _DRAIN_SAMPLE)]:
        pace = sum(recent) / len(recent)
        summary += f"; about {counted(math.ceil(len(summaries.pending) / pace), 'cycle')} to drain"
        evidence.append(f"The last {counted(len(recent), 'productive cycle')} digested {pace:.1f} each")
    advice = "If cycles have time to spare, raise NEO_REM_SLEEP_BATCH_LIMIT or shorten the cadence."
    yield Finding(Level.WARNING, summary, advice, evidence=tuple(evidence))


@rule("rem.false-idle", needs=[SUMMARIES, RUNS], evidence="cycles", rank=46)
def false_idle(snapshot: Snapshot) -> Iterator[Finding]:
    """Two cycles found nothing to digest, although a summary was pending."""
    summaries, newest = snapshot[SUMMARIES].value, (snapshot[RUNS].value or ())[:2]
    if summaries is None or summaries.oldest_pending_at is None:
        return
    if len(newest) < 2 or any(cycle.reason_code != IDLE_REASON for cycle in newest):
        return
    if summaries.oldest_pending_at < min(cycle.started_at or cycle.completed_at for cycle in newest):
        yield Finding(
            Level.WARNING,
            f"Two cycles found nothing to digest, with {_pending(len(summaries.pending))}",
            "REM does not see these summaries. Check its Chroma database and collection, and its 2,000-row limit.",
            tuple(cycle.run_id for cycle in newest),
            (f"The oldest pending session was last active {stamp(summaries.oldest_pending_at)}",),
        )


@rule("rem.divergence", needs=[SUMMARIES, GRAPH], evidence="sessions", rank=47)
def divergence(snapshot: Snapshot) -> Iterator[Finding]:
    """Digested summaries have no session node in the graph."""
    if sessions := sessions_without_node(snapshot):
        yield Finding(
            Level.CRITICAL if len(sessions) > snapshot.settings[BATCH_LIMIT] else Level.INFO,
            f"{counted(len(sessions), 'digested session has', 'digested sessions have')} no node in the graph",
            "REM will not return to them. Check that this is the graph that it writes, then have them digested again.",
            sessions,
            ("Chroma marks them digested, and the graph has no session node for them",),
        )


@rule("rem.empty-extraction", needs=[GRAPH, RUNS], evidence="sessions", rank=48)
def empty_extraction(snapshot: Snapshot) -> Iterator[Finding]:
    """A session of the newest productive cycle yielded no entities."""
    nodes, cycle = snapshot[GRAPH].value, next(_productive(snapshot[RUNS].value), None)
    if nodes is None or cycle is None:
        return
    if empty := tuple(s.session_id for s in cycle.sessions if nodes.get(bare_session_id(s.session_id)) == 0):
        yield Finding(
            Level.INFO,
            f"{counted(len(empty), 'session')} of the last productive cycle yielded no entities",
            "One can be a trivial session. If it repeats, check the model's output for truncation.",
            empty,
            (f"In {cycle.run_id}, each has a node and no inbound edge",),
        )
