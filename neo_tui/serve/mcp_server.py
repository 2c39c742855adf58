"""A read-only MCP server. It reads from disk, so it keeps answering when Neo's own process wedges.

It records none of its calls: a finished row of ours in the watched database would hide a stall.
"""

import json
from collections.abc import Callable
from typing import Annotated

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent, ToolAnnotations
from pydantic import Field

from neo_tui import __version__
from neo_tui.config.locate import Deployment
from neo_tui.core.errors import NeoTuiError, explain
from neo_tui.core.text import clean
from neo_tui.core.times import END_OF_TIME
from neo_tui.core.values import Json
from neo_tui.serve import schemas
from neo_tui.services import snapshots
from neo_tui.services.snapshots import read_snapshot, with_settings
from neo_tui.views import documents

Positive = Annotated[int, Field(gt=0, le=END_OF_TIME)]


def _answer(document: Callable[[], Json]) -> CallToolResult:
    try:
        # A lone surrogate in a result would end the stdio server.
        content = documents.portable(document(), keep_surrogates=False)
    except (NeoTuiError, OSError) as error:
        raise ToolError(clean(explain(error))) from None
    return CallToolResult(content=[TextContent(type="text", text=json.dumps(content))], structured_content=content)


def build_server(deployment: Deployment) -> MCPServer:
    """Argument names are Neo's, so that an agent's existing calls work."""
    server = MCPServer("neo-tui", version=__version__, log_level="ERROR")
    tool = server.tool(annotations=ToolAnnotations(read_only_hint=True, open_world_hint=False))

    @tool
    def get_memory_core_tool_metrics(
        sinceMs: Positive | None = None, limit: Positive | None = None
    ) -> Annotated[CallToolResult, schemas.ToolMetrics]:
        """Memory Core's per-tool metrics, unfinished calls and slow calls in the last `sinceMs` milliseconds."""
        asked = with_settings(deployment, window_ms=sinceMs, call_limit=limit)
        return _answer(lambda: documents.calls_document(read_snapshot(asked, snapshots.CALL_SOURCES)))

    @tool
    def get_rem_pipeline_state(sessionId: str | None = None) -> Annotated[CallToolResult, schemas.PipelineState]:
        """The REM pipeline's axes and recent cycles, and one session's entity count. Null means unknown."""
        return _answer(lambda: documents.rem_document(read_snapshot(deployment, snapshots.REM_SOURCES), sessionId))

    @tool
    def list_agent_faqs(
        limit: Positive = 25,
        minCount: Positive | None = None,
        refresh: bool = False,
        sinceTimestamp: Annotated[int, Field(ge=0)] = 0,
    ) -> Annotated[CallToolResult, schemas.Faqs]:
        """What agents ask the Knowledge Base most. Every answer is fresh, so `refresh` changes nothing."""
        asked = with_settings(deployment, faq_min_count=minCount)
        return _answer(lambda: documents.faqs_document(snapshots.read_questions(asked, sinceTimestamp), limit))

    @tool
    def get_findings() -> Annotated[CallToolResult, schemas.Findings]:
        """What is wrong with the deployment, most severe first, with evidence and advice."""
        return _answer(lambda: documents.status_document(read_snapshot(deployment)))

    @tool
    def get_rem_cycle(runId: str) -> Annotated[CallToolResult, schemas.CycleEntry]:
        """One REM cycle's whole entry, with its time per phase."""

        def document() -> Json:
            entry = snapshots.read_cycle(deployment, read_snapshot(deployment, ["runs"]), runId)
            return documents.cycle_document(entry, deployment.settings)

        return _answer(document)

    @tool
    def get_residue_verdicts() -> Annotated[CallToolResult, schemas.Verdicts]:
        """For each collection, what the last repair could not recover, and whether that loss is accepted."""
        return _answer(lambda: documents.residue_document(read_snapshot(deployment, snapshots.RESIDUE_SOURCES)))

    @tool
    def list_demand_gaps() -> Annotated[CallToolResult, schemas.Gaps]:
        """Frequent questions that no guide covers."""
        return _answer(lambda: documents.gaps_document(snapshots.read_questions(deployment)))

    return server
