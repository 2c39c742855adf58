"""The Calls screen."""

from neo_tui.core.screen import Pane, Screen
from neo_tui.topics.calls.views import (
    call_page,
    rate_listing,
    slow_listing,
    tool_page,
    tools_listing,
    unfinished_listing,
)

UNFINISHED_PANE = Pane("unfinished", unfinished_listing, call_page)
SCREEN = Screen(
    "2",
    "Calls",
    (
        Pane("rate", rate_listing, has_rows=False),
        Pane("tools", tools_listing, tool_page),
        UNFINISHED_PANE,
        Pane("slow", slow_listing, call_page),
    ),
)
