"""The ways into this topic's pages from other screens."""

from neo_tui.core.screen import Query
from neo_tui.topics.investigation.call_pages import Browser, call_query
from neo_tui.topics.investigation.incident_pages import stall_query
from neo_tui.topics.investigation.tool_pages import tool_query

__all__ = ["browser_query", "call_query", "stall_query", "tool_query"]


def browser_query() -> Query:
    return Browser().query()
