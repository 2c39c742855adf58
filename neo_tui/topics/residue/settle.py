"""Moves a partial-promoted marker aside once all its loss is accepted, so the next repair can start."""

import errno
import hashlib
from dataclasses import dataclass
from pathlib import Path

from neo_tui.core.errors import NeoTuiError
from neo_tui.core.reading import State
from neo_tui.io import durable
from neo_tui.io.files import read_bytes
from neo_tui.services.journal import Journal
from neo_tui.services.snapshots import RESIDUE_SOURCES, read_snapshot
from neo_tui.topics.history.model import Kind
from neo_tui.topics.residue.judgement import settle_obstacles
from neo_tui.topics.residue.markers import Marker

_CHANGED = "the marker changed since the plan was made, so it stays. Look at it again"


@dataclass(frozen=True)
class SettlePlan:
    marker: Marker
    source: Path
    destination: Path


def plan_settle(journal: Journal) -> SettlePlan | None:
    """None when there is no marker because an earlier settle has moved it."""
    deployment = journal.deployment
    snapshot = read_snapshot(deployment, RESIDUE_SOURCES, journal.clock)
    state_dir = deployment.state_dir or journal.writable_state_dir()
    refusals = []
    for reading in snapshot.markers:
        if reading.state in (State.UNREADABLE, State.OFF):
            refusals.append(f"the marker is {reading.why_unknown}")
        elif (marker := reading.value) and reading.path:
            if not (obstacles := settle_obstacles(marker, snapshot.judgements)):
                destination = state_dir / "settled" / f"{marker.target}-{marker.sha256[:16]}.json"
                return SettlePlan(marker, Path(reading.path), destination)
            parked = f" The rows remain in the parking collection {marker.parking_name}." if marker.parking_name else ""
            refusals.append(f"the {marker.target} marker cannot be settled: {'; '.join(obstacles)}.{parked}")
    if not refusals and any(entry.get("type") == Kind.SETTLE for entry in journal.ledger().entries):
        return None
    raise NeoTuiError(refusals[0] if refusals else "no repair is on record, so there is nothing to settle")


def _planned_bytes(plan: SettlePlan) -> bytes:
    data = read_bytes(plan.source)
    if hashlib.sha256(data).hexdigest() != plan.marker.sha256:
        raise NeoTuiError(_CHANGED)
    return data


def apply_settle(journal: Journal, plan: SettlePlan) -> None:
    """Copy, record, then move: stopped at any point, the marker is whole somewhere and a rerun finishes."""
    with journal.locked() as record:
        if plan_settle(journal) != plan:
            raise NeoTuiError(_CHANGED)
        with durable.written_whole(plan.destination) as copy:
            copy.write(_planned_bytes(plan))
        fields = {
            "target": plan.marker.target,
            "markerSha256": plan.marker.sha256,
            "collections": [residue.collection for residue in plan.marker.residues],
            "from": str(plan.source),
            "to": str(plan.destination),
        }
        entries = journal.ledger().entries
        if not (entries and fields.items() <= entries[-1].items()):
            record(Kind.SETTLE, fields)
        _planned_bytes(plan)
        try:
            # Unlike an unlink, this keeps even what Neo wrote in the last microsecond.
            plan.source.replace(plan.destination)
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
            plan.source.unlink()
        durable.sync_folder(plan.destination.parent)
        durable.sync_folder(plan.source.parent)
