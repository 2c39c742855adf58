"""Which finding can have which effect, by how the parts of a deployment depend on each other."""

from collections.abc import Sequence

from neo_tui.core.finding import Finding, Level
from neo_tui.core.snapshot import Snapshot
from neo_tui.topics.calls.source import CALLS
from neo_tui.topics.logs.model import PROBE
from neo_tui.topics.memory.model import Step
from neo_tui.topics.memory.rules import MESSAGES_ROW, SCOPES, drainer_of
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
from neo_tui.topics.tenants.model import is_about_embedding
from neo_tui.topics.tenants.rules import failing_repositories

NO_ANSWERS = ("calls.silent", "calls.stalled")

_DRAIN = ("memory.drain-stalled", "memory.messages-undelivered")
_CUT_OFF = ("calls.crash-loop", "calls.unfinished")
_REM_UNDONE = ("rem.stalled", "rem.missed", "rem.backlog")
_REM_FAILING = ("rem.failed", "rem.stalled", "rem.session-stuck", "rem.backlog")
_GROWS_WHILE_STOPPED = (*_DRAIN, "calls.silent", "rem.stalled", "backup.stale")

_TASK_THAT_PREVENTS = {
    **dict.fromkeys(_REM_UNDONE, REM_TASK),
    "backup.stale": BACKUP_TASK,
    "rem.no-summaries": "summary",
}
_SERVICE_OF_TASK = {"chroma": CHROMA_SERVER, "embedDaemon": EMBED_DAEMON, "messageDaemon": MESSAGE_DAEMON}
_TASKS_THAT_RUN_MODELS = ("mlx", "ollama", "lms")
_TOOL_THAT_CHATS = "ask_knowledge_base"
_TOOLS_THAT_EMBED = ("query_raw_memories", "query_summaries", "query_documents", _TOOL_THAT_CHATS, "search_nodes")
_TASKS_THAT_USE = {
    "embedding": ("summary", "kbSync", "tenant-repo-sync", "golden-path", "core-corpus-projection"),
    "chat": ("summary", "memory-summary-backfill", "message-concept-harvest", "temporal-summary"),
}


def _are_searches(snapshot: Snapshot, symptom: Finding) -> bool:
    """Whether each of its slow or unfinished calls is one that waits for an embedding."""
    log, ids = snapshot[CALLS].value, set(symptom.subjects)
    calls = (log.slow if symptom.code == "calls.slow" else log.unfinished) if log else ()
    tools = {call.tool for call in calls if call.call_id in ids} - {PROBE}
    return bool(tools) and tools.issubset(_TOOLS_THAT_EMBED)


def _needs_model(snapshot: Snapshot, role: str, symptom: Finding) -> bool:
    if symptom.code == "rem.no-summaries":
        return role in _TASKS_THAT_USE
    if symptom.code == "task.failing":
        return symptom.scope in _TASKS_THAT_USE.get(role, ())
    if role == "chat":
        return symptom.code in _REM_FAILING or (symptom.code, *symptom.subjects) == ("kb.failing", _TOOL_THAT_CHATS)
    if role != "embedding":
        return False
    if symptom.code in ("memory.drain-stalled", "memory.stuck"):
        return symptom.scope == SCOPES[Step.EMBED]
    if symptom.code in ("calls.failing", "calls.regressed"):
        return symptom.scope in _TOOLS_THAT_EMBED
    if symptom.code in ("calls.slow", "calls.unfinished"):
        return _are_searches(snapshot, symptom)
    if symptom.code == "kb.sync-failing":
        return all(is_about_embedding(each.error_code) for each in failing_repositories(snapshot))
    return symptom.code in ("calls.refused", "kb.failing")


def _is_left_undone_by(snapshot: Snapshot, service: str, symptom: Finding) -> bool:
    code = symptom.code
    if code == "task.failing" and symptom.scope in _SERVICE_OF_TASK:
        return service == _SERVICE_OF_TASK[symptom.scope]
    if service == MODEL_SERVER:
        return code == "provider.failing" or any(_needs_model(snapshot, role, symptom) for role in _TASKS_THAT_USE)
    if service == CHROMA_SERVER:
        needs_vectors = code in (*_REM_FAILING, "rem.false-idle", "backup.unusable", "calls.failing")
        return needs_vectors or _needs_model(snapshot, "embedding", symptom)
    if code in _DRAIN:
        drainer = drainer_of(snapshot, symptom.scope or MESSAGES_ROW)
        return service == drainer or (service == ORCHESTRATOR and drainer in (EMBED_DAEMON, MESSAGE_DAEMON))
    if service == ORCHESTRATOR:
        return code in (
            *_REM_UNDONE,
            "rem.no-summaries",
            "backup.stale",
            "task.failing",
            "task.starved",
            "lease.orphaned",
        )
    if service == MEMORY_CORE:
        return code in (*NO_ANSWERS, *_CUT_OFF)
    return service == KNOWLEDGE_BASE and code == "kb.failing"


def _follows_from_task(snapshot: Snapshot, task: str, symptom: Finding) -> bool:
    """On a host, the services and the model server are tasks of the orchestrator."""
    if _TASK_THAT_PREVENTS.get(symptom.code) == task:
        return True
    service = MODEL_SERVER if task in _TASKS_THAT_RUN_MODELS else _SERVICE_OF_TASK.get(task)
    return service is not None and _is_left_undone_by(snapshot, service, symptom)


def _waits_for_the_lease(tasks: Sequence[str], symptom: Finding) -> bool:
    return _TASK_THAT_PREVENTS.get(symptom.code) in tasks


def can_cause(snapshot: Snapshot, cause: Finding, symptom: Finding) -> bool:
    is_same_scope = symptom.scope == cause.scope
    match cause.code:
        case "deployment.inactive":
            return symptom.code in _GROWS_WHILE_STOPPED
        case "service.unheard":
            is_everything = not cause.scope
            return is_everything and symptom.code in _GROWS_WHILE_STOPPED
        case "service.restarting" if cause.level is Level.CRITICAL:
            is_between_boots = symptom.code == "service.down" and is_same_scope
            return is_between_boots or _is_left_undone_by(snapshot, cause.scope, symptom)
        case "service.restarting":  # it runs between its restarts, so they only cut off what was under way
            return cause.scope == MEMORY_CORE and symptom.code in _CUT_OFF
        case "service.down" if symptom.code == "service.restarting":
            return is_same_scope and symptom.level is not Level.CRITICAL
        case "service.down":
            return _is_left_undone_by(snapshot, cause.scope, symptom)
        case "task.failing":
            return _follows_from_task(snapshot, cause.scope, symptom)
        case "provider.failing":
            return symptom.code == "provider.contended" or _needs_model(
                snapshot, cause.scope.partition(" ")[0], symptom
            )
        case "provider.contended":
            return symptom.code == "calls.slow" and _are_searches(snapshot, symptom)
        case "store.empty":
            return symptom.code == "backup.unusable"
        case "calls.stalled" | "calls.silent":
            return symptom.code in _DRAIN and _is_left_undone_by(snapshot, MEMORY_CORE, symptom)
        case "calls.frozen":
            return symptom.code == "calls.slow"
        case "lease.orphaned":
            waiting = cause.subjects[1:]
            return bool(waiting) and (symptom.code == "task.starved" or _waits_for_the_lease(waiting, symptom))
        case "task.starved":
            return _waits_for_the_lease(cause.subjects, symptom)
        case "calls.crash-loop":
            return symptom.code == "calls.unfinished"
        case "calls.refused":
            return symptom.code == "calls.failing" and is_same_scope
        case "rem.stalled" | "rem.missed":
            return symptom.code == "rem.backlog"
    return False
