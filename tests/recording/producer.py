"""A real stdio MCP server with all three recorders as middleware."""

import os
import sys

import anyio
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

from neo_tui.recording import ActionRecorder, QueryRecorder, ToolCallRecorder

recorders = [kind(sys.argv[1]) for kind in (ToolCallRecorder, QueryRecorder, ActionRecorder)]
server = MCPServer("producer", middleware=[recorder.middleware for recorder in recorders])


@server.tool()
def pid() -> int:
    return os.getpid()


@server.tool()
def ask_knowledge_base(query: str) -> str:
    raise ToolError(f"nothing on {query}")


@server.tool()
async def hang() -> None:
    await anyio.sleep_forever()


server.run()
