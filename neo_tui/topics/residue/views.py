"""Repair markers, residue and its verdicts."""

import shlex
from dataclasses import replace
from functools import partial
from typing import Any

from neo_tui.core import values
from neo_tui.core.memo import Memo
from neo_tui.core.reading import Reading, State
from neo_tui.core.screen import Page
from neo_tui.core.settings import Settings
from neo_tui.core.snapshot import Snapshot
from neo_tui.core.text import counted, listed
from neo_tui.core.times import clock_time
from neo_tui.core.view.model import Block, Cell, Column, Line, Listing, Row, Span, Tone
from neo_tui.core.view.parts import MOST_ROWS, PRESENT_DAY, field, figure, muted, over_limit, trouble, when
from neo_tui.topics.history.model import EMPTY_LEDGER, recorded_at
from neo_tui.topics.history.source import LEDGER
from neo_tui.topics.residue.judgement import Judgement, judge, repair_context
from neo_tui.topics.residue.markers import Marker, Residue
from neo_tui.topics.residue.settings import BUDGET, PROVIDER, STRATEGY
from neo_tui.topics.residue.source import AUTO_ACCEPTED, KB_REPAIR, REPAIR, judgements, markers
from neo_tui.topics.residue.verdict import ACCEPTED_LOSS, ESCALATE

_COLUMNS = (Column("Collection", 19), Column("Rows", 13, numeric=True), Column("Verdict", 13), Column("Why"))
_ROW_COLUMNS = (Column("Row", 36), Column("Reason", 28), Column("Message", needs=100))
_ACCEPTED_COLUMNS = (
    Column("When", 11),
    Column("By", 12),
    Column("Collection", 19),
    Column("Rows", 5, numeric=True),
    Column("Note"),
)

fact = partial(field, width=12)  # narrow enough that a whole fingerprint fits in 80 columns


def _size(residue: Residue) -> str:
    return f"{residue.total:,}" + ("" if residue.size is None else f" of {residue.size:,}")


def _verdict(judgement: Judgement) -> Span:
    outcome = judgement.verdict.outcome
    return Span(outcome.upper(), {ESCALATE: Tone.CRITICAL, ACCEPTED_LOSS: Tone.INFO}.get(outcome, Tone.OK))


def _damage(snapshot: Snapshot, *readings: Reading[Any]) -> list[Cell]:
    """A folder that is not there yet is no damage: it only means that no repair has run."""
    broken = (each for each in readings if each.state is State.UNREADABLE or each.problems)
    return [note for reading in broken for note in trouble(reading, snapshot.now)]


def _marker_trouble(snapshot: Snapshot) -> list[Cell]:
    unread = trouble(snapshot[REPAIR], snapshot.now) if snapshot[REPAIR].state in (State.OFF, State.LOADING) else []
    return unread + _damage(snapshot, *markers(snapshot))


def shown_judgements(snapshot: Snapshot) -> list[Judgement]:
    """With the last good ones standing in for a marker that is caught half-written."""
    stale = (each.last_good for each in markers(snapshot) if each.state is State.UNREADABLE and each.last_good)
    ledger, context = snapshot[LEDGER].value or EMPTY_LEDGER, repair_context(snapshot.settings)
    return [*judgements(snapshot), *(judgement for marker in stale for judgement in judge(marker, ledger, context))]


def _no_residue(snapshot: Snapshot) -> str:
    if any(reading.value for reading in markers(snapshot)):
        return "A repair is in progress or was cut short, so its residue is not known"
    known = all(reading.state in (State.EMPTY, State.MISSING) for reading in markers(snapshot))
    return "No repair on record" if known else ""


def residue_listing(snapshot: Snapshot) -> Listing:
    rows = []
    for judgement in shown_judgements(snapshot):
        why: Cell = judgement.why
        if snapshot[LEDGER].state is State.UNREADABLE and judgement.verdict.fingerprint:
            why = "acknowledgements are unknown"
        elif judgement.changes:
            why = [Span(judgement.why), muted(f": {'; '.join(judgement.changes)}")]
        size = Span(_size(judgement.residue), rank=judgement.residue.total)
        rows.append(Row(judgement.collection, (judgement.collection, size, _verdict(judgement), why)))
    marker = snapshot[REPAIR].value or snapshot[KB_REPAIR].value
    status = [PRESENT_DAY, Span(" ")] * snapshot.is_past + ([Span(marker.standing)] if marker else [])
    empty = _no_residue(snapshot)
    return Listing("Residue", _COLUMNS, rows, _marker_trouble(snapshot), empty and muted(empty), status)


def _marker_lines(marker: Marker, now: int) -> list[Line]:
    tone = Tone.PLAIN if marker.resumes else Tone.WARNING
    lines = [field(marker.target, Span(marker.standing, tone), muted(f", since {clock_time(marker.updated_at, now)}"))]
    facts = []
    if marker.loaded_count is not None and marker.source_count is not None:
        facts.append(f"{marker.loaded_count:,} of {marker.source_count:,} loaded")
    facts += [f"aborted: {listed(marker.aborted)}"] * bool(marker.aborted)
    lines += [field("Progress", "; ".join(facts))] * bool(facts)
    return lines + [field("Parked in", marker.parking_name or "")] * bool(marker.parking_name)


def repair_listing(snapshot: Snapshot) -> Listing:
    notes: list[Cell] = []
    for reading in markers(snapshot):
        if reading.value:
            notes += _marker_lines(reading.value, snapshot.now)
    if not notes:
        notes.append(field("Marker", muted(_no_residue(snapshot) or "Unknown")))
    ledger = snapshot[LEDGER].value or (None if snapshot[LEDGER].state is State.UNREADABLE else EMPTY_LEDGER)
    notes.append(field("Policy", ", ".join(ledger.policy) or "empty") if ledger else field("Policy", muted("Unknown")))
    return Listing("Repair", notes=notes, status=[Span("the marker is "), PRESENT_DAY] if snapshot.is_past else "")


def _lost_rows(residue: Residue, policy: tuple[str, ...]) -> list[Row]:
    return [
        Row(
            str(row.id),
            (str(row.id), Span(row.reason, Tone.PLAIN if row.reason in policy else Tone.WARNING), row.message or ""),
        )
        for row in residue.rows[:MOST_ROWS]
    ]


def find_judgement(snapshot: Snapshot, collection: str | None) -> Judgement | None:
    return next((each for each in shown_judgements(snapshot) if each.collection == collection), None)


def lost_rows_listing(judgement: Judgement | None, memo: Memo | None = None) -> Listing:
    if judgement is None:
        return Listing("Lost rows", empty=muted("No collection is selected"))
    residue = judgement.residue
    notes = over_limit(len(residue.rows))
    if residue.is_preview:
        notes.append(Span(f"Only {len(residue.rows)} of {residue.total:,} rows are on record", Tone.WARNING))
    rows = (memo or Memo())(_lost_rows, residue, judgement.policy)
    return Listing(f"Lost rows of {judgement.collection}", _ROW_COLUMNS, rows, notes, muted("None"))


def accepted_listing(snapshot: Snapshot) -> Listing:
    """What operators accepted, beside what Neo settled by itself."""
    now, rows = snapshot.now, []
    stale = {judgement.collection for judgement in judgements(snapshot) if judgement.verdict.outcome != ACCEPTED_LOSS}
    for collection, ack in (snapshot[LEDGER].value or EMPTY_LEDGER).acks.items():
        note = [Span("STALE " * (collection in stale), Tone.WARNING), Span(values.text(ack.get("note")) or "")]
        who, total = values.text(ack.get("operatorId")) or "?", figure(values.count(ack.get("residueCount")))
        rows.append(Row(collection, (when(recorded_at(ack), now), who, collection, total, note)))
    for loss in reversed(snapshot[AUTO_ACCEPTED].value or ()):
        cells = (when(loss.settled_at, now), Span("Neo itself", Tone.ACCENT), loss.collection, figure(loss.total))
        rows.append(Row(loss.fingerprint or "?", (*cells, muted("settled automatically"))))
    notes = _damage(snapshot, snapshot[LEDGER], snapshot[AUTO_ACCEPTED])
    return Listing("Accepted loss", _ACCEPTED_COLUMNS, rows, notes, "" if notes else muted("None on record"))


def residue_facts(judgement: Judgement, settings: Settings) -> list[Line]:
    """What an operator vouches for. Origins are shown because cron and sudo see other variables."""
    reasons = ", ".join(f"{count:,} × {reason}" for reason, count in judgement.reasons.items())
    systemic = Span(" SYSTEMIC" * judgement.residue.is_systemic, Tone.CRITICAL)
    context = (("Strategy", STRATEGY), ("Provider", PROVIDER), ("Budget", BUDGET))
    return [
        fact("Rows", _size(judgement.residue), systemic, f": {reasons}" * bool(reasons)),
        fact("Fingerprint", judgement.verdict.fingerprint or "none, as it cannot be acknowledged"),
        *(fact(label, settings[name], muted(f" ({settings.origin(name)})")) for label, name in context),
        *(fact("Since last", Span(change, Tone.WARNING)) for change in judgement.changes),
    ]


def residue_page(judgement: Judgement, settings: Settings) -> Page:
    blocks: list[Block] = [fact("Verdict", _verdict(judgement), f", {judgement.why}")]
    blocks += residue_facts(judgement, settings)
    if judgement.ack:
        who, note = (values.text(judgement.ack.get(key)) or "?" for key in ("operatorId", "note"))
        blocks.append(fact("Last ack", f"by {who}: {note}"))
    if judgement.obstacle and judgement.residue.total:
        blocks.append(fact("In the way", judgement.obstacle))
    title = f"Residue of {judgement.collection} ({counted(judgement.residue.total, 'row')})"
    return Page(title, [*blocks, lost_rows_listing(judgement)], judgement.verdict.fingerprint)


def residue_text(snapshot: Snapshot) -> list[Block]:
    blocks: list[Block] = [repair_listing(snapshot), residue_listing(snapshot)]
    for judgement in judgements(snapshot):
        notes = residue_facts(judgement, snapshot.settings)
        if judgement.obstacle and judgement.residue.total:
            notes.append(fact("In the way", judgement.obstacle))
        elif judgement.verdict.outcome == ESCALATE:
            command = f"neo-tui ack {shlex.quote(judgement.collection)} --fingerprint {judgement.verdict.fingerprint}"
            notes.append(fact("To accept", f"{command} --note TEXT"))
        rows = lost_rows_listing(judgement)
        blocks.append(replace(rows, notes=[*notes, *rows.notes]))
    return [*blocks, accepted_listing(snapshot)]
