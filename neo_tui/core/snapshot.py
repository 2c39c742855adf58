"""Everything known about a deployment at one instant. Every screen, command and server shows one."""

from dataclasses import dataclass, fields, replace
from typing import Any

from neo_tui.core.finding import Finding, Level, overall_level
from neo_tui.core.memo import remember_last
from neo_tui.core.reading import Reading, State
from neo_tui.core.settings import Settings
from neo_tui.core.timeline import Timeline
from neo_tui.topics.calls.model import CallLog, LoopBlock
from neo_tui.topics.history.model import EMPTY_LEDGER, Ledger, recorded_at, replay
from neo_tui.topics.questions.concepts import ConceptIndex
from neo_tui.topics.questions.model import Grouping, Questions
from neo_tui.topics.rem.cycles import ActiveCall, Cycle
from neo_tui.topics.rem.summaries import SessionNodes, Summaries, bare_session_id, digested_without_node
from neo_tui.topics.residue.judgement import Judgement, judge_both
from neo_tui.topics.residue.markers import AutoAccepted, Marker
from neo_tui.topics.storage.model import DatabaseSize
from neo_tui.topics.tasks.model import Lease, RemTask


@dataclass(frozen=True)
class Snapshot:
    now: int
    settings: Settings
    is_past: bool = False

    calls: Reading[CallLog] = Reading("calls")
    blocks: Reading[tuple[LoopBlock, ...]] = Reading("blocks")
    runs: Reading[tuple[Cycle, ...]] = Reading("runs")
    """Newest first."""
    active_call: Reading[ActiveCall] = Reading("active_call")
    chroma: Reading[Summaries] = Reading("chroma")
    graph: Reading[SessionNodes] = Reading("graph")
    handoff: Reading[int] = Reading("handoff")
    orchestrator: Reading[RemTask] = Reading("orchestrator")
    lease: Reading[Lease] = Reading("lease")
    repair: Reading[Marker] = Reading("repair")
    kb_repair: Reading[Marker] = Reading("kb_repair")
    auto_accepted: Reading[tuple[AutoAccepted, ...]] = Reading("auto_accepted")
    ledger: Reading[Ledger] = Reading("ledger")
    questions: Reading[Questions] = Reading("questions")
    concepts: Reading[ConceptIndex] = Reading("concepts")
    grouping: Reading[Grouping] = Reading("grouping")
    storage: Reading[tuple[DatabaseSize, ...]] = Reading("storage")

    timeline: Timeline | None = None
    findings: tuple[Finding, ...] = ()

    @property
    def readings(self) -> tuple[Reading[Any], ...]:
        return tuple(getattr(self, name) for name in SOURCE_NAMES)

    @property
    def markers(self) -> tuple[Reading[Marker], Reading[Marker]]:
        return self.repair, self.kb_repair

    @property
    def is_loading(self) -> bool:
        return any(reading.state is State.LOADING for reading in self.readings)

    @property
    def level(self) -> Level:
        return overall_level(self.findings)

    @property
    def judgements(self) -> tuple[Judgement, ...]:
        ledger = self.ledger.value or EMPTY_LEDGER
        return judge_both(self.repair.value, self.kb_repair.value, ledger, self.settings)

    @property
    def digested_without_node(self) -> tuple[str, ...] | None:
        return digested_without_node(self.chroma.value, self.graph.value)

    def entity_count(self, session_id: str) -> int | None:
        return None if self.graph.value is None else self.graph.value.get(bare_session_id(session_id), 0)

    @property
    def cadence_ms(self) -> int:
        """What the newest cycle ran with, since our variables may not be the orchestrator's."""
        cycles = self.runs.value
        return (cycles[0].cadence_ms if cycles else None) or self.settings.cadence_ms

    @property
    def cycle_running_since(self) -> int | None:
        task, cycles = self.orchestrator.value, self.runs.value
        if task is None or not task.running or task.last_run_at is None or task.last_run_at > self.now:
            return None
        # The run file is written before the orchestrator clears its flag.
        return None if cycles and cycles[0].completed_at > task.last_run_at else task.last_run_at


SOURCE_NAMES = tuple(field.name for field in fields(Snapshot) if isinstance(field.default, Reading))


def hide_the_future(snapshot: Snapshot) -> Snapshot:
    """Drop what the files hold that had not happened yet. The databases are read as of the instant."""
    at, call, lease = snapshot.now, snapshot.active_call, snapshot.lease
    if call.value and (call.value.started_at or 0) > at:
        call = Reading(call.name, State.EMPTY, call.path, detail="the call on record started later")
    if lease.value and (lease.value.acquired_at or 0) > at:
        lease = Reading(lease.name, State.EMPTY, lease.path, detail="the lease on record was taken later")
    losses = snapshot.auto_accepted
    if losses.value:
        losses = replace(losses, value=tuple(loss for loss in losses.value if (loss.settled_at or 0) <= at))
    return replace(
        snapshot,
        runs=_runs_until(snapshot.runs, at),
        ledger=_ledger_until(snapshot.ledger, at),
        active_call=call,
        lease=lease,
        auto_accepted=losses,
    )


@remember_last
def _runs_until(runs: Reading[tuple[Cycle, ...]], at: int) -> Reading[tuple[Cycle, ...]]:
    if runs.value is None:
        return replace(runs, last_good=None)
    return replace(runs, value=tuple(cycle for cycle in runs.value if cycle.completed_at <= at))


@remember_last
def _ledger_until(ledger: Reading[Ledger], at: int) -> Reading[Ledger]:
    if ledger.value is None:
        return replace(ledger, last_good=None)
    return replace(ledger, value=replay(entry for entry in ledger.value.entries if recorded_at(entry) <= at))
