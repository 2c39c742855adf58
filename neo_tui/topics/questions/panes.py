"""The Questions screen."""

from neo_tui.core.screen import Page, Pane, Screen
from neo_tui.core.snapshot import Snapshot
from neo_tui.topics.questions.views import faq_page, faqs_listing, find_faq, wordings_listing


def _open_faq(snapshot: Snapshot, cluster_id: str) -> Page | None:
    return faq_page(faq) if (faq := find_faq(snapshot, cluster_id)) else None


SCREEN = Screen(
    "5",
    "Questions",
    (
        Pane("faqs", faqs_listing, _open_faq),
        Pane("wordings", lambda snapshot, cluster_id: wordings_listing(find_faq(snapshot, cluster_id)), follows="faqs"),
    ),
)
