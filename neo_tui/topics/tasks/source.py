"""The orchestrator's task state and its heavy-maintenance lease."""

from pathlib import Path

from neo_tui.io.files import parse_json, read_text
from neo_tui.io.reader import FileSource, Found, Source, inside
from neo_tui.topics.tasks.model import Lease, RemTask, parse_lease, parse_rem_task


def orchestrator_source(folder: Path | None) -> Source[RemTask]:
    def parse(path: Path) -> Found[RemTask]:
        task = parse_rem_task(parse_json(read_text(path)))
        return Found(task, "a cycle is in progress" if task.running else "between cycles")

    return FileSource("orchestrator", inside(folder, "orchestrator-state.json"), parse)


def lease_source(folder: Path | None) -> Source[Lease]:
    def parse(path: Path) -> Found[Lease]:
        lease = parse_lease(parse_json(read_text(path)))
        return Found(lease, f"held by {lease.owner}")

    absent: Found[Lease] = Found(None, "nobody holds it", empty=True)
    return FileSource("lease", inside(folder, "heavy-maintenance-lease.json"), parse, absent=absent)
