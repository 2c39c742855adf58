"""What follows from several of REM's sources together."""

from neo_tui.core.snapshot import Snapshot
from neo_tui.topics.rem.chroma_source import SUMMARIES
from neo_tui.topics.rem.graph_source import GRAPH
from neo_tui.topics.rem.runs_source import RUNS
from neo_tui.topics.rem.settings import CADENCE
from neo_tui.topics.rem.summaries import bare_session_id, digested_without_node
from neo_tui.topics.tasks.model import REM_TASK, Task
from neo_tui.topics.tasks.source import TASKS


def sessions_without_node(snapshot: Snapshot) -> tuple[str, ...] | None:
    """The digested sessions that the graph does not know."""
    return snapshot.memo(digested_without_node, snapshot[SUMMARIES].value, snapshot[GRAPH].value)


def entity_count(snapshot: Snapshot, session_id: str) -> int | None:
    nodes = snapshot[GRAPH].value
    return None if nodes is None else nodes.get(bare_session_id(session_id), 0)


def cadence_ms(snapshot: Snapshot) -> int:
    """What the newest cycle ran with, since our variables may not be the orchestrator's."""
    cycles = snapshot[RUNS].value
    return (cycles[0].cadence_ms if cycles else None) or snapshot.settings[CADENCE]


def rem_task(snapshot: Snapshot) -> Task | None:
    return (snapshot[TASKS].value or {}).get(REM_TASK)


def cycle_running_since(snapshot: Snapshot) -> int | None:
    task, cycles = rem_task(snapshot), snapshot[RUNS].value
    if task is None or not task.running or task.last_run_at is None or task.last_run_at > snapshot.now:
        return None
    # The run file is written before the orchestrator clears its flag.
    return None if cycles and cycles[0].completed_at > task.last_run_at else task.last_run_at
