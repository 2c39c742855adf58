"""What the ledger's entries add up to."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum

from neo_tui.core import values
from neo_tui.core.values import Json
from neo_tui.topics.residue.verdict import DEFAULT_POLICY, NEVER_TERMINAL

LEDGER_FILE = "ledger.jsonl"
LEDGER_VERSION = 1


class Kind(StrEnum):
    ACK = "accepted-loss-ack"
    REVOKE = "accepted-loss-revoke"
    POLICY = "policy-change"
    SETTLE = "settle"
    PRUNE_RUNS = "prune-runs"
    PRUNE_TELEMETRY = "prune-telemetry"
    RESTORE = "restore-telemetry"
    SAVE_FAQS = "save-faqs"


@dataclass(frozen=True)
class Ledger:
    entries: tuple[Json, ...]
    policy: tuple[str, ...]
    acks: Mapping[str, Json]
    """Each collection's last acknowledgement, unless it was revoked."""


def recorded_at(entry: Json) -> int:
    return values.instant(entry.get("recordedAt")) or values.instant(entry.get("acknowledgedAt")) or 0


def replay(entries: Iterable[Json]) -> Ledger:
    kept = tuple(entries)
    policy = dict.fromkeys(DEFAULT_POLICY)
    acks: dict[str, Json] = {}
    for entry in kept:
        kind = entry.get("type")
        collection = values.text(entry.get("collectionName"))
        reason = values.text(entry.get("reason"))
        if kind == Kind.ACK and collection:
            acks[collection] = entry
        elif kind == Kind.REVOKE and collection:
            acks.pop(collection, None)
        elif kind == Kind.POLICY and reason:
            if entry.get("change") == "remove":
                policy.pop(reason, None)
            elif entry.get("change") == "add" and reason not in NEVER_TERMINAL:
                policy[reason] = None
    return Ledger(kept, tuple(policy), acks)


EMPTY_LEDGER = replay(())
