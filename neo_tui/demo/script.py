"""What the demo's agents call, ask and have written down."""

# Each tool's usual duration in milliseconds, and its share of the traffic.
TOOLS = {
    "healthcheck": (40, 5),
    "list_messages": (180, 4),
    "add_message": (110, 2),
    "add_memory": (350, 3),
    "query_raw_memories": (900, 2),
    "query_recent_turns": (480, 2),
    "get_rem_pipeline_state": (2400, 1),
}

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
