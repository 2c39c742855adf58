"""The repair folder: two markers, and Neo's record of loss that it settled by itself."""

import hashlib
from pathlib import Path

from neo_tui.core import values
from neo_tui.core.text import counted
from neo_tui.io.files import decode, parse_json, parse_json_lines, read_bytes, read_text
from neo_tui.io.reader import FileSource, Found, Source, inside
from neo_tui.topics.residue.markers import AutoAccepted, Marker, parse_auto_accepted, parse_marker

_MARKER_FILES = {"repair": "memory-core.json", "kb_repair": "knowledge-base.json"}
_AUTO_FILES = ("auto-accepted-loss-state.json", "auto-accepted-loss.jsonl")


def _read_marker(path: Path) -> Found[Marker]:
    data = read_bytes(path)
    modified_at = path.stat().st_mtime_ns // 1_000_000
    marker = parse_marker(parse_json(decode(data)), path.stem, hashlib.sha256(data).hexdigest(), modified_at)
    return Found(marker, marker.standing)


def marker_sources(folder: Path | None) -> list[Source[Marker]]:
    absent: Found[Marker] = Found(None, "no repair on record", empty=True)
    return [
        FileSource(name, inside(folder, file_name), _read_marker, absent=absent)
        for name, file_name in _MARKER_FILES.items()
    ]


def _read_auto_accepted(path: Path) -> Found[tuple[AutoAccepted, ...]]:
    state_path, log_path = inside(path.parent, *_AUTO_FILES)
    state = values.mapping(parse_json(read_text(state_path))) if state_path.exists() else {}
    log, problems = parse_json_lines(read_text(log_path), log_path.name) if log_path.exists() else ([], [])
    losses = parse_auto_accepted(log, state)
    return Found(losses, f"{counted(len(losses), 'loss', 'losses')} settled by Neo", not losses, problems)


def auto_accepted_source(folder: Path | None) -> Source[tuple[AutoAccepted, ...]]:
    files = inside(folder, *_AUTO_FILES)
    absent: Found[tuple[AutoAccepted, ...]] = Found((), "Neo has settled no loss by itself", empty=True)
    return FileSource("auto_accepted", files, _read_auto_accepted, absent=absent, companions=files)
