"""The rows that a repair lost: their ids, dates and sessions, and never their text."""

from functools import partial

from neo_tui.core.snapshot import Snapshot
from neo_tui.core.times import stamp, zone_name
from neo_tui.core.view.model import Cell, Column, LazyRows, Listing, Row, Span, Tone
from neo_tui.core.view.parts import identifier, muted
from neo_tui.topics.history.source import known_ledger
from neo_tui.topics.residue.markers import Marker, Residue
from neo_tui.topics.residue.origins_source import MOST_LOOKED_UP, ORIGINS, Origins, origins_key
from neo_tui.topics.residue.verdict import LostRow


def origins_of(snapshot: Snapshot, marker: Marker, collection: str) -> Origins | None:
    return (snapshot[ORIGINS].value or {}).get(origins_key(marker, collection))


def _row(origins: Origins | None, policy: tuple[str, ...] | None, row: LostRow) -> Row:
    name = "no usable id" if row.id is None else str(row.id)
    reason = Span(row.reason, Tone.PLAIN if policy is None or row.reason in policy else Tone.WARNING)
    if origins is None or not origins.rows:
        return Row(str(row.id), (name, reason))
    at, session = origins.rows.get(name, (None, None))
    written = muted("?") if at is None else Span(stamp(at)[:16], rank=at)
    return Row(str(row.id), (identifier(name, Tone.PLAIN), written, identifier(session or "?"), reason))


def _notes(residue: Residue, origins: Origins | None) -> list[Cell]:
    notes: list[Cell] = []
    if residue.is_preview:
        notes.append(Span(f"Only {len(residue.rows)} of {residue.total:,} rows are on record", Tone.WARNING))
    if origins is None:
        return notes
    looked_up = len({row.id for row in residue.rows[:MOST_LOOKED_UP]})
    if origins.why_unknown:
        notes.append(muted(f"No dates or sessions from Chroma: {origins.why_unknown}"))
    elif absent := looked_up - len(origins.rows):
        notes.append(muted(f"{absent:,} of them {'is' if absent == 1 else 'are'} not in {origins.held_in}"))
    if origins.rows and len(residue.rows) > MOST_LOOKED_UP:
        notes.append(muted(f"Only the first {MOST_LOOKED_UP:,} were looked up"))
    return notes


def lost_rows_listing(snapshot: Snapshot, marker: Marker, residue: Residue) -> Listing:
    origins, ledger = origins_of(snapshot, marker, residue.collection), known_ledger(snapshot)
    columns: tuple[Column, ...] = (Column("Row", 36), Column("Reason"))
    if origins and origins.rows:
        written = Column(f"Written ({zone_name(snapshot.now)})", 16)
        columns = (Column("Row", 8, wide=36), written, Column("Session", 8, wide=36), Column("Reason"))
    rows = LazyRows(residue.rows, partial(_row, origins, ledger.policy if ledger else None), lambda row: str(row.id))
    fate = "Lost" if marker.has_lost_rows_of(residue.collection) else "Unrecovered"
    return Listing(f"{fate} rows of {residue.collection}", columns, rows, _notes(residue, origins), muted("None"))
