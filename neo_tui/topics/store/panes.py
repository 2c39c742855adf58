"""The vector store's part of the Health screen."""

from neo_tui.core.screen import Pane
from neo_tui.topics.store.views import collection_page, collections_listing

PANE = Pane("store", collections_listing, collection_page, joins="Health", rank=60)
