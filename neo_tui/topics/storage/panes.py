"""The Storage screen."""

from neo_tui.core.screen import Pane, Screen
from neo_tui.topics.storage.pages import archive_page, folder_page
from neo_tui.topics.storage.views import archives_listing, folders_listing, storage_listing, table_page, tables_listing

SCREEN = Screen(
    "6",
    "Storage",
    (
        Pane("databases", storage_listing, has_rows=False),
        Pane("tables", tables_listing, table_page),
        Pane("folders", folders_listing, folder_page),
        Pane("archives", archives_listing, archive_page),
    ),
)
