"""The REM screen."""

from functools import partial

from neo_tui.core.screen import Pane, Query, Screen
from neo_tui.core.snapshot import Snapshot
from neo_tui.topics.rem.cycle_views import cycles_listing
from neo_tui.topics.rem.links import cycle_query, session_query
from neo_tui.topics.rem.pipeline_views import backlog_chart, pipeline_listing
from neo_tui.topics.rem.session_views import sessions_listing


def open_cycle(snapshot: Snapshot, run_id: str) -> Query:
    return cycle_query(run_id)


SCREEN = Screen(
    "3",
    "REM",
    (
        Pane("pipeline", partial(pipeline_listing, with_backlog=False), has_rows=False),
        Pane("cycles", partial(cycles_listing, with_progress=False), open_cycle),
        Pane("sessions", sessions_listing, lambda snapshot, session_id: session_query(session_id)),
        Pane("backlog", backlog_chart, has_rows=False),
    ),
)
