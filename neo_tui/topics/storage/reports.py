"""Storage, in the incident report."""

from neo_tui.core.report import Section
from neo_tui.topics.storage.views import logs_listing, storage_listing

SECTION = Section(
    "Storage", lambda context, snapshot, since: [storage_listing(snapshot), logs_listing(snapshot)], rank=60
)
