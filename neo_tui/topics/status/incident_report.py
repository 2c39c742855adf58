"""An incident report for a ticket.

All data stands inside fenced blocks. Escaping would stop Markdown, but not a tracker's autolinks and
@mentions; nothing reaches into a fence.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from neo_tui import __version__
from neo_tui.core.snapshot import Snapshot
from neo_tui.core.times import stamp
from neo_tui.core.view.layout import as_text
from neo_tui.core.view.model import Block
from neo_tui.topics.calls import views as calls
from neo_tui.topics.history import views as history
from neo_tui.topics.rem import cycle_views as cycles
from neo_tui.topics.rem import pipeline_views as pipeline
from neo_tui.topics.residue import views as residue
from neo_tui.topics.status import views as findings
from neo_tui.topics.storage import views as storage

_ROWS = 12


def _fenced(blocks: Sequence[Block]) -> str:
    text = as_text(blocks)
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}text\n{text}\n{fence}"


def incident_report(snapshot: Snapshot) -> str:
    past = " Chroma, the graph, the marker and storage have no history, and show the present." * snapshot.is_past
    parts = [
        f"# Neo incident report: {snapshot.level.upper()}",
        f"As of {stamp(snapshot.now)} UTC, by neo-tui {__version__}.{past} "
        "Arguments, results, error text, and agent, user and MCP-session ids are left out.",
        "## Findings",
    ]
    for finding in snapshot.findings:
        parts += [f"### {finding.level.capitalize()}: `{finding.code}`", _fenced(findings.explanation(finding))]
    parts += [] if snapshot.findings else ["None."]
    actions = history.history_listing(snapshot)
    sections: dict[str, list[Block]] = {
        "Calls": [
            view(snapshot, _ROWS) for view in (calls.unfinished_listing, calls.slow_listing, calls.tools_listing)
        ],
        "REM": [pipeline.pipeline_listing(snapshot), cycles.cycles_listing(snapshot, _ROWS, with_progress=False)],
        "Repair": [
            view(snapshot) for view in (residue.repair_listing, residue.residue_listing, residue.accepted_listing)
        ],
        "Storage": [storage.storage_listing(snapshot), storage.logs_listing(snapshot)],
        "Recent actions": [replace(actions, title="", rows=actions.rows[:_ROWS])],
        "Sources": [replace(findings.sources_listing(snapshot), title="")],
    }
    for title, blocks in sections.items():
        parts += [f"## {title}", _fenced(blocks)]
    return "\n\n".join(parts)
