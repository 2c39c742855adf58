"""Rules about the vector store's repair and what it lost."""

from collections.abc import Iterator

from neo_tui.core.finding import Finding, Level
from neo_tui.core.reading import State
from neo_tui.core.rule import rule
from neo_tui.core.snapshot import Snapshot
from neo_tui.core.text import counted, listed
from neo_tui.core.times import roughly, stamp
from neo_tui.topics.history.source import LEDGER
from neo_tui.topics.residue.judgement import Judgement, settle_obstacles
from neo_tui.topics.residue.markers import PARTIAL_PROMOTED, Marker
from neo_tui.topics.residue.settings import BLOCKED_AFTER
from neo_tui.topics.residue.source import AUTO_ACCEPTED, judgements, markers
from neo_tui.topics.residue.verdict import ACCEPTED_LOSS, ESCALATE

_BY_HAND = "The rows remain in the parking collection; the runbook gives the manual steps."


def _way_out(judgement: Judgement) -> str:
    marker = judgement.marker
    if judgement.transient_reasons or judgement.residue.is_preview:
        then = "Mend the cause and run the repair again; it resumes." if marker.resumes else _BY_HAND
        return f"This cannot be accepted. {then}"
    then = ", then settle" if marker.phase == PARTIAL_PROMOTED else ""
    if judgement.addable_reasons:
        return f"If no retry can cure it, widen the policy (`neo-tui policy add`), acknowledge{then}."
    if judgement.residue.is_systemic:
        return f"Loss this large is a systemic fault. Find its cause before you acknowledge{then}."
    return f"Review the rows, acknowledge the loss (`neo-tui ack`){then}."


def _verdicts(snapshot: Snapshot) -> Iterator[Finding]:
    if snapshot[LEDGER].state in (State.UNREADABLE, State.LOADING):
        return
    for judgement in judgements(snapshot):
        name, lost = judgement.collection, counted(judgement.residue.total, "row")
        evidence = (
            *(f"{count:,} × {reason}" for reason, count in judgement.reasons.items()),
            *judgement.changes,
        )
        if judgement.verdict.outcome == ESCALATE:
            systemic = " (systemic)" if judgement.residue.is_systemic else ""
            summary = f"{name}: {lost} lost{systemic}, {judgement.why}"
            yield Finding(Level.CRITICAL, summary, _way_out(judgement), (name,), evidence, name)
        elif judgement.verdict.outcome == ACCEPTED_LOSS:
            summary, advice = f"{name}: loss of {lost} {judgement.why}", "Revoke it if that was a mistake."
            yield Finding(Level.INFO, summary, advice, (name,), evidence, name)


@rule("residue.escalate", needs=[], evidence="collections", rank=30)
def escalate(snapshot: Snapshot) -> Iterator[Finding]:
    """A repair lost rows, and nobody has accepted that loss."""
    return (finding for finding in _verdicts(snapshot) if finding.level is Level.CRITICAL)


@rule("residue.accepted", needs=[], evidence="accepted", rank=31)
def accepted(snapshot: Snapshot) -> Iterator[Finding]:
    """An operator acknowledged a loss."""
    return (finding for finding in _verdicts(snapshot) if finding.level is Level.INFO)


@rule("residue.accepted", needs=[AUTO_ACCEPTED], evidence="accepted", rank=31)
def settled_by_neo(snapshot: Snapshot) -> Iterator[Finding]:
    """Neo settled a loss by itself."""
    if losses := snapshot[AUTO_ACCEPTED].value:
        names = tuple(dict.fromkeys(loss.collection for loss in losses))
        rows = sum(loss.total or 0 for loss in losses)
        yield Finding(
            Level.INFO,
            f"Neo settled {counted(rows, 'lost row') if rows else 'loss'} by itself in {listed(names)}",
            "Nothing to do: the loss was terminal and within Neo's own bounds.",
            names,
            tuple(f"{loss.collection}, fingerprint {loss.fingerprint}" for loss in losses[-5:]),
        )


def _unblocking(marker: Marker, judgements: list[Judgement]) -> str:
    if marker.phase != PARTIAL_PROMOTED:
        return "If no repair is running, it was cut short. The runbook gives the manual steps."
    if not settle_obstacles(marker, judgements):
        return "All its loss is accepted: run `neo-tui settle`."
    if marker.aborted or not judgements or any(j.transient_reasons or j.residue.is_preview for j in judgements):
        return f"It cannot be settled. {_BY_HAND}"
    widen = "Widen the policy, acknowledge" if any(j.addable_reasons for j in judgements) else "Acknowledge"
    return f"{widen} each collection, then settle."


@rule("repair.blocked", needs=[], evidence="collections", rank=32)
def blocked(snapshot: Snapshot) -> Iterator[Finding]:
    """A marker blocks the next repair."""
    for marker in (reading.value for reading in markers(snapshot) if reading.value):
        age = snapshot.now - marker.updated_at
        if marker.phase == PARTIAL_PROMOTED or (not marker.resumes and age >= snapshot.settings[BLOCKED_AFTER]):
            yield Finding(
                Level.WARNING,
                f"The {marker.target} repair is blocked: {marker.short_phase}"
                + (f" for {roughly(age)}" if age >= 0 else ""),
                _unblocking(marker, [each for each in judgements(snapshot) if each.marker is marker]),
                (marker.target,),
                (f"The marker was written {stamp(marker.updated_at)}, in the phase {marker.phase}",),
                marker.target,
            )
