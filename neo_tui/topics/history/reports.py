"""The `history` command."""

from collections.abc import Sequence
from dataclasses import replace

from typing_extensions import TypedDict

from neo_tui.core.context import Context
from neo_tui.core.report import SECTION_ROWS, Answer, Section, report
from neo_tui.core.snapshot import Snapshot
from neo_tui.core.values import Json
from neo_tui.core.view.model import Block
from neo_tui.topics.history.source import LEDGER
from neo_tui.topics.history.views import history_listing


class HistoryJson(TypedDict):
    entries: Sequence[Json] | None


@report("history", sources=[LEDGER])
def history(context: Context, snapshot: Snapshot) -> Answer[HistoryJson]:
    """List the ledger: who did what, when and why."""
    ledger = snapshot[LEDGER].value
    return Answer(
        {"entries": ledger.entries if ledger else None}, lambda: [history_listing(snapshot)], int(ledger is None)
    )


def _recent_actions(context: Context, snapshot: Snapshot, since: int) -> list[Block]:
    actions = history_listing(snapshot)
    return [replace(actions, title="", rows=actions.rows[:SECTION_ROWS])]


SECTION = Section("Recent actions", _recent_actions, rank=80)
