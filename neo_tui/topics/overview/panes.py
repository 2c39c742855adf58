"""The first screen."""

from neo_tui.core.screen import Pane, Screen
from neo_tui.topics.calls.panes import UNFINISHED_PANE
from neo_tui.topics.rem.cycle_views import cycles_listing
from neo_tui.topics.rem.panes import open_cycle
from neo_tui.topics.residue.panes import COLLECTIONS_PANE
from neo_tui.topics.status.views import findings_listing

SCREEN = Screen(
    "1",
    "Overview",
    (
        Pane("findings", findings_listing),
        UNFINISHED_PANE,
        Pane("recent-cycles", cycles_listing, open_cycle),
        COLLECTIONS_PANE,
    ),
)
