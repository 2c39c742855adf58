"""Topology conflicts, counted in the handoff file."""

import re
from collections.abc import Sequence
from pathlib import Path

from neo_tui.core.text import counted
from neo_tui.io.files import numbered_lines, read_text
from neo_tui.io.reader import FileSource, Found, Source

_CONFLICT_ENDING = re.compile(r"\(Source Session: [^()]+\)$")


def _count_conflicts(path: Path) -> Found[int]:
    count = sum(bool(_CONFLICT_ENDING.search(line)) for _, line in numbered_lines(read_text(path)))
    return Found(count, counted(count, "conflict"))


def handoff_source(candidates: Sequence[Path]) -> Source[int]:
    return FileSource("handoff", candidates, _count_conflicts)
