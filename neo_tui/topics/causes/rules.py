"""Puts each symptom under its cause: a failing model server, a dead or restarting service, or the lease's holder.

Two things must hold. The cause is one that can have that effect, and it did not begin after the effect did.
"""

from collections.abc import Iterator, Sequence

from neo_tui.core.finding import Finding, Level
from neo_tui.core.rule import Review
from neo_tui.core.snapshot import Snapshot
from neo_tui.core.times import HOUR, MINUTE
from neo_tui.topics.memory.model import Step
from neo_tui.topics.memory.rules import MESSAGES_ROW, SCOPES, drainer_of
from neo_tui.topics.rem.settings import CADENCE
from neo_tui.topics.services.model import (
    CHROMA_SERVER,
    EMBED_DAEMON,
    KNOWLEDGE_BASE,
    MEMORY_CORE,
    MESSAGE_DAEMON,
    MODEL_SERVER,
    ORCHESTRATOR,
)
from neo_tui.topics.tasks.model import BACKUP_TASK, REM_TASK

_DEEPEST_FIRST = ("service.restarting", "service.down", "provider.failing", "lease.orphaned", "task.starved")

_DRAIN = ("memory.drain-stalled", "memory.messages-undelivered")
_NO_ANSWERS = ("calls.silent", "calls.stalled")
_CUT_OFF = ("calls.crash-loop", "calls.unfinished")
_REM_UNDONE = ("rem.stalled", "rem.missed", "rem.backlog")
_REM_FAILING = ("rem.failed", "rem.stalled", "rem.session-stuck", "rem.backlog")

_SERVICE_OF_TASK = {"chroma": CHROMA_SERVER, "embedDaemon": EMBED_DAEMON, "messageDaemon": MESSAGE_DAEMON}
_TOOLS_THAT_EMBED = ("query_raw_memories", "query_summaries", "query_documents", "ask_knowledge_base", "search_nodes")
_TASKS_THAT_USE = {
    "embedding": ("summary", "kbSync", "tenant-repo-sync", "golden-path", "core-corpus-projection"),
    "chat": ("summary", "memory-summary-backfill", "message-concept-harvest", "temporal-summary"),
}

_ALWAYS_RECENT = (*_NO_ANSWERS, "calls.crash-loop", "calls.refused", "calls.failing", "kb.failing", "provider.failing")
"""These say that something is going on now, so they agree in time with any cause, unless they began before it."""
_CLOCKS_DIFFER_MS = 15 * MINUTE
"""Cause and effect are first seen by different timers."""


def _needs_model(role: str, symptom: Finding) -> bool:
    if symptom.code == "task.failing":
        return symptom.scope in _TASKS_THAT_USE.get(role, ())
    if role != "embedding":
        return role == "chat" and symptom.code in (*_REM_FAILING, "kb.failing")
    if symptom.code in ("memory.drain-stalled", "memory.stuck"):
        return symptom.scope == SCOPES[Step.EMBED]
    if symptom.code == "calls.failing":
        return symptom.scope in _TOOLS_THAT_EMBED
    return symptom.code in ("calls.refused", "kb.failing")


def _is_left_undone_by(snapshot: Snapshot, service: str, symptom: Finding) -> bool:
    code = symptom.code
    if code == "task.failing" and symptom.scope in _SERVICE_OF_TASK:
        return service == _SERVICE_OF_TASK[symptom.scope]
    if service == MODEL_SERVER:
        return code == "provider.failing" or any(_needs_model(role, symptom) for role in _TASKS_THAT_USE)
    if service == CHROMA_SERVER:
        needs_vectors = code in (*_REM_FAILING, "rem.false-idle", "backup.unusable", "calls.failing")
        return needs_vectors or _needs_model("embedding", symptom)
    if code in _DRAIN:
        drainer = drainer_of(snapshot, symptom.scope or MESSAGES_ROW)
        return service == drainer or (service == ORCHESTRATOR and drainer in (EMBED_DAEMON, MESSAGE_DAEMON))
    if service == ORCHESTRATOR:
        return code in (*_REM_UNDONE, "backup.stale", "task.failing", "task.starved", "lease.orphaned")
    if service == MEMORY_CORE:
        return code in (*_NO_ANSWERS, *_CUT_OFF)
    return service == KNOWLEDGE_BASE and code == "kb.failing"


def _waits_for_the_lease(tasks: Sequence[str], symptom: Finding) -> bool:
    return REM_TASK in tasks if symptom.code in _REM_UNDONE else BACKUP_TASK in tasks and symptom.code == "backup.stale"


def _can_cause(snapshot: Snapshot, cause: Finding, symptom: Finding) -> bool:
    match cause.code:
        case "provider.failing":
            return _needs_model(cause.scope.partition(" ")[0], symptom)
        case "service.down":
            return _is_left_undone_by(snapshot, cause.scope, symptom)
        case "service.restarting" if cause.level is Level.CRITICAL:
            is_between_boots = symptom.code == "service.down" and symptom.scope == cause.scope
            return is_between_boots or _is_left_undone_by(snapshot, cause.scope, symptom)
        case "service.restarting":  # it runs between its restarts, so they only cut off what was under way
            return cause.scope == MEMORY_CORE and symptom.code in _CUT_OFF
        case "lease.orphaned":
            waiting = cause.subjects[1:]
            return bool(waiting) and (symptom.code == "task.starved" or _waits_for_the_lease(waiting, symptom))
        case "task.starved":
            return _waits_for_the_lease(cause.subjects, symptom)
    return False


def _head_start(snapshot: Snapshot, symptom: Finding) -> int:
    """How long before its cause a symptom may be dated. Periodic work is dated only to within a cadence."""
    if symptom.code.startswith("rem."):
        return max(snapshot.settings[CADENCE], HOUR)
    longer = {"calls.crash-loop": 6 * HOUR, "task.failing": HOUR, "task.starved": HOUR}
    return longer.get(symptom.code, _CLOCKS_DIFFER_MS)


def _times_agree(snapshot: Snapshot, cause: Finding, symptom: Finding) -> bool:
    if cause.since is None:
        # A failed health check has no date. Only what is the same fact, seen from the callers' side, goes under it.
        return symptom.code in (*_NO_ANSWERS, "calls.crash-loop", "service.down")
    if symptom.since is None:
        return symptom.code in _ALWAYS_RECENT
    return symptom.since >= cause.since - _head_start(snapshot, symptom)


def link_causes(snapshot: Snapshot, findings: Sequence[Finding]) -> Iterator[Finding]:
    causes = [cause for code in _DEEPEST_FIRST for cause in findings if cause.code == code]
    for symptom in findings:
        possible = (cause for cause in causes if cause is not symptom and _can_cause(snapshot, cause, symptom))
        cause = next((cause for cause in possible if _times_agree(snapshot, cause, symptom)), None)
        yield symptom._replace(cause=cause) if cause and symptom.cause is None else symptom


CAUSES = Review(link_causes, rank=10)
