"""The Residue screen."""

from neo_tui.core.screen import Page, Pane, Screen
from neo_tui.core.snapshot import Snapshot
from neo_tui.core.view.model import Listing
from neo_tui.topics.residue.views import (
    accepted_listing,
    find_judgement,
    lost_rows_listing,
    repair_listing,
    residue_listing,
    residue_page,
)


def _open_collection(snapshot: Snapshot, collection: str) -> Page | None:
    judgement = find_judgement(snapshot, collection)
    return residue_page(judgement, snapshot.settings) if judgement else None


def _lost_rows(snapshot: Snapshot, collection: str | None) -> Listing:
    return lost_rows_listing(find_judgement(snapshot, collection), snapshot.memo)


COLLECTIONS_PANE = Pane("collections", residue_listing, _open_collection)
SCREEN = Screen(
    "4",
    "Residue",
    (
        Pane("repair", repair_listing, has_rows=False),
        COLLECTIONS_PANE,
        Pane("lost", _lost_rows, follows="collections"),
        Pane("accepted", accepted_listing),
    ),
)
