"""The REM run folder."""

import contextlib
import os
from pathlib import Path
from typing import NamedTuple

from neo_tui.core.errors import Unreadable
from neo_tui.core.neo import ACTIVE_CALL_FILE
from neo_tui.core.text import counted
from neo_tui.core.values import Json
from neo_tui.io.files import fingerprint_of, numbered_lines, parse_json, read_text
from neo_tui.io.reader import FileSource, Found, Moment, Source, cause_of, inside
from neo_tui.topics.rem.cycles import ActiveCall, Cycle, parse_active_call, parse_cycle

_LINES_TRIED = 100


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


class RunsSource(Source[tuple[Cycle, ...]]):
    def __init__(self, folder: Path | None, threshold: float) -> None:
        super().__init__("runs", folder)
        self._folder = folder
        self._threshold = threshold
        self._seen: dict[str, object] = {}
        self._files: dict[str, RunFile] = {}

    def _read(self, moment: Moment) -> Found[tuple[Cycle, ...]]:
        assert self._folder
        seen = {name: fingerprint_of(status) for name, status in list_run_files(self._folder).items()}
        if self._found and seen == self._seen:
            return self._found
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


def active_call_source(folder: Path | None) -> Source[ActiveCall]:
    def parse(path: Path) -> Found[ActiveCall]:
        call = parse_active_call(parse_json(read_text(path)))
        return Found(call, call.description)

    absent: Found[ActiveCall] = Found(None, "no provider call is under way", empty=True)
    return FileSource("active_call", inside(folder, ACTIVE_CALL_FILE), parse, absent=absent)
