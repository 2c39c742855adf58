"""The REM screen."""

from functools import partial

from neo_tui.core.context import Context
from neo_tui.core.screen import Page, Pane, Query, Screen
from neo_tui.core.snapshot import Snapshot
from neo_tui.topics.rem.cycle_views import cycle_page, cycles_listing
from neo_tui.topics.rem.pipeline_views import pipeline_listing, sessions_listing
from neo_tui.topics.rem.runs_source import read_cycle


def open_cycle(snapshot: Snapshot, run_id: str) -> Query:
    def read(context: Context) -> Page:
        return cycle_page(read_cycle(context.deployment, snapshot, run_id), snapshot.settings)

    return Query(f"Cycle {run_id}", read)


SCREEN = Screen(
    "3",
    "REM",
    (
        Pane("pipeline", pipeline_listing, has_rows=False),
        Pane("cycles", partial(cycles_listing, with_progress=False), open_cycle),
        Pane("sessions", sessions_listing),
    ),
)
