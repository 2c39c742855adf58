"""The `rem` and `cycle` commands, and their MCP tools."""

from collections.abc import Sequence
from typing import NotRequired, cast

from typing_extensions import TypedDict

from neo_tui.core import kinds
from neo_tui.core.context import Context
from neo_tui.core.field import Field
from neo_tui.core.report import SECTION_ROWS, Answer, Section, report
from neo_tui.core.snapshot import Snapshot
from neo_tui.core.times import iso, iso_or_none
from neo_tui.core.values import Json
from neo_tui.topics.rem.chroma_source import SUMMARIES
from neo_tui.topics.rem.cycle_views import cycle_page, cycles_listing
from neo_tui.topics.rem.cycles import parse_cycle
from neo_tui.topics.rem.graph_source import GRAPH
from neo_tui.topics.rem.handoff_source import HANDOFF
from neo_tui.topics.rem.pipeline_views import pipeline_listing, rem_text
from neo_tui.topics.rem.progress import cadence_ms, cycle_running_since, entity_count, sessions_without_node
from neo_tui.topics.rem.runs_source import ACTIVE_CALL, RUNS, read_cycle
from neo_tui.topics.rem.settings import OVERFLOW_THRESHOLD, RECENT_LIMIT
from neo_tui.topics.tasks.source import LEASE, TASKS


class RecentCycleJson(TypedDict):
    runId: str
    wallClockMs: int | None
    cycleOverflowSignal: bool | None
    cycleOverflowRatio: float | None
    outcome: str | None


class CycleInProgressJson(TypedDict):
    startedAt: str
    cadenceUsed: float


class LeaseJson(TypedDict):
    owner: str
    reason: str | None
    acquiredAt: str | None
    expiresAt: str | None


class SessionEntitiesJson(TypedDict):
    sessionId: str
    entityCount: int | None


class RemJson(TypedDict):
    undigested: int | None
    pending: int | None
    parked: int | None
    digested: int | None
    sessionNodes: int | None
    digestedWithoutNode: Sequence[str] | None
    topologyConflicts: int | None
    recentCycles: list[RecentCycleJson] | None
    activeCall: Json | None
    cycleInProgress: CycleInProgressJson | None
    lease: LeaseJson | None
    perSession: NotRequired[SessionEntitiesJson]


class CycleJson(TypedDict):
    """The whole run entry, whose other keys are as its writer left them."""

    runId: str
    phaseTotalsMs: dict[str, int]


def rem_document(snapshot: Snapshot, session_id: str | None) -> RemJson:
    summaries, nodes, cycles = snapshot[SUMMARIES].value, snapshot[GRAPH].value, snapshot[RUNS].value
    call, lease, since = snapshot[ACTIVE_CALL].value, snapshot[LEASE].value, cycle_running_since(snapshot)
    recent: list[RecentCycleJson] = [
        {
            "runId": cycle.run_id,
            "wallClockMs": cycle.wall_clock_ms,
            "cycleOverflowSignal": cycle.overflow,
            "cycleOverflowRatio": cycle.ratio,
            "outcome": cycle.outcome,
        }
        for cycle in (cycles or ())[: snapshot.settings[RECENT_LIMIT]]
    ]
    document: RemJson = {
        "undigested": summaries.undigested if summaries else None,
        "pending": len(summaries.pending) if summaries else None,
        "parked": len(summaries.parked) if summaries else None,
        "digested": len(summaries.digested) if summaries else None,
        "sessionNodes": None if nodes is None else len(nodes),
        "digestedWithoutNode": sessions_without_node(snapshot),
        "topologyConflicts": snapshot[HANDOFF].value,
        "recentCycles": None if cycles is None else recent,
        "activeCall": call.entry if call else None,
        "cycleInProgress": {"startedAt": iso(since), "cadenceUsed": (snapshot.now - since) / cadence_ms(snapshot)}
        if since
        else None,
        "lease": None
        if lease is None
        else {
            "owner": lease.owner,
            "reason": lease.reason,
            "acquiredAt": iso_or_none(lease.acquired_at),
            "expiresAt": iso_or_none(lease.expires_at),
        },
    }
    if session_id is not None:
        document["perSession"] = {"sessionId": session_id, "entityCount": entity_count(snapshot, session_id)}
    return document


@report(
    "rem",
    tool="get_rem_pipeline_state",
    sources=[SUMMARIES, GRAPH, HANDOFF, RUNS, ACTIVE_CALL, TASKS, LEASE],
    fields=[
        Field("session", kinds.TEXT, "Also count this session's entities", mcp_name="sessionId"),
        Field("limit", kinds.WHOLE, "How many cycles to list", setting=RECENT_LIMIT),
    ],
)
def rem(context: Context, snapshot: Snapshot, session: str | None) -> Answer[RemJson]:
    """Show the REM pipeline's counts and its recent cycles."""
    return Answer(rem_document(snapshot, session), lambda: rem_text(snapshot, session))


@report(
    "cycle",
    tool="get_rem_cycle",
    sources=[RUNS],
    fields=[
        Field("run_id", kinds.TEXT, "The run's id, or its start", is_required=True, is_argument=True, mcp_name="runId")
    ],
)
def cycle(context: Context, snapshot: Snapshot, run_id: str) -> Answer[CycleJson]:
    """Show one cycle's phases and sessions. The start of its id is enough."""
    entry = read_cycle(context.deployment, snapshot, run_id)
    totals = parse_cycle(entry, "", snapshot.settings[OVERFLOW_THRESHOLD]).phase_totals
    page = cycle_page(entry, snapshot.settings)
    return Answer(cast(CycleJson, {**entry, "phaseTotalsMs": totals}), lambda: [page.title, *page.blocks])


SECTION = Section(
    "REM",
    lambda context, snapshot, since: [
        pipeline_listing(snapshot),
        cycles_listing(snapshot, SECTION_ROWS, with_progress=False),
    ],
    rank=20,
)
