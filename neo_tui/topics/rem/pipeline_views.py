"""The five axes of the REM pipeline, and the sessions behind them."""

from typing import Any

from neo_tui.core.reading import Reading, State
from neo_tui.core.snapshot import Snapshot
from neo_tui.core.text import counted
from neo_tui.core.times import midnight, roughly
from neo_tui.core.view.model import Block, Cell, Column, Line, Listing, Row, Span, Tone
from neo_tui.core.view.parts import MOST_ROWS, PRESENT_DAY, field, figure, muted, when
from neo_tui.topics.rem.chroma_source import SUMMARIES
from neo_tui.topics.rem.cycle_views import cycles_listing, progress_line
from neo_tui.topics.rem.graph_source import GRAPH
from neo_tui.topics.rem.handoff_source import HANDOFF
from neo_tui.topics.rem.progress import entity_count, rem_task, sessions_without_node
from neo_tui.topics.rem.runs_source import ACTIVE_CALL, RUNS
from neo_tui.topics.rem.settings import RECENT_LIMIT
from neo_tui.topics.rem.summaries import CONFLICT_CAP, SessionNodes, Summaries, bare_session_id
from neo_tui.topics.tasks.model import REM_TASK
from neo_tui.topics.tasks.source import LEASE, TASKS

_SESSION_COLUMNS = (
    Column("Session", 36),
    Column("State", 13),
    Column("Entities", 8, numeric=True),
    Column("Last active"),
)


def _unknown(reading: Reading[Any], now: int, last_good: str = "") -> Span:
    if reading.state in (State.LOADING, State.OFF):
        return muted(reading.why_unknown)
    if last_good and reading.last_good_at is not None:
        return Span(
            f"was {last_good} {roughly(now - reading.last_good_at)} ago; now {reading.why_unknown}", Tone.UNKNOWN
        )
    return Span(reading.why_unknown, Tone.UNKNOWN)


def _summaries(summaries: Summaries | None) -> str:
    if summaries is None:
        return ""
    split = f"{len(summaries.pending):,} pending, {len(summaries.parked):,} parked"
    return f"{summaries.undigested:,} undigested ({split}) · {len(summaries.digested):,} digested"


def _axes(snapshot: Snapshot) -> list[Line]:
    chroma, graph, handoff, now = snapshot[SUMMARIES], snapshot[GRAPH], snapshot[HANDOFF], snapshot.now
    nodes = [_unknown(graph, now, "" if graph.last_good is None else f"{len(graph.last_good):,}")]
    if graph.value is not None:
        nodes = [Span(counted(len(graph.value), "session node"))]
    if missing := sessions_without_node(snapshot):
        nodes.append(Span(f" · {len(missing):,} digested without one", Tone.CRITICAL))
    conflicts = _unknown(handoff, now, "" if handoff.last_good is None else str(handoff.last_good))
    if handoff.value is not None:
        conflicts = Span(f"{handoff.value} or more" if handoff.value >= CONFLICT_CAP else str(handoff.value))
    return [
        field("Summaries", _summaries(chroma.value) or _unknown(chroma, now, _summaries(chroma.last_good))),
        field("Graph", *nodes),
        field("Conflicts", conflicts),
    ]


def _activity(snapshot: Snapshot) -> list[Line]:
    now, task, lease, call = snapshot.now, rem_task(snapshot), snapshot[LEASE].value, snapshot[ACTIVE_CALL].value
    progress = progress_line(snapshot)
    if progress:
        state = progress[:2]
    elif snapshot[TASKS].value is None:
        state = [_unknown(snapshot[TASKS], now)]
    elif task is None:
        state = [Span("between cycles")]
    elif task.last_run_at is not None and task.last_run_at > now:
        state = [muted("its state at this time is not on record")]
    else:
        last = "" if task.last_run_at is None else f"; the last started {roughly(now - task.last_run_at)} ago"
        state = [Span(f"between cycles{last}")]
    if lease and lease.owner == REM_TASK and progress and not lease.has_expired(now):
        state.append(muted("; it holds the lease"))
        lease = None
    lines = [field("Orchestrator", *state)]
    if lease:
        since = "" if lease.acquired_at is None else f" for {roughly(now - lease.acquired_at)}"
        effect = "expired" if lease.has_expired(now) else "" if lease.owner == REM_TASK else "REM waits for it"
        lines.append(
            field("Lease", f"{lease.owner}{since} ({lease.reason}, pid {lease.pid}) ", Span(effect, Tone.WARNING))
        )
    if call:
        since = "" if call.started_at is None else f", {roughly(now - call.started_at)}"
        stale = muted(", left over" if call.is_left_over(snapshot[RUNS].value or ()) else "")
        lines.append(field("Active call", call.description + since, stale))
    broken = (("Lease", snapshot[LEASE]), ("Active call", snapshot[ACTIVE_CALL]))
    return lines + [field(label, _unknown(each, now)) for label, each in broken if each.state is State.UNREADABLE]


def pipeline_listing(snapshot: Snapshot) -> Listing:
    notes: list[Cell] = [*_axes(snapshot), *_activity(snapshot)]
    return Listing("Pipeline", notes=notes, status=[Span("counts are "), PRESENT_DAY] if snapshot.is_past else "")


def _session_rows(summaries: Summaries | None, nodes: SessionNodes | None, today: int) -> tuple[list[Row], int]:
    """What needs attention comes first, then the newest."""
    listed: list[tuple[str | None, Span, int | None]] = []
    if summaries:
        lost, digested = Span("HAS NO NODE", Tone.CRITICAL), Span("digested", Tone.OK)
        done = [
            (each, digested if nodes is None or bare_session_id(each or "") in nodes else lost, at)
            for each, at in reversed(summaries.digested)
        ]
        listed += [session for session in done if session[1] is lost]
        listed += [(each, Span("pending"), at) for each, at in summaries.pending]
        listed += [(each, Span("parked", Tone.WARNING), at) for each, at in summaries.parked]
        listed += [session for session in done if session[1] is digested]
    elif nodes:
        listed += [(each, muted("has a node"), None) for each in nodes]

    def entities(session: str) -> Span:
        count = None if nodes is None else nodes.get(bare_session_id(session))
        return Span("-", Tone.MUTED, -1) if nodes is not None and count is None else figure(count)

    rows = [
        Row(session or "?", (session or "?", state, entities(session or ""), when(at, today)))
        for session, state, at in listed[:MOST_ROWS]
    ]
    return rows, len(listed)


def sessions_listing(snapshot: Snapshot) -> Listing:
    rows, total = snapshot.memo(_session_rows, snapshot[SUMMARIES].value, snapshot[GRAPH].value, midnight(snapshot.now))
    status = [muted(f"first {MOST_ROWS:,} of {total:,} " if total > MOST_ROWS else "")] + [
        PRESENT_DAY
    ] * snapshot.is_past
    empty = muted("Unknown" if snapshot[SUMMARIES].value is None else "No session has a summary yet")
    return Listing("Sessions", _SESSION_COLUMNS, rows, empty=empty, status=status)


def rem_text(snapshot: Snapshot, session_id: str | None) -> list[Block]:
    blocks: list[Block] = [pipeline_listing(snapshot)]
    if session_id is not None:
        blocks.append(field("Entities", figure(entity_count(snapshot, session_id)), muted(f" for {session_id}")))
    blocks.append(cycles_listing(snapshot, snapshot.settings[RECENT_LIMIT], with_progress=False))
    if missing := sessions_without_node(snapshot):
        blocks.append(Listing("Digested without a node", notes=missing))
    return blocks
