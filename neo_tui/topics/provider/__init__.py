"""Neo's calls to its model servers. Only the current generation records them, and nothing in them is sensitive."""

from neo_tui.topics.provider.source import PROVIDER_CALLS
from neo_tui.topics.provider.views import provider_state

__all__ = ["PROVIDER_CALLS", "provider_state"]
