"""Acknowledging accepted loss, and taking that back."""

from neo_tui.core.errors import NeoTuiError
from neo_tui.core.reading import State
from neo_tui.core.text import counted, listed
from neo_tui.core.values import Json
from neo_tui.services.journal import Journal, required_note
from neo_tui.services.snapshots import RESIDUE_SOURCES, read_snapshot
from neo_tui.topics.history.model import Kind
from neo_tui.topics.residue.judgement import Judgement
from neo_tui.topics.residue.verdict import acknowledgement


def _acceptable(journal: Journal, collection: str, fingerprint: str, accept_systemic: bool) -> Judgement:
    snapshot = read_snapshot(journal.deployment, RESIDUE_SOURCES, journal.clock)
    judgement = next((each for each in snapshot.judgements if each.collection == collection), None)
    if judgement is None:
        if broken := next((marker for marker in snapshot.markers if marker.state is State.UNREADABLE), None):
            raise NeoTuiError(f"the marker is {broken.why_unknown}")
        others = listed([each.collection for each in snapshot.judgements], 10)
        raise NeoTuiError(f"no residue is on record for {collection}" + (f", only for {others}" if others else ""))
    if judgement.obstacle:
        raise NeoTuiError(judgement.obstacle)
    if fingerprint.strip().lower() != judgement.verdict.fingerprint:
        raise NeoTuiError(
            f"that is not the fingerprint of {collection} now: its residue, the policy or a context value "
            "has changed since it was shown. Look at it again"
        )
    if judgement.residue.is_systemic and not accept_systemic:
        raise NeoTuiError(
            f"losing {counted(judgement.residue.total, 'row')} is systemic (over 100 rows, or over 5%): "
            "find the cause, and pass --accept-systemic if it must stand"
        )
    return judgement


def acknowledge(
    journal: Journal, collection: str, fingerprint: str, note: str, *, accept_systemic: bool = False
) -> Json:
    journal.writable_state_dir()
    note = required_note(note)
    _acceptable(journal, collection, fingerprint, accept_systemic)  # so that a refusal creates no state folder
    with journal.locked() as record:
        judged = _acceptable(journal, collection, fingerprint, accept_systemic)
        rows = judged.residue.rows
        fields = acknowledgement(rows, judged.context, judged.policy, journal.operator, journal.clock())
        fields |= {
            "collectionName": collection,
            "residue": [{"id": row.id, "reason": row.reason} for row in rows],
            "systemic": judged.residue.is_systemic,
            "note": note,
        }
        return record(Kind.ACK, fields)


def _standing_ack(journal: Journal, collection: str, shown: Json | None) -> Json:
    if (ack := journal.ledger().acks.get(collection)) is None:
        raise NeoTuiError(f"{collection} has no acknowledgement to revoke")
    if shown is not None and shown != ack:
        raise NeoTuiError(f"{collection} was acknowledged again since this was shown. Look at it again")
    return ack


def revoke(journal: Journal, collection: str, note: str, shown: Json | None = None) -> Json:
    journal.writable_state_dir()
    note = required_note(note)
    _standing_ack(journal, collection, shown)
    with journal.locked() as record:
        fingerprint = _standing_ack(journal, collection, shown).get("fingerprint")
        return record(Kind.REVOKE, {"collectionName": collection, "fingerprint": fingerprint, "note": note})
