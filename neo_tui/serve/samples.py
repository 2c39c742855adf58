"""A snapshot as Prometheus samples. An unknown value is absent, and no label holds an id."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from neo_tui.core.reading import State
from neo_tui.core.snapshot import Snapshot
from neo_tui.core.text import clean, shorten
from neo_tui.core.times import SECOND
from neo_tui.topics.rem.cycles import last_attempt
from neo_tui.topics.residue.verdict import ACCEPTED_LOSS, ESCALATE, NO_RESIDUE

_MOST_TOOLS = 100
_MOST_COLLECTIONS = 20

# All are gauges: counts over a sliding window go down as well as up.
HELP = {
    "neo_snapshot_timestamp_seconds": "When this snapshot was taken.",
    "neo_source_up": "1 when the source was read, 0 when it is missing or unreadable.",
    "neo_finding": "1 for each finding that stands.",
    "neo_unfinished_calls": "Calls in the window that started and have not finished.",
    "neo_oldest_unfinished_call_age_seconds": "Age of the oldest unfinished call in the window.",
    "neo_last_finished_call_age_seconds": "Time since a call last finished.",
    "neo_calls_window_seconds": "Length of the window that call figures cover.",
    "neo_slow_calls": "Calls in the window that outlasted the client's deadline.",
    "neo_tool_calls": "Finished calls in the window.",
    "neo_tool_failures": "Failed calls in the window.",
    "neo_tool_calls_per_second": "Recent rate of finished calls, by default over 15 minutes.",
    "neo_tool_failures_per_second": "Recent rate of failed calls, by default over 15 minutes.",
    "neo_tool_latency_seconds": "Call duration in the window, by percentile.",
    "neo_tool_busy_seconds": "Summed call duration in the window.",
    "neo_rem_cycle_overflow_ratio": "Wall clock over cadence, of the newest cycle that was not skipped.",
    "neo_rem_cycle_duration_seconds": "Wall clock of the newest cycle that was not skipped.",
    "neo_rem_last_cycle_age_seconds": "Time since a cycle last ended.",
    "neo_rem_last_digest_age_seconds": "Time since a cycle last digested a session.",
    "neo_rem_running_cycle_age_seconds": "How long the cycle in progress has run.",
    "neo_rem_summaries": "Session summaries, by state.",
    "neo_rem_oldest_pending_age_seconds": "Time since the oldest pending session was last active.",
    "neo_rem_session_nodes": "Session nodes in the graph.",
    "neo_rem_digested_without_node": "Digested sessions that have no node.",
    "neo_rem_topology_conflicts": "Conflicts in the handoff; Neo keeps at most 5.",
    "neo_residue_rows": "Rows that the last repair could not recover.",
    "neo_residue_verdict": "1 for the collection's verdict, 0 for the others.",
    "neo_faqs": "Questions that are asked often.",
    "neo_demand_gaps": "Frequent questions that no guide covers.",
    "neo_database_size_bytes": "Size of the database file.",
    "neo_database_free_bytes": "Free pages inside the database file.",
    "neo_database_disk_free_bytes": "Free space on the database's file system.",
    "neo_wal_size_bytes": "Size of the WAL file.",
    "neo_wal_live_bytes": "WAL frames that no checkpoint has copied yet.",
    "neo_log_rows": "Rows in a log table; an estimate for GraphLog.",
    "neo_log_oldest_row_age_seconds": "Age of a log table's oldest row.",
}


class Sample(NamedTuple):
    name: str
    value: float | None
    labels: Mapping[str, str] = {}


def _label(text: str) -> str:
    return shorten(clean(text), 80)


def _age(snapshot: Snapshot, at: int | None) -> float | None:
    return None if at is None else max(0, snapshot.now - at) / SECOND


def _health(snapshot: Snapshot) -> Iterator[Sample]:
    yield Sample("neo_snapshot_timestamp_seconds", snapshot.now / SECOND)
    for reading in snapshot.readings:
        if reading.state not in (State.OFF, State.LOADING):
            yield Sample("neo_source_up", reading.state in (State.OK, State.EMPTY), {"source": reading.name})
    for finding in snapshot.findings:
        yield Sample("neo_finding", 1, {"code": finding.code, "level": finding.level.value})


def _calls(snapshot: Snapshot) -> Iterator[Sample]:
    if (log := snapshot.calls.value) is None:
        return
    settings = snapshot.settings
    if log.records_starts:
        yield Sample("neo_unfinished_calls", len(log.unfinished))
    if log.unfinished:
        yield Sample("neo_oldest_unfinished_call_age_seconds", _age(snapshot, log.unfinished[0].started_at))
    yield Sample("neo_last_finished_call_age_seconds", _age(snapshot, log.last_finished_at))
    yield Sample("neo_calls_window_seconds", settings.window_ms / SECOND)
    yield Sample("neo_slow_calls", len(log.slow))
    recent_seconds = min(settings.failing_within_ms, settings.window_ms) / SECOND
    for tool in log.tools[:_MOST_TOOLS]:
        labels, (calls, failures) = {"tool": _label(tool.tool)}, log.recent.get(tool.tool, (0, 0))
        yield Sample("neo_tool_calls", tool.calls, labels)
        yield Sample("neo_tool_failures", tool.failures, labels)
        yield Sample("neo_tool_calls_per_second", calls / recent_seconds, labels)
        yield Sample("neo_tool_failures_per_second", failures / recent_seconds, labels)
        yield Sample("neo_tool_busy_seconds", tool.total_ms / SECOND, labels)
        for percentile, length in (("50", tool.p50_ms), ("95", tool.p95_ms), ("99", tool.p99_ms), ("100", tool.max_ms)):
            yield Sample("neo_tool_latency_seconds", length / SECOND, labels | {"percentile": percentile})


def _rem(snapshot: Snapshot) -> Iterator[Sample]:
    if cycles := snapshot.runs.value:
        yield Sample("neo_rem_last_cycle_age_seconds", _age(snapshot, cycles[0].completed_at))
        digested_at = next((cycle.completed_at for cycle in cycles if cycle.digested), None)
        yield Sample("neo_rem_last_digest_age_seconds", _age(snapshot, digested_at))
    if cycle := last_attempt(cycles):
        yield Sample("neo_rem_cycle_overflow_ratio", cycle.ratio)
        yield Sample("neo_rem_cycle_duration_seconds", cycle.wall_clock_ms and cycle.wall_clock_ms / SECOND)
    yield Sample("neo_rem_running_cycle_age_seconds", _age(snapshot, snapshot.cycle_running_since))
    if summaries := snapshot.chroma.value:
        for state in ("pending", "parked", "digested"):
            yield Sample("neo_rem_summaries", len(getattr(summaries, state)), {"state": state})
        yield Sample("neo_rem_oldest_pending_age_seconds", _age(snapshot, summaries.oldest_pending_at))
    if (nodes := snapshot.graph.value) is not None:
        yield Sample("neo_rem_session_nodes", len(nodes))
    if (missing := snapshot.digested_without_node) is not None:
        yield Sample("neo_rem_digested_without_node", len(missing))
    yield Sample("neo_rem_topology_conflicts", snapshot.handoff.value)


def _residue(snapshot: Snapshot) -> Iterator[Sample]:
    for judgement in snapshot.judgements[:_MOST_COLLECTIONS]:
        labels = {"collection": _label(judgement.collection)}
        yield Sample("neo_residue_rows", judgement.residue.total, labels)
        for outcome in (NO_RESIDUE, ESCALATE, ACCEPTED_LOSS) if snapshot.ledger.state is not State.UNREADABLE else ():
            yield Sample("neo_residue_verdict", judgement.verdict.outcome == outcome, labels | {"outcome": outcome})


def _questions(snapshot: Snapshot) -> Iterator[Sample]:
    if questions := snapshot.questions.value:
        yield Sample("neo_faqs", len(questions.faqs))
        yield Sample("neo_demand_gaps", len(questions.gaps) if snapshot.concepts.value else None)


def _storage(snapshot: Snapshot) -> Iterator[Sample]:
    for size in snapshot.storage.value or ():
        labels = {"database": "graph" if size.path == snapshot.graph.path else "knowledge"}
        yield Sample("neo_database_size_bytes", size.file_bytes, labels)
        yield Sample("neo_database_free_bytes", size.free_pages * size.page_bytes, labels)
        yield Sample("neo_database_disk_free_bytes", size.free_disk_bytes, labels)
        yield Sample("neo_wal_size_bytes", size.wal_bytes, labels)
        yield Sample("neo_wal_live_bytes", size.live_wal_bytes, labels)
        yield Sample("neo_log_rows", size.graph_log_rows, labels | {"table": "GraphLog"})
        for log in size.logs:
            yield Sample("neo_log_rows", log.rows, labels | {"table": log.table})
            yield Sample("neo_log_oldest_row_age_seconds", _age(snapshot, log.oldest_at), labels | {"table": log.table})


def samples(snapshot: Snapshot) -> Iterator[Sample]:
    for part in (_health, _calls, _rem, _residue, _questions, _storage):
        yield from part(snapshot)
