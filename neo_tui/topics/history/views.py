"""The ledger: who did what, when and why."""

import json
from collections.abc import Sequence

from neo_tui.core import values
from neo_tui.core.screen import Page
from neo_tui.core.snapshot import Snapshot
from neo_tui.core.text import counted, listed
from neo_tui.core.times import stamp
from neo_tui.core.values import Json
from neo_tui.core.view.model import Column, Listing, Row, Span, Tone
from neo_tui.core.view.parts import MOST_ROWS, field, muted, over_limit, trouble
from neo_tui.topics.history.model import Kind, recorded_at
from neo_tui.topics.history.source import LEDGER

_COLUMNS = (Column("When (UTC)", 16), Column("Who", 10), Column("Did", 12), Column("What"), Column("Why", needs=100))


def describe(entry: Json) -> tuple[str, str]:
    collection = entry.get("collectionName")
    rows = sum(values.count(each) or 0 for each in values.mapping(entry.get("rows")).values())
    tables = listed(list(values.mapping(entry.get("rows"))))
    match entry.get("type"):
        case Kind.ACK:
            return "acknowledged", f"{counted(values.count(entry.get('residueCount')) or 0, 'row')} of {collection}"
        case Kind.REVOKE:
            return "revoked", f"the acknowledgement of {collection}"
        case Kind.POLICY:
            return "set policy", f"{'removed' if entry.get('change') == 'remove' else 'added'} {entry.get('reason')}"
        case Kind.SETTLE:
            return "settled", f"the {entry.get('target')} marker"
        case Kind.PRUNE_RUNS:
            return "pruned", f"{counted(len(values.texts(entry.get('files'))), 'run')}, keeping {entry.get('keep')}"
        case Kind.PRUNE_TELEMETRY:
            return "pruned", f"{entry.get('outcome')}: {counted(rows, 'row')} of {tables}"
        case Kind.RESTORE:
            return "restored", f"{counted(rows, 'row')} of {tables}"
        case Kind.SAVE_FAQS:
            return "saved", counted(values.count(entry.get("count")) or 0, "FAQ")
    return str(entry.get("type")), ""


def _rows(entries: Sequence[Json]) -> list[Row]:
    rows = []
    for number in range(len(entries), max(0, len(entries) - MOST_ROWS), -1):
        entry = entries[number - 1]
        (did, what), note, at = describe(entry), values.text(entry.get("note")) or "", recorded_at(entry)
        cells = (Span(stamp(at)[:16], rank=at), values.text(entry.get("operatorId")) or "?", Span(did, Tone.ACCENT))
        rows.append(Row(str(number), (*cells, what, note), field("Why", note) if note else ""))
    return rows


def history_listing(snapshot: Snapshot) -> Listing:
    ledger, notes = snapshot[LEDGER].shown, trouble(snapshot[LEDGER], snapshot.now)
    if ledger is None:
        return Listing("History", notes=notes)
    notes += over_limit(len(ledger.entries))
    return Listing("History", _COLUMNS, snapshot.memo(_rows, ledger.entries), notes, muted("No action has been taken"))


def entry_page(snapshot: Snapshot, number: str) -> Page | None:
    entries = snapshot[LEDGER].shown.entries if snapshot[LEDGER].shown else ()
    if int(number) > len(entries):
        return None
    entry = entries[int(number) - 1]
    widest = max(map(len, entry), default=0) + 1
    lines = [
        field(key.ljust(min(widest, 22)), value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
        for key, value in entry.items()
    ]
    return Page(f"Ledger entry {number}, {stamp(recorded_at(entry))} UTC", lines, json.dumps(entry))
