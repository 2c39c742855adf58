"""The Residue screen."""

from neo_tui.core.screen import Pane, Screen
from neo_tui.topics.residue.views import (
    accepted_listing,
    accepted_page,
    repair_listing,
    residue_listing,
    residue_page,
    selected_rows_listing,
)

COLLECTIONS_PANE = Pane("collections", residue_listing, residue_page)
SCREEN = Screen(
    "4",
    "Residue",
    (
        Pane("repair", repair_listing, has_rows=False),
        COLLECTIONS_PANE,
        Pane("lost", selected_rows_listing, follows="collections"),
        Pane("accepted", accepted_listing, accepted_page),
    ),
)
