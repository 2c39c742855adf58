"""What the demo's agents call, ask and have written down."""

from typing import NamedTuple

from neo_tui.core.times import HOUR
from neo_tui.core.values import Json


class Tool(NamedTuple):
    usual_ms: int
    share: int
    """Of the traffic."""
    shape: Json


def _shape(*keys: str, **values: object) -> Json:
    return {"values": values, "keys": list(keys)}


TOOLS = {
    "healthcheck": Tool(40, 14, _shape()),
    "list_messages": Tool(180, 12, _shape(box="inbox", limit=20)),
    "add_message": Tool(110, 6, _shape("body", "to")),
    "add_memory": Tool(350, 8, _shape("prompt", "response")),
    "query_raw_memories": Tool(700, 6, _shape("query", nResults=10)),
    "query_recent_turns": Tool(480, 6, _shape(limit=10)),
    "get_rem_pipeline_state": Tool(1200, 1, _shape()),
}
TOOLS_THAT_EMBED = ("query_raw_memories", "add_memory")
MEMORIES, SESSIONS = "neo-agent-memory", "neo-agent-sessions"
CALLERS = ("builder-agent", "review-agent", "triage-agent")

TASK_CADENCES = {"summary": 6 * HOUR, "kbSync": 12 * HOUR, "golden-path": 6 * HOUR, "primary-dev-sync": 12 * HOUR}
MEMORY_PERCENT = {"mc-server": 41, "kb-server": 23, "chroma": 58, "orchestrator": 12}

QUESTIONS = {
    "How do I restore the graph from a backup?": 7,
    "How can the graph be restored from a backup?": 4,
    "Steps to restore the graph from a backup": 3,
    "How does the REM cycle work?": 6,
    "Explain how the REM cycle works": 3,
    "What does the afterSet hook do?": 5,
    "What does the beforeSet hook do?": 4,
    "How do I enable delta updates?": 4,
    "How do I disable delta updates?": 3,
    "Wie lege ich ein zweites Fenster an?": 3,
    "Where are agent messages stored?": 2,
}

# Id, name, description, and whether a guide explains it.
CONCEPTS = (
    ("rem-cycle", "REM Cycle", "The hourly job that digests agent sessions into the graph.", True),
    ("config-hooks", "Config Hooks", "The beforeSet and afterSet hooks run around a change to a config.", True),
    ("delta-updates", "Delta Updates", "Only the differences between two trees are sent to the page.", False),
    ("mailbox", "Agent Mailbox", "Messages that agents leave for each other.", True),
)
