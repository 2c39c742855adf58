"""How a query or a report reaches the call log, and the other evidence that goes with it."""

from neo_tui.core.context import Context
from neo_tui.core.errors import Missing
from neo_tui.topics.calls.settings import TELEMETRY_ENABLED
from neo_tui.topics.databases import GRAPH_DB
from neo_tui.topics.investigation.model import Restart
from neo_tui.topics.investigation.source import TELEMETRY_OFF
from neo_tui.topics.investigation.table import CallTable


def open_table(context: Context) -> CallTable:
    """Its long scans show their progress, and stop when the operator says so."""
    if not context.deployment.settings[TELEMETRY_ENABLED]:
        raise Missing(TELEMETRY_OFF)
    if (path := context.deployment.path(GRAPH_DB)) is None:
        raise Missing("the database is switched off")

    def between_reads(done: int, total: int) -> None:
        context.stop_if_cancelled()
        context.progress(done, total)

    return CallTable(context.database(path), context.moment, between_reads)


def known_restarts(context: Context) -> list[Restart]:
    return []
