"""The REM run folder."""

import contextlib
import os
from pathlib import Path
from typing import NamedTuple

from neo_tui.core.deployment import Deployment, Place
from neo_tui.core.errors import NeoTuiError, Unreadable, cause_of
from neo_tui.core.neo import ACTIVE_CALL_FILE, run_file_name
from neo_tui.core.reading import Found
from neo_tui.core.snapshot import Snapshot
from neo_tui.core.source import Moment, Source
from neo_tui.core.text import counted, listed
from neo_tui.core.values import Json
from neo_tui.io.files import fingerprint_of, numbered_lines, parse_json, read_text
from neo_tui.io.reader import FileReader, Reader
from neo_tui.topics.rem.cycles import ActiveCall, Cycle, parse_active_call, parse_cycle
from neo_tui.topics.rem.settings import OVERFLOW_THRESHOLD

_LINES_TRIED = 100

RUN_FOLDER = Place("runs", "The REM run folder", ("{data}/rem-runs",), "NEO_REM_RUN_STATE_DIR", made_on_first_use=True)


class RunFile(NamedTuple):
    cycle: Cycle | None
    problem: str | None


def _last_entry(path: Path, threshold: float) -> tuple[Json, Cycle, str | None]:
    """The last line counts. When it is torn, the snapshot before it is the best there is."""
    text = read_text(path)
    lines = numbered_lines(text)
    if not lines:
        raise Unreadable("it is empty, perhaps half-written")

    def attempt(candidate: str, problem: str | None = None) -> tuple[Json, Cycle, str | None]:
        entry = parse_json(candidate)
        entry = entry[-1] if isinstance(entry, list) and entry else entry  # as `jq --slurp` leaves the lines
        return entry, parse_cycle(entry, path.name, threshold), problem

    try:
        return attempt(lines[-1][1])
    except Unreadable as error:
        failure = f"line {lines[-1][0]}: {error}"
    with contextlib.suppress(Unreadable):
        return attempt(text)  # someone saved it indented
    for number, line in lines[-2:-_LINES_TRIED:-1]:
        with contextlib.suppress(Unreadable):
            return attempt(line, f"{failure}; showing line {number}")
    raise Unreadable(failure)


def read_run_entry(path: Path, threshold: float) -> Json:
    return _last_entry(path, threshold)[0]


def read_run_file(path: Path, threshold: float) -> RunFile:
    try:
        _, cycle, problem = _last_entry(path, threshold)
    except (Unreadable, OSError) as error:
        cycle, problem = None, cause_of(error)
    return RunFile(cycle, problem and f"{path.name}: {problem}")


def list_run_files(folder: Path) -> dict[str, os.stat_result]:
    found = {}
    with contextlib.ExitStack() as opened:
        # By descriptor, so that the kernel does not walk the whole path again for each file.
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        opened.callback(os.close, descriptor)
        for entry in opened.enter_context(os.scandir(descriptor)):
            try:
                if (name := entry.name).endswith(".jsonl") and entry.is_file():
                    found[name] = entry.stat()
            except FileNotFoundError:
                continue  # Neo's retention removed it between the listing and the stat
    return found


class _RunsReader(Reader[tuple[Cycle, ...]]):
    def __init__(self, folder: Path, threshold: float) -> None:
        super().__init__(folder)
        self._folder = folder
        self._threshold = threshold
        self._seen: dict[str, object] = {}
        self._files: dict[str, RunFile] = {}

    def read(self, moment: Moment) -> Found[tuple[Cycle, ...]]:
        seen = {name: fingerprint_of(status) for name, status in list_run_files(self._folder).items()}
        if self.previous and seen == self._seen:
            return self.previous
        self._files = {
            name: self._files[name]
            if self._seen.get(name) == mark
            else read_run_file(self._folder / name, self._threshold)
            for name, mark in seen.items()
        }
        self._seen = seen
        cycles = [file.cycle for file in self._files.values() if file.cycle]
        problems = sorted(file.problem for file in self._files.values() if file.problem)
        if problems and not cycles:
            raise Unreadable(f"no run file can be read; {problems[0]}")
        cycles.sort(key=lambda cycle: (cycle.completed_at, cycle.file_name), reverse=True)
        return Found(tuple(cycles), counted(len(cycles), "run"), empty=not cycles, problems=problems)


def _read_active_call(path: Path) -> Found[ActiveCall]:
    call = parse_active_call(parse_json(read_text(path)))
    return Found(call, call.description)


def read_cycle(deployment: Deployment, snapshot: Snapshot, run_id: str) -> Json:
    """A run's whole entry. The start of its id is enough, with or without `rem-`."""
    cycles, folder = snapshot[RUNS].shown, deployment.path(RUN_FOLDER)
    if cycles is None or folder is None:
        raise NeoTuiError(f"the run folder is {snapshot[RUNS].why_unknown}")
    found = [cycle for cycle in cycles if cycle.run_id == run_id][:1]
    if not found and run_id:
        found = [cycle for cycle in cycles if cycle.run_id.startswith((run_id, f"rem-{run_id}"))]
    if len(found) > 1:
        raise NeoTuiError(f"{run_id} could be {listed([cycle.run_id for cycle in found])}")
    if not found:
        broken = (problem for problem in snapshot[RUNS].problems if problem.startswith(run_file_name(run_id)))
        raise NeoTuiError(next(broken, f"no run {run_id} in {folder}"))
    try:
        return read_run_entry(folder / found[0].file_name, deployment.settings[OVERFLOW_THRESHOLD])
    except (Unreadable, OSError) as error:
        raise NeoTuiError(f"cannot read {found[0].file_name}: {cause_of(error)}") from None


RUNS = Source(
    "runs",
    "One file for each REM cycle, newest first",
    RUN_FOLDER,
    lambda readers: _RunsReader(readers.path(RUN_FOLDER), readers.settings[OVERFLOW_THRESHOLD]),
    as_of=lambda cycles, at: tuple(cycle for cycle in cycles if cycle.completed_at <= at),
    newest=lambda cycles: cycles[0].completed_at if cycles else None,
    why_expected=lambda snapshot: "every deployment has it",
)
ACTIVE_CALL = Source(
    "active_call",
    "The model call that a REM cycle is waiting for",
    RUN_FOLDER,
    lambda readers: FileReader(
        readers.paths(RUN_FOLDER, ACTIVE_CALL_FILE),
        _read_active_call,
        when_absent=Found(None, "no provider call is under way", empty=True),
    ),
    as_of=lambda call, at: call if (call.started_at or 0) <= at else None,
)
