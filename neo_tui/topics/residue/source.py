"""The repair folder: two markers, and Neo's record of loss that it settled by itself."""

import hashlib
from pathlib import Path

from neo_tui.core import values
from neo_tui.core.deployment import Place
from neo_tui.core.reading import Found, Reading
from neo_tui.core.snapshot import Snapshot
from neo_tui.core.source import Source
from neo_tui.core.text import counted
from neo_tui.io.files import decode, parse_json, parse_json_lines, read_bytes, read_text
from neo_tui.io.reader import FileReader, Reader
from neo_tui.io.readers import Readers
from neo_tui.topics.history.model import EMPTY_LEDGER
from neo_tui.topics.history.source import LEDGER
from neo_tui.topics.residue.judgement import Judgement, judge_both
from neo_tui.topics.residue.markers import AutoAccepted, Marker, parse_auto_accepted, parse_marker

REPAIR_DIR = Place(
    "repair_dir", "The folder of repair markers", ("{data}/maintenance/defrag-state",), made_on_first_use=True
)
_AUTO_FILES = ("auto-accepted-loss-state.json", "auto-accepted-loss.jsonl")


def _read_marker(path: Path) -> Found[Marker]:
    data = read_bytes(path)
    modified_at = path.stat().st_mtime_ns // 1_000_000
    marker = parse_marker(parse_json(decode(data)), path.stem, hashlib.sha256(data).hexdigest(), modified_at)
    return Found(marker, marker.standing)


def _marker_source(name: str, file_name: str, help: str) -> Source[Marker]:
    absent: Found[Marker] = Found(None, "no repair on record", empty=True)
    return Source(
        name,
        help,
        REPAIR_DIR,
        lambda readers: FileReader(readers.paths(REPAIR_DIR, file_name), _read_marker, when_absent=absent),
    )


def _read_auto_accepted(path: Path) -> Found[tuple[AutoAccepted, ...]]:
    state_path, log_path = (path.with_name(name) for name in _AUTO_FILES)
    state = values.mapping(parse_json(read_text(state_path))) if state_path.exists() else {}
    log, problems = parse_json_lines(read_text(log_path), log_path.name) if log_path.exists() else ([], [])
    losses = parse_auto_accepted(log, state)
    return Found(losses, f"{counted(len(losses), 'loss', 'losses')} settled by Neo", not losses, problems)


def _open_auto_accepted(readers: Readers) -> Reader[tuple[AutoAccepted, ...]]:
    files = [readers.path(REPAIR_DIR, name) for name in _AUTO_FILES]
    absent: Found[tuple[AutoAccepted, ...]] = Found((), "Neo has settled no loss by itself", empty=True)
    return FileReader(files, _read_auto_accepted, when_absent=absent, companions=files)


REPAIR = _marker_source("repair", "memory-core.json", "The marker of Memory Core's last repair")
KB_REPAIR = _marker_source("kb_repair", "knowledge-base.json", "The marker of the Knowledge Base's last repair")
AUTO_ACCEPTED = Source(
    "auto_accepted",
    "Loss that Neo settled by itself",
    REPAIR_DIR,
    _open_auto_accepted,
    as_of=lambda losses, at: tuple(loss for loss in losses if (loss.settled_at or 0) <= at),
)
RESIDUE_SOURCES = (REPAIR, KB_REPAIR, AUTO_ACCEPTED, LEDGER)


def markers(snapshot: Snapshot) -> tuple[Reading[Marker], Reading[Marker]]:
    return snapshot[REPAIR], snapshot[KB_REPAIR]


def judgements(snapshot: Snapshot) -> tuple[Judgement, ...]:
    """The verdict on each collection of both markers."""
    ledger = snapshot[LEDGER].value or EMPTY_LEDGER
    return snapshot.memo(judge_both, snapshot[REPAIR].value, snapshot[KB_REPAIR].value, ledger, snapshot.settings)
