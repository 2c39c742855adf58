"""The Storage screen."""

from neo_tui.core.screen import Pane, Screen
from neo_tui.topics.storage.views import logs_listing, storage_listing

SCREEN = Screen("6", "Storage", (Pane("databases", storage_listing, has_rows=False), Pane("logs", logs_listing)))
