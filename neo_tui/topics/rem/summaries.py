"""The REM pipeline's axes: summaries on one side, the graph on the other."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from neo_tui.core import values
from neo_tui.core.values import Json

CONFLICT_CAP = 5  # Neo keeps no more, so five means "five or more"
SESSION_PREFIX = "session:"
SUMMARY_KEYS = (
    "sessionId",
    "timestamp",
    "graphDigested",
    "digestState",
    "dreamInputRevision",
    "dreamCompletedRevision",
    "dreamStateRevision",
)

SessionNodes = Mapping[str, int]
"""Each session that has a node, with its number of inbound edges."""


class Summary(NamedTuple):
    session_id: str | None
    last_active_at: int | None


@dataclass(frozen=True)
class Summaries:
    digested: tuple[Summary, ...]
    pending: tuple[Summary, ...]
    parked: tuple[Summary, ...]
    oldest_pending_at: int | None

    @property
    def undigested(self) -> int:
        return len(self.pending) + len(self.parked)


def digest_state(metadata: Json) -> str:
    set_aside = metadata.get("digestState") in ("undigestible", "deferred")
    if (revision := metadata.get("dreamInputRevision")) not in (None, ""):
        digested = metadata.get("dreamCompletedRevision") == revision
        set_aside = set_aside and metadata.get("dreamStateRevision") == revision
    else:
        digested = values.is_true(metadata.get("graphDigested"))
    return "digested" if digested else "parked" if set_aside else "pending"


def sort_summaries(metadatas: Iterable[Json]) -> Summaries:
    groups: dict[str, list[Summary]] = {"digested": [], "pending": [], "parked": []}
    for metadata in metadatas:
        summary = Summary(values.text(metadata.get("sessionId")), values.instant(metadata.get("timestamp")))
        groups[digest_state(metadata)].append(summary)
    digested, pending, parked = (
        tuple(sorted(group, key=lambda summary: (summary.last_active_at or 0, summary.session_id or "")))
        for group in groups.values()
    )
    oldest = next((summary.last_active_at for summary in pending if summary.last_active_at is not None), None)
    return Summaries(digested, pending, parked, oldest)


def bare_session_id(given: str) -> str:
    return given[len(SESSION_PREFIX) :] if given.lower().startswith(SESSION_PREFIX) else given


def digested_without_node(summaries: Summaries | None, nodes: SessionNodes | None) -> tuple[str, ...] | None:
    if summaries is None or nodes is None:
        return None
    sessions = {summary.session_id for summary in summaries.digested if summary.session_id}
    return tuple(sorted(session for session in sessions if bare_session_id(session) not in nodes))
