"""The Calls screen."""

from neo_tui.core.screen import Destination, PageKey, Pane, Screen
from neo_tui.core.snapshot import Snapshot
from neo_tui.core.view.model import Chart, Listing, Series, Tone
from neo_tui.core.view.parts import muted
from neo_tui.topics.calls.source import CALLS
from neo_tui.topics.calls.views import block_page, find_block, slow_listing, tools_listing, unfinished_listing
from neo_tui.topics.investigation.call_pages import call_query
from neo_tui.topics.investigation.queries import browser_query
from neo_tui.topics.investigation.tool_pages import tool_query


def rate_chart(snapshot: Snapshot) -> Chart | Listing:
    if (log := snapshot[CALLS].shown) is None:
        return Listing("Call rate", notes=[muted("Unknown")])
    series = [Series("calls", log.rate.calls), Series("failed", log.rate.failures, Tone.WARNING)]
    return Chart("Calls", log.rate.start, log.rate.bucket_ms, series)


def _open_call(snapshot: Snapshot, key: str) -> Destination:
    if block := find_block(snapshot, key):
        return block_page(block, call_query)
    return call_query(key)


UNFINISHED_PANE = Pane("unfinished", unfinished_listing, _open_call)
SCREEN = Screen(
    "2",
    "Calls",
    (
        Pane("rate", rate_chart, has_rows=False),
        Pane("tools", tools_listing, lambda snapshot, tool: tool_query(tool)),
        UNFINISHED_PANE,
        Pane("slow", slow_listing, _open_call),
    ),
    keys=(PageKey("b", "Browse calls", lambda selected: browser_query(), replaces_page=False),),
)
