"""The `residue` command, and its MCP tool."""

from collections.abc import Sequence

from typing_extensions import TypedDict

from neo_tui.core.reading import State
from neo_tui.core.report import Answer, Section, report
from neo_tui.core.snapshot import Snapshot
from neo_tui.core.times import iso_or_none
from neo_tui.core.values import Json
from neo_tui.topics.residue.judgement import Judgement
from neo_tui.topics.residue.source import AUTO_ACCEPTED, RESIDUE_SOURCES, judgements, markers
from neo_tui.topics.residue.verdict import ESCALATE, Context
from neo_tui.topics.residue.views import accepted_listing, repair_listing, residue_listing, residue_text


class VerdictJson(TypedDict):
    collectionName: str
    outcome: str
    reasonCode: str
    fingerprint: str | None
    nonTerminalReasons: Sequence[str]
    residueCount: int
    ack: Json | None
    systemic: bool
    staleBecause: Sequence[str]


class MarkerJson(TypedDict):
    target: str
    phase: str
    resumable: bool


class AutoAcceptedJson(TypedDict):
    collectionName: str
    fingerprint: str | None
    residueCount: int | None
    settledAt: str | None


class ResidueJson(TypedDict):
    collections: list[VerdictJson] | None
    markers: list[MarkerJson]
    autoAccepted: list[AutoAcceptedJson] | None


def _collection(judgement: Judgement) -> VerdictJson:
    return {
        "collectionName": judgement.collection,
        "outcome": judgement.verdict.outcome,
        "reasonCode": judgement.verdict.reason_code,
        "fingerprint": judgement.verdict.fingerprint,
        "nonTerminalReasons": judgement.verdict.non_terminal_reasons,
        "residueCount": judgement.residue.total,
        "ack": judgement.ack,
        "systemic": judgement.residue.is_systemic,
        "staleBecause": judgement.changes,
    }


def residue_document(snapshot: Snapshot) -> ResidueJson:
    """`collections` is null, not empty, when what a marker holds is not known."""
    found = [reading.value for reading in markers(snapshot) if reading.value]
    unknown = any(reading.state in (State.UNREADABLE, State.OFF) for reading in markers(snapshot))
    losses = snapshot[AUTO_ACCEPTED].value
    settled: list[AutoAcceptedJson] = [
        {
            "collectionName": loss.collection,
            "fingerprint": loss.fingerprint,
            "residueCount": loss.total,
            "settledAt": iso_or_none(loss.settled_at),
        }
        for loss in losses or ()
    ]
    return {
        "collections": [_collection(judgement) for judgement in judgements(snapshot)] or (None if unknown else []),
        "markers": [{"target": each.target, "phase": each.phase, "resumable": each.resumes} for each in found],
        "autoAccepted": None if losses is None else settled,
    }


@report("residue", tool="get_residue_verdicts", sources=RESIDUE_SOURCES)
def residue(context: Context, snapshot: Snapshot) -> Answer[ResidueJson]:
    """Judge what the last repair lost. Exits 1 when any loss escalates, or a marker is unreadable."""
    unreadable = any(marker.state is State.UNREADABLE for marker in markers(snapshot))
    escalates = any(each.verdict.outcome == ESCALATE for each in judgements(snapshot))
    return Answer(residue_document(snapshot), lambda: residue_text(snapshot), int(unreadable or escalates))


SECTION = Section(
    "Repair",
    lambda context, snapshot, since: [view(snapshot) for view in (repair_listing, residue_listing, accepted_listing)],
    rank=30,
)
